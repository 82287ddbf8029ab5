//! The package managers that a machine has, and their command lines.

use crate::base::{HostPath, List, Loops, joined, printable, shell_word};
use crate::catalog::installers::{INSTALLERS, Installer, USUAL};
use crate::discover::layouts::wheels::has_pip;
use crate::machine::Reader;

/// An imitation machine may be about to become any real one, so it is taken to have the usual two.
pub(crate) fn installed(reader: &Reader) -> Vec<&'static Installer> {
    let is_there = |installer: &&Installer| {
        let program = reader.programs(installer.program).first().cloned();
        program.is_some_and(|program| {
            !installer.is_python
                || has_pip(reader, &program.parent().parent())
                || has_pip(reader, &program.parent())
        })
    };
    let usual = if reader.machine.disk.is_live() { Vec::new() } else { USUAL.iter().to_list() };
    joined(INSTALLERS.iter().only(is_there).to_list(), usual)
}

pub(crate) enum Destination<'d> {
    Folder(&'d HostPath),
    ActiveEnvironment,
}

/// Each is a program and its arguments.
pub(crate) struct Commands(pub(crate) Vec<Vec<String>>);

impl Commands {
    pub(crate) fn new(
        installer: &Installer,
        packages: &[String],
        destination: &Destination,
    ) -> Self {
        let (steps, folder) = match destination {
            Destination::Folder(folder) => (installer.into_folder, folder.as_str()),
            Destination::ActiveEnvironment => (installer.into_environment.as_slice(), ""),
        };
        let line = |step: &&[&str]| {
            let arguments = step.iter().list_of(|word| word.replace("{dir}", folder));
            joined(vec![installer.program.to_owned()], arguments)
        };
        let mut commands: Vec<Vec<String>> = steps.iter().list_of(line);
        if let Some(last) = commands.last_mut() {
            last.push_all(packages);
        }
        Self(commands)
    }

    /// One line for sh, or on Windows for PowerShell.
    pub(crate) fn text(&self, windows: bool) -> String {
        let lines = self
            .0
            .iter()
            .list_of(|words| words.iter().list_of(|word| shell_word(word, windows)).join(" "));
        printable(&lines.join(if windows { "; " } else { " && " }))
    }
}

//! Prints for Cargo. Nothing else in the library prints.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use crate::diagnostic::printable;
use crate::link::{Directive, LinkKind};
use crate::machine::Reader;
use crate::{Code, Diagnostic, Error, Severity};

/// The build script's output folder.
pub(crate) struct Cargo {
    pub(crate) out_dir: PathBuf,
}

impl Cargo {
    pub(crate) fn of(reader: &Reader) -> Result<Self, Error> {
        let out_dir = reader.machine.variable("OUT_DIR").filter(|_| reader.machine.disk.is_live());
        let Some(out_dir) = out_dir else {
            let message =
                "this call links, so it needs a build script (OUT_DIR) on the current machine"
                    .to_owned();
            return Err(Error::bad_request(message, "call `locate()` to search without linking"));
        };
        if out_dir.contains(|c: char| c.is_control() || c == char::REPLACEMENT_CHARACTER) {
            let message =
                format!("OUT_DIR, {}, cannot be written down for Cargo", printable(out_dir));
            return Err(Error::new(
                Code::UnusablePath,
                message,
                "set CARGO_TARGET_DIR to a folder with a plain name",
            ));
        }
        Ok(Self { out_dir: PathBuf::from(out_dir) })
    }

    pub(crate) fn print(&self, directives: &[Directive]) {
        // A script may probe twice, and rustc refuses a library twice if it has modifiers.
        static PRINTED: Mutex<Vec<Directive>> = Mutex::new(Vec::new());
        let mut printed = PRINTED.lock().unwrap_or_else(PoisonError::into_inner);
        let mut text = String::new();
        for directive in directives {
            let may_repeat =
                matches!(directive, Directive::Library(LinkKind::Plain, _) | Directive::Warning(_));
            if may_repeat || !printed.contains(directive) {
                printed.push(directive.clone());
                directive
                    .lines(&self.out_dir.to_string_lossy())
                    .iter()
                    .for_each(|line| text += &format!("{line}\n"));
            }
        }
        // With Cargo gone there is nobody to tell.
        let _ = io::stdout().write_all(text.as_bytes());
    }

    /// Warnings go to Cargo; notes to standard error, which it shows with `-vv`.
    pub(crate) fn tell(&self, diagnostics: &[Diagnostic]) {
        for diagnostic in diagnostics {
            let text = diagnostic.to_string();
            if diagnostic.severity == Severity::Note {
                self.pass_on(&format!("{text}\n"));
                continue;
            }
            let lines = text.strip_prefix("warning").unwrap_or(&text).lines();
            self.print(&lines.map(|line| Directive::Warning(line.to_owned())).collect::<Vec<_>>());
        }
    }

    /// Text that Cargo keeps without reading it.
    pub(crate) fn pass_on(&self, text: &str) {
        let _ = io::stderr().write_all(text.as_bytes());
    }
}

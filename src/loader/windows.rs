//! Windows' standard search order for a DLL, in its default safe mode.
//!
//! Left out: the working folder, which is not known before the program is run, and manifests.

use super::{Look, Process, Via};
use crate::base::{HostPath, List, Loops, listed};
use crate::catalog::Variable;

pub(super) fn search(process: &Process, name: &str) -> Look {
    match process.reader.absolute(name) {
        Some(path) => process.look(path, Via::AbsolutePath),
        None => process.look_in(&folders(process), name),
    }
}

pub(super) fn folders(process: &Process) -> Vec<(HostPath, Via)> {
    let reader = process.reader;
    let mut places =
        listed(process.path_of(Some(0)).map(|program| (program.parent(), Via::ProgramFolder)));
    let windows = reader.path(reader.variable(&Variable::SystemRoot).unwrap_or(r"C:\Windows"));
    let redirected =
        !reader.target.processor.is_64_bit && reader.is_folder(&windows.join("SysWOW64"));
    for &name in &[if redirected { "SysWOW64" } else { "System32" }, "System", ""] {
        places.push((windows.join(name), Via::SystemFolder));
    }
    if process.with_variables {
        places.append(&mut reader.search_path().items().list_of(|folder| (folder, Via::Path)));
    }
    places
}

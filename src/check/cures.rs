//! What to type so that the loader takes the right file.

use crate::loader::Via;
use crate::machine::HostPath;

/// Puts `folder` first in the loader's search.
pub(super) fn search_first(folder: &HostPath) -> String {
    let text = folder.to_string();
    if folder.is_windows() {
        let quoted = text.replace('\'', "''");
        return format!(
            "put that folder first on PATH. PowerShell: $env:Path = '{quoted};' + $env:Path  \
             cmd: set \"PATH={text};%PATH%\""
        );
    }
    let is_plain = text.chars().all(|c| c.is_ascii_alphanumeric() || "/._-+".contains(c));
    let quoted = if is_plain { text } else { format!("'{}'", text.replace('\'', r"'\''")) };
    format!("export LD_LIBRARY_PATH={quoted}${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}}")
}

/// Keeps the copy in `other`, which the loader came to by `via`, from hiding the one in `own`.
pub(super) fn unhide(own: &HostPath, other: &HostPath, via: Via) -> String {
    match via {
        Via::LibraryPath => {
            format!("remove {other} from LD_LIBRARY_PATH, or {}", search_first(own))
        }
        Via::SystemFolder | Via::ProgramFolder if own.is_windows() => {
            format!(
                "delete the stray copy in {other}, or copy the DLLs of {own} beside the program"
            )
        }
        Via::Path => format!("the right one is in {own}: {}", search_first(own)),
        Via::AbsolutePath => format!("remove the copy in {other} from LD_PRELOAD"),
        Via::Rpath => format!("remove the copy in {other}, or build with CUDA_LOCATE_RUNTIME=pin"),
        _ => format!(
            "build with CUDA_LOCATE_RUNTIME=rpath or pin, remove the copy in {other}, or {}",
            search_first(own)
        ),
    }
}

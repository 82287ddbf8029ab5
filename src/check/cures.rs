//! What to do so that the loader takes the right file.

use std::fmt;

use crate::base::{HostPath, quoted};
use crate::catalog::{AnyLibrary, Variable};
use crate::loader::Via;

#[derive(PartialEq)]
pub(super) enum Cure {
    Nothing,
    SearchFirst(HostPath),
    RebuildOrSearchFirst(HostPath),
    /// Keeps the copy in `other` from hiding the one in `own`. `via` is `None` for the loader's own folders.
    Unhide {
        own: HostPath,
        other: HostPath,
        via: Option<Via>,
    },
    PassRpathOn {
        other: HostPath,
    },
    Relink {
        file: HostPath,
        name: HostPath,
    },
    MakeLink {
        file: HostPath,
        name: HostPath,
    },
    ReplaceFile,
    Complete {
        library: AnyLibrary,
        other: HostPath,
    },
    Reinstall(AnyLibrary, HostPath),
    /// Install this library, or else the missing ones of CUDA, or add a folder to the variable.
    Install(Option<String>, Variable),
}

impl Cure {
    pub(super) fn unhide(own: &HostPath, other: &HostPath, via: Via) -> Self {
        let is_plain = matches!(via, Via::Runpath | Via::Cache)
            || via == Via::SystemFolder && !own.is_windows();
        Self::Unhide { own: own.clone(), other: other.clone(), via: (!is_plain).then_some(via) }
    }
}

impl fmt::Display for Cure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = match self {
            Self::Nothing => "nothing needs doing".to_owned(),
            Self::SearchFirst(own) => search_first(own),
            Self::RebuildOrSearchFirst(own) => {
                format!("build with CUDA_LOCATE_RUNTIME=rpath, or {}", search_first(own))
            }
            Self::Unhide { own, other, via } => match via {
                Some(Via::LibraryPath) => {
                    format!("remove {other} from LD_LIBRARY_PATH, or {}", search_first(own))
                }
                Some(Via::SystemFolder | Via::ProgramFolder) => format!(
                    "delete the stray copy in {other}, or copy the DLLs of {own} beside the program"
                ),
                Some(Via::Path) => format!("the right one is in {own}: {}", search_first(own)),
                Some(Via::AbsolutePath) => format!("remove the copy in {other} from LD_PRELOAD"),
                Some(Via::Rpath) => {
                    format!("remove the copy in {other}, or build with CUDA_LOCATE_RUNTIME=pin")
                }
                _ => format!(
                    "build with CUDA_LOCATE_RUNTIME=rpath or pin, remove the copy in {other}, or {}",
                    search_first(own)
                ),
            },
            Self::PassRpathOn { other } => format!(
                "remove the copy in {other}; or, if a dependency does the linking, call \
                 cuda_locate::rpath() in the program's build.rs or set CUDA_LOCATE_RUNTIME=pin"
            ),
            Self::Relink { file, name } => format!(
                "delete the one that is left over; to keep the first, run: ln -sf {} {}",
                file.word(),
                name.word()
            ),
            Self::MakeLink { file, name } => format!("ln -s {} {}", file.word(), name.word()),
            Self::ReplaceFile => "delete or reinstall that file".to_owned(),
            Self::Complete { library, other } => {
                format!("install a {library} that has all its parts, or remove the one in {other}")
            }
            Self::Reinstall(library, folder) => {
                format!("reinstall {library}, so that all of it lies in {folder}")
            }
            Self::Install(Some(name), variable) => {
                format!("install {name}, or add its folder to {variable}")
            }
            Self::Install(None, variable) => format!(
                "install the missing CUDA libraries, or add their folder to {variable} \
                 (`cuda-locate env` prints it)"
            ),
        };
        f.write_str(&text)
    }
}

/// Puts `folder` first in the loader's search.
fn search_first(folder: &HostPath) -> String {
    let text = folder.to_string();
    if folder.is_windows() {
        let first = quoted(&format!("{text};"), true);
        return format!(
            "put that folder first on PATH. PowerShell: $env:Path = {first} + $env:Path  \
             cmd: set \"PATH={text};%PATH%\""
        );
    }
    format!("export LD_LIBRARY_PATH={}${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}}", folder.word())
}

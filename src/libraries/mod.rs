//! What one library is on disk: its files, its version and what it needs.

pub(crate) mod archives;
pub(crate) mod driver;
mod fault;
mod folders;
mod load_set;
mod names;
pub(crate) mod needs;
mod packages;
pub(crate) mod shared;
mod versions;

pub(crate) use fault::{FileFault, Flaw, loadable, usable};
pub(crate) use folders::{FolderKind, Folders};
pub(crate) use load_set::{LoadSet, Member};
pub(crate) use names::{LibraryName, shared_libraries};
pub(crate) use packages::Packages;
pub(crate) use versions::{cuda_major, file_version, header_version, named_version};

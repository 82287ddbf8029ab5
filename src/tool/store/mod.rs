//! The data and cache folders and their formats, and the one way in which the tool changes a file.

pub(crate) mod answers;
pub(crate) mod cache;
pub(crate) mod front;
pub(crate) mod history;
pub(crate) mod lock;
mod presence;
pub(crate) mod projects;
mod stage;
mod transaction;
pub(crate) mod views;

use std::hash::Hasher;

pub(crate) use presence::Presence;
pub(crate) use stage::{Stage, through_links};
pub(crate) use transaction::Transaction;

use crate::base::{Code, Error, HostPath};
use crate::catalog::Variable;
use crate::discover::data_folder;
use crate::machine::Reader;

/// The data folder. Its path goes through shells, search paths and nvcc.
pub(crate) fn folder(reader: &Reader) -> Result<HostPath, Error> {
    let variable = if reader.host.windows { Variable::LocalAppData } else { Variable::DataHome };
    let help = format!("set {variable} to a folder with a plain name");
    let refuse = |message: String| Error::new(Code::UnusablePath, message, &help);

    let folder = data_folder(reader)
        .ok_or_else(|| refuse("there is no home folder to keep a view in".to_owned()))?;
    let is_misread = |c: &char| {
        c.is_control()
            || "$`\",;\u{fffd}".contains(*c)
            || !reader.host.windows && ":\\'".contains(*c)
    };
    match folder.as_str().chars().find(is_misread) {
        Some(found) => {
            Err(refuse(format!("{folder} holds {found:?}, which nvcc or the loader would misread")))
        }
        None => Ok(folder),
    }
}

/// The same in every release and on every platform, since programs hold the names made from it.
pub(crate) fn digest(text: &str) -> String {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(text.as_bytes());
    format!("{:016x}", hasher.finish())
}

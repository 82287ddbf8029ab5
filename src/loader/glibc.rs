//! glibc's search for one name, as `ld.so(8)` and `_dl_map_object` give it.
//!
//! Left out: the subfolders for processor features (`glibc-hwcaps`), and setuid programs.

use super::{Look, Process, Via, default_folders};
use crate::base::{HostPath, List, Loops};
use crate::catalog::Variable;

/// Each entry costs a look-up for each library; real lists have a few dozen.
const MAX_ENTRIES: usize = 1000;

pub(super) fn search(process: &Process, loader: usize, name: &str) -> Look {
    if name.contains('/') {
        let path = expand(process, loader, name);
        return path.map_or(Look::Nothing, |path| process.look(path, Via::AbsolutePath));
    }
    let look = process.look_in(&folders(process, loader), name);
    if !matches!(look, Look::Nothing) {
        return look;
    }

    let reader = process.reader;
    let mut defaults = default_folders(reader).to_vec();
    if is_multiarch(process) {
        defaults.keep(|folder| folder.name() != "lib64");
    }
    let skips_defaults =
        process.objects.get(loader).is_some_and(|object| object.binary.skips_default_folders);
    // Only the first entry counts, even if its file is gone.
    if let Some(entry) = reader.loader_cache(name).first() {
        let path = HostPath::unix(&entry.path);
        let is_default =
            || reader.real(&path.parent()).is_some_and(|folder| defaults.contains(&folder));
        if !(skips_defaults && is_default()) {
            match process.look(path, Via::Cache) {
                Look::Nothing => {}
                outcome => return outcome,
            }
        }
    }
    if skips_defaults {
        return Look::Nothing;
    }
    process.look_in(&defaults.items().list_of(|folder| (folder, Via::SystemFolder)), name)
}

/// What is searched before the cache.
pub(super) fn folders(process: &Process, loader: usize) -> Vec<(HostPath, Via)> {
    let mut places = Vec::new();
    let mut add = |owner: usize, list: Option<&str>, separators: &[char], via: Via| {
        let Some(list) = list.filter(|list| !list.is_empty()) else { return };
        for entry in list.split(separators).take(MAX_ENTRIES) {
            if let Some(folder) = expand(process, owner, entry) {
                places.push((folder, via));
            }
        }
    };
    let runpath = process.objects.get(loader).and_then(|object| object.binary.runpath.as_deref());

    // DT_RPATH is inherited along the chain of loaders, and a RUNPATH turns it off.
    let mut next = runpath.is_none().then_some(loader);
    while let (Some(index), Some(object)) = (next, process.object(next)) {
        if object.binary.runpath.is_none() {
            add(index, object.binary.rpath.as_deref(), &[':'], Via::Rpath);
        }
        next = object.loaded_by;
    }
    if process.with_variables {
        add(0, process.reader.variable(&Variable::LoaderPath), &[':', ';'], Via::LibraryPath);
    }
    add(loader, runpath, &[':'], Via::Runpath);
    places
}

/// An entry with its tokens replaced. An empty one is the working folder.
fn expand(process: &Process, owner: usize, entry: &str) -> Option<HostPath> {
    let processor = process.reader.target.processor;
    let mut pieces = entry.split('$');
    let mut text = pieces.next()?.to_owned();
    for piece in pieces {
        if let Some(rest) = after_token(piece, "ORIGIN") {
            // A library's origin is where it was found, even if that is a link.
            text = text + process.path_of(Some(owner))?.parent().as_str() + rest;
        } else if let Some(rest) = after_token(piece, "LIB") {
            let lib = if is_multiarch(process) {
                format!("lib/{}", processor.multiarch)
            } else {
                "lib64".into()
            };
            text = text + &lib + rest;
        } else if let Some(rest) = after_token(piece, "PLATFORM") {
            text = text + processor.name + rest;
        } else {
            text = text + "$" + piece;
        }
    }
    Some(process.reader.path(&text))
}

/// What follows `TOKEN` or `{TOKEN}` at the start of `piece`.
fn after_token<'a>(piece: &'a str, token: &str) -> Option<&'a str> {
    match piece.strip_prefix('{') {
        Some(braced) => braced.strip_prefix(token)?.strip_prefix('}'),
        None => piece
            .strip_prefix(token)
            .filter(|rest| !rest.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')),
    }
}

/// Debian's loader searches its multiarch folders in place of `lib64`.
fn is_multiarch(process: &Process) -> bool {
    default_folders(process.reader)
        .iter()
        .has(|folder| folder.name() == process.reader.target.processor.multiarch)
}

//! Turns the record of what was read into rerun triggers.
//!
//! Cargo reruns a script when a watched path is missing or newer than the script's start, and
//! scans a watched folder whole, following links.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, SystemTime};
use std::{fs, thread};

use super::{Directive, folder};
use crate::Error;
use crate::catalog::layouts;
use crate::discover::is_system_folder;
use crate::machine::{HostPath, Reader, Reads, push_new};

/// A full toolkit with its profilers has about 10,000 entries, which Cargo scans in 75 ms.
const MAX_SCAN: usize = 25_000;

const ABSENT_FOLDER: &str = "cuda-locate/absent";

/// `installs` are the roots that were examined, and `folders` those of the chosen libraries.
pub(crate) fn triggers(
    reader: &Reader,
    reads: &Reads,
    installs: &[HostPath],
    folders: &[HostPath],
    out_dir: &Path,
) -> Result<Vec<Directive>, Error> {
    let mut paths = Vec::new();
    let files = reads.files.iter().filter(|file| !is_volatile(file));
    files.for_each(|file| push_new(&mut paths, file.clone()));

    let is_dedicated =
        |folder: &HostPath| !is_general(reader, folder) && is_small(folder.as_path(), out_dir);
    for (link, target) in &reads.folder_links {
        // Cargo sees the time of a link only if it is told to watch that very link.
        let in_install =
            installs.iter().any(|root| target.below(root).is_some() && !is_general(reader, root));
        if in_install && is_dedicated(target) {
            push_new(&mut paths, link.clone());
        } else if !is_system_folder(reader, target) {
            // Versioned names vanish from behind the link when it is pointed at another version.
            for rest in reads.files.iter().filter_map(|file| file.below(target)) {
                push_new(&mut paths, link.join(rest));
            }
        }
    }
    // A link to a file is seen to change by its folder's time.
    folders
        .iter()
        .filter(|folder| is_dedicated(folder))
        .for_each(|folder| push_new(&mut paths, folder.clone()));
    for history in installs.iter().map(|root| root.join("conda-meta/history")) {
        paths.extend(reader.is_file(&history).then_some(history));
    }

    let mut directives = Vec::new();
    reads.variables.iter().for_each(|name| directives.push(Directive::WatchVariable(name.clone())));
    // A path that cannot be written down would count as missing, and rerun every build.
    for path in paths
        .iter()
        .map(HostPath::as_str)
        .filter(|p| !p.contains(char::is_control) && p.trim() == *p)
    {
        directives.push(Directive::WatchPath(path.to_owned()));
    }
    directives.extend(watch_absent(&reads.absent, out_dir)?);
    Ok(directives)
}

/// The kernel's files have no true times, and the cache changes with every package installed.
fn is_volatile(path: &HostPath) -> bool {
    ["/proc/", "/sys/", "/etc/ld.so.cache"].iter().any(|start| path.as_str().starts_with(start))
}

/// Whether other software lives in `folder` too, so that its changes would rerun the script.
fn is_general(reader: &Reader, folder: &HostPath) -> bool {
    let is_prefix = |folder: &HostPath| {
        layouts::SYSTEM_PREFIXES.contains(&folder.as_str())
            || ["conda-meta", "pyvenv.cfg"]
                .iter()
                .any(|mark| reader.real(&folder.join(mark)).is_some())
    };
    let holds_home =
        reader.machine.variable("HOME").and_then(|home| reader.absolute(home)).is_some_and(
            |home| {
                home.below(folder).is_some()
                    || folder.below(&home.join(".local")).is_some_and(|rest| !rest.contains('/'))
            },
        );
    let is_prefix_folder =
        layouts::PREFIX_FOLDERS.contains(&folder.name()) && is_prefix(&folder.parent());
    let is_conda_library = folder.parent().is_named("Library") || folder.is_named("Library");
    holds_home
        || is_prefix(folder)
        || is_prefix_folder
        || is_conda_library
        || is_system_folder(reader, folder)
}

/// Whether Cargo's scan of `folder` ends soon, and stays clear of the build's own output.
pub(crate) fn is_small(folder: &Path, out_dir: &Path) -> bool {
    let (mut pending, mut seen) = (vec![folder.to_owned()], 0);
    while let Some(folder) = pending.pop() {
        if fs::canonicalize(&folder).is_ok_and(|real| out_dir.starts_with(real))
            || out_dir.starts_with(&folder)
        {
            return false;
        }
        let Ok(mut entries) = fs::read_dir(&folder) else { continue };
        while let Some(Ok(entry)) = entries.next() {
            seen += 1;
            if seen > MAX_SCAN {
                return false;
            }
            if entry.file_type().is_ok_and(|kind| !kind.is_file()) && entry.path().is_dir() {
                pending.push(entry.path());
            }
        }
    }
    true
}

/// Watches for paths to appear, through a folder of dangling links to them. Cargo skips a link
/// while it dangles, and then finds it newer than the script's start.
fn watch_absent(absent: &[HostPath], out_dir: &Path) -> Result<Option<Directive>, Error> {
    static ROUNDS: AtomicUsize = AtomicUsize::new(0);
    let round = ROUNDS.fetch_add(1, Ordering::Relaxed);
    if round == 0 {
        folder::remove_folder(&out_dir.join(ABSENT_FOLDER))?;
    }
    let folder = out_dir.join(ABSENT_FOLDER).join(round.to_string());
    fs::create_dir_all(&folder).map_err(|error| Error::io("create", &folder, &error))?;

    wait_for_a_tick(&folder.join("clock"));

    let mut linked = Vec::new();
    for path in absent {
        if !is_volatile(path) && !linked.contains(&path) && !path.as_path().exists() {
            if folder::symlink(path.as_path(), &folder.join(linked.len().to_string())).is_err() {
                continue;
            }
            linked.push(path);
        }
    }
    let long_ago = SystemTime::UNIX_EPOCH + Duration::from_secs(1 << 30);
    let backdated = !linked.is_empty()
        && fs::File::open(&folder).and_then(|folder| folder.set_modified(long_ago)).is_ok();
    Ok(backdated.then(|| Directive::WatchPath(folder.to_string_lossy().into())))
}

/// File times advance only every few milliseconds, and the links must be newer than the script's start.
fn wait_for_a_tick(scratch: &Path) {
    let now = || {
        let time = fs::File::create_new(scratch).and_then(|file| file.metadata()?.modified());
        fs::remove_file(scratch).and(time).ok()
    };
    let start = now();
    for _ in 0..20 {
        if now() != start {
            break;
        }
        thread::sleep(Duration::from_millis(1));
    }
}

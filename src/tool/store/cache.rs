//! The kernel cache's folder. Any of it may be deleted or damaged at any moment, so every failure
//! here means only that nothing is found or kept.
//!
//! Each key has a folder, with an entry for each set of headers that it was compiled with.

#![cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "only Linux has a front"))]

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, SystemTime};

use fs4::{FileExt, TryLockError};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::lock;
use crate::base::unquoted;
use crate::catalog::Variable;
use crate::machine::{Machine, Reader};
use crate::output::files;
use crate::request::switch;

/// The folder's name holds the format.
const KERNELS: &str = "kernels-1";
const TALLY: &str = "tally";
const LOCK: &str = "lock";
const DRAFT: &str = "draft-";
const LIMIT: u64 = 5_000_000_000;
/// A look-up may read them all.
const MAX_ENTRIES_OF_A_KEY: usize = 8;
const NAME_LENGTH: usize = 32;
const WAIT: Duration = Duration::from_millis(25);

/// The first half of a SHA-256.
pub(crate) fn name_for(bytes: &[u8]) -> String {
    Sha256::digest(bytes)[..NAME_LENGTH / 2].iter().map(|byte| format!("{byte:02x}")).collect()
}

pub(crate) struct Cache {
    /// The user may keep other things in it.
    pub(crate) folder: PathBuf,
    pub(crate) limit: u64,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Tally {
    pub(crate) hits: u64,
    pub(crate) misses: u64,
    /// At least what the entries take, unless some were copied in, or kept while a suspended build
    /// held this file.
    bytes: u64,
}

struct Kept {
    path: PathBuf,
    size: u64,
    used: SystemTime,
}

impl Cache {
    pub(crate) fn is_off(machine: &Machine) -> bool {
        let value = machine.value(&Variable::Cache);
        value.is_some() && matches!(switch(|_| value, &Variable::Cache), Ok(false))
    }

    /// The folder that the variable names, if that is relative to where the user stands.
    pub(crate) fn named_from_here(machine: &Machine) -> Option<String> {
        let reader = Reader::new(machine);
        let text = unquoted(machine.value(&Variable::Cache)?);
        let is_relative = !Self::is_off(machine) && reader.typed_path(text).is_none();
        is_relative.then(|| reader.path(text).as_str().to_owned())
    }

    /// `None` if it is off, or has no place. A relative path would lead each crate to another.
    pub(crate) fn of(machine: &Machine) -> Option<Self> {
        let reader = Reader::new(machine);
        let folder = match machine.value(&Variable::Cache) {
            Some(text) => reader.typed_path(unquoted(text))?,
            None if reader.host.windows => {
                reader.path_in(&Variable::LocalAppData)?.join("cuda-locate")
            }
            None => {
                let in_home = || Some(reader.home()?.join(".cache"));
                reader.path_in(&Variable::CacheHome).or_else(in_home)?.join("cuda-locate")
            }
        };
        Some(Self { folder: folder.to_path_buf(), limit: LIMIT })
    }

    fn root(&self) -> PathBuf {
        self.folder.join(KERNELS)
    }

    /// The entries of `key` that are whole, the last used first.
    pub(crate) fn entries(&self, key: &str) -> impl Iterator<Item = Entry> {
        let mut kept = kept_in(&self.root().join(key));
        kept.sort_by_key(|one| Reverse(one.used));
        kept.into_iter().filter_map(|one| Entry::read(one.path, key))
    }

    /// Waits for any other process that is making an entry for `key`, unless it `is_stopped`.
    /// The lock lasts as long as the file is open.
    pub(crate) fn lock(&self, key: &str, is_stopped: fn(u32) -> bool) -> io::Result<File> {
        let folder = self.root().join(key);
        fs::create_dir_all(&folder)?;
        let path = folder.join(LOCK);
        let mut file = opened(&path)?;
        while let Err(TryLockError::WouldBlock) = FileExt::try_lock(&file) {
            if fs::read_to_string(&path)?.trim().parse().is_ok_and(is_stopped) {
                return Err(io::ErrorKind::WouldBlock.into());
            }
            thread::sleep(WAIT);
        }
        write!(file, "{:10}", std::process::id())?;
        Ok(file)
    }

    pub(crate) fn keep(&self, key: &str, parts: &[&[u8]]) -> io::Result<()> {
        let mut bytes = key.as_bytes().to_vec();
        for part in parts {
            bytes.extend((part.len() as u64).to_le_bytes());
            bytes.extend(*part);
        }
        let folder = self.root().join(key);
        fs::create_dir_all(&folder)?;
        let draft = folder.join(format!("{DRAFT}{}", std::process::id()));
        let written = fs::write(&draft, &bytes)
            .and_then(|()| fs::rename(&draft, folder.join(name_for(&bytes))));
        if written.is_err() {
            let _ = fs::remove_file(&draft);
            return written;
        }
        let mut kept = kept_in(&folder);
        kept.sort_by_key(|one| Reverse(one.used));
        for old in kept.iter().skip(MAX_ENTRIES_OF_A_KEY) {
            let _ = fs::remove_file(&old.path);
        }
        self.count(|tally| {
            tally.bytes += bytes.len() as u64;
            if tally.bytes > self.limit {
                // With some room to spare, the next entry need not list them all again.
                tally.bytes = self.trim_to(self.limit / 10 * 9);
            }
        })
    }

    pub(crate) fn count(&self, change: impl FnOnce(&mut Tally)) -> io::Result<()> {
        fs::create_dir_all(self.root())?;
        let mut file = locked(&self.root().join(TALLY))?;
        let mut text = Vec::new();
        file.read_to_end(&mut text)?;
        let recount = |_| Tally { bytes: self.size(), ..Tally::default() };
        let mut tally = serde_json::from_slice(&text).unwrap_or_else(recount);
        change(&mut tally);
        let text = serde_json::to_vec(&tally)?;
        file.rewind()?;
        file.write_all(&text)?;
        file.set_len(text.len() as u64)
    }

    pub(crate) fn tally(&self) -> Tally {
        let text = fs::read(self.root().join(TALLY)).unwrap_or_default();
        serde_json::from_slice(&text).unwrap_or_default()
    }

    fn key_folders(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.root()).into_iter().flatten().flatten();
        let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        folders.map(|entry| entry.path()).filter(|path| has_our_name(path)).collect()
    }

    fn all_kept(&self) -> Vec<Kept> {
        self.key_folders().iter().flat_map(|folder| kept_in(folder)).collect()
    }

    pub(crate) fn size(&self) -> u64 {
        self.all_kept().iter().map(|one| one.size).sum()
    }

    /// Drops the least recently used, and returns the size of the rest.
    fn trim_to(&self, size: u64) -> u64 {
        let mut kept = self.all_kept();
        kept.sort_by_key(|one| one.used);
        let mut total = kept.iter().map(|one| one.size).sum();
        for old in kept {
            if total > size && fs::remove_file(&old.path).is_ok() {
                total -= old.size;
            }
        }
        for folder in self.key_folders().iter().filter(|folder| kept_in(folder).is_empty()) {
            let lock = folder.join(LOCK);
            if File::open(&lock).is_ok_and(|lock| FileExt::try_lock(&lock).is_ok()) {
                let _ = fs::remove_file(lock);
            }
            let _ = fs::remove_dir(folder);
        }
        total
    }

    /// Removes the files that have our names, and no others.
    pub(crate) fn clear(&self) -> io::Result<()> {
        if !self.root().exists() {
            return Ok(());
        }
        for kept in self.all_kept() {
            files::remove_file(&kept.path)?;
        }
        self.count(|tally| *tally = Tally { bytes: self.trim_to(0), ..Tally::default() })
    }
}

fn opened(path: &Path) -> io::Result<File> {
    File::options().read(true).write(true).create(true).truncate(false).open(path)
}

fn locked(path: &Path) -> io::Result<File> {
    let file = opened(path)?;
    lock::take(&file)?;
    Ok(file)
}

fn has_our_name(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_draft = name.strip_prefix(DRAFT).is_some_and(|process| process.parse::<u32>().is_ok());
    is_draft || name.len() == NAME_LENGTH && name.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The drafts that a kill has left are among them, and so are dropped in their turn.
fn kept_in(folder: &Path) -> Vec<Kept> {
    let describe = |entry: fs::DirEntry| {
        let file = entry.metadata().ok().filter(|file| file.is_file())?;
        Some(Kept { path: entry.path(), size: file.len(), used: file.modified().ok()? })
    };
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter(|entry| has_our_name(&entry.path())).filter_map(describe).collect()
}

/// A file that is named for its contents: its key, and then each part after its length.
pub(crate) struct Entry {
    path: PathBuf,
    pub(crate) parts: Vec<Vec<u8>>,
}

impl Entry {
    fn read(path: PathBuf, key: &str) -> Option<Self> {
        let bytes = fs::read(&path).ok().filter(|bytes| path.ends_with(name_for(bytes)))?;
        let mut rest = bytes.strip_prefix(key.as_bytes())?;
        let mut parts = Vec::new();
        while let Some((length, after)) = rest.split_first_chunk() {
            let (part, after) = after.split_at_checked(u64::from_le_bytes(*length) as usize)?;
            parts.push(part.to_vec());
            rest = after;
        }
        Some(Self { path, parts })
    }

    pub(crate) fn mark_used(&self) {
        let _ = File::open(&self.path).and_then(|file| file.set_modified(SystemTime::now()));
    }
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use super::*;

    fn keys() -> [String; 4] {
        ["a", "b", "c", "d"].map(|word| name_for(word.as_bytes()))
    }

    #[test]
    fn the_least_recently_used_goes_first() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache { folder: folder.path().into(), limit: 3500 };
        let [a, b, c, d] = &keys();
        for key in [a, b, c] {
            cache.keep(key, &[&[0; 1000]]).unwrap();
            let entry = cache.entries(key).next().unwrap();
            let long_ago = SystemTime::UNIX_EPOCH + Duration::from_secs(cache.size());
            File::open(entry.path).unwrap().set_modified(long_ago).unwrap();
        }
        cache.entries(a).next().unwrap().mark_used();
        cache.keep(d, &[&[0; 1000]]).unwrap();
        assert_eq!([a, b, c, d].map(|key| cache.entries(key).count()), [1, 0, 1, 1]);
        assert!(!cache.root().join(b).exists());
    }

    #[test]
    fn clearing_spares_what_is_not_ours() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache { folder: folder.path().into(), limit: LIMIT };
        let [a, b, ..] = &keys();
        cache.keep(a, &[b"code"]).unwrap();
        let others =
            [folder.path().join(b), cache.root().join("notes"), cache.root().join(a).join("notes")];
        for file in &others {
            fs::write(file, "mine").unwrap();
        }
        cache.clear().unwrap();
        assert_eq!(cache.size(), 0);
        assert!(others.iter().all(|file| file.exists()));
    }
}

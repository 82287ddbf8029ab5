//! Writes the facts that a compilation rests on.
//!
//! nvcc lists the files that it read, but not where else it looked. So each name that any of them
//! asks for is sought again in every folder that could have answered.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs::{self, Metadata};
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;
use std::time::SystemTime;

use super::scan::Scan;
use super::{Fact, Kind, Stamps, Survey, state};

/// How many of a header's last names an `#include` may have spelled.
const MAX_INCLUDE_DEPTH: usize = 8;

/// What has been learned of files, for the next source too. An answer that has grown old can only
/// give a fact that does not hold.
#[derive(Default)]
pub(super) struct Examined {
    /// By a file's state: its digest, and what it asks for.
    texts: HashMap<String, Rc<(String, Scan)>>,
    entries: HashMap<PathBuf, Option<Metadata>>,
}

impl Stamps<'_> {
    pub(crate) fn search_path(&self) -> impl Iterator<Item = &Path> {
        self.search.folders.iter().map(PathBuf::as_path)
    }

    /// `inputs` are all that the compilers read. `None` if no facts could say when they are stale.
    pub(crate) fn survey(&mut self, inputs: &[PathBuf]) -> Option<Survey> {
        let mut description = Description {
            stamps: self,
            survey: Survey::default(),
            lines: BTreeSet::new(),
            unread: inputs.to_vec(),
            inputs: inputs.iter().cloned().collect(),
            likenesses: HashSet::new(),
            names: HashSet::new(),
            computing_folders: HashSet::new(),
            claimed: HashSet::new(),
            missing: Vec::new(),
            is_sound: true,
        };
        description.write(inputs);
        let facts = description.lines.iter().map(|line| format!("{line}\n")).collect();
        description.is_sound.then_some(Survey { facts, ..description.survey })
    }

    fn text(&mut self, path: &Path, state: &str) -> Option<Rc<(String, Scan)>> {
        let key = if cfg!(unix) { state.to_owned() } else { format!("{state} {}", path.display()) };
        if !self.examined.texts.contains_key(&key) {
            let text = (self.contents.digest(path)?, scan(path, self.contents.kind(path))?);
            self.examined.texts.insert(key.clone(), Rc::new(text));
        }
        self.examined.texts.get(&key).cloned()
    }
}

struct Description<'d, 's> {
    stamps: &'d mut Stamps<'s>,
    survey: Survey,
    lines: BTreeSet<String>,
    /// The inputs that have no line yet.
    unread: Vec<PathBuf>,
    inputs: HashSet<PathBuf>,
    /// The size and time of each that nvcc listed.
    likenesses: HashSet<(u64, Option<SystemTime>)>,
    /// Those that have been sought in the search path.
    names: HashSet<PathBuf>,
    /// The folders of the files that take a header's name from a macro.
    computing_folders: HashSet<PathBuf>,
    claimed: HashSet<PathBuf>,
    missing: Vec<PathBuf>,
    is_sound: bool,
}

fn likeness(file: &Metadata) -> (u64, Option<SystemTime>) {
    (file.len(), file.modified().ok())
}

impl Description<'_, '_> {
    fn write(&mut self, listed: &[PathBuf]) {
        let contents = self.stamps.contents;
        let mut headers = listed.to_vec();
        headers.retain(|path| contents.kind(path) != Kind::Tool);
        let files = headers.iter().filter_map(|path| fs::metadata(path).ok());
        self.likenesses = files.map(|file| likeness(&file)).collect();

        for name in self.stamps.search.forced.clone() {
            self.seek(Path::new(""), Path::new(&name), Fact::UNFOUND);
            self.seek_everywhere(Path::new(&name));
        }
        self.read_inputs();
        let roots = self.roots();
        let computing_folders = self.computing_folders.clone();
        for header in &headers {
            let may_be_computed = !computing_folders.is_empty();
            let homes = roots.iter().chain(&computing_folders);
            let mut names: Vec<PathBuf> =
                homes.filter_map(|home| Some(header.strip_prefix(home).ok()?.to_owned())).collect();
            if contents.kind(header) == Kind::Unread || names.is_empty() && may_be_computed {
                names.extend(endings(header));
            }
            for name in &names {
                self.seek_everywhere(name);
                for folder in &computing_folders {
                    self.seek(folder, name, Fact::UNFOUND);
                }
            }
        }
        self.read_inputs();
        // Any other was removed meanwhile, or its name was misread.
        self.is_sound &= self.missing.iter().all(|path| self.claimed.contains(path));
    }

    /// The search path, and its real paths, by which compilers name the headers in system folders.
    fn roots(&mut self) -> Vec<PathBuf> {
        let mut roots = self.stamps.search.folders.clone();
        for folder in self.stamps.search.folders.clone() {
            let Ok(real) = fs::canonicalize(&folder) else { continue };
            if cfg!(unix) && std::path::absolute(&folder).is_ok_and(|own| own != real) {
                let digest = state::destination(&folder).unwrap_or_default();
                self.add(&format!("{} {digest}", Fact::LEADS), &folder);
            }
            self.survey.folders.push(folder);
            roots.push(real);
        }
        roots
    }

    fn add(&mut self, fact: &str, path: &Path) {
        let name = path.to_string_lossy();
        self.is_sound &= !name.contains(['\n', '\r', char::REPLACEMENT_CHARACTER]);
        self.lines.insert(format!("{fact} {name}"));
    }

    fn read_inputs(&mut self) {
        while let Some(path) = self.unread.pop() {
            if path.exists() {
                self.stamps.files.push(path.clone());
                self.is_sound &= self.read(&path).is_some();
                continue;
            }
            self.add(Fact::ABSENT, &path);
            if self.stamps.contents.kind(&path) != Kind::Tool {
                self.missing.push(path);
            }
        }
    }

    fn read(&mut self, path: &Path) -> Option<()> {
        let kind = self.stamps.contents.kind(path);
        let state = state::state_of(path)?;
        let text = self.stamps.text(path, &state)?;
        let (digest, scan) = &*text;
        self.add(&format!("{} {state} {digest}", Fact::FILE), path);
        self.survey.files.push(path.to_owned());
        self.is_sound &= !scan.is_unprovable;

        let folder = path.parent()?;
        self.claimed.extend(scan.claimed.iter().map(PathBuf::from));
        if scan.computes_names {
            self.computing_folders.insert(folder.to_owned());
        }
        for name in &scan.names {
            let header = Path::new(&name.text);
            self.seek_everywhere(header);
            if name.is_quoted {
                self.seek(folder, header, Fact::ABSENT);
            }
            if name.is_question && kind == Kind::Own {
                let homes = self.stamps.search_path().chain([folder]);
                let places = homes.map(|home| Path::new(".").join(home).join(header));
                self.survey.questions.push(places.collect());
            }
        }
        Some(())
    }

    fn seek_everywhere(&mut self, name: &Path) {
        if !self.names.insert(name.to_owned()) {
            return;
        }
        let folders = std::mem::take(&mut self.stamps.search.folders);
        for folder in &folders {
            self.seek(folder, name, Fact::UNFOUND);
        }
        self.stamps.search.folders = folders;
    }

    /// Notes what `folder` has of that name. One missing subfolder stands for all below it.
    fn seek(&mut self, folder: &Path, name: &Path, if_missing: &str) {
        let mut path = folder.to_owned();
        let mut found = None;
        for part in name.components() {
            path.push(part);
            found = self.entry(&path);
            if found.is_none() {
                if if_missing == Fact::ABSENT {
                    self.stamps.absent.push(path.clone());
                }
                return self.add(if_missing, &path);
            }
        }
        let Some(entry) = found.filter(|_| !self.inputs.contains(&path)) else { return };
        if entry.is_dir() {
            self.add(Fact::FOLDER, &path);
        } else if self.likenesses.contains(&likeness(&entry)) {
            // It was read under another name, or `#pragma once` took it for one that was.
            self.inputs.insert(path.clone());
            self.unread.push(path);
        } else {
            self.add(Fact::PRESENT, &path);
            self.survey.files.push(path);
        }
    }

    fn entry(&mut self, path: &Path) -> Option<Metadata> {
        let entries = &mut self.stamps.examined.entries;
        if let Some(known) = entries.get(path) {
            return known.clone();
        }
        entries.entry(path.to_owned()).or_insert(fs::metadata(path).ok()).clone()
    }
}

fn scan(path: &Path, kind: Kind) -> Option<Scan> {
    if matches!(kind, Kind::Unread | Kind::Tool) {
        return Some(Scan::default());
    }
    let bytes = fs::read(path).ok()?;
    let is_object = bytes.iter().take(16).any(|byte| *byte == 0);
    Some(if is_object { Scan::default() } else { Scan::of(&String::from_utf8_lossy(&bytes)) })
}

/// The names by which an unknown folder may have given this header.
fn endings(header: &Path) -> Vec<PathBuf> {
    let is_name = |part: &Component| matches!(part, Component::Normal(_));
    let parts: Vec<Component> =
        header.components().rev().take_while(is_name).take(MAX_INCLUDE_DEPTH).collect();
    (1..=parts.len()).map(|count| parts.iter().take(count).rev().collect()).collect()
}

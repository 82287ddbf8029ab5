//! Compares what the loader will take with what was chosen.

use super::cures;
use crate::diagnostic::printable;
use crate::discover::{SharedName, file_version};
use crate::loader::{Object, Process, Via};
use crate::machine::{HostPath, Reader, push_new};
use crate::select::{Bundle, Member, Shared, cuda_major};
use crate::{Code, Diagnostic, Library};

pub(super) struct Findings<'r> {
    pub(super) reader: &'r Reader<'r>,
    pub(super) diagnostics: Vec<Diagnostic>,
    /// The names that a finding has dealt with.
    covered: Vec<String>,
}

impl<'r> Findings<'r> {
    pub(super) fn new(reader: &'r Reader<'r>) -> Self {
        Self { reader, diagnostics: Vec::new(), covered: Vec::new() }
    }

    /// `loaded` is what the program takes for the bundle's own library, and `without_rpath` what
    /// it would take with no run path.
    pub(super) fn examine(
        &mut self,
        process: &mut Process,
        bundle: &Bundle,
        loaded: Option<usize>,
        without_rpath: Option<&Object>,
    ) {
        // What follows from a wrong library is not worth a finding of its own.
        let Some(index) = loaded.filter(|_| self.is_right(process, bundle, &bundle.shared, loaded))
        else {
            self.report(process, &bundle.shared, loaded, "");
            bundle.all().iter().for_each(|shared| self.covered.push(shared.name.clone()));
            return;
        };
        let members = process.open_members(index, bundle);
        let mut wrong: Vec<(&Member, Option<usize>)> = Vec::new();
        for (member, loaded) in bundle.members.iter().zip(members) {
            let opener_is_wrong =
                wrong.iter().any(|(other, _)| other.shared.name == member.loaded_by);
            if opener_is_wrong || !self.is_right(process, bundle, &member.shared, loaded) {
                wrong.push((member, loaded));
            }
        }
        let is_part =
            |member: &Member| Library::owning(member.shared.stem()) == Some(bundle.library);
        let mut said_of_parts = false;
        for (member, loaded) in &wrong {
            let follows = wrong.iter().any(|(other, _)| other.shared.name == member.loaded_by);
            if !(follows || is_part(member) && said_of_parts) {
                let by_name = member.opened_as.last().filter(|name| **name != member.shared.name);
                let role = match by_name {
                    Some(name) => format!(", which {} opens as {name},", member.loaded_by),
                    None => format!(", which {} needs,", member.loaded_by),
                };
                self.report(process, &member.shared, *loaded, &role);
                said_of_parts |= is_part(member);
            }
            self.covered.push(member.shared.name.clone());
        }
        self.companions_it_lacks(process, bundle, index);
        self.duplicates(process, bundle, index, without_rpath);
    }

    fn is_right(
        &self,
        process: &Process,
        bundle: &Bundle,
        shared: &Shared,
        loaded: Option<usize>,
    ) -> bool {
        loaded
            .and_then(|index| process.path_of(index))
            .is_some_and(|path| self.is_same_build(bundle.library, shared, &path))
    }

    /// Where either version cannot be told, other bytes mean another version.
    fn is_same_build(&self, library: Library, shared: &Shared, other: &HostPath) -> bool {
        let reader = self.reader;
        let Some(file) = reader.real(other) else { return false };
        if file == shared.file {
            return true;
        }
        let same_version = match (file_version(reader, &shared.file), file_version(reader, &file)) {
            (Some(own), Some(theirs)) => own.agrees_with(&theirs),
            _ => reader.same_bytes(&shared.file, &file),
        };
        // cuDNN's builds for two CUDA majors have one version, and even one front library.
        let twin = Shared { name: shared.name.clone(), folder: other.parent(), file };
        same_version
            && (shared.stem() != library.name()
                || cuda_major(reader, library, shared)
                    .zip(cuda_major(reader, library, &twin))
                    .is_none_or(|(a, b)| a == b))
    }

    /// `9.1.0 in /usr/lib`.
    pub(super) fn describe(&self, path: &HostPath) -> String {
        let version =
            file_version(self.reader, path).map(|version| version.truncated(3).to_string());
        format!("{} in {}", version.as_deref().unwrap_or("the copy"), path.parent())
    }

    fn report(&mut self, process: &Process, shared: &Shared, loaded: Option<usize>, role: &str) {
        if self.covered.contains(&shared.name) {
            return;
        }
        let (name, own) = (&shared.name, self.describe(&shared.path(self.reader)));
        let object = loaded.and_then(|index| process.objects.get(index));
        if let Some((path, via)) =
            object.and_then(|object| Some((object.path.as_ref()?, object.via)))
        {
            let (message, help) = if self.reader.real(&path.parent()).as_ref()
                == Some(&shared.folder)
            {
                (
                    format!("{name}{role} should be {}, but {path} is another file", shared.file),
                    format!(
                        "delete the one that is left over; to keep the first, run: ln -sf {} {path}",
                        shared.file
                    ),
                )
            } else {
                (
                    format!(
                        "{name}{role} should be {own}, but the loader takes {} ({via})",
                        self.describe(path)
                    ),
                    cures::unhide(&shared.folder, &path.parent(), via),
                )
            };
            return self.add(
                Diagnostic::warning(Code::HiddenLibrary, message, help).at(&shared.file).at(path),
            );
        }
        let obstacle = process
            .missing
            .iter()
            .find(|missing| missing.name == *name)
            .and_then(|m| m.obstacle.as_ref());
        let by_name = shared.folder.join(name);
        let (message, help) = match obstacle {
            Some(obstacle) => (
                format!("{name}{role} will not load: {obstacle}"),
                "delete or reinstall that file".to_owned(),
            ),
            None if !self.reader.is_file(&by_name) => (
                format!("{name}{role} will not load: {} has no file of that name", shared.folder),
                format!("ln -s {} {by_name}", shared.file),
            ),
            None => {
                let rebuild = if role.is_empty() && !by_name.is_windows() {
                    "build with CUDA_LOCATE_RUNTIME=rpath, or "
                } else {
                    ""
                };
                (
                    format!(
                        "outside Cargo the loader will not find {name}{role} in {}",
                        shared.folder
                    ),
                    format!("{rebuild}{}", cures::search_first(&shared.folder)),
                )
            }
        };
        self.add(Diagnostic::warning(Code::NotLoadable, message, help).at(&shared.file));
    }

    fn duplicates(
        &mut self,
        process: &Process,
        bundle: &Bundle,
        index: usize,
        without_rpath: Option<&Object>,
    ) {
        let (reader, shared) = (self.reader, &bundle.shared);
        let Some(winner) = process.path_of(index).filter(|_| !reader.target.windows) else {
            return;
        };
        let waiting =
            without_rpath.filter(|object| object.binary.name.as_ref() == Some(&shared.name));
        let mut copies = Vec::from_iter(
            waiting.and_then(|object| Some((object.path.clone()?, object.via, true))),
        );
        copies.extend(
            process
                .private_folders(0)
                .iter()
                .map(|(folder, via)| (folder.join(&shared.name), *via, false)),
        );
        for entry in reader.loader_cache(&shared.name) {
            copies.push((HostPath::unix(&entry.path), Via::Cache, false));
        }
        let is_other = |path: &HostPath| reader.real(path).is_some_and(|real| real != shared.file);
        let Some((path, via, is_next)) = copies.into_iter().find(|(path, ..)| is_other(path))
        else {
            return;
        };

        let (name, own, theirs) =
            (&shared.name, self.describe(&shared.path(reader)), self.describe(&path));
        let matters =
            is_next && path != winner && !self.is_same_build(bundle.library, shared, &path);
        let (message, help) = match matters {
            true => (
                format!(
                    "{name}: the rpath gives {own}, but a program without it takes {theirs} ({via})"
                ),
                format!(
                    "remove the copy in {}; or, if a dependency does the linking, call cuda_locate::rpath() \
                     in the program's build.rs or set CUDA_LOCATE_RUNTIME=pin",
                    path.parent()
                ),
            ),
            false => (
                format!("{name}: {own} has a harmless twin, {theirs}"),
                "nothing needs doing".to_owned(),
            ),
        };
        self.add(
            Diagnostic::warning(Code::DuplicateLibrary, message, help)
                .note_if(!matters)
                .at(&shared.file)
                .at(&path),
        );
    }

    /// The dependencies, such as zlib, that no finding has named yet.
    pub(super) fn add_missing(&mut self, process: &Process) {
        let is_driver = |name: &str| SharedName::owner(name).is_some_and(Library::is_driver);
        for missing in &process.missing {
            let name = printable(&missing.name);
            let file_name = name.rsplit('/').next().unwrap_or_default();
            if is_driver(&name) || self.covered.iter().any(|covered| covered == file_name) {
                continue;
            }
            let user = process.path_of(missing.needed_by);
            let cause = missing.obstacle.as_deref().unwrap_or("the loader will not find it");
            let message = format!(
                "{} needs {name}, but {cause}",
                user.as_ref().map_or("the program".to_owned(), HostPath::to_string)
            );
            let variable = if self.reader.target.windows { "PATH" } else { "LD_LIBRARY_PATH" };
            let help = match SharedName::owner(&name) {
                Some(_) => format!(
                    "install the missing CUDA libraries, or add their folder to {variable} (`cuda-locate env` prints it)"
                ),
                None => format!("install {name}, or add its folder to {variable}"),
            };
            self.add(
                user.iter()
                    .fold(Diagnostic::warning(Code::NotLoadable, message, help), Diagnostic::at),
            );
            self.covered.push(file_name.to_owned());
        }
    }

    /// Findings with one cure are said as one.
    pub(super) fn add(&mut self, new: Diagnostic) {
        let is_twin = |old: &&mut Diagnostic| {
            (old.code, old.severity, &old.help) == (new.code, new.severity, &new.help)
        };
        match self.diagnostics.iter_mut().find(is_twin) {
            Some(old) if old.message.contains(&new.message) => {}
            Some(old) => {
                old.message = format!("{}\n{}", old.message, new.message);
                new.paths.into_iter().for_each(|path| push_new(&mut old.paths, path));
            }
            None => self.diagnostics.push(new),
        }
    }
}

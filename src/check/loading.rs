//! Compares what the loader will take with what was chosen.

use super::cures;
use crate::diagnostic::printable;
use crate::discover::{SharedName, file_version, shared_libraries};
use crate::loader::{Object, Process, Via};
use crate::machine::{HostPath, Reader, push_new};
use crate::select::{Bundle, Member, Shared, cuda_major, opening_names};
use crate::{Code, Diagnostic, Library};

pub(super) struct Findings<'r> {
    reader: &'r Reader<'r>,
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
    fn describe(&self, path: &HostPath) -> String {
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
            let message = format!(
                "{name}{role} should be {own}, but the loader takes {} ({via})",
                self.describe(path)
            );
            let help = cures::unhide(&shared.folder, &path.parent(), via);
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

    /// Companions that the install does not have: the loader borrows them, or the library fails.
    fn companions_it_lacks(&mut self, process: &mut Process, bundle: &Bundle, index: usize) {
        let (reader, shared, library) = (self.reader, &bundle.shared, bundle.library);
        let (Some(pattern), Some(own)) = (library.row().opens, SharedName::parse(&shared.name))
        else {
            return;
        };
        let version = file_version(reader, &shared.file);
        let (mut stems, mut suffix) = (Vec::new(), own.suffix.to_owned());
        if library.add_on().is_none() {
            let separator = if reader.target.windows { "" } else { "." };
            suffix = version
                .as_ref()
                .map_or("*".to_owned(), |own| format!("{}{separator}{}", own.major(), own.minor()));
            stems.push(pattern.to_owned());
        } else if !bundle.part_names().is_empty() {
            stems.extend(bundle.part_names().iter().map(|part| format!("{library}_{part}")));
            let mut names = Vec::new();
            for (folder, _) in process.private_folders(index) {
                names.extend(
                    shared_libraries(reader, &folder, pattern)
                        .iter()
                        .map(|path| path.name().to_owned()),
                );
            }
            let start = format!("lib{library}_*");
            names.extend(reader.loader_cache(&start).into_iter().map(|entry| entry.name));
            for name in names.iter().filter_map(|name| SharedName::parse(name)) {
                push_new(&mut stems, name.stem.to_owned());
            }
        }

        for (rank, stem) in stems.iter().enumerate() {
            if bundle.members.iter().any(|member| member.shared.stem() == stem) {
                continue;
            }
            let name = if reader.target.windows {
                format!("{stem}64_{suffix}.dll")
            } else {
                format!("lib{stem}.so.{suffix}")
            };
            let opener = process.loaded(bundle.opener_of(stem)).unwrap_or(index);
            let borrowed =
                process.open_first(opener, &opening_names(library, version.as_ref(), &name));
            let own = format!("{} ({})", shared.name, self.describe(&shared.path(reader)));
            match borrowed
                .and_then(|index| Some((process.path_of(index)?, process.objects.get(index)?.via)))
            {
                Some((path, via)) if rank == 0 || self.opens(bundle, stem) => {
                    let theirs = file_version(reader, &path);
                    if theirs
                        .zip(version.as_ref())
                        .is_some_and(|(theirs, own)| theirs.truncated(3).agrees_with(own))
                    {
                        continue;
                    }
                    let message = format!(
                        "{own} lacks {}, so the loader takes {} ({via})",
                        printable(&name),
                        self.describe(&path)
                    );
                    let help = format!(
                        "install a {library} that has all its parts, or remove the one in {}",
                        path.parent()
                    );
                    self.add(
                        Diagnostic::warning(Code::HiddenLibrary, message, help)
                            .at(&shared.file)
                            .at(&path),
                    );
                }
                None if rank < bundle.parts().map_or(1, |parts| parts.constant) => {
                    let message =
                        format!("{own} opens {name} at run time, and there is no usable one");
                    let help =
                        format!("reinstall {library}, so that all of it lies in {}", shared.folder);
                    self.add(
                        Diagnostic::warning(Code::NotLoadable, message, help).at(&shared.file),
                    );
                }
                _ => continue,
            }
            // Without its first part, the others go the same way.
            if rank == 0 {
                return;
            }
        }
    }

    /// Whether this build asks for the part `stem`. One that names none of its parts may ask for any.
    fn opens(&self, bundle: &Bundle, stem: &str) -> bool {
        let opener = bundle.opener_of(stem);
        let Some(opener) = bundle.all().into_iter().find(|shared| shared.name == opener) else {
            return true;
        };
        let sibling = bundle.members.iter().find(|member| {
            member.loaded_by == opener.name
                && member.shared.stem().starts_with(bundle.library.name())
        });
        sibling.is_none_or(|sibling| !self.reader.mentions(&opener.file, sibling.shared.stem()))
            || self.reader.mentions(&opener.file, stem)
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
        let is_driver = |name: &str| {
            SharedName::parse(name)
                .and_then(|name| Library::owning(name.stem))
                .is_some_and(Library::is_driver)
        };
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
            let help = match SharedName::parse(&name).and_then(|name| Library::owning(name.stem)) {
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
    fn add(&mut self, new: Diagnostic) {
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

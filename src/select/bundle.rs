//! A shared library together with the CUDA files that it needs or opens.

use super::shared::{self, Build, Shared};
use crate::catalog::{Parts, releases};
use crate::discover::{Folders, SharedName, file_version};
use crate::machine::Reader;
use crate::{Library, Version};

#[derive(Clone)]
pub(crate) struct Bundle {
    pub(crate) library: Library,
    pub(crate) shared: Shared,
    /// Each after the one that loads it.
    pub(crate) members: Vec<Member>,
}

#[derive(Clone)]
pub(crate) struct Member {
    pub(crate) shared: Shared,
    /// The name of the library that loads it.
    pub(crate) loaded_by: String,
    /// The names that it is opened by at run time, in order. Empty for a NEEDED entry.
    pub(crate) opened_as: Vec<String>,
}

impl Bundle {
    /// Looks beside `shared`, then in the toolkit's `folders`.
    pub(super) fn gather(
        reader: &Reader,
        library: Library,
        shared: Shared,
        folders: &Folders,
        release: Option<&Version>,
    ) -> Self {
        let mut bundle = Self { library, shared, members: Vec::new() };
        bundle.add_companions(reader);
        if let (Some(core), Some(parts), Some(release)) = (bundle.core(), bundle.parts(), release) {
            let opener = core.shared.name.clone();
            for opened in parts.open {
                if let Ok(Build { shared, .. }) =
                    shared::for_release(reader, folders, *opened, release)
                {
                    let inner =
                        Self::gather(reader, *opened, shared.clone(), folders, Some(release));
                    let opened_as = vec![shared.name.clone()];
                    bundle.members.push(Member { shared, loaded_by: opener.clone(), opened_as });
                    bundle.members.extend_from_slice(&inner.members);
                }
            }
        }
        bundle.add_dependencies(reader, folders);
        // Windows can defer an import until its first use, and then the import table lacks it.
        for (needed, _) in library
            .row()
            .static_needs
            .iter()
            .filter(|_| reader.target.windows && library.add_on().is_none())
        {
            if let Some(Ok(Build { shared, .. })) =
                release.map(|release| shared::for_release(reader, folders, *needed, release))
                && *needed != Library::Cudart
                && !bundle.all().contains(&&shared)
            {
                let (loaded_by, opened_as) =
                    (bundle.shared.name.clone(), vec![shared.name.clone()]);
                bundle.members.push(Member { shared, loaded_by, opened_as });
            }
        }
        bundle
    }

    /// The bundle of a library that a finished program loads.
    pub(crate) fn around(reader: &Reader, library: Library, shared: Shared) -> Self {
        Self::gather(reader, library, shared, &Folders::default(), None)
    }

    /// What is wrong with a dependency that lies beside the library, but is unusable.
    pub(super) fn damaged_dependency(&self, reader: &Reader) -> Option<String> {
        let binary = reader.binary(&self.shared.file).ok()?;
        let is_cudas =
            |name: &&String| SharedName::owner(name).is_some_and(|owner| !owner.is_driver());
        let beside =
            binary.needed.iter().filter(is_cudas).map(|name| self.shared.folder.join(name));
        beside
            .filter(|path| reader.real(path).is_some())
            .find_map(|path| shared::build_at(reader, &path).err())
    }

    /// The library itself, then its members.
    pub(crate) fn all(&self) -> Vec<&Shared> {
        let mut all = vec![&self.shared];
        self.members.iter().for_each(|member| all.push(&member.shared));
        all
    }

    pub(crate) fn parts(&self) -> Option<&'static Parts> {
        let major = shared::named_version(self.library, &self.shared.name)?.major();
        self.library.add_on()?.parts.iter().rfind(|parts| parts.since_major <= major)
    }

    /// The known parts of this major, if it comes in parts.
    pub(crate) fn part_names(&self) -> &'static [&'static str] {
        self.parts().map_or(&[], |parts| parts.names)
    }

    /// The part that nothing works without.
    pub(crate) fn core(&self) -> Option<&Member> {
        let stem = format!("{}_{}", self.library, self.part_names().first()?);
        self.members.iter().find(|member| member.shared.stem() == stem)
    }

    /// The name of the library that opens the companion `stem`.
    pub(crate) fn opener_of(&self, stem: &str) -> &str {
        let inner = self.library.add_on().map_or(&[][..], |add_on| add_on.inner_parts);
        let is_inner =
            inner.iter().any(|start| stem.starts_with(&format!("{}_{start}", self.library)));
        &self.core().filter(|_| is_inner).map_or(&self.shared, |core| &core.shared).name
    }

    fn add_companions(&mut self, reader: &Reader) {
        let Some(pattern) = self.library.row().opens else { return };
        let beside = |folder| {
            shared::builds(reader, &Folders { shared: vec![folder], ..Folders::default() }, pattern)
                .0
        };
        let mut found = beside(self.shared.folder.clone());
        let home = self.shared.file.parent();
        // Someone linked the library into a folder and left its companions behind.
        if found.is_empty() && reader.is_file(&home.join(&self.shared.name)) {
            found = beside(home.clone());
            if !found.is_empty() {
                self.shared.folder = home;
            }
        }

        let version = file_version(reader, &self.shared.file);
        let suffix =
            |shared: &Shared| SharedName::parse(&shared.name).map(|name| name.suffix.to_owned());
        let major = |shared: &Shared| SharedName::parse(&shared.name)?.cuda_major();
        match self.library.add_on() {
            Some(_) => found.retain(|part| suffix(&part.shared) == suffix(&self.shared)),
            None => found.retain(|part| {
                major(&part.shared).is_none() || major(&part.shared) == major(&self.shared)
            }),
        }
        if let Some(version) = &version {
            let own = version.truncated(if self.library.add_on().is_some() { 3 } else { 2 });
            shared::prefer(&mut found, &|part| {
                part.version.as_ref().is_some_and(|v| v.agrees_with(&own))
            });
        }
        // cuDNN 8's parts have no run path, and find each other only by being loaded in order.
        for name in self.part_names().iter().rev() {
            let stem = format!("{}_{name}", self.library);
            shared::prefer(&mut found, &|part| part.shared.stem() == stem);
        }
        for Build { shared, .. } in found {
            if !self.members.iter().any(|member| member.shared.stem() == shared.stem()) {
                let loaded_by = self.opener_of(shared.stem()).to_owned();
                let opened_as = opening_names(self.library, version.as_ref(), &shared.name);
                self.members.push(Member { shared, loaded_by, opened_as });
            }
        }
    }

    fn add_dependencies(&mut self, reader: &Reader, folders: &Folders) {
        let mut next = 0;
        while let Some(user) = self.all().get(next).copied().cloned() {
            next += 1;
            let Ok(binary) = reader.binary(&user.file) else { continue };
            for name in &binary.needed {
                let owner = SharedName::owner(name);
                let is_known =
                    self.all().iter().any(|shared| shared.name.eq_ignore_ascii_case(name));
                if is_known || owner.is_none_or(Library::is_driver) || name.contains(['/', '\\']) {
                    continue;
                }
                let mut places = std::iter::once(&user.folder).chain(&folders.shared);
                let build =
                    places.find_map(|folder| shared::build_at(reader, &folder.join(name)).ok());
                if let Some(Build { shared, .. }) =
                    build.filter(|b| b.shared.name.eq_ignore_ascii_case(name))
                {
                    self.members.push(Member {
                        shared,
                        loaded_by: user.name.clone(),
                        opened_as: Vec::new(),
                    });
                }
            }
        }
    }
}

/// The names by which `library` at `version` tries to open its companion `name`.
pub(crate) fn opening_names(
    library: Library,
    version: Option<&Version>,
    name: &str,
) -> Vec<String> {
    let (Some((base, suffix)), mut names) = (name.split_once(".so."), Vec::new()) else {
        return vec![name.to_owned()];
    };
    let is_old =
        Version::parse(suffix).is_some_and(|own| own.release() < releases::BUILTINS_BY_SONAME);
    if library == Library::Nvrtc && is_old {
        return vec![format!("{base}.so")];
    }
    if let Some(version) =
        version.filter(|version| library == Library::Cudnn && version.major() >= 9)
    {
        names.extend([3, 2].map(|precision| format!("{base}.so.{}", version.truncated(precision))));
    }
    names.push(name.to_owned());
    names
}

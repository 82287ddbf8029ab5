//! The places where an add-on may be, in rank order.

use super::layouts::{AddOnHome, LAYOUTS, conda, prefix, wheels};
use super::origin::Origin;
use super::toolkit::Toolkit;
use super::variables::Value;
use super::{environments, is_unfinished};
use crate::base::{Diagnostic, HostPath, List, Loops, Version, joined, push_new};
use crate::catalog::{ADD_ON_VARIABLES, AddOn, AnyLibrary, Holds, Variable, system};
use crate::libraries::{Folders, Packages, shared_libraries};
use crate::machine::Reader;

/// Folders that hold some of an add-on's files.
#[derive(Clone)]
pub(crate) struct AddOnPlace {
    pub(crate) origin: Origin,
    pub(crate) root: HostPath,
    pub(crate) folders: Folders,
    /// The file itself, where a variable names it.
    pub(crate) file: Option<HostPath>,
    /// The CUDA release that its folders are named after.
    pub(crate) built_for: Option<Version>,
}

impl AddOnPlace {
    fn new(origin: &Origin, root: &HostPath, folders: Folders, built_for: Option<Version>) -> Self {
        Self { origin: origin.clone(), root: root.clone(), folders, file: None, built_for }
    }
}

type AddOnStep<'r> = fn(&mut AddOnSearch<'r>, Option<&Toolkit>) -> Vec<AddOnPlace>;

pub(crate) struct AddOnSearch<'r> {
    reader: &'r Reader<'r>,
    library: AnyLibrary,
    add_on: &'static AddOn,
    /// Each prefix or pattern that was looked at in vain.
    pub(crate) empty: Vec<HostPath>,
}

impl<'r> AddOnSearch<'r> {
    /// The steps after the variables. The last one is ranked by version.
    pub(crate) const STEPS: [AddOnStep<'r>; 4] =
        [Self::beside, Self::in_system, Self::in_environment, Self::elsewhere];

    /// Tried only if the others have no library at all.
    pub(crate) const LAST_STEP: AddOnStep<'r> = Self::in_other_tools_folders;

    pub(crate) fn new(reader: &'r Reader<'r>, library: AnyLibrary, add_on: &'static AddOn) -> Self {
        Self { reader, library, add_on, empty: Vec::new() }
    }

    /// What the add-on's own variables name.
    pub(crate) fn named(&mut self, diagnostics: &mut Vec<Diagnostic>) -> Vec<AddOnPlace> {
        let (reader, mut headers, mut libraries, mut prefixes) =
            (self.reader, Vec::new(), Vec::new(), Vec::new());
        for &(suffix, holds) in &ADD_ON_VARIABLES {
            let variable = Variable::AddOn(self.add_on.variable, suffix);
            let Some(value) = Value::read(reader, &variable, holds) else { continue };
            let (origin, mut places, mut repaired) =
                (Origin::Variable(variable), Vec::new(), value.repaired);
            for path in &value.paths {
                let mut found = self.in_prefix(&origin, path, false);
                if found.is_empty() {
                    found = self.in_homes(&origin, wheels::add_on_homes(reader, path, self.add_on));
                }
                if found.is_empty() {
                    found = self.around(&origin, path);
                    repaired |= holds == Holds::Prefix;
                }
                places.append(&mut found);
            }
            match places.first() {
                None => diagnostics.push(value.unusable(reader, self.add_on.title)),
                Some(place) if repaired => diagnostics.push(value.repair(&place.root)),
                Some(_) => {}
            }
            match holds {
                Holds::Headers => headers = places,
                Holds::Library => libraries.append(&mut places),
                _ => prefixes.append(&mut places),
            }
        }
        // Headers and library named apart are meant to go together.
        if let Some(named) = headers.first() {
            let pair = |place: &mut AddOnPlace| {
                place.folders.include =
                    joined(named.folders.include.clone(), place.folders.include.clone());
            };
            libraries.iter_mut().each(pair);
            prefixes.iter_mut().each(pair);
        }
        headers.keep(|place| {
            libraries.is_empty() && prefixes.is_empty() || self.holds_library(&place.folders)
        });
        self.empty.clear();
        joined(joined(libraries, headers), prefixes)
    }

    fn beside(&mut self, toolkit: Option<&Toolkit>) -> Vec<AddOnPlace> {
        let homes = toolkit.map(|own| own.layout.add_on_homes(self.reader, own, self.add_on));
        self.in_homes(&Origin::Toolkit, homes.unwrap_or_default())
    }

    fn in_system(&mut self, _: Option<&Toolkit>) -> Vec<AddOnPlace> {
        let homes = system::SHARED_PREFIXES
            .iter()
            .list_some(|path| Some(AddOnHome::Prefix(self.reader.absolute(path)?)));
        self.in_homes(&Origin::System, homes)
    }

    fn in_environment(&mut self, _: Option<&Toolkit>) -> Vec<AddOnPlace> {
        let mut found = Vec::new();
        for variable in &[Variable::VirtualEnv, Variable::CondaPrefix] {
            if let Some(prefix) = self.reader.path_in(variable) {
                let mut homes = wheels::add_on_homes(self.reader, &prefix, self.add_on);
                homes.insert(0, AddOnHome::Prefix(prefix));
                found.append(&mut self.in_homes(&Origin::Environment(variable.clone()), homes));
            }
        }
        found
    }

    fn elsewhere(&mut self, _: Option<&Toolkit>) -> Vec<AddOnPlace> {
        let (reader, mut homes) = (self.reader, Vec::new());
        for name in self.add_on.folder_names {
            for &layout in &LAYOUTS {
                homes.append(
                    &mut layout
                        .standard_add_on_folders(reader, name)
                        .items()
                        .list_of(AddOnHome::Matches),
                );
            }
        }
        let mut found = self.in_homes(&Origin::StandardFolder, homes);
        // NVIDIA's instructions for a zip have it unpacked anywhere and its DLLs' folder put on PATH.
        if reader.host.windows {
            for folder in reader.search_path().items() {
                if !shared_libraries(reader, &folder, self.library.name()).is_empty() {
                    found.append(&mut self.around(&Origin::Path, &folder));
                }
            }
        }
        found
    }

    fn in_other_tools_folders(&mut self, _: Option<&Toolkit>) -> Vec<AddOnPlace> {
        let (reader, told, mut found) = (self.reader, self.empty.len(), Vec::new());
        let headers = [Variable::IncludePath, Variable::CxxIncludePath, Variable::MsvcIncludePath];
        let headers = headers.iter().list_all(|name| reader.paths_in(name));
        let mut folders = Vec::new();
        for name in &[Variable::LinkerPath, Variable::CmakePrefixPath, Variable::LoaderPath] {
            for folder in reader.paths_in(name).items() {
                folders.push((Origin::SearchPath(name.clone()), folder));
            }
        }
        for entry in &reader.loader_cache(&format!("lib{}.so*", self.library)) {
            folders.push((Origin::LoaderCache, HostPath::unix(&entry.path).parent()));
        }
        for (origin, folder) in &folders {
            if *origin == Origin::SearchPath(Variable::CmakePrefixPath) {
                found.append(&mut self.in_prefix(origin, folder, false));
            } else if self.holds_library(&Folders::flat(folder.clone())) {
                found.append(&mut self.around(origin, folder));
            }
        }
        for place in &mut found {
            place.folders.include.push_all(&headers);
        }
        for (origin, place) in environments::all(reader).items() {
            let mut homes = wheels::add_on_homes(reader, &place, self.add_on);
            for prefix in &[place.join(conda::PIXI_ENVIRONMENT), place] {
                if Packages::of_prefix(reader, prefix) != Packages::None {
                    homes.push(AddOnHome::Prefix(prefix.clone()));
                }
            }
            found.append(&mut self.in_homes(&origin, homes));
        }
        // So many would hide the places that matter.
        self.empty.truncate(told);
        found
    }

    fn in_homes(&mut self, origin: &Origin, homes: Vec<AddOnHome>) -> Vec<AddOnPlace> {
        let mut found = Vec::new();
        for home in homes.items() {
            match home {
                AddOnHome::Prefix(prefix) => {
                    found.append(&mut self.in_prefix(origin, &prefix, false))
                }
                AddOnHome::Wheel(folder) => {
                    found.append(&mut self.in_prefix(origin, &folder, true))
                }
                AddOnHome::Matches((base, pattern)) => {
                    let prefixes = self.reader.folders(&base, &pattern);
                    if prefixes.is_empty() {
                        self.empty.push(base.join(&pattern));
                    }
                    for prefix in &prefixes {
                        found.append(&mut self.in_prefix(origin, prefix, false));
                    }
                }
            }
        }
        found
    }

    fn in_prefix(
        &mut self,
        origin: &Origin,
        prefix: &HostPath,
        may_be_flat: bool,
    ) -> Vec<AddOnPlace> {
        let (reader, mut found) = (self.reader, Vec::new());
        if let Some(root) = reader.real(prefix) {
            let mut plain = prefix::folders_of(reader, &root);
            if !system::SHARED_PREFIXES.contains(&root.as_str()) {
                for &inner in &prefix::ADD_ON_PREFIXES {
                    plain.extend(prefix::folders_of(reader, &root.join(inner)));
                }
            }
            if may_be_flat && plain.shared.is_empty() {
                plain.extend(Folders::flat(root.clone()));
            }
            // A wheel may keep one set of headers beside its builds for each major.
            if may_be_flat && plain.include.is_empty() {
                plain.include = reader.folders(&root.parent(), "include");
            }
            // Some installers keep a build for each CUDA release, in folders such as `lib/12.9`.
            let packaged = format!("lib{}", self.library.name());
            for parent in &plain.lib.iter().list_all(|lib| vec![lib.clone(), lib.join(&packaged)]) {
                for folder in reader.matching(parent, "[0-9]*").iter().rev() {
                    let Some(release) = Version::parse(folder.name()) else { continue };
                    let mut folders = prefix::variant_of(reader, &root, folder.name());
                    folders.add_flat(reader, folder);
                    folders.include.push_all(&plain.include);
                    if self.holds_library(&folders) {
                        found.push(AddOnPlace::new(origin, &root, folders, Some(release)));
                    }
                }
            }
            if self.holds_library(&plain) || found.is_empty() && self.holds_header(&plain) {
                found.insert(0, AddOnPlace::new(origin, &root, plain, None));
            }
        }
        found.keep(|place| !is_unfinished(reader, &place.root));
        if found.is_empty() {
            push_new(&mut self.empty, prefix.clone());
        }
        found
    }

    /// The install that `path` is a file or an inner folder of, with that folder first.
    fn around(&mut self, origin: &Origin, path: &HostPath) -> Vec<AddOnPlace> {
        let reader = self.reader;
        let file = reader.is_file(path).then(|| path.clone());
        let folder = if file.is_some() { path.parent() } else { path.clone() };
        let prefix = prefix::enclosing(reader, path);
        let mut found =
            prefix.as_ref().map(|prefix| self.in_prefix(origin, prefix, false)).unwrap_or_default();
        let Some(folder) = reader.real(&folder) else { return found };

        let lists =
            |place: &AddOnPlace| place.folders.all().iter().has(|own| own.below(&folder).is_some());
        if found.iter().has(lists) {
            found.keep(lists);
        } else {
            let mut folders = Folders::flat(folder.clone());
            if self.holds_library(&folders) || self.holds_header(&folders) {
                folders.extend(prefix::folders_of(
                    reader,
                    prefix.as_ref().unwrap_or(&folder.parent()),
                ));
                found = vec![AddOnPlace::new(origin, &folder, folders, None)];
            } else {
                found.clear();
            }
        }
        for place in &mut found {
            place.file.clone_from(&file);
        }
        found
    }

    fn holds_header(&self, folders: &Folders) -> bool {
        folders.with_header(self.reader, self.library.row().header).is_some()
    }

    fn holds_library(&self, folders: &Folders) -> bool {
        let (reader, name) = (self.reader, self.library.name());
        let by_name = |folder: &HostPath| match reader.target.windows {
            true => reader.is_file(&folder.join(&format!("{name}.lib"))),
            false => reader.is_file(&folder.join(&format!("lib{name}.so"))),
        };
        folders.have_shared(reader, self.library)
            || folders.lib.iter().has(|folder| {
                by_name(folder)
                    || !reader.matching(folder, &format!("lib{name}*_static.a")).is_empty()
            })
    }
}

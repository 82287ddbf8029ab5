//! The places where an add-on may be, in rank order.

use super::variables::{Value, enclosing_prefix};
use super::{
    Folders, Layout, Packages, Toolkit, environment, program_files, shared_libraries, toolkit,
};
use crate::catalog::{AddOn, layouts};
use crate::machine::{HostPath, Reader};
use crate::{Diagnostic, Library, Version};

/// Folders that hold some of an add-on's files.
#[derive(Clone)]
pub(crate) struct AddOnPlace {
    pub(crate) origin: String,
    pub(crate) root: HostPath,
    pub(crate) folders: Folders,
    /// The file itself, where a variable names it.
    pub(crate) file: Option<HostPath>,
    /// The CUDA release that its folders are named after.
    pub(crate) built_for: Option<Version>,
}

type AddOnStep<'r> = fn(&mut AddOnSearch<'r>, Option<&Toolkit>) -> Vec<AddOnPlace>;

pub(crate) struct AddOnSearch<'r> {
    reader: &'r Reader<'r>,
    library: Library,
    add_on: &'static AddOn,
    /// Each prefix that was looked at in vain.
    pub(crate) empty: Vec<String>,
}

impl<'r> AddOnSearch<'r> {
    /// The origins that are no variable.
    pub(crate) const BESIDE: &'static str = "the toolkit";
    pub(crate) const SYSTEM: &'static str = "the system";
    pub(crate) const ELSEWHERE: &'static str = "a standard folder";

    /// The steps after the variables. The last one is ranked by version.
    pub(crate) const STEPS: [AddOnStep<'r>; 4] =
        [Self::beside, Self::in_system, Self::in_environment, Self::elsewhere];

    pub(crate) fn new(reader: &'r Reader<'r>, library: Library, add_on: &'static AddOn) -> Self {
        Self { reader, library, add_on, empty: Vec::new() }
    }

    /// What the add-on's own variables name.
    pub(crate) fn named(&mut self, diagnostics: &mut Vec<Diagnostic>) -> Vec<AddOnPlace> {
        let (reader, mut found, mut headers) = (self.reader, Vec::new(), Vec::new());
        for suffix in layouts::ADD_ON_VARIABLES {
            let name = format!("{}{suffix}", self.add_on.variable);
            let Some(value) = Value::read(reader, &name) else { continue };
            let (mut places, mut repaired) = (Vec::new(), value.repaired);
            for path in &value.paths {
                let before = places.len();
                places.append(&mut self.in_prefix(&name, path));
                if places.len() == before {
                    places.append(&mut self.in_wheels(&name, path));
                }
                if places.len() == before {
                    places.append(&mut self.around(&name, path));
                    repaired |= value.expects_prefix();
                }
            }
            match places.first() {
                None => diagnostics.push(value.unusable(reader, self.add_on.title)),
                Some(place) if repaired => diagnostics.push(value.repair(&place.root)),
                Some(_) => {}
            }
            match suffix {
                "_INCLUDE_DIR" => headers = places,
                _ => found.append(&mut places),
            }
        }
        // Headers and library named apart are meant as a pair.
        if let Some(named) = headers.first() {
            for place in &mut found {
                place.folders.include =
                    [&named.folders.include[..], &place.folders.include].concat();
            }
        }
        let is_library = |place: &AddOnPlace| place.origin.contains("_LIB");
        let (paired, rest) = found.split_at(found.partition_point(is_library));
        headers.retain(|place| found.is_empty() || self.holds_library(&place.folders));
        self.empty.clear();
        [paired, &headers, rest].concat()
    }

    fn beside(&mut self, toolkit: Option<&Toolkit>) -> Vec<AddOnPlace> {
        let (origin, mut found) = (Self::BESIDE, Vec::new());
        let Some(toolkit) = toolkit else { return found };
        if let Packages::Wheels(site) = &toolkit.packages {
            found = self.in_wheels(origin, site);
            // Wheels in a conda environment may use its packages.
            let mut prefix = site.clone();
            for _ in 0..3 {
                prefix = prefix.parent();
                if Packages::of_prefix(self.reader, &prefix) != Packages::None {
                    found.append(&mut self.in_prefix(origin, &prefix));
                }
            }
            return found;
        }
        for prefix in &toolkit.prefixes {
            found.append(&mut self.in_prefix(origin, prefix));
        }
        if let (Layout::Conda, Packages::Conda(prefix)) = (toolkit.layout, &toolkit.packages) {
            found.append(&mut self.in_wheels(origin, prefix));
        } else if toolkit.root.parent().is_named("cuda") && !self.reader.host.windows {
            let release = glob::Pattern::escape(toolkit.root.name());
            let patterns =
                layouts::HPC_ADD_ONS.map(|pattern| pattern.replace("{release}", &release));
            for pattern in &patterns {
                found.append(&mut self.in_matches(
                    origin,
                    &toolkit.root.parent().parent(),
                    pattern,
                ));
            }
        }
        found
    }

    fn in_system(&mut self, _: Option<&Toolkit>) -> Vec<AddOnPlace> {
        let mut found = Vec::new();
        for prefix in layouts::SYSTEM_PREFIXES {
            if let Some(prefix) = self.reader.absolute(prefix) {
                found.append(&mut self.in_prefix(Self::SYSTEM, &prefix));
            }
        }
        found
    }

    fn in_environment(&mut self, _: Option<&Toolkit>) -> Vec<AddOnPlace> {
        let mut found = Vec::new();
        for variable in ["VIRTUAL_ENV", "CONDA_PREFIX"] {
            if let Some(prefix) = environment(self.reader, variable) {
                found.append(&mut self.in_prefix(variable, &prefix));
                found.append(&mut self.in_wheels(variable, &prefix));
            }
        }
        found
    }

    fn elsewhere(&mut self, _: Option<&Toolkit>) -> Vec<AddOnPlace> {
        let (base, patterns) = match self.reader.host.windows {
            true => (program_files(self.reader), &layouts::WINDOWS_ADD_ONS[..]),
            false => (HostPath::unix("/"), &layouts::OTHER_ADD_ONS[..]),
        };
        let mut found = Vec::new();
        for pattern in patterns {
            found.append(&mut self.in_matches(Self::ELSEWHERE, &base, pattern));
        }
        // NVIDIA's instructions for the zip have it unpacked anywhere and its `bin` put on PATH.
        if self.reader.host.windows {
            for folder in self.reader.search_path() {
                if !shared_libraries(self.reader, &folder, self.library.name()).is_empty() {
                    found.append(&mut self.around("PATH", &folder));
                }
            }
        }
        found
    }

    fn in_matches(&mut self, origin: &str, base: &HostPath, pattern: &str) -> Vec<AddOnPlace> {
        let pattern = pattern.replace("{name}", self.library.name());
        let (prefixes, mut found) = (self.reader.folders(base, &pattern), Vec::new());
        for prefix in &prefixes {
            found.append(&mut self.in_prefix(origin, prefix));
        }
        if prefixes.is_empty() {
            self.empty.push(base.join(&pattern).to_string());
        }
        found
    }

    fn in_wheels(&mut self, origin: &str, place: &HostPath) -> Vec<AddOnPlace> {
        let mut found = Vec::new();
        for site in toolkit::sites(self.reader, place) {
            found.append(&mut self.in_prefix(origin, &site.join(self.add_on.wheel_folder)));
        }
        found
    }

    fn in_prefix(&mut self, origin: &str, prefix: &HostPath) -> Vec<AddOnPlace> {
        let (reader, mut found) = (self.reader, Vec::new());
        if let Some(root) = reader.real(prefix) {
            let mut plain = Folders::default();
            // Up to cuDNN 8.2 the archive unpacks to `cuda`; conda on Windows uses `Library`.
            let is_system = layouts::SYSTEM_PREFIXES.contains(&root.as_str());
            for inner in if is_system { &[""][..] } else { &["", "Library", "cuda"] } {
                plain.add_prefix(reader, &root.join(inner));
            }
            // cuTENSOR and cuDNN's Windows installer keep a build for each CUDA in `lib/12.9`.
            let packaged = format!("lib{}", self.library.name());
            for parent in plain.lib.iter().flat_map(|lib| [lib.clone(), lib.join(&packaged)]) {
                for folder in reader.matching(&parent, "[0-9]*").iter().rev() {
                    let Some(release) = Version::parse(folder.name()) else { continue };
                    let mut folders = Folders::default();
                    folders.add_variant(reader, &root, folder.name());
                    folders.add_flat(reader, folder);
                    folders.include.extend_from_slice(&plain.include);
                    if self.holds_library(&folders) {
                        found.push(self.place(origin, &root, folders, Some(release)));
                    }
                }
            }
            if self.holds_library(&plain) || found.is_empty() && self.holds_header(&plain) {
                found.insert(0, self.place(origin, &root, plain, None));
            }
        }
        if found.is_empty() {
            crate::machine::push_new(&mut self.empty, prefix.to_string());
        }
        found
    }

    /// The install that `path` is a file or an inner folder of, with that folder first.
    fn around(&mut self, origin: &str, path: &HostPath) -> Vec<AddOnPlace> {
        let reader = self.reader;
        let file = reader.is_file(path).then(|| path.clone());
        let folder = if file.is_some() { path.parent() } else { path.clone() };
        let prefix = enclosing_prefix(reader, path);
        let mut found =
            prefix.as_ref().map(|prefix| self.in_prefix(origin, prefix)).unwrap_or_default();
        let Some(folder) = reader.real(&folder) else { return found };

        let lists = |place: &AddOnPlace| {
            [&place.folders.include, &place.folders.lib, &place.folders.shared]
                .iter()
                .any(|list| list.iter().any(|own| own.below(&folder).is_some()))
        };
        if found.iter().any(lists) {
            found.retain(lists);
        } else {
            let mut folders = Folders::default();
            folders.add_flat(reader, &folder);
            if self.holds_library(&folders) || self.holds_header(&folders) {
                folders.add_prefix(reader, prefix.as_ref().unwrap_or(&folder.parent()));
                found = vec![self.place(origin, &folder, folders, None)];
            } else {
                found.clear();
            }
        }
        for place in &mut found {
            place.file.clone_from(&file);
        }
        found
    }

    fn place(
        &self,
        origin: &str,
        root: &HostPath,
        folders: Folders,
        built_for: Option<Version>,
    ) -> AddOnPlace {
        AddOnPlace { origin: origin.to_owned(), root: root.clone(), folders, file: None, built_for }
    }

    fn holds_header(&self, folders: &Folders) -> bool {
        folders.with_header(self.reader, self.library.row().header).is_some()
    }

    fn holds_library(&self, folders: &Folders) -> bool {
        let (reader, name) = (self.reader, self.library.name());
        // Asking by name too is what makes Cargo notice when the library appears.
        let by_name = |folder: &HostPath| match reader.target.windows {
            true => reader.is_file(&folder.join(&format!("{name}.lib"))),
            false => reader.is_file(&folder.join(&format!("lib{name}.so"))),
        };
        folders.shared.iter().any(|folder| !shared_libraries(reader, folder, name).is_empty())
            || folders.lib.iter().any(|folder| {
                by_name(folder)
                    || !reader.matching(folder, &format!("lib{name}*_static.a")).is_empty()
            })
    }
}

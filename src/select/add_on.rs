//! Chooses cuDNN, NCCL and cuTENSOR to fit a toolkit.

use super::shared::{self, Build};
use super::{Bundle, Chosen, LinkInput, Selection, Shared, archives};
use crate::catalog::{AddOn, layouts};
use crate::discover::{
    AddOnPlace, AddOnSearch, Folders, Packages, SharedName, rank_newest_first, shared_libraries,
};
use crate::machine::{HostPath, Reader, push_new};
use crate::request::{Request, Wanted};
use crate::{Code, Diagnostic, Library, Version};

/// One version of an add-on in one place.
#[derive(Clone)]
pub(crate) struct Offer {
    pub(crate) place: AddOnPlace,
    pub(crate) version: Option<Version>,
    build: Option<Build>,
    include_dir: Option<HostPath>,
    /// A header that is there, but of another version.
    stray_header: Option<(HostPath, Version)>,
    fault: Option<String>,
}

impl Offer {
    /// The library, else where it should be.
    pub(crate) fn path(&self) -> &HostPath {
        self.build.as_ref().map_or(&self.place.root, |build| &build.shared.file)
    }

    pub(crate) fn has_library(&self) -> bool {
        self.build.is_some()
    }

    fn describe(&self, add_on: &AddOn) -> String {
        let version =
            self.version.as_ref().map(|version| format!(" {version}")).unwrap_or_default();
        let folder = self.build.as_ref().map_or(&self.place.root, |build| &build.shared.folder);
        format!("{}{version} in {folder} ({})", add_on.title, self.place.origin)
    }
}

/// The add-ons of a request, kept from one toolkit to the next.
pub(super) struct AddOns<'r> {
    reader: &'r Reader<'r>,
    request: &'r Request,
    named: Vec<(&'r Wanted, &'static AddOn, Vec<AddOnPlace>)>,
    /// For the first toolkit that lacked nothing else: the places tried, and the cure.
    shortfall: Option<(String, String)>,
}

impl<'r> AddOns<'r> {
    pub(super) fn new(
        reader: &'r Reader<'r>,
        request: &'r Request,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Self {
        let mut named = Vec::new();
        for wanted in &request.libraries {
            if let Some(add_on) = wanted.library.add_on() {
                let places = AddOnSearch::new(reader, wanted.library, add_on).named(diagnostics);
                named.push((wanted, add_on, places));
            }
        }
        Self { reader, request, named, shortfall: None }
    }

    pub(super) fn shortfall(&self) -> Option<(String, String)> {
        self.shortfall.clone()
    }

    /// `is_named` says whether someone chose the toolkit, and so what lies beside it.
    pub(super) fn choose(
        &mut self,
        is_named: bool,
        toolkit: &Folders,
        selection: &mut Selection,
    ) -> Result<(), String> {
        for (wanted, add_on, named) in &self.named {
            let (reader, request) = (self.reader, self.request);
            let mut choice =
                Choice { reader, request, wanted, toolkit, selection, rejected: Vec::new() };
            let mut search = AddOnSearch::new(reader, wanted.library, add_on);
            let found = choice.search(named, &mut search);

            let major = choice.selection.release.major();
            let vendor = if add_on.wheel_folder.starts_with("nvidia") { "nvidia-" } else { "" };
            let mut help = format!(
                "set {}_PATH to the folder of {} for CUDA {major}",
                add_on.variable, add_on.title
            );
            // There are no wheels for earlier majors.
            if major >= 11 {
                help += &format!(
                    ", or install it in an active venv: pip install {vendor}{}-cu{major}",
                    wanted.library
                );
            }
            if found.is_none() && !wanted.optional {
                let mut lines =
                    format!("\n{} for {}:", add_on.title, choice.selection.toolkit.describe());
                for (offer, reason) in &choice.rejected {
                    lines += &format!("\n- {} {reason}", offer.describe(add_on));
                }
                lines += &format!("\n- none in {}", search.empty.join(", "));
                self.shortfall.get_or_insert((lines, help));
                return Err(format!("has no {} that fits", add_on.title));
            }
            for (offer, reason) in std::mem::take(&mut choice.rejected) {
                let message = format!("{} {reason}", offer.describe(add_on));
                let origin = offer.place.origin.as_str();
                let is_named = match origin {
                    AddOnSearch::BESIDE => {
                        is_named && offer.place.root.as_str() != layouts::DISTRIBUTION
                    }
                    AddOnSearch::SYSTEM | AddOnSearch::ELSEWHERE => false,
                    _ => true,
                };
                // Several builds may share the place that was named, and its headers may serve another's library.
                let is_used = found.as_ref().is_some_and(|(used, _)| {
                    used.place.origin == origin
                        || !offer.has_library() && used.include_dir == offer.include_dir
                });
                let warning =
                    Diagnostic::warning(Code::PassedOver, message, help.clone()).at(offer.path());
                selection
                    .diagnostics
                    .push(warning.note_if(wanted.optional || !is_named || is_used));
            }
            if let Some((offer, chosen)) = found {
                if let Some((header, version)) = &offer.stray_header {
                    let message = format!(
                        "{} has no header: {header} is from {version}",
                        offer.describe(add_on)
                    );
                    let help =
                        format!("reinstall {}, so that header and library agree", add_on.title);
                    selection.diagnostics.push(
                        Diagnostic::warning(Code::MixedVersions, message, help)
                            .note_if(true)
                            .at(header),
                    );
                }
                selection.examined.push(offer.place.root);
                selection.libraries.push(chosen);
            }
        }
        Ok(())
    }
}

/// The choice of one add-on for one toolkit.
struct Choice<'c> {
    reader: &'c Reader<'c>,
    request: &'c Request,
    wanted: &'c Wanted,
    toolkit: &'c Folders,
    selection: &'c Selection,
    rejected: Vec<(Offer, String)>,
}

impl Choice<'_> {
    /// Pairs come before a library alone, unless a variable names the library.
    fn search(
        &mut self,
        named: &[AddOnPlace],
        search: &mut AddOnSearch,
    ) -> Option<(Offer, Chosen)> {
        let (reader, library) = (self.reader, self.wanted.library);
        // Headers that a variable names may go with a library of their version anywhere.
        let lone_headers = builds_in(reader, library, named, false)
            .into_iter()
            .filter(|offer| !offer.has_library());
        let lone_headers: Vec<HostPath> =
            lone_headers.filter_map(|offer| offer.include_dir).collect();
        let offers = |mut places: Vec<AddOnPlace>, by_version| {
            places
                .iter_mut()
                .for_each(|place| place.folders.include.extend_from_slice(&lone_headers));
            builds_in(reader, library, &places, by_version)
        };
        let mut alone = None;
        if let Some(found) =
            self.first_pair(offers(named.to_vec(), false), &mut alone).or(alone.take())
        {
            return Some(found);
        }
        for (index, step) in AddOnSearch::STEPS.iter().enumerate() {
            let places = step(search, Some(&self.selection.toolkit));
            if let Some(found) =
                self.first_pair(offers(places, index + 1 == AddOnSearch::STEPS.len()), &mut alone)
            {
                return Some(found);
            }
        }
        alone
    }

    fn first_pair(
        &mut self,
        offers: Vec<Offer>,
        alone: &mut Option<(Offer, Chosen)>,
    ) -> Option<(Offer, Chosen)> {
        for offer in offers {
            match self.judge(&offer) {
                Ok(chosen) if chosen.include_dir.is_some() => return Some((offer, chosen)),
                Ok(chosen) => _ = alone.get_or_insert((offer, chosen)),
                Err(_) if self.rejected.iter().any(|(other, _)| other.path() == offer.path()) => {}
                Err(reason) => self.rejected.push((offer, reason)),
            }
        }
        None
    }

    fn judge(&self, offer: &Offer) -> Result<Chosen, String> {
        let (reader, library, release) =
            (self.reader, self.wanted.library, &self.selection.release);
        let is_static = self.request.is_static(library);
        if offer.build.is_none() && !is_static {
            return Err(format!(
                "has no library{}",
                offer.fault.as_ref().map(|f| format!(": {f}")).unwrap_or_default()
            ));
        }
        if let Some(wanted) = &self.wanted.version
            && !offer.version.as_ref().is_some_and(|version| wanted.matches(version))
        {
            return Err(format!("is not version {wanted}"));
        }
        let built_for = offer.place.built_for.as_ref().map(Version::major);
        let built_for =
            built_for.or_else(|| cuda_major(reader, library, &offer.build.as_ref()?.shared));
        if let Some(major) = built_for.filter(|major| *major != release.major()) {
            return Err(format!("is built for CUDA {major}, not {}", release.major()));
        }
        if self.request.headers && offer.include_dir.is_none() {
            return Err(match &offer.stray_header {
                Some((header, version)) => format!("has the header of {version}: {header}"),
                None => format!("lacks {}", self.wanted.library.row().header),
            });
        }

        let (version, include_dir) = (offer.version.clone(), offer.include_dir.clone());
        let mut chosen =
            Chosen { library, version, include_dir, input: LinkInput::Nothing, bundle: None };
        match &offer.build {
            Some(build) if !is_static => {
                chosen.input =
                    shared::link_input(reader, self.request, library, &offer.place.folders, build)?;
                chosen.bundle = Some(Bundle::gather(
                    reader,
                    library,
                    build.shared.clone(),
                    self.toolkit,
                    Some(release),
                ));
            }
            _ => {
                chosen.input =
                    archives::closure(reader, library, &offer.place.folders, self.toolkit, release)?
            }
        }
        Ok(chosen)
    }
}

/// What `places` offer, in their order or newest first.
pub(crate) fn builds_in(
    reader: &Reader,
    library: Library,
    places: &[AddOnPlace],
    by_version: bool,
) -> Vec<Offer> {
    let (mut offers, mut versions) = (Vec::new(), Vec::new());
    for place in places {
        for offer in offers_in(reader, library, place) {
            let index = if by_version {
                rank_newest_first(&mut versions, offer.version.clone())
            } else {
                offers.len()
            };
            offers.insert(index, offer);
        }
    }
    offers
}

fn offers_in(reader: &Reader, library: Library, place: &AddOnPlace) -> Vec<Offer> {
    let mut headers = Vec::new();
    for folder in place
        .folders
        .include
        .iter()
        .filter(|folder| reader.is_file(&folder.join(library.row().header)))
    {
        headers.extend(header_version(reader, library, folder));
    }
    let (mut builds, fault) = shared::builds(reader, &place.folders, library.name());
    if let Some((_, Some(dll))) = shared::import_library(reader, library, &place.folders) {
        shared::prefer(&mut builds, &|build| build.shared.name.eq_ignore_ascii_case(&dll));
    }
    if let Some(Ok(named)) = place.file.as_ref().map(|file| shared::build_at(reader, file)) {
        builds = vec![named];
    }

    let blank = Offer {
        place: place.clone(),
        version: None,
        build: None,
        include_dir: None,
        stray_header: None,
        fault,
    };
    let mut offers = Vec::new();
    for build in builds {
        let own =
            build.version.clone().or_else(|| shared::named_version(library, &build.shared.name));
        let pair = headers
            .iter()
            .find(|(_, header)| own.as_ref().is_none_or(|own| own.agrees_with(header)));
        offers.push(Offer {
            version: pair.map(|(_, version)| version.clone()).or(own.map(|own| own.truncated(3))),
            include_dir: pair.map(|(header, _)| header.parent()),
            stray_header: headers.first().filter(|_| pair.is_none()).cloned(),
            build: Some(build),
            ..blank.clone()
        });
    }
    if offers.is_empty() {
        let (include_dir, version) =
            headers.first().map(|(header, v)| (header.parent(), v.clone())).unzip();
        offers.push(Offer { include_dir, version, ..blank });
    }
    offers
}

fn header_version(
    reader: &Reader,
    library: Library,
    folder: &HostPath,
) -> Option<(HostPath, Version)> {
    let add_on = library.add_on()?;
    // An old `cudnn.h` has the macros itself, and a newer `cudnn_version.h` beside it is a leftover.
    for header in add_on.version_headers.iter().rev().map(|name| folder.join(name)) {
        let [major, minor, patch] = add_on.version_macros;
        if let Some(major) = reader.macro_value(&header, major) {
            let rest = [minor, patch].map(|name| reader.macro_value(&header, name).unwrap_or(0));
            return Some((header, Version::of(&[major, rest[0], rest[1]])));
        }
    }
    // cuDNN 2 has one macro for the whole version.
    let header = folder.join(library.row().header);
    let code = reader.macro_value(&header, &format!("{}_VERSION", add_on.variable))?;
    Some((header, Version::of(&[code / 1000, code % 1000 / 100, code % 100])))
}

/// The CUDA major that an add-on's library was built for, if that can be told without loading it.
pub(crate) fn cuda_major(reader: &Reader, library: Library, shared: &Shared) -> Option<u32> {
    let (add_on, suffix) = (library.add_on()?, SharedName::parse(&shared.name)?.suffix);
    if let Some((.., major)) =
        add_on.old_names.iter().find(|(soname, dll, ..)| suffix == *soname || suffix == *dll)
    {
        return Some(*major);
    }
    let mut recorded = Vec::new();
    for record in Packages::of_wheel_file(&shared.folder).records(reader, library.row().wheel) {
        push_new(&mut recorded, record.cuda_major);
    }
    let conda = Packages::of_prefix(reader, &shared.folder.parent());
    if [library.name().to_owned(), format!("lib{library}")]
        .iter()
        .any(|name| conda.version(reader, name).is_some())
    {
        // conda solves an environment for one CUDA release.
        let release =
            conda.version(reader, "cuda-version").or_else(|| conda.version(reader, "cudatoolkit"));
        recorded.push(release.map(|release| release.major()));
    }
    if let [Some(major)] = recorded.as_slice() {
        return Some(*major);
    }

    for needed in &reader.binary(&shared.file).ok()?.needed {
        if let Some(name) = SharedName::parse(needed)
            && Library::owning(name.stem).is_some_and(|owner| owner.row().shares_major)
        {
            return name.cuda_major();
        }
    }
    for (stem, mark) in
        add_on.major_marks.iter().filter(|(_, mark)| !mark.contains("64_") || reader.target.windows)
    {
        let mut files = shared_libraries(reader, &shared.folder, stem);
        files.retain(|file| {
            SharedName::parse(file.name()).is_some_and(|name| name.suffix == suffix)
        });
        if let Some(number) = files.first().and_then(|file| reader.number_after(file, mark)) {
            return SharedName { stem, suffix: &number }.cuda_major();
        }
    }
    None
}

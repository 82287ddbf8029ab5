//! What a place has of an add-on: its versions, their headers, and the CUDA major of each.

use super::shared::{self, Build, Shared};
use crate::catalog::AddOn;
use crate::discover::{AddOnPlace, Packages, SharedName, rank_newest_first, shared_libraries};
use crate::machine::{HostPath, Reader, push_new};
use crate::{Library, Version};

/// One version of an add-on in one place.
#[derive(Clone)]
pub(crate) struct Offer {
    pub(crate) place: AddOnPlace,
    pub(crate) version: Option<Version>,
    pub(super) build: Option<Build>,
    pub(super) include_dir: Option<HostPath>,
    /// A header that is there, but of another version.
    pub(super) stray_header: Option<(HostPath, Version)>,
    pub(super) fault: Option<String>,
}

impl Offer {
    /// The library, else where it should be.
    pub(crate) fn path(&self) -> &HostPath {
        self.build.as_ref().map_or(&self.place.root, |build| &build.shared.file)
    }

    pub(crate) fn has_library(&self) -> bool {
        self.build.is_some()
    }

    pub(super) fn describe(&self, add_on: &AddOn) -> String {
        let version =
            self.version.as_ref().map(|version| format!(" {version}")).unwrap_or_default();
        let folder = self.build.as_ref().map_or(&self.place.root, |build| &build.shared.folder);
        format!("{}{version} in {folder} ({})", add_on.title, self.place.origin)
    }
}

/// What `places` offer, in their order or newest first.
pub(crate) fn offers(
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
    // An old `cudnn.h` has the macros itself; a `cudnn_version.h` beside it is a leftover.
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

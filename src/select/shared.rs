//! Picks one shared library from those that folders list.

use std::rc::Rc;

use super::LinkInput;
use crate::catalog::releases;
use crate::discover::{Folders, SharedName, file_version, rank_newest_first, shared_libraries};
use crate::formats::{Binary, Format};
use crate::machine::{HostPath, Reader};
use crate::request::Request;
use crate::{Library, Linkage, Version};

/// A shared library that is meant to load.
#[derive(Clone, PartialEq)]
pub(crate) struct Shared {
    /// Its SONAME, or the DLL's name.
    pub(crate) name: String,
    /// Where the loader should look for that name.
    pub(crate) folder: HostPath,
    /// Its real path.
    pub(crate) file: HostPath,
}

impl Shared {
    /// The path to load it by. Its name in its folder keeps `$ORIGIN` and outlasts an update.
    pub(crate) fn path(&self, reader: &Reader) -> HostPath {
        let by_name = self.folder.join(&self.name);
        if reader.real(&by_name).as_ref() == Some(&self.file) { by_name } else { self.file.clone() }
    }

    pub(crate) fn stem(&self) -> &str {
        SharedName::parse(&self.name).map_or(&self.name, |name| name.stem)
    }
}

#[derive(Clone)]
pub(super) struct Build {
    pub(super) shared: Shared,
    pub(super) version: Option<Version>,
}

/// The real path and facts of a file that the target can use, or what is wrong with it.
pub(crate) fn usable(
    reader: &Reader,
    path: &HostPath,
    format: Format,
) -> Result<(HostPath, Rc<Binary>), String> {
    let binary = reader.binary(path).map_err(|damage| format!("{} {damage}", path.name()))?;
    let wanted = reader.target.processor.name;
    match (reader.real(path), binary.processor) {
        (_, Some(other)) if other != wanted => {
            Err(format!("{} is for {other}, not {wanted}", path.name()))
        }
        (Some(real), _) if binary.format == format => Ok((real, binary)),
        _ => Err(format!("{} is not for {}", path.name(), reader.target)),
    }
}

pub(super) fn shared_format(reader: &Reader) -> Format {
    if reader.target.windows { Format::Pe } else { Format::Elf }
}

/// The usable libraries called `stem`, best first, and what was wrong with the first that is not.
pub(super) fn builds(
    reader: &Reader,
    folders: &Folders,
    stem: &str,
) -> (Vec<Build>, Option<String>) {
    let (mut found, mut fault): (Vec<Build>, _) = (Vec::new(), None);
    for folder in &folders.shared {
        let (start, mut versions, mut linked) = (found.len(), Vec::new(), Vec::new());
        for path in shared_libraries(reader, folder, stem) {
            match build_at(reader, &path) {
                Err(why) => fault = fault.or(Some(why)),
                Ok(build) => {
                    if path.name().ends_with(".so") {
                        linked.push(build.shared.file.clone());
                    }
                    if !found.iter().any(|other| other.shared.file == build.shared.file) {
                        let named = SharedName::parse(&build.shared.name)
                            .and_then(|n| Version::leading(n.suffix));
                        let place =
                            rank_newest_first(&mut versions, build.version.clone().or(named));
                        found.insert(start + place, build);
                    }
                }
            }
        }
        // What a plain `-l` would take is what the install's owner meant.
        let mut own = found.split_off(start);
        prefer(&mut own, &|build| linked.contains(&build.shared.file));
        found.append(&mut own);
    }
    (found, fault)
}

/// Moves those that `is_better` accepts to the front, and keeps the order otherwise.
pub(super) fn prefer(builds: &mut Vec<Build>, is_better: &dyn Fn(&Build) -> bool) {
    let mut front = 0;
    for build in std::mem::take(builds) {
        if is_better(&build) {
            builds.insert(front, build);
            front += 1;
        } else {
            builds.push(build);
        }
    }
}

pub(super) fn build_at(reader: &Reader, path: &HostPath) -> Result<Build, String> {
    let (mut file, binary) = usable(reader, path, shared_format(reader))?;
    if file.parent().is_named("stubs") {
        return Err(format!("{} is a stub", path.name()));
    }
    let name = binary.name.clone().unwrap_or_else(|| path.name().to_owned());
    if name.contains(['/', '\\'])
        || name.contains(char::is_control)
        || SharedName::parse(&name).is_none()
    {
        return Err(format!("{} has an unusable SONAME", path.name()));
    }
    let mut folder = path.parent();
    match reader.real(&folder.join(&name)) {
        // Where links became copies, the one that the loader takes stands for all.
        Some(loaded) if loaded != file && reader.same_bytes(&loaded, &file) => file = loaded,
        None if reader.is_file(&file.parent().join(&name)) => folder = file.parent(),
        _ => {}
    }
    Ok(Build { version: file_version(reader, &file), shared: Shared { name, folder, file } })
}

/// The toolkit's own build of `library`: several releases can share a folder.
pub(super) fn for_release(
    reader: &Reader,
    folders: &Folders,
    library: Library,
    release: &Version,
) -> Result<Build, String> {
    let (mut found, mut fault) = builds(reader, folders, library.name());
    if let Some((_, Some(dll))) = import_library(reader, library, folders) {
        prefer(&mut found, &|build| build.shared.name.eq_ignore_ascii_case(&dll));
    }
    if library.row().shares_major {
        let major = |build: &Build| SharedName::parse(&build.shared.name)?.cuda_major();
        prefer(&mut found, &|build| major(build) == Some(release.major()));
        // A future release may number its libraries anew, and a stray cudart is `mixed-versions`.
        let is_foreign =
            |build: &&Build| major(build).is_some_and(|major| major != release.major());
        if let Some(foreign) = found.first().filter(is_foreign)
            && library != Library::Cudart
            && release.major() <= releases::newest().major()
        {
            fault = Some(format!("{} is from another major", foreign.shared.name));
            found.retain(|build| major(build).is_none());
        }
    }
    if library == Library::Cudart {
        prefer(&mut found, &|build| build.version.as_ref().is_some_and(|v| v.agrees_with(release)));
    }
    let detail = fault.map(|fault| format!(" ({fault})")).unwrap_or_default();
    found.first().cloned().ok_or_else(|| format!("lacks {library}{detail}"))
}

/// What a SONAME or DLL name says of the library's own version.
pub(crate) fn named_version(library: Library, name: &str) -> Option<Version> {
    let name = SharedName::parse(name)?;
    for (soname, dll, major, _) in library.add_on().map_or(&[][..], |add_on| add_on.old_names) {
        if name.suffix == *soname || name.suffix == *dll {
            return Some(Version::of(&[*major]));
        }
    }
    match Version::leading(name.suffix)? {
        // `cudart64_75.dll` and `nvrtc64_120_0.dll` run major and minor together.
        version if (30..1000).contains(&version.major()) => {
            Some(Version::of(&[name.cuda_major()?]))
        }
        // `libcudart.so.11.0` serves all of CUDA 11.
        version if version.major() == 11 => Some(version.truncated(1)),
        version => Some(version),
    }
}

/// The import library for `library`, and the DLL of that library which it names.
pub(super) fn import_library(
    reader: &Reader,
    library: Library,
    folders: &Folders,
) -> Option<(HostPath, Option<String>)> {
    let stem = library.import_name();
    let is_own = |dll: &String| {
        SharedName::parse(dll)
            .is_some_and(|name| name.stem.eq_ignore_ascii_case(library.stem(true)))
    };
    for folder in folders.lib.iter().filter(|_| reader.target.windows) {
        for path in reader.matching(folder, &format!("{stem}.lib")) {
            if let Ok((file, binary)) = usable(reader, &path, Format::Archive) {
                return Some((file, binary.name.clone().filter(is_own)));
            }
        }
    }
    None
}

pub(super) fn link_input(
    reader: &Reader,
    request: &Request,
    library: Library,
    folders: &Folders,
    build: &Build,
) -> Result<LinkInput, String> {
    if !reader.target.windows || request.linkage == Linkage::Dlopen {
        return Ok(LinkInput::Itself);
    }
    let dll = &build.shared.name;
    let shipped = import_library(reader, library, folders)
        .filter(|(_, named)| named.as_ref().is_none_or(|named| named.eq_ignore_ascii_case(dll)));
    // A 32-bit DLL's exports lack the decoration that its import library adds.
    let can_generate = || {
        reader.target.processor.is_64_bit
            && reader.exports(&build.shared.file).is_ok_and(|all| !all.is_empty())
    };
    match shipped {
        // NVIDIA's import libraries may hold objects that need Microsoft's C runtime.
        Some((file, _)) if reader.target.is_msvc() || !can_generate() => {
            Ok(LinkInput::ImportLibrary(file))
        }
        _ if can_generate() => Ok(LinkInput::Itself),
        _ => Err(format!("lacks an import library for {dll}")),
    }
}

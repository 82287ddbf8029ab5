//! Versions, told from files alone.

use super::{Folders, Packages, SharedName, Toolkit, shared_libraries};
use crate::machine::{HostPath, Reader};
use crate::{Library, Version};

/// The release of a toolkit: from headers, else metadata, else library names, else nvcc.
pub(super) fn of_toolkit(reader: &Reader, toolkit: &Toolkit) -> Option<Version> {
    let version = header_release(reader, &toolkit.folders)
        .map(|(_, release)| release)
        .or_else(|| from_metadata(reader, toolkit))
        .or_else(|| from_libraries(reader, &toolkit.folders))
        .or_else(|| toolkit.nvcc.as_ref().ok()?.release(reader));
    Some(version?.truncated(2))
}

/// The header that tells the release, and the release.
pub(crate) fn header_release(reader: &Reader, folders: &Folders) -> Option<(HostPath, Version)> {
    for (header, name) in [("cuda_runtime_api.h", "CUDART_VERSION"), ("cuda.h", "CUDA_VERSION")] {
        if let Some(path) = folders.with_header(reader, header).map(|folder| folder.join(header))
            && let Some(code) = reader.macro_value(&path, name).filter(|code| *code >= 1000)
        {
            return Some((path, Version::of(&[code / 1000, code % 1000 / 10])));
        }
    }
    None
}

fn from_metadata(reader: &Reader, toolkit: &Toolkit) -> Option<Version> {
    for package in ["cuda-runtime", "cuda-cudart", "cudatoolkit", "cuda-version", "cuda-nvrtc"] {
        if let Some(version) = toolkit.packages.version(reader, package) {
            return Some(version);
        }
    }
    // The toolkit's own entry is the first in `version.json`.
    for (file, key) in [("version.json", "\"version\""), ("version.txt", "CUDA Version")] {
        let line = reader.excerpt(&toolkit.root.join(file), &|line| {
            Some(format!("{key} {}", Version::within(line.split_once(key)?.1)?))
        });
        if let Some(line) = line {
            return Version::within(&line);
        }
    }
    None
}

fn from_libraries(reader: &Reader, folders: &Folders) -> Option<Version> {
    let mut major = None;
    for library in Library::ALL.iter().rev().filter(|library| library.row().shares_major) {
        // The others number their minors themselves.
        let tells_minor = matches!(library, Library::Cudart | Library::Nvrtc | Library::NvJitLink);
        let mut newest = None;
        for folder in &folders.shared {
            for file in shared_libraries(reader, folder, library.name()) {
                let Some(name) = SharedName::parse(file.name()) else { continue };
                let named =
                    name.cuda_major().map(|major| match (major, name.suffix.parse::<u32>()) {
                        (..=10, Ok(both @ 30..)) => Version::of(&[major, both % 10]),
                        _ => Version::of(&[major]),
                    });
                newest =
                    newest.max(file_version(reader, &file).filter(|v| v.major() < 100).or(named));
            }
        }
        match newest {
            Some(version) if tells_minor || version.major() < 10 => return Some(version),
            newest => major = major.or(newest.map(|version| version.truncated(1))),
        }
    }
    major
}

/// A shared library's own version, where more is known than its SONAME or DLL name says.
pub(crate) fn file_version(reader: &Reader, file: &HostPath) -> Option<Version> {
    let real = reader.real(file)?;
    let name = SharedName::parse(real.name())?;
    let binary = reader.binary(&real).ok()?;
    let library = Library::owning(name.stem);
    if reader.target.windows {
        // Most of NVIDIA's DLLs have a file version of 6.14, whatever their own is.
        let resource = binary.file_version.clone().filter(|version| version.release() != (6, 14));
        // An add-on's product name may hold the CUDA release that it was built for.
        let product =
            binary.product_version.clone().filter(|_| library.and_then(Library::add_on).is_none());
        return product.or(resource).or_else(|| of_wheel(reader, &real, library?));
    }

    let soname = binary.name.as_deref().unwrap_or(real.name());
    let full_name = |path: &HostPath| {
        path.name().strip_prefix(soname).filter(|rest| rest.starts_with('.'))?;
        Version::parse(SharedName::parse(path.name())?.suffix)
    };
    // NVRTC 11.8 is `libnvrtc.so.11.8.89` with the SONAME `libnvrtc.so.11.2`.
    let mut version = Version::parse(name.suffix).filter(|_| real.name().len() > soname.len());
    if version.is_none() {
        // `cp` without `-P` turns each link into a copy.
        for sibling in shared_libraries(reader, &real.parent(), &glob::Pattern::escape(name.stem)) {
            if full_name(&sibling).is_some() && reader.same_bytes(&sibling, &real) {
                version = full_name(&sibling);
            }
        }
    }
    let old_names = library.and_then(Library::add_on).map_or(&[][..], |add_on| add_on.old_names);
    if old_names.iter().any(|(suffix, ..)| soname.ends_with(&format!(".so.{suffix}"))) {
        return None;
    }
    version.or_else(|| of_wheel(reader, &real, library?))
}

fn of_wheel(reader: &Reader, file: &HostPath, library: Library) -> Option<Version> {
    let mut records = Packages::of_wheel_file(file).records(reader, library.row().wheel);
    if records.len() > 1 && library.row().shares_major {
        let major = SharedName::parse(file.name())?.cuda_major();
        records.retain(|record| Some(record.version.major()) == major);
    }
    records.pop().filter(|_| records.is_empty()).map(|record| record.version)
}

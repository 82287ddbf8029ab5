//! What a prebuilt program or library asks of CUDA.

use super::{LibraryName, named_version, usable};
use crate::base::{Code, Error, HostPath, Loops, Requirement, Version, printable};
use crate::binary::Format;
use crate::loader::{Process, Via};
use crate::machine::Reader;
use crate::request::Request;

/// Adds the libraries that `file` needs, by itself or through others, and does not bring along.
pub(crate) fn add_to(request: &mut Request, reader: &Reader, file: &HostPath) -> Result<(), Error> {
    let (path, binary) =
        usable(reader, file, Format::loaded_on(reader.target)).map_err(|fault| {
            let help = format!("name an executable or shared library for {}", reader.target);
            Error::new(
                Code::BadRequest,
                printable(&format!("cannot read the needs of {file}: {fault}")),
                &help,
            )
        })?;
    let process = Process::start(reader, Some(path), (*binary).clone(), false);
    for missing in &process.missing {
        add_name(request, &missing.name);
    }
    for object in
        process.objects.iter().only(|object| matches!(object.via, Via::Cache | Via::SystemFolder))
    {
        for name in &object.names {
            add_name(request, name);
        }
    }
    // The request's others are for it too: it may open them by name.
    for wanted in request.libraries.iter_mut().only(|wanted| !wanted.library.is_driver()) {
        wanted.is_preloaded = true;
    }
    Ok(())
}

/// Adds the library that the loader would seek by this name, in the major that the name tells.
pub(crate) fn add_name(request: &mut Request, name: &str) {
    let library = LibraryName::owner(name).filter(|library| !library.is_driver());
    let Some((library, parsed)) = library.zip(LibraryName::parse(name)) else { return };
    let exactly = |major: Option<u32>| Requirement::parse(&major?.to_string()).ok();
    let major = if library.shares_major() {
        request.version = request.version.take().or_else(|| exactly(parsed.cuda_major()));
        parsed.cuda_major()
    } else if library.row().goes_by_release {
        None
    } else {
        // A part, such as `libcudnn_ops.so.9`, stands for its library.
        named_version(library, name).as_ref().map(Version::major)
    };
    request.wanted(library, &|wanted| {
        wanted.optional = false;
        wanted.version = wanted.version.take().or_else(|| exactly(major));
    });
}

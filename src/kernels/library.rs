//! A static library of kernels.

use std::fs;
use std::path::{Path, PathBuf};

use super::nvcc::for_nvcc;
use super::session::{Session, Unit};
use super::{Output, cxx_runtime, host, stamp};
use crate::base::{Code, Error, List, Loops, is_plain, joined, listed};
use crate::catalog::{DEVICE_RUNTIME, RUNTIME, Variable};
use crate::link::{Directive, LinkKind, OutFolder};
use crate::output::{Cargo, files, script};

#[inline]
pub(super) fn build(session: &mut Session, name: &str) -> Result<(), Error> {
    let (reader, kernels, cuda) = (session.reader, session.kernels, session.kernels.cuda);
    let cargo = Cargo::of(reader)?;
    if name.is_empty() || !is_plain(name, "_-") {
        return Err(Error::bad_request(
            format!("`{name}` cannot name a library"),
            "use letters, digits, `_` and `-`",
        ));
    }
    if cuda.is_placeholder() {
        return Ok(());
    }
    if cuda.library(RUNTIME.public()).is_none_or(|runtime| runtime.link_file().is_none()) {
        let help = "add `library(Library::Cudart)` to the probe; or build PTX or a fatbin";
        return Err(Error::bad_request(
            "a library of kernels needs cudart, which the probe did not link".to_owned(),
            help,
        ));
    }
    if !script::claim(Path::new(name), stamp::hash(format!("{kernels:?}").as_bytes())) {
        return Err(Error::bad_request(
            format!("this script has built another library called {name}"),
            "give each its own name",
        ));
    }
    session.configure(Output::Object)?;

    let windows = reader.target.windows;
    let features = reader.machine.value(&Variable::TargetFeatures).unwrap_or_default();
    let host_flag = match (windows, features.contains("crt-static")) {
        (true, true) => "-Xcompiler=/MT",
        (true, false) => "-Xcompiler=/MD",
        (false, _) => "-Xcompiler=-fPIC",
    };
    let mut flags = joined(session.source_flags()?, vec![host_flag.to_owned()]);
    // This is for host code; device code is always optimised.
    let is_optimised = reader.machine.value(&Variable::OptLevel).is_some_and(|level| level != "0");
    if is_optimised && !kernels.flags.iter().has(|flag| flag.starts_with("-O")) {
        flags.push("-O3".to_owned());
    }

    let object = |stem: &str| {
        session.work.join(format!("{name}-{stem}.{}", if windows { "obj" } else { "o" }))
    };
    let mut units = Vec::new();
    for source in &session.sources {
        let stem = source.file_stem().unwrap_or_default().to_string_lossy();
        let output = object(&format!(
            "{stem}-{:08x}",
            stamp::hash(source.as_os_str().as_encoded_bytes()) as u32
        ));
        units.push(Unit {
            inputs: vec![source.clone()],
            output,
            flags: flags.clone(),
            makes: Some(Output::Object),
        });
    }
    session.make(&units)?;
    let mut objects: Vec<PathBuf> = units.iter().list_of(|unit| unit.output.clone());

    let folder = cargo.out_dir.join(OutFolder::Kernels.path());
    files::create_folder(&folder)?;
    let mut directives = vec![
        Directive::Search(OutFolder::Kernels),
        Directive::Library(LinkKind::Bundled, name.to_owned()),
    ];
    if kernels.relocatable {
        let file_name = LinkKind::Archive.file_name(windows, DEVICE_RUNTIME.name());
        let Some(runtime) = cuda
            .library_dirs()
            .iter()
            .list_of(|folder| folder.join(&file_name))
            .items()
            .first_that(|path| path.is_file())
        else {
            let message = format!(
                "relocatable device code needs {file_name}, which {} lacks",
                cuda.root().display()
            );
            return Err(Error::new(
                Code::NotFound,
                message,
                "add `library(Library::Cudadevrt)` to the probe",
            ));
        };
        let flags = vec![
            host_flag.to_owned(),
            format!("-L{}", for_nvcc(runtime.parent().unwrap_or(&runtime))?),
        ];
        let link =
            Unit { inputs: objects.clone(), output: object("device-link"), flags, makes: None };
        session.make(std::slice::from_ref(&link))?;
        objects.push(link.output);

        let alias = format!("{DEVICE_RUNTIME}-{name}");
        let copy = folder.join(LinkKind::Archive.file_name(windows, &alias));
        let bytes = fs::read(&runtime).map_err(|error| Error::io("read", &runtime, &error))?;
        files::write(&copy, &bytes)?;
        directives.push(Directive::Library(LinkKind::Archive, alias));
    }

    // The archiver would add to a damaged archive.
    let _ = files::remove_file(&folder.join(format!("lib{name}.a")));
    host::cc(reader, &folder)
        .cpp_link_stdlib(None)
        .objects(&objects)
        .try_compile(&format!("lib{name}.a"))
        .map_err(|error| {
            Error::new(
                Code::CompileFailed,
                format!("cannot make the archive {name}: {error}"),
                "install binutils, or name an archiver in AR",
            )
        })?;
    cargo.print(&directives);
    cuda.link()?;
    if !windows {
        let runtime =
            cxx_runtime::examine(reader, session.host.program(reader).as_ref(), &session.work)?;
        session.tell(listed(runtime.warning.clone()))?;
        cxx_runtime::link(&runtime, &cargo)?;
    }
    Ok(())
}

//! The same checks, for a program that is already built.

use std::path::{Path, PathBuf};

use super::driver::Driver;
use super::loading::Findings;
use crate::discover::{SharedName, file_version};
use crate::formats::{Binary, Format};
use crate::link::OPEN_FOLDER;
use crate::loader::{Object, Process, Via, driver_name};
use crate::machine::{HostPath, Reader};
use crate::request::Request;
use crate::select::{Bundle, Shared, named_version, usable};
use crate::settings::Settings;
use crate::{Code, Diagnostic, Error, Library, Machine, Version};

/// Which CUDA files a built program will load. See [`Machine::check`].
#[derive(Clone, Debug)]
pub struct ProgramCheck {
    libraries: Vec<LoadedLibrary>,
    driver_version: Option<Version>,
    diagnostics: Vec<Diagnostic>,
}

impl ProgramCheck {
    /// The CUDA libraries in load order, those opened at run time included.
    pub fn libraries(&self) -> &[LoadedLibrary] {
        &self.libraries
    }

    /// The version of the driver library that will load, else of the kernel module.
    pub fn driver_version(&self) -> Option<&Version> {
        self.driver_version.as_ref()
    }

    /// What is wrong or worth knowing.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }
}

/// One library of a [`ProgramCheck`].
#[derive(Clone, Debug)]
pub struct LoadedLibrary {
    name: String,
    file: Option<PathBuf>,
    version: Option<Version>,
    found_by: Option<String>,
}

impl LoadedLibrary {
    /// Its SONAME or DLL name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The file that the loader will take, or `None` if it will find none.
    pub fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    /// That file's version, where it can be told.
    pub fn version(&self) -> Option<&Version> {
        self.version.as_ref()
    }

    /// What leads the loader there, for people: `RUNPATH`, `LD_LIBRARY_PATH` and so on.
    pub fn found_by(&self) -> Option<&str> {
        self.found_by.as_deref()
    }
}

impl Machine {
    /// Predicts which CUDA files an executable or shared library will load here, without running it.
    ///
    /// ```no_run
    /// let check = cuda_locate::Machine::current().check("target/release/trainer")?;
    /// for library in check.libraries() {
    ///     println!("{}: {:?}", library.name(), library.file());
    /// }
    /// # Ok::<(), cuda_locate::Error>(())
    /// ```
    pub fn check(&self, program: impl AsRef<Path>) -> Result<ProgramCheck, Error> {
        let reader = &Reader::new(self);
        let settings = Settings::read(reader)?;
        let format = if reader.target.windows { Format::Pe } else { Format::Elf };
        let path = reader.path(&program.as_ref().to_string_lossy());
        let (path, binary) = usable(reader, &path, format).map_err(|fault| {
            let help = format!("name an executable or shared library for {}", reader.target);
            Error::new(
                Code::BadRequest,
                crate::diagnostic::printable(&format!("cannot check {path}: {fault}")),
                &help,
            )
        })?;
        let start =
            |binary: &Binary, with_variables| start(reader, &path, binary.clone(), with_variables);
        let (mut process, by_itself) = (start(&binary, true), start(&binary, false));
        let bare = start(&Binary { rpath: None, runpath: None, ..(*binary).clone() }, true);

        let (mut findings, mut release, mut opener) = (Findings::new(reader), None, 0);
        for index in 1..process.objects.len() {
            let Some((library, actual)) =
                process.objects.get(index).and_then(|object| identify(reader, object))
            else {
                continue;
            };
            if library.is_driver() || actual.stem() != library.name() {
                continue;
            }
            if library == Library::Cudart {
                let version = file_version(reader, &actual.file)
                    .or_else(|| named_version(library, &actual.name));
                (release, opener) = (version.map(|version| version.truncated(2)), index);
            }
            // A run path is the only record of what the program was built against.
            let recorded =
                by_itself.loaded(&actual.name).and_then(|index| by_itself.objects.get(index));
            let recorded =
                recorded.filter(|object| !matches!(object.via, Via::Cache | Via::SystemFolder));
            let meant = recorded
                .and_then(|object| identify(reader, object))
                .map_or(actual.clone(), |(_, shared)| shared);
            let without_rpath = bare.loaded(&actual.name).and_then(|index| bare.objects.get(index));
            findings.examine(
                &mut process,
                &Bundle::around(reader, library, meant),
                Some(index),
                without_rpath,
            );
            process.open_members(index, &Bundle::around(reader, library, actual));
        }
        findings.add_missing(&process);

        let mut diagnostics = findings.diagnostics;
        let driver = process.open(opener, &driver_name(reader, Library::Driver));
        let driver = Driver::examine(&process, reader, driver, None);
        driver.check(reader, &Request::default(), release.as_ref(), &mut diagnostics);
        settings.allow(&mut diagnostics);
        Ok(ProgramCheck {
            libraries: listing(reader, &process),
            driver_version: driver.version().cloned(),
            diagnostics,
        })
    }
}

/// Starts the program, and opens the libraries that its build supplied for it to open.
fn start<'r>(
    reader: &'r Reader<'r>,
    path: &HostPath,
    binary: Binary,
    with_variables: bool,
) -> Process<'r> {
    let mut process = Process::start(reader, Some(path.clone()), binary, with_variables);
    for (folder, _) in process
        .private_folders(0)
        .iter()
        .filter(|(folder, _)| folder.as_str().ends_with(OPEN_FOLDER))
    {
        for supplied in reader.matching(folder, "lib*.so") {
            process.open(0, supplied.name());
        }
    }
    process
}

fn identify(reader: &Reader, object: &Object) -> Option<(Library, Shared)> {
    let path = object.path.as_ref()?;
    let name =
        if reader.target.windows { path.name().to_owned() } else { object.binary.name.clone()? };
    let library = SharedName::owner(&name)?;
    Some((library, Shared { name, folder: reader.real(&path.parent())?, file: reader.real(path)? }))
}

fn listing(reader: &Reader, process: &Process) -> Vec<LoadedLibrary> {
    let mut libraries = Vec::new();
    for object in process.objects.iter().skip(1) {
        if let Some((_, Shared { name, file, .. })) = identify(reader, object) {
            let (version, found_by) = (file_version(reader, &file), Some(object.via.to_string()));
            libraries.push(LoadedLibrary {
                name,
                file: Some(file.as_path().to_owned()),
                version,
                found_by,
            });
        }
    }
    for missing in &process.missing {
        let name = missing.name.rsplit('/').next().unwrap_or_default();
        let is_cuda = SharedName::owner(name).is_some();
        if is_cuda {
            // It is no help that another library finds it later: the loader stops at the first miss.
            libraries.retain(|library| library.name != name);
            libraries.push(LoadedLibrary {
                name: name.to_owned(),
                file: None,
                version: None,
                found_by: None,
            });
        }
    }
    libraries
}

//! Whether one toolkit meets the request.

use std::rc::Rc;

use super::add_on::AddOns;
use super::shared::{self, Build};
use super::{Bundle, Chosen, LinkInput, Selection, archives, usable};
use crate::catalog::{Kind, layouts, releases};
use crate::diagnostic::enumerate;
use crate::discover::{Candidate, Folders, Layout, ROOT_VARIABLE, Step, Toolkit, system_folders};
use crate::formats::Format;
use crate::loader::{self, Process};
use crate::machine::{HostPath, Reader, push_new};
use crate::request::{Request, Wanted};
use crate::{Code, Diagnostic, Library, Linkage, Version};

/// The selection, or a reason that reads on from the toolkit's name: `lacks nvcc`.
pub(super) fn evaluate(
    reader: &Reader,
    request: &Request,
    candidate: &Candidate,
    toolkit: &Rc<Toolkit>,
    add_ons: &mut AddOns,
) -> Result<Selection, String> {
    let release = toolkit.release.clone().ok_or("does not tell its release")?;
    if let Some(wanted) = request.version.as_ref().filter(|wanted| !wanted.matches(&release)) {
        return Err(format!("is not version {wanted}"));
    }
    let folders = with_system_cublas(reader, toolkit, &release);
    let mut selection = Selection {
        toolkit: toolkit.clone(),
        include_dirs: include_dirs(reader, &folders),
        release,
        origin: candidate.origin.clone(),
        libraries: Vec::new(),
        named: Vec::new(),
        examined: Vec::new(),
        diagnostics: Vec::new(),
    };

    let mut faults = Vec::new();
    if let (true, Err(why)) = (request.nvcc, &toolkit.nvcc) {
        faults.push(if why.starts_with("lacks") {
            why.clone()
        } else {
            format!("lacks nvcc ({why})")
        });
    }
    if request.headers && selection.include_dirs.is_empty() {
        faults.push("lacks headers".to_owned());
    }
    for wanted in request.libraries.iter().filter(|wanted| wanted.library.add_on().is_none()) {
        match library(reader, request, wanted, &folders, &selection.release) {
            Ok(chosen) => selection.libraries.push(chosen),
            Err(fault) if wanted.optional => {
                let message = format!("{} {fault}, which is optional", toolkit.describe());
                let help = format!("to use it, install it there or set {ROOT_VARIABLE}");
                selection
                    .diagnostics
                    .push(Diagnostic::warning(Code::PassedOver, message, help).note_if(true));
            }
            Err(fault) => faults.push(fault),
        }
    }
    if !faults.is_empty() {
        return Err(enumerate(&faults));
    }
    add_ons.choose(candidate.step != Step::Rest, &folders, &mut selection)?;

    let rank = |chosen: &Chosen| Library::ALL.iter().position(|library| *library == chosen.library);
    for chosen in std::mem::take(&mut selection.libraries) {
        let place = selection.libraries.partition_point(|other| rank(other) < rank(&chosen));
        selection.libraries.insert(place, chosen);
    }
    Ok(selection)
}

fn with_system_cublas(reader: &Reader, toolkit: &Toolkit, release: &Version) -> Folders {
    let mut folders = toolkit.folders.clone();
    if toolkit.layout == Layout::Prefix && releases::CUBLAS_IN_SYSTEM.contains(&release.release()) {
        let has_cublas = |folder: &HostPath| reader.is_file(&folder.join("libcublas.so.10"));
        let mut system = Folders::default();
        system.add_prefix(reader, &HostPath::unix(layouts::DISTRIBUTION));
        // With a runtime beside it, the system's cuBLAS is part of the distribution's own toolkit.
        let is_alone = shared::builds(reader, &system, "cudart").0.is_empty();
        if !folders.shared.iter().any(has_cublas)
            && system.shared.iter().any(has_cublas)
            && is_alone
        {
            folders.add_prefix(reader, &HostPath::unix(layouts::DISTRIBUTION));
        }
    }
    folders
}

/// The folders that are the first to have one of the toolkit's headers.
fn include_dirs(reader: &Reader, folders: &Folders) -> Vec<HostPath> {
    let mut folders = folders.clone();
    for folder in folders.include.clone() {
        folders.include.append(&mut reader.folders(&folder, "cccl"));
    }
    let own = Library::ALL.iter().rev().filter(|library| library.add_on().is_none());
    let mut found = Vec::new();
    for header in own.map(|library| library.row().header).chain(layouts::SUPPORT_HEADERS) {
        // Going by listings spares the rerun triggers an entry for each header that is not installed.
        if let Some(folder) =
            folders.include.iter().find(|folder| is_listed(reader, folder, header))
        {
            push_new(&mut found, folder.clone());
        }
    }
    folders.include.retain(|folder| found.contains(folder));
    folders.include
}

fn is_listed(reader: &Reader, folder: &HostPath, header: &str) -> bool {
    let first = header.split('/').next().unwrap_or(header);
    !reader.matching(folder, first).is_empty() && reader.is_file(&folder.join(header))
}

fn library(
    reader: &Reader,
    request: &Request,
    wanted: &Wanted,
    folders: &Folders,
    release: &Version,
) -> Result<Chosen, String> {
    let (library, row) = (wanted.library, wanted.library.row());
    let include_dir = folders.with_header(reader, row.header).cloned();
    let mut chosen =
        Chosen { library, version: None, include_dir, input: LinkInput::Nothing, bundle: None };
    if let Kind::Driver = row.kind {
        if request.linkage != Linkage::Dlopen {
            chosen.input = driver(reader, library, folders)?;
        }
    } else if request.is_static(library) {
        chosen.input = archives::closure(reader, library, folders, folders, release)?;
        let beside =
            shared::for_release(reader, folders, library, release).ok().and_then(|b| b.version);
        chosen.version = beside.or(row.shares_major.then(|| release.clone()));
    } else {
        let build = shared::for_release(reader, folders, library, release)?;
        chosen.input = shared::link_input(reader, request, library, folders, &build)?;
        let Build { shared, version, .. } = build;
        chosen.version = version.or_else(|| shared::named_version(library, &shared.name));
        let bundle = Bundle::gather(reader, library, shared, folders, Some(release));
        if let Some(fault) = bundle.damaged_dependency(reader) {
            return Err(format!("lacks {library} ({fault})"));
        }
        chosen.bundle = Some(bundle);
    }
    if request.headers && chosen.include_dir.is_none() {
        return Err(format!("lacks {}", row.header));
    }
    // The driver API is versioned by the toolkit whose header declares it.
    let version = chosen.version.as_ref().unwrap_or(release);
    match &wanted.version {
        Some(requirement) if !requirement.matches(version) => {
            Err(format!("has {library} {version}, not {requirement}"))
        }
        _ => Ok(chosen),
    }
}

/// The toolkit's stub, which makes the build the same on any machine; else the driver's own file.
fn driver(reader: &Reader, library: Library, folders: &Folders) -> Result<LinkInput, String> {
    if reader.target.windows {
        return match shared::import_library(reader, library, folders) {
            Some((file, _)) => Ok(LinkInput::ImportLibrary(file)),
            None => Err(format!("lacks {}.lib", library.import_name())),
        };
    }
    for folder in &folders.lib {
        if let Ok((file, _)) =
            usable(reader, &folder.join(&format!("stubs/lib{library}.so")), Format::Elf)
        {
            return Ok(LinkInput::Driver { file, is_stub: true });
        }
    }
    let name = loader::driver_name(reader, library);
    let mut places = Vec::new();
    if !reader.is_cross() {
        let mut process = Process::empty(reader, true);
        places.extend(process.open(0, &name).and_then(|index| process.path_of(index)));
    }
    let others =
        [folders.shared.clone(), system_folders(reader, &layouts::DRIVER_FOLDERS)].concat();
    places.extend(others.iter().map(|folder| folder.join(&name)));
    for place in places {
        if let Ok((file, _)) = usable(reader, &place, Format::Elf) {
            return Ok(LinkInput::Driver { file, is_stub: false });
        }
    }
    Err(format!("lacks stubs/lib{library}.so (and no driver is installed to link against)"))
}

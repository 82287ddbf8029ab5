//! Makes the link folder: the only code of a probe that writes.

use std::fs;
use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use super::{Content, DLL_FOLDER, Directive, LINK_FOLDER, OPEN_FOLDER, Plan, rpath};
use crate::formats::{Binary, Export, Patch};
use crate::generate::{ArchiveMember, archive, coff, elf};
use crate::loader::Process;
use crate::machine::{HostPath, Reader};
use crate::{Code, Error};

/// The name that the linker prints when two guards clash. It must be the same in every release of
/// this crate, or guards from two releases would not meet.
const ADVICE: &str = "cuda-locate [mixed-majors]: two crates in this program chose different CUDA \
                      majors. Set CUDA_LOCATE_ROOT to one toolkit, or add mixed-majors to CUDA_LOCATE_ALLOW";

/// A build script may probe more than once, and then the first one's files are still wanted.
static IS_FRESH: AtomicBool = AtomicBool::new(false);
static DLLS_ARE_FRESH: AtomicBool = AtomicBool::new(false);

/// Returns the rerun triggers that the folder needs beyond the probe's own.
pub(crate) fn write(reader: &Reader, plan: &Plan, out_dir: &Path) -> Result<Vec<Directive>, Error> {
    let mut triggers = Vec::new();
    if !IS_FRESH.swap(true, Ordering::Relaxed) {
        remove_folder(&out_dir.join(LINK_FOLDER))?;
        remove_folder(&out_dir.join(OPEN_FOLDER))?;
    }
    if plan.files.iter().any(|file| file.folder == DLL_FOLDER)
        && !DLLS_ARE_FRESH.swap(true, Ordering::Relaxed)
    {
        remove_stale_dlls(plan, &out_dir.join(DLL_FOLDER))?;
    }
    for file in &plan.files {
        let folder = out_dir.join(file.folder);
        if file.folder == OPEN_FOLDER {
            rpath::expressible(&folder.to_string_lossy(), true)?;
        }
        fs::create_dir_all(&folder).map_err(|error| Error::io("create", &folder, &error))?;
        let path = folder.join(&file.name);
        let outcome = match &file.content {
            // A copy may take a gigabyte, which is wasted on a DLL that loads anyway.
            Content::LinkTo(dll)
                if file.folder == DLL_FOLDER && loads_anyway(reader, &file.name, dll) =>
            {
                link(dll.as_path(), &path, Copying::Never).or_else(|_| {
                    triggers = vec![Directive::WatchVariable("PATH".to_owned())];
                    Ok(())
                })
            }
            content => make(reader, content, &path)?,
        };
        outcome.map_err(|error| Error::io("write", &path, &error))?;
    }
    Ok(triggers)
}

fn loads_anyway(reader: &Reader, name: &str, dll: &HostPath) -> bool {
    let mut process = Process::empty(reader, true);
    !reader.is_cross()
        && process.open(0, name).and_then(|index| process.file_of(index)).as_ref() == Some(dll)
}

/// The outer error is a library's that cannot be read; the inner one is from writing.
fn make(reader: &Reader, content: &Content, path: &Path) -> Result<io::Result<()>, Error> {
    let (processor, windows) = (reader.target.processor, reader.target.windows);
    let single =
        |bytes: Vec<u8>| archive("cuda_locate.o", &[ArchiveMember { bytes, symbols: Vec::new() }]);
    let bytes = match content {
        Content::LinkTo(target) => return Ok(link(target.as_path(), path, Copying::IfNeeded)),
        Content::Alias(name) => {
            return Ok(link(&path.with_file_name(name), path, Copying::IfNeeded));
        }
        Content::Archive(file) => {
            return Ok(match reader.constructor_patches(file).as_slice() {
                [] => link(file.as_path(), path, Copying::IfNeeded),
                patches => copy(file.as_path(), path, patches).map(drop),
            });
        }
        Content::Pin { file, soname } => {
            let facts = Binary { name: Some(soname.clone()), ..Binary::default() };
            elf::shared_object(processor, &facts, &exports(reader, file)?, &[])
        }
        Content::Forward(needed) => elf::shared_object(
            processor,
            &Binary { needed: needed.clone(), ..Binary::default() },
            &[],
            &[],
        ),
        Content::Anchor(library) => {
            let exports = exports(reader, library)?;
            // A C++ symbol may be a template's, which other libraries define too.
            let own =
                exports.iter().find(|export| !export.name.starts_with('_')).or(exports.first());
            own.map_or(archive("", &[]), |symbol| single(elf::anchor(processor, &symbol.name)))
        }
        Content::Guard(major) if windows => {
            archive("cuda_locate.obj", &[coff::guard(processor, ADVICE, *major)])
        }
        Content::Guard(major) => {
            single(elf::guard(processor, &format!("cuda_locate_major_{major}"), ADVICE))
        }
        Content::ImportLibrary(dll) => {
            coff::import_library(processor, &dll.name, &exports(reader, &dll.file)?)
        }
    };
    Ok(create(path, &bytes))
}

fn exports(reader: &Reader, library: &HostPath) -> Result<Vec<Export>, Error> {
    reader.exports(library).map_err(|damage| {
        Error::new(
            Code::Io,
            format!("cannot list the symbols of {library}: it {damage}"),
            "reinstall that library",
        )
    })
}

/// Writing over an old link would destroy the library that it leads to.
fn create(path: &Path, bytes: &[u8]) -> io::Result<()> {
    remove_file(path)?;
    fs::File::create_new(path)?.write_all(bytes)
}

#[derive(PartialEq)]
enum Copying {
    IfNeeded,
    Never,
}

/// Windows grants symbolic links to few users, so a hard link stands in, or else a copy.
fn link(target: &Path, path: &Path, copying: Copying) -> io::Result<()> {
    let original = fs::metadata(target)?;
    let is_current = |copy: fs::Metadata| {
        copy.len() == original.len() && copy.modified().ok() == original.modified().ok()
    };
    if fs::symlink_metadata(path).is_ok_and(is_current) {
        return Ok(());
    }
    remove_file(path)?;
    let linked = symlink(target, path).or_else(|_| fs::hard_link(target, path));
    if linked.is_ok() || copying == Copying::Never {
        return linked;
    }
    copy(target, path, &[])?.set_modified(original.modified()?)
}

fn copy(original: &Path, path: &Path, patches: &[Patch]) -> io::Result<fs::File> {
    remove_file(path)?;
    let mut copy = fs::File::create_new(path)?;
    io::copy(&mut fs::File::open(original)?, &mut copy)?;
    for (offset, bytes) in patches {
        copy.seek(SeekFrom::Start(*offset))?;
        copy.write_all(bytes)?;
    }
    Ok(copy)
}

#[cfg(unix)]
pub(crate) fn symlink(target: &Path, path: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, path)
}

#[cfg(not(unix))]
pub(crate) fn symlink(_: &Path, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

fn remove_stale_dlls(plan: &Plan, folder: &Path) -> Result<(), Error> {
    let Ok(entries) = fs::read_dir(folder) else { return Ok(()) };
    for entry in entries {
        let path = entry.map_err(|error| Error::io("list", folder, &error))?.path();
        if !plan.files.iter().any(|file| file.folder == DLL_FOLDER && path.ends_with(&file.name)) {
            remove_file(&path).map_err(|error| Error::io("remove", &path, &error))?;
        }
    }
    Ok(())
}

fn remove_file(path: &Path) -> io::Result<()> {
    fs::remove_file(path).or_else(unless_absent)
}

pub(crate) fn remove_folder(folder: &Path) -> Result<(), Error> {
    fs::remove_dir_all(folder)
        .or_else(unless_absent)
        .map_err(|error| Error::io("remove", folder, &error))
}

fn unless_absent(error: io::Error) -> io::Result<()> {
    if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) }
}

//! What a library can and cannot find by itself, with no help from the program or from variables.

use crate::formats::Binary;
use crate::loader::{Process, Via};
use crate::machine::{HostPath, Reader};
use crate::select::{Bundle, Shared};

#[derive(Default)]
pub(super) struct Reach {
    /// Members that it would miss, or take from another install. A program's RUNPATH does not
    /// serve its libraries' look-ups, so the program has to load these itself.
    pub(super) stranded: Vec<Shared>,
    /// Other libraries, such as zlib, that only its own run path finds, by name.
    pub(super) borrowed: Vec<(String, HostPath)>,
}

pub(super) fn of(reader: &Reader, bundle: &Bundle) -> Reach {
    let mut reach = Reach::default();
    loop {
        let mut program = Binary::default();
        for shared in [&bundle.shared].into_iter().chain(&reach.stranded) {
            program.needed.push(shared.path(reader).as_str().to_owned());
        }
        let mut process = Process::start(reader, None, program, false);
        let Some(index) = process.loaded(bundle.shared.path(reader).as_str()) else { return reach };
        let loaded = process.open_members(index, bundle);

        // Loading one member can bring others into reach, so they are added one at a time.
        let lost = bundle.members.iter().zip(loaded).find(|(member, loaded)| {
            let answers_by_soname =
                member.opened_as.is_empty() || member.opened_as.contains(&member.shared.name);
            answers_by_soname
                && !reach.stranded.contains(&member.shared)
                && loaded.and_then(|index| process.file_of(index)).as_ref()
                    != Some(&member.shared.file)
        });
        if let Some((member, _)) = lost {
            reach.stranded.push(member.shared.clone());
            continue;
        }
        for (index, object) in process.objects.iter().enumerate() {
            if let (Via::Rpath | Via::Runpath, Some(name), Some(file)) =
                (object.via, object.names.first(), process.file_of(index))
                && !bundle.all().iter().any(|shared| shared.file == file)
                && Process::empty(reader, false).open(0, name).is_none()
            {
                reach.borrowed.push((name.clone(), file));
            }
        }
        return reach;
    }
}

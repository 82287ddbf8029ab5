//! Companions that an install lacks: the loader borrows them from another, or the library fails.

use super::loading::Findings;
use crate::diagnostic::printable;
use crate::discover::{SharedName, file_version, shared_libraries};
use crate::loader::Process;
use crate::machine::push_new;
use crate::select::{Bundle, opening_names};
use crate::{Code, Diagnostic};

impl Findings<'_> {
    /// `index` is the bundle's own library in `process`.
    pub(super) fn companions_it_lacks(
        &mut self,
        process: &mut Process,
        bundle: &Bundle,
        index: usize,
    ) {
        let (reader, shared, library) = (self.reader, &bundle.shared, bundle.library);
        let (Some(pattern), Some(own)) = (library.row().opens, SharedName::parse(&shared.name))
        else {
            return;
        };
        let version = file_version(reader, &shared.file);
        let (mut stems, mut suffix) = (Vec::new(), own.suffix.to_owned());
        if library.add_on().is_none() {
            let separator = if reader.target.windows { "" } else { "." };
            suffix = version
                .as_ref()
                .map_or("*".to_owned(), |own| format!("{}{separator}{}", own.major(), own.minor()));
            stems.push(pattern.to_owned());
        } else if !bundle.part_names().is_empty() {
            stems.extend(bundle.part_names().iter().map(|part| format!("{library}_{part}")));
            let mut names = Vec::new();
            for (folder, _) in process.private_folders(index) {
                names.extend(
                    shared_libraries(reader, &folder, pattern)
                        .iter()
                        .map(|path| path.name().to_owned()),
                );
            }
            let start = format!("lib{library}_*");
            names.extend(reader.loader_cache(&start).into_iter().map(|entry| entry.name));
            for name in names.iter().filter_map(|name| SharedName::parse(name)) {
                push_new(&mut stems, name.stem.to_owned());
            }
        }

        for (rank, stem) in stems.iter().enumerate() {
            if bundle.members.iter().any(|member| member.shared.stem() == stem) {
                continue;
            }
            let name = if reader.target.windows {
                format!("{stem}64_{suffix}.dll")
            } else {
                format!("lib{stem}.so.{suffix}")
            };
            let opener = process.loaded(bundle.opener_of(stem)).unwrap_or(index);
            let borrowed =
                process.open_first(opener, &opening_names(library, version.as_ref(), &name));
            let own = format!("{} ({})", shared.name, self.describe(&shared.path(reader)));
            match borrowed
                .and_then(|index| Some((process.path_of(index)?, process.objects.get(index)?.via)))
            {
                Some((path, via)) if rank == 0 || self.opens(bundle, stem) => {
                    let theirs = file_version(reader, &path);
                    if theirs
                        .zip(version.as_ref())
                        .is_some_and(|(theirs, own)| theirs.truncated(3).agrees_with(own))
                    {
                        continue;
                    }
                    let message = format!(
                        "{own} lacks {}, so the loader takes {} ({via})",
                        printable(&name),
                        self.describe(&path)
                    );
                    let help = format!(
                        "install a {library} that has all its parts, or remove the one in {}",
                        path.parent()
                    );
                    self.add(
                        Diagnostic::warning(Code::HiddenLibrary, message, help)
                            .at(&shared.file)
                            .at(&path),
                    );
                }
                None if rank < bundle.parts().map_or(1, |parts| parts.constant) => {
                    let message =
                        format!("{own} opens {name} at run time, and there is no usable one");
                    let help =
                        format!("reinstall {library}, so that all of it lies in {}", shared.folder);
                    self.add(
                        Diagnostic::warning(Code::NotLoadable, message, help).at(&shared.file),
                    );
                }
                _ => continue,
            }
            // Without its first part, the others go the same way.
            if rank == 0 {
                return;
            }
        }
    }

    /// Whether this build asks for the part `stem`. One that names none of its parts may ask for any.
    fn opens(&self, bundle: &Bundle, stem: &str) -> bool {
        let opener = bundle.opener_of(stem);
        let Some(opener) = bundle.all().into_iter().find(|shared| shared.name == opener) else {
            return true;
        };
        let sibling = bundle.members.iter().find(|member| {
            member.loaded_by == opener.name
                && member.shared.stem().starts_with(bundle.library.name())
        });
        sibling.is_none_or(|sibling| !self.reader.mentions(&opener.file, sibling.shared.stem()))
            || self.reader.mentions(&opener.file, stem)
    }
}

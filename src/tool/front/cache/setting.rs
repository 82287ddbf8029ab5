//! What a compilation reads, and where it looks.

use std::fs;
use std::path::{Path, PathBuf};

use super::Cached;
use super::files::{self, Files};
use super::host::Host;
use crate::kernels::stamp::{self, FORCED, Search, Stamps};
use crate::tool::front::options::Role;

/// The code that nvcc writes for an object includes these, which it does not list.
const UNLISTED: [&str; 3] = ["crt/host_runtime.h", "crt/storage_class.h", "fatbinary_section.h"];

pub(super) struct Setting<'s> {
    source: &'s Path,
    search: Search,
    files: Files<'s>,
    /// The inputs that nvcc's rule leaves out.
    unlisted: Vec<PathBuf>,
}

impl<'s> Setting<'s> {
    /// `None` if a host compiler does not tell its own.
    pub(super) fn of(cached: &'s Cached, scratch: &Path) -> Option<Self> {
        let Cached { nvcc, cache, request, .. } = cached;
        let mut host = Host::default();
        for compiler in &cached.compilers {
            let one = Host::of(compiler, cached, scratch)?;
            host.files.extend(one.files);
            host.header_folders.extend(one.header_folders);
        }
        let tools = [files::tools_in(nvcc.view()), cached.helpers.clone(), host.files].concat();

        // As the profile spells them, and so nvcc's list.
        let top = nvcc.view().join("bin/..");
        let toolkit: Vec<PathBuf> =
            nvcc.note.headers.iter().map(|folder| top.join(folder)).collect();
        let headers = UNLISTED.iter().filter_map(|name| Some(toolkit.first()?.join(name)));
        let mut unlisted = vec![request.source.clone()];
        unlisted.extend(headers.filter(|header| header.exists()));
        unlisted.extend_from_slice(&tools);

        let own = request.listed(Role::HeaderFolders).map(PathBuf::from);
        let forced = request.listed(Role::ForcedHeaders).chain([FORCED]).chain(UNLISTED);
        let words = request.line.arguments.iter().map(|argument| &argument.value);
        let in_macros = words.filter_map(|word| stamp::header_in_flag(word));
        let search = Search {
            folders: own.chain(toolkit).chain(host.header_folders).collect(),
            forced: forced.map(str::to_owned).chain(in_macros).collect(),
        };
        let files = Files { cache, nvcc, tools: tools.into_iter().collect() };
        Some(Self { source: &request.source, search, files, unlisted })
    }

    /// `None` for a rule that lacks the source, which has not been understood.
    pub(super) fn inputs(&self, rule: &Path) -> Option<Vec<PathBuf>> {
        let listed = stamp::prerequisites(&String::from_utf8_lossy(&fs::read(rule).ok()?));
        let is_source = |input| same_file::is_same_file(input, self.source).unwrap_or(false);
        listed.iter().any(is_source).then(|| [listed.as_slice(), &self.unlisted].concat())
    }

    pub(super) fn stamps(&self) -> Stamps<'_> {
        Stamps::new(self.search.clone(), &self.files)
    }
}

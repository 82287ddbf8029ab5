//! Recognises the toolkit in a folder, whatever its layout.

use super::nvcc::banner_release;
use super::{Folders, Nvcc, Packages, rank_newest_first, release, shared_libraries};
use crate::catalog::{Kind, layouts};
use crate::machine::{HostPath, Reader};
use crate::{Library, Version};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Layout {
    /// One or more prefixes of its own: NVIDIA's installers, Nix, Spack, the HPC SDK.
    Prefix,
    /// The distribution's packages, spread over `/usr`.
    System,
    Conda,
    Wheels,
}

/// One install, which may span several folders.
#[derive(Clone)]
pub(crate) struct Toolkit {
    pub(crate) root: HostPath,
    pub(crate) prefixes: Vec<HostPath>,
    pub(crate) layout: Layout,
    pub(crate) folders: Folders,
    pub(crate) packages: Packages,
    /// The compiler, or why there is none.
    pub(crate) nvcc: Result<Nvcc, String>,
    pub(crate) release: Option<Version>,
}

impl Toolkit {
    /// The install made of `prefixes`, which are real paths. The first is its root.
    fn assemble(
        reader: &Reader,
        prefixes: Vec<HostPath>,
        layout: Layout,
        packages: Packages,
    ) -> Option<Self> {
        let root = prefixes.first()?.clone();
        let (mut folders, mut nvcc) = (Folders::default(), Nvcc::in_prefix(reader, &root));
        for prefix in &prefixes {
            folders.add_prefix(reader, prefix);
            nvcc = nvcc.or_else(|why| Nvcc::in_prefix(reader, prefix).or(Err(why)));
        }
        for prefix in &prefixes {
            for component in layouts::COMPONENTS {
                folders.add_prefix(reader, &prefix.join(component));
            }
        }
        // A link such as `/usr/bin/nvcc` may lead into another install, which it then belongs to.
        let is_own = |nvcc: &Nvcc| {
            let home = nvcc.prefix();
            prefixes.contains(&home) || !holds_libraries(reader, &folders_of(reader, &home))
        };
        if nvcc.as_ref().is_ok_and(|nvcc| !is_own(nvcc)) {
            nvcc = Err("lacks nvcc".to_owned());
        }
        Self { root, prefixes, layout, folders, packages, nvcc, release: None }.finish(reader)
    }

    /// Headers alone are no install, and neither is a wrapper script that leads nowhere.
    fn finish(mut self, reader: &Reader) -> Option<Self> {
        let has_libraries = holds_libraries(reader, &self.folders);
        if self.nvcc.is_err() && !has_libraries {
            return None;
        }
        self.release = release::of_toolkit(reader, &self);
        (has_libraries || self.release.is_some()).then_some(self)
    }

    pub(crate) fn is_same(&self, other: &Self) -> bool {
        let same_nvcc = matches!((&self.nvcc, &other.nvcc), (Ok(a), Ok(b)) if a.file == b.file);
        same_nvcc || self.root == other.root
    }

    /// The release of NVVM, where it is a package of its own and so can differ from nvcc's.
    pub(crate) fn nvvm_release(&self, reader: &Reader) -> Option<Version> {
        let recorded =
            ["nvvm", "cuda-nvvm-tools"].iter().find_map(|name| self.packages.version(reader, name));
        recorded.or_else(|| {
            let cicc = self.root.join("nvvm/bin/cicc");
            (self.layout == Layout::Wheels).then(|| banner_release(reader, &cicc))?
        })
    }

    /// `CUDA 12.4 in /usr/local/cuda-12.4`.
    pub(crate) fn describe(&self) -> String {
        let release =
            self.release.as_ref().map(|release| format!(" {release}")).unwrap_or_default();
        format!("CUDA{release} in {}", self.root)
    }
}

fn folders_of(reader: &Reader, prefix: &HostPath) -> Folders {
    let mut folders = Folders::default();
    folders.add_prefix(reader, prefix);
    folders
}

fn holds_libraries(reader: &Reader, folders: &Folders) -> bool {
    let archive = if reader.target.windows { "cudart_static.lib" } else { "libcudart_static.a" };
    let holds = |library: &Library| {
        matches!(library.row().kind, Kind::Toolkit)
            && folders
                .shared
                .iter()
                .any(|folder| !shared_libraries(reader, folder, library.name()).is_empty())
    };
    Library::ALL.iter().rev().any(holds)
        || folders.lib.iter().any(|folder| reader.is_file(&folder.join(archive)))
}

/// The toolkit whose `bin`, `include` and `lib` are in `prefix`.
pub(super) fn in_prefix(reader: &Reader, prefix: &HostPath) -> Option<Toolkit> {
    let mut root = reader.real(prefix)?;
    if root.as_str() == layouts::DEBIAN_COMPILER {
        root = reader.real(&HostPath::unix(layouts::DISTRIBUTION))?;
    }
    // The HPC SDK's `cuda` folder has links into its default release.
    if let Some(bin) = reader.link_target(&root.join("bin")).and_then(|bin| reader.real(&bin))
        && bin.parent().parent() == root
    {
        root = bin.parent();
    }
    if root.parent().is_named("targets") {
        let mut toolkit = in_prefix(reader, &root.parent().parent())?;
        // Naming one of the two Arm folders chooses it.
        if reader.target.processor.targets.contains(&root.name()) {
            let unwanted = |folder: &HostPath| {
                folder.below(&root.parent()).is_some() && folder.below(&root).is_none()
            };
            let own = folders_of(reader, &root);
            let all = &mut toolkit.folders;
            for (list, own) in [
                (&mut all.include, own.include),
                (&mut all.lib, own.lib),
                (&mut all.shared, own.shared),
            ] {
                list.retain(|folder| !unwanted(folder) && !own.contains(folder));
                *list = [own, std::mem::take(list)].concat();
            }
        }
        return Some(toolkit);
    }
    if root.parent().is_named("nvidia") {
        let mut wheels = in_site(reader, &root.parent().parent());
        wheels.retain(|toolkit| toolkit.prefixes.contains(&root));
        if let Some(toolkit) = wheels.pop() {
            return Some(toolkit);
        }
    }

    let packages = Packages::of_prefix(reader, &root);
    let layout = match &packages {
        Packages::Conda(_) => Layout::Conda,
        _ if root.as_str() == layouts::DISTRIBUTION => Layout::System,
        _ => Layout::Prefix,
    };
    let mut prefixes =
        if reader.target.windows { reader.folders(&root, "Library") } else { Vec::new() };
    if root.parent().is_named("cuda") {
        let beside =
            layouts::HPC_MATH_LIBRARIES.replace("{release}", &glob::Pattern::escape(root.name()));
        prefixes.append(&mut reader.folders(&root.parent().parent(), &beside));
        prefixes.insert(0, root);
    } else {
        prefixes.push(root);
    }
    Toolkit::assemble(reader, prefixes, layout, packages)
}

/// One install from several prefixes, as Nix gives them.
pub(super) fn in_prefixes(
    reader: &Reader,
    mut prefixes: Vec<HostPath>,
    spare: Option<&HostPath>,
) -> Option<Toolkit> {
    // The runtime's prefix makes the best root.
    let is_runtime = |prefix: &HostPath| reader.is_file(&prefix.join("include/cuda_runtime_api.h"));
    let runtime = prefixes.iter().position(is_runtime).unwrap_or(0);
    prefixes.get_mut(..=runtime)?.rotate_right(1);
    let mut toolkit = match prefixes.as_slice() {
        [only] => in_prefix(reader, only)?,
        _ => Toolkit::assemble(reader, prefixes.clone(), Layout::Prefix, Packages::None)?,
    };
    // An nvcc with libraries of its own is another install.
    if let Some(Ok(nvcc)) =
        spare.filter(|_| toolkit.nvcc.is_err()).map(|path| Nvcc::at(reader, path))
        && in_prefix(reader, &nvcc.prefix()).is_none_or(|own| !holds_runtime(reader, &own))
    {
        prefixes.push(nvcc.prefix());
        toolkit = Toolkit::assemble(reader, prefixes, Layout::Prefix, Packages::None)?;
        toolkit.nvcc = Ok(nvcc);
    }
    Some(toolkit)
}

pub(super) fn holds_runtime(reader: &Reader, toolkit: &Toolkit) -> bool {
    toolkit
        .folders
        .shared
        .iter()
        .any(|folder| !shared_libraries(reader, folder, "cudart").is_empty())
}

/// Libraries in a folder with no layout at all.
pub(super) fn in_flat_folder(reader: &Reader, folder: &HostPath) -> Option<Toolkit> {
    let (root, mut folders) = (reader.real(folder)?, Folders::default());
    folders.add_flat(reader, &root);
    let (layout, packages, nvcc) = (Layout::Prefix, Packages::None, Err("lacks nvcc".to_owned()));
    Toolkit { prefixes: vec![root.clone()], root, layout, folders, packages, nvcc, release: None }
        .finish(reader)
}

/// The site-packages folders of an environment, or `place` itself if wheels were installed there.
pub(super) fn sites(reader: &Reader, place: &HostPath) -> Vec<HostPath> {
    let mut sites = Vec::new();
    for pattern in layouts::SITE_PACKAGES {
        for site in reader.folders(place, pattern) {
            crate::machine::push_new(&mut sites, site);
        }
    }
    if sites.is_empty() {
        sites = reader.folders(place, if place.is_named("nvidia") { ".." } else { "." });
    }
    sites
}

pub(super) fn in_wheels(reader: &Reader, place: &HostPath) -> Vec<Toolkit> {
    let mut found = Vec::new();
    for site in sites(reader, place) {
        found.append(&mut in_site(reader, &site));
    }
    newest_first(found)
}

/// From CUDA 13 each major has one tree; before, each component has a folder.
fn in_site(reader: &Reader, site: &HostPath) -> Vec<Toolkit> {
    let trees = reader.folders(site, "nvidia/cu[0-9]*");
    let mut components = reader.folders(site, "nvidia/cuda_runtime");
    for folder in reader.folders(site, "nvidia/[cn]*") {
        // `/opt/nvidia` holds whole toolkits. No component has a number in its name, or nvcc.
        let is_whole = folder.name().contains(char::is_numeric)
            || folder.is_named("cuda")
            || Nvcc::in_prefix(reader, &folder).is_ok();
        if !is_whole && !components.contains(&folder) {
            components.push(folder);
        }
    }
    let mut found = Vec::new();
    for prefixes in trees.into_iter().map(|tree| vec![tree]).chain([components]) {
        found.extend(Toolkit::assemble(
            reader,
            prefixes,
            Layout::Wheels,
            Packages::Wheels(site.clone()),
        ));
    }
    found
}

/// The toolkits that a folder such as the HPC SDK's root keeps one level down.
pub(super) fn nested_in(reader: &Reader, folder: &HostPath) -> Vec<Toolkit> {
    let folder = if folder.is_named("compilers") { folder.parent() } else { folder.clone() };
    let mut found = Vec::new();
    for pattern in layouts::NESTED_TOOLKITS {
        for prefix in reader.folders(&folder, pattern) {
            found.extend(in_prefix(reader, &prefix));
        }
    }
    newest_first(found)
}

/// The toolkit that `program` belongs to; several if it is the HPC SDK's wrapper.
pub(super) fn of_nvcc(reader: &Reader, program: &HostPath) -> Vec<Toolkit> {
    let Ok(nvcc) = Nvcc::at(reader, program) else { return Vec::new() };
    let prefix = nvcc.prefix();
    let mut toolkit = in_prefix(reader, &prefix);
    if toolkit.as_ref().is_none_or(|toolkit| !holds_runtime(reader, toolkit)) {
        let is_sdk = prefix.is_named("compilers") || prefix.is_named("cuda");
        let nested = if is_sdk { nested_in(reader, &prefix) } else { Vec::new() };
        if !nested.is_empty() {
            return nested;
        }
    }
    // Debian's script is what sets its host compiler, so it stays however the toolkit was reached.
    if let Some(toolkit) =
        toolkit.as_mut().filter(|t| t.layout != Layout::System || t.nvcc.is_err())
    {
        toolkit.nvcc = Ok(nvcc);
    }
    Vec::from_iter(toolkit)
}

fn newest_first(toolkits: Vec<Toolkit>) -> Vec<Toolkit> {
    let (mut sorted, mut releases) = (Vec::new(), Vec::new());
    for toolkit in toolkits {
        sorted.insert(rank_newest_first(&mut releases, toolkit.release.clone()), toolkit);
    }
    sorted
}

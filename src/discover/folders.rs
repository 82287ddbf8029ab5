//! The folders of an install that hold its headers and libraries.

use crate::catalog::layouts;
use crate::machine::{HostPath, Reader, push_new};

/// Real paths, in the order to look.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Folders {
    pub(crate) include: Vec<HostPath>,
    /// What the linker reads: archives, import libraries and, on Linux, shared libraries.
    pub(crate) lib: Vec<HostPath>,
    /// What the loader reads. On Linux, the same as `lib`.
    pub(crate) shared: Vec<HostPath>,
}

impl Folders {
    /// Adds the folders of `prefix` that serve the target.
    pub(crate) fn add_prefix(&mut self, reader: &Reader, prefix: &HostPath) {
        self.add_variant(reader, prefix, "");
    }

    /// As `add_prefix`, for a prefix whose folders each have a folder `variant` inside.
    pub(crate) fn add_variant(&mut self, reader: &Reader, prefix: &HostPath, variant: &str) {
        if !reader.is_folder(prefix) {
            return;
        }
        if let Some(target) = target_folder(reader, prefix) {
            self.add_variant(reader, &target, variant);
        }
        let (lib, shared): (&[&str], &[&str]) = match reader.target.windows {
            true => (&layouts::WINDOWS_LIB, &layouts::WINDOWS_DLL),
            false => (&layouts::LIB, &layouts::LIB),
        };
        add(reader, &mut self.include, prefix, &layouts::INCLUDE, variant);
        add(reader, &mut self.lib, prefix, lib, variant);
        add(reader, &mut self.shared, prefix, shared, variant);
    }

    /// Adds a folder that may hold anything.
    pub(crate) fn add_flat(&mut self, reader: &Reader, folder: &HostPath) {
        for list in [&mut self.include, &mut self.lib, &mut self.shared] {
            add(reader, list, folder, &[""], "");
        }
    }

    /// The first include folder that has `header`.
    pub(crate) fn with_header(&self, reader: &Reader, header: &str) -> Option<&HostPath> {
        self.include.iter().find(|folder| reader.is_file(&folder.join(header)))
    }
}

fn add(
    reader: &Reader,
    list: &mut Vec<HostPath>,
    prefix: &HostPath,
    patterns: &[&str],
    variant: &str,
) {
    let processor = reader.target.processor;
    for pattern in patterns {
        let pattern = pattern.replace("{multiarch}", processor.multiarch);
        let (head, tails) = match pattern.strip_suffix("{windows}") {
            Some(head) => (head, processor.windows_folders),
            None => (pattern.as_str(), &[""][..]),
        };
        for tail in tails {
            let folder = prefix.join(head).join(variant).join(tail);
            if let Some(real) = reader.real_folder(&folder) {
                push_new(list, real);
            }
        }
    }
}

/// `targets/<t>` for the target. Where an Arm toolkit has both, a Jetson takes its own.
fn target_folder(reader: &Reader, prefix: &HostPath) -> Option<HostPath> {
    let mut present = Vec::new();
    if !reader.target.windows && prefix.parent().name() != "targets" {
        for name in reader.target.processor.targets {
            present.append(&mut reader.folders(prefix, &format!("targets/{name}")));
        }
    }
    // A link back to the prefix would be followed without end.
    present.retain(|folder| folder.parent().name() == "targets");
    if present.len() > 1 && reader.is_file(&HostPath::unix(layouts::JETSON_MARK)) {
        return present.pop();
    }
    present.first().cloned()
}

/// The real paths of the folders in `patterns` that exist.
pub(crate) fn system_folders(reader: &Reader, patterns: &[&str]) -> Vec<HostPath> {
    let mut found = Vec::new();
    if !reader.host.windows {
        add(reader, &mut found, &HostPath::unix("/"), patterns, "");
    }
    found
}

/// The real folders that the loader searches unasked.
pub(crate) fn default_folders<'r>(reader: &'r Reader) -> &'r [HostPath] {
    reader.system_folders.get_or_init(|| system_folders(reader, &layouts::SYSTEM_LIB))
}

pub(crate) fn is_system_folder(reader: &Reader, folder: &HostPath) -> bool {
    default_folders(reader).contains(folder)
}

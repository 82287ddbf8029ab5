//! The archives that a static link needs.

use super::{LinkInput, usable};
use crate::catalog::NEEDS_DEVICE_LINK;
use crate::discover::Folders;
use crate::formats::Format;
use crate::machine::{HostPath, Reader};
use crate::{Library, Version};

#[derive(Clone, PartialEq)]
pub(crate) struct Archive {
    /// The name that the linker knows.
    pub(crate) name: String,
    pub(crate) file: HostPath,
    pub(crate) whole: bool,
}

/// The archives of `library`, which lie in `own`, then those of all that it needs from `toolkit`.
/// One that several need is listed each time.
pub(super) fn closure(
    reader: &Reader,
    library: Library,
    own: &Folders,
    toolkit: &Folders,
    release: &Version,
) -> Result<LinkInput, String> {
    let (row, mut archives) = (library.row(), Vec::new());
    for (index, choices) in row.archives.iter().enumerate() {
        let (mut found, fault) = first_of(reader, own, choices);
        if found.is_empty() && (index == 0 || fault.is_some()) {
            let name = choices.rsplit('|').next().unwrap_or_default();
            let detail = fault.unwrap_or_else(|| format!("no {}", file_name(reader, name)));
            return Err(format!("lacks static {library} ({detail})"));
        }
        archives.append(&mut found);
    }
    let mut system = if reader.target.windows { Vec::new() } else { row.system.to_vec() };
    for (needed, _) in row.static_needs.iter().filter(|(_, since)| *since <= release.release()) {
        if let LinkInput::Archives { archives: more, system: more_system } =
            closure(reader, *needed, toolkit, toolkit, release)?
        {
            archives.extend_from_slice(&more);
            system.extend_from_slice(&more_system);
        }
    }
    Ok(LinkInput::Archives { archives, system })
}

fn file_name(reader: &Reader, name: &str) -> String {
    if reader.target.windows { format!("{name}.lib") } else { format!("lib{name}.a") }
}

/// The archives that the first of `a|b` to exist gives, and what was wrong with one that is unusable.
fn first_of(reader: &Reader, folders: &Folders, choices: &str) -> (Vec<Archive>, Option<String>) {
    let (mut found, mut fault) = (Vec::new(), None);
    for choice in choices.split('|') {
        for folder in &folders.lib {
            for path in reader.matching(folder, &file_name(reader, choice)) {
                let stem = path.name().rsplit_once('.').map_or("", |(stem, _)| stem);
                let name =
                    stem.strip_prefix("lib").filter(|_| !reader.target.windows).unwrap_or(stem);
                let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
                match usable(reader, &path, Format::Archive) {
                    Ok((file, _))
                        if name == NEEDS_DEVICE_LINK.0
                            && reader.mentions(&file, NEEDS_DEVICE_LINK.1) =>
                    {
                        fault = Some(format!("{} needs a device link", path.name()));
                    }
                    Ok((file, _)) if is_plain => {
                        found.push(Archive {
                            name: name.to_owned(),
                            file,
                            whole: choice.contains('*'),
                        });
                    }
                    other => fault = fault.or(other.err()),
                }
            }
            if !found.is_empty() {
                return (found, None);
            }
        }
    }
    (found, fault)
}

//! The first candidate that meets the request. Each rejection keeps its reason.

mod add_on;
mod archives;
mod bundle;
mod offer;
mod shared;
mod toolkit;
mod trail;

use std::rc::Rc;

pub(crate) use archives::Archive;
pub(crate) use bundle::{Bundle, Member, opening_names};
pub(crate) use offer::{cuda_major, offers};
pub(crate) use shared::{Shared, named_version, usable};

use crate::discover::{Candidate, Search, Step, Toolkit};
use crate::machine::{HostPath, Reader};
use crate::request::Request;
use crate::{Diagnostic, Error, Library, Version};

pub(crate) struct Selection {
    pub(crate) toolkit: Rc<Toolkit>,
    pub(crate) release: Version,
    pub(crate) origin: String,
    pub(crate) include_dirs: Vec<HostPath>,
    pub(crate) libraries: Vec<Chosen>,
    /// What the variables name, chosen or not.
    pub(crate) named: Vec<Candidate>,
    /// The roots of the installs that were examined.
    pub(crate) examined: Vec<HostPath>,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

impl Selection {
    /// The toolkit's cudart, whether or not it was asked for.
    pub(crate) fn runtime(&self, reader: &Reader) -> Option<Shared> {
        Some(
            shared::for_release(reader, &self.toolkit.folders, Library::Cudart, &self.release)
                .ok()?
                .shared,
        )
    }
}

pub(crate) struct Chosen {
    pub(crate) library: Library,
    pub(crate) version: Option<Version>,
    pub(crate) include_dir: Option<HostPath>,
    pub(crate) input: LinkInput,
    /// What should load. Archives have none, and the driver belongs to the machine that runs.
    pub(crate) bundle: Option<Bundle>,
}

/// What the linker reads.
#[derive(Clone)]
pub(crate) enum LinkInput {
    /// The bundle's own shared library; on Windows, an import library made from it.
    Itself,
    ImportLibrary(HostPath),
    Driver {
        file: HostPath,
        is_stub: bool,
    },
    Archives {
        archives: Vec<Archive>,
        system: Vec<&'static str>,
    },
    /// A driver library that the program opens by itself.
    Nothing,
}

/// `examined` gets the roots of the installs looked at, whatever the outcome.
pub(crate) fn select(
    reader: &Reader,
    request: &Request,
    examined: &mut Vec<HostPath>,
) -> Result<Selection, Error> {
    let mut search = Search::new(reader, request.root.as_deref());
    let mut diagnostics = std::mem::take(&mut search.diagnostics);
    let mut add_ons = add_on::AddOns::new(reader, request, &mut diagnostics);
    let mut trail = trail::Trail::default();

    while let Some(candidate) = search.next() {
        if trail.is_bound() && candidate.step != Step::Root {
            break;
        }
        let toolkit = match &candidate.found {
            Ok(toolkit) if trail.has(toolkit) => continue,
            Ok(toolkit) => toolkit.clone(),
            Err(nothing) => {
                trail.reject(&candidate, nothing.clone());
                continue;
            }
        };
        examined.push(toolkit.root.clone());
        match toolkit::evaluate(reader, request, &candidate, &toolkit, &mut add_ons) {
            Ok(mut selection) => {
                diagnostics.append(&mut trail.passed_over(&toolkit));
                diagnostics.append(&mut selection.diagnostics);
                examined.append(&mut selection.examined);
                return Ok(Selection { named: search.named, diagnostics, ..selection });
            }
            Err(reason) => trail.reject(&candidate, reason),
        }
    }
    Err(trail.not_found(reader, request, &add_ons).with(&diagnostics))
}

//! Chooses cuDNN, NCCL and cuTENSOR to fit a toolkit.

use super::offer::{Offer, cuda_major, offers};
use super::{Bundle, Chosen, LinkInput, Selection, archives, shared};
use crate::catalog::{AddOn, layouts};
use crate::discover::{AddOnPlace, AddOnSearch, Folders};
use crate::machine::{HostPath, Reader};
use crate::request::{Request, Wanted};
use crate::{Code, Diagnostic, Version};

/// The add-ons of a request, kept from one toolkit to the next.
pub(super) struct AddOns<'r> {
    reader: &'r Reader<'r>,
    request: &'r Request,
    named: Vec<(&'r Wanted, &'static AddOn, Vec<AddOnPlace>)>,
    /// For the first toolkit that lacked nothing else: the places tried, and the cure.
    shortfall: Option<(String, String)>,
}

impl<'r> AddOns<'r> {
    pub(super) fn new(
        reader: &'r Reader<'r>,
        request: &'r Request,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Self {
        let mut named = Vec::new();
        for wanted in &request.libraries {
            if let Some(add_on) = wanted.library.add_on() {
                let places = AddOnSearch::new(reader, wanted.library, add_on).named(diagnostics);
                named.push((wanted, add_on, places));
            }
        }
        Self { reader, request, named, shortfall: None }
    }

    pub(super) fn shortfall(&self) -> Option<(String, String)> {
        self.shortfall.clone()
    }

    /// `is_named` says whether someone chose the toolkit, and so what lies beside it.
    pub(super) fn choose(
        &mut self,
        is_named: bool,
        toolkit: &Folders,
        selection: &mut Selection,
    ) -> Result<(), String> {
        for (wanted, add_on, named) in &self.named {
            let (reader, request) = (self.reader, self.request);
            let mut choice = Choice {
                reader,
                request,
                wanted,
                add_on,
                toolkit,
                selection,
                rejected: Vec::new(),
            };
            let mut search = AddOnSearch::new(reader, wanted.library, add_on);
            let found = choice.search(named, &mut search);
            if found.is_none() && !wanted.optional {
                self.shortfall.get_or_insert((choice.places_tried(&search), choice.cure()));
                return Err(format!("has no {} that fits", add_on.title));
            }
            let mut diagnostics =
                choice.diagnostics(found.as_ref().map(|(offer, _)| offer), is_named);
            selection.diagnostics.append(&mut diagnostics);
            if let Some((offer, chosen)) = found {
                selection.examined.push(offer.place.root);
                selection.libraries.push(chosen);
            }
        }
        Ok(())
    }
}

/// The choice of one add-on for one toolkit.
struct Choice<'c> {
    reader: &'c Reader<'c>,
    request: &'c Request,
    wanted: &'c Wanted,
    add_on: &'static AddOn,
    toolkit: &'c Folders,
    selection: &'c Selection,
    rejected: Vec<(Offer, String)>,
}

impl Choice<'_> {
    fn cure(&self) -> String {
        let (add_on, major) = (self.add_on, self.selection.release.major());
        let by_hand = format!(
            "set {}_PATH to the folder of {} for CUDA {major}",
            add_on.variable, add_on.title
        );
        let vendor = if add_on.wheel_folder.starts_with("nvidia") { "nvidia-" } else { "" };
        let wheel = format!("{vendor}{}-cu{major}", self.wanted.library);
        // There are no wheels for earlier majors.
        if major < 11 {
            by_hand
        } else {
            format!("{by_hand}, or in an active venv: pip install {wheel}")
        }
    }

    fn places_tried(&self, search: &AddOnSearch) -> String {
        let mut lines =
            format!("\n{} for {}:", self.add_on.title, self.selection.toolkit.describe());
        for (offer, reason) in &self.rejected {
            lines += &format!("\n- {} {reason}", offer.describe(self.add_on));
        }
        lines + &format!("\n- none in {}", search.empty.join(", "))
    }

    fn diagnostics(&self, used: Option<&Offer>, toolkit_is_named: bool) -> Vec<Diagnostic> {
        let mut diagnostics = Vec::new();
        for (offer, reason) in &self.rejected {
            let is_named = match offer.place.origin.as_str() {
                AddOnSearch::BESIDE => {
                    toolkit_is_named && offer.place.root.as_str() != layouts::DISTRIBUTION
                }
                AddOnSearch::SYSTEM | AddOnSearch::ELSEWHERE => false,
                _ => true,
            };
            // Builds may share the place that was named, and its headers may serve another's library.
            let is_used = used.is_some_and(|used| {
                used.place.origin == offer.place.origin
                    || !offer.has_library() && used.include_dir == offer.include_dir
            });
            let message = format!("{} {reason}", offer.describe(self.add_on));
            let warning =
                Diagnostic::warning(Code::PassedOver, message, self.cure()).at(offer.path());
            diagnostics.push(warning.note_if(self.wanted.optional || !is_named || is_used));
        }
        if let Some(offer) = used
            && let Some((header, version)) = &offer.stray_header
        {
            let own = offer.describe(self.add_on);
            let message = format!("{own} has no header: {header} is from {version}");
            let help = format!("reinstall {}, so that header and library agree", self.add_on.title);
            diagnostics.push(
                Diagnostic::warning(Code::MixedVersions, message, help).note_if(true).at(header),
            );
        }
        diagnostics
    }
    /// Pairs come before a library alone, unless a variable names the library.
    fn search(
        &mut self,
        named: &[AddOnPlace],
        search: &mut AddOnSearch,
    ) -> Option<(Offer, Chosen)> {
        let (reader, library) = (self.reader, self.wanted.library);
        // Headers that a variable names may go with a library of their version anywhere.
        let lone_headers =
            offers(reader, library, named, false).into_iter().filter(|offer| !offer.has_library());
        let lone_headers: Vec<HostPath> =
            lone_headers.filter_map(|offer| offer.include_dir).collect();
        let paired = |mut places: Vec<AddOnPlace>, by_version| {
            places
                .iter_mut()
                .for_each(|place| place.folders.include.extend_from_slice(&lone_headers));
            offers(reader, library, &places, by_version)
        };
        let mut alone = None;
        if let Some(found) =
            self.first_pair(paired(named.to_vec(), false), &mut alone).or(alone.take())
        {
            return Some(found);
        }
        for (index, step) in AddOnSearch::STEPS.iter().enumerate() {
            let places = step(search, Some(&self.selection.toolkit));
            if let Some(found) =
                self.first_pair(paired(places, index + 1 == AddOnSearch::STEPS.len()), &mut alone)
            {
                return Some(found);
            }
        }
        alone
    }

    fn first_pair(
        &mut self,
        offers: Vec<Offer>,
        alone: &mut Option<(Offer, Chosen)>,
    ) -> Option<(Offer, Chosen)> {
        for offer in offers {
            match self.judge(&offer) {
                Ok(chosen) if chosen.include_dir.is_some() => return Some((offer, chosen)),
                Ok(chosen) => _ = alone.get_or_insert((offer, chosen)),
                Err(_) if self.rejected.iter().any(|(other, _)| other.path() == offer.path()) => {}
                Err(reason) => self.rejected.push((offer, reason)),
            }
        }
        None
    }

    fn judge(&self, offer: &Offer) -> Result<Chosen, String> {
        let (reader, library, release) =
            (self.reader, self.wanted.library, &self.selection.release);
        let is_static = self.request.is_static(library);
        if offer.build.is_none() && !is_static {
            return Err(format!(
                "has no library{}",
                offer.fault.as_ref().map(|f| format!(": {f}")).unwrap_or_default()
            ));
        }
        if let Some(wanted) = &self.wanted.version
            && !offer.version.as_ref().is_some_and(|version| wanted.matches(version))
        {
            return Err(format!("is not version {wanted}"));
        }
        let built_for = offer.place.built_for.as_ref().map(Version::major);
        let built_for =
            built_for.or_else(|| cuda_major(reader, library, &offer.build.as_ref()?.shared));
        if let Some(major) = built_for.filter(|major| *major != release.major()) {
            return Err(format!("is built for CUDA {major}, not {}", release.major()));
        }
        if self.request.headers && offer.include_dir.is_none() {
            return Err(match &offer.stray_header {
                Some((header, version)) => format!("has the header of {version}: {header}"),
                None => format!("lacks {}", self.wanted.library.row().header),
            });
        }

        let (version, include_dir) = (offer.version.clone(), offer.include_dir.clone());
        let mut chosen =
            Chosen { library, version, include_dir, input: LinkInput::Nothing, bundle: None };
        match &offer.build {
            Some(build) if !is_static => {
                chosen.input =
                    shared::link_input(reader, self.request, library, &offer.place.folders, build)?;
                chosen.bundle = Some(Bundle::gather(
                    reader,
                    library,
                    build.shared.clone(),
                    self.toolkit,
                    Some(release),
                ));
            }
            _ => {
                chosen.input =
                    archives::closure(reader, library, &offer.place.folders, self.toolkit, release)?
            }
        }
        Ok(chosen)
    }
}

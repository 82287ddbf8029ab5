//! Candidates in rank order, each with where it came from.

mod add_ons;
mod folders;
pub(crate) mod gpus;
mod names;
mod nvcc;
mod packages;
mod release;
mod toolkit;
mod variables;

use std::rc::Rc;

pub(crate) use add_ons::{AddOnPlace, AddOnSearch};
pub(crate) use folders::{Folders, default_folders, is_system_folder, system_folders};
pub(crate) use names::{SharedName, shared_libraries};
pub(crate) use nvcc::Nvcc;
pub(crate) use packages::Packages;
pub(crate) use release::{file_version, header_release};
pub(crate) use toolkit::{Layout, Toolkit};

use crate::catalog::layouts;
use crate::machine::{HostPath, Reader};
use crate::{Diagnostic, Version};

pub(crate) const ROOT_VARIABLE: &str = "CUDA_LOCATE_ROOT";

/// The steps of the search, in order.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(crate) enum Step {
    Root,
    Variable,
    Environment,
    Path,
    Default,
    Rest,
}

/// A place that the search came to.
#[derive(Clone)]
pub(crate) struct Candidate {
    pub(crate) step: Step,
    /// What led here, for people: `CUDA_HOME`, `nvcc on PATH`.
    pub(crate) origin: String,
    /// The toolkit, or what was there in its place.
    pub(crate) found: Result<Rc<Toolkit>, String>,
}

/// Yields candidates in rank order, and looks no further than it is asked to.
pub(crate) struct Search<'r> {
    reader: &'r Reader<'r>,
    /// What steps 1 and 2 name. Read at once, since every variable is checked.
    pub(crate) named: Vec<Candidate>,
    pub(crate) diagnostics: Vec<Diagnostic>,
    ready: Vec<Candidate>,
    without_nvcc: Vec<Candidate>,
    steps: &'static [fn(&Reader) -> Vec<Candidate>],
}

impl<'r> Search<'r> {
    pub(crate) fn new(reader: &'r Reader<'r>, root: Option<&str>) -> Self {
        let (mut named, mut diagnostics) = (Vec::new(), Vec::new());
        match root {
            Some(root) => {
                let found = variables::toolkits_named(reader, &reader.path(root)).0;
                named = candidates(Step::Root, "Probe::root", found, root);
            }
            None => {
                variables::toolkits(reader, ROOT_VARIABLE, Step::Root, &mut named, &mut diagnostics)
            }
        }
        for name in layouts::TOOLKIT_VARIABLES {
            variables::toolkits(reader, name, Step::Variable, &mut named, &mut diagnostics);
        }
        let steps =
            &[virtual_environment, conda_packages, conda_wheels, on_path, default, the_rest];
        Self { reader, ready: named.clone(), named, diagnostics, without_nvcc: Vec::new(), steps }
    }

    pub(crate) fn next(&mut self) -> Option<Candidate> {
        while self.ready.is_empty() {
            let Some((step, later)) = self.steps.split_first() else {
                self.ready = std::mem::take(&mut self.without_nvcc);
                break;
            };
            self.steps = later;
            for candidate in step(self.reader) {
                match &candidate.found {
                    Ok(toolkit) if toolkit.nvcc.is_err() => self.without_nvcc.push(candidate),
                    _ => self.ready.push(candidate),
                }
            }
        }
        (!self.ready.is_empty()).then(|| self.ready.remove(0))
    }

    /// Every install that is still to come, each once.
    pub(crate) fn installs(mut self) -> Vec<(String, Rc<Toolkit>)> {
        let mut installs: Vec<(String, Rc<Toolkit>)> = Vec::new();
        while let Some(candidate) = self.next() {
            if let Ok(toolkit) = candidate.found
                && !installs.iter().any(|(_, other)| other.is_same(&toolkit))
            {
                installs.push((candidate.origin, toolkit));
            }
        }
        installs
    }
}

/// A candidate for each toolkit, or one that says that `place` has none.
fn candidates(step: Step, origin: &str, toolkits: Vec<Toolkit>, place: &str) -> Vec<Candidate> {
    let mut found = Vec::new();
    for toolkit in toolkits {
        found.push(Candidate { step, origin: origin.to_owned(), found: Ok(Rc::new(toolkit)) });
    }
    if found.is_empty() {
        let nothing = format!("no CUDA in {}", crate::diagnostic::printable(place));
        found.push(Candidate { step, origin: origin.to_owned(), found: Err(nothing) });
    }
    found
}

/// The active environment that `variable` names.
pub(crate) fn environment(reader: &Reader, variable: &str) -> Option<HostPath> {
    variables::cleaned(reader, reader.variable(variable)?)
}

fn virtual_environment(reader: &Reader) -> Vec<Candidate> {
    let Some(prefix) = environment(reader, "VIRTUAL_ENV") else { return Vec::new() };
    candidates(
        Step::Environment,
        "VIRTUAL_ENV",
        toolkit::in_wheels(reader, &prefix),
        prefix.as_str(),
    )
}

fn conda_packages(reader: &Reader) -> Vec<Candidate> {
    let Some(prefix) = environment(reader, "CONDA_PREFIX") else { return Vec::new() };
    let found = Vec::from_iter(toolkit::in_prefix(reader, &prefix));
    candidates(Step::Environment, "CONDA_PREFIX", found, prefix.as_str())
}

fn conda_wheels(reader: &Reader) -> Vec<Candidate> {
    let Some(prefix) = environment(reader, "CONDA_PREFIX") else { return Vec::new() };
    let found = toolkit::in_wheels(reader, &prefix);
    candidates(Step::Environment, "wheels in CONDA_PREFIX", found, prefix.as_str())
}

fn on_path(reader: &Reader) -> Vec<Candidate> {
    let mut found = Vec::new();
    let programs = nvcc::on_path(reader);
    for program in &programs {
        let mut toolkits = toolkit::of_nvcc(reader, program);
        // Nobody chose the distribution's nvcc; it waits for the last step.
        let is_distributions = nvcc::is_distributions(reader, program);
        toolkits.retain(|toolkit| toolkit.layout != Layout::System || !is_distributions);
        if !toolkits.is_empty() || !is_distributions {
            found.append(&mut candidates(Step::Path, "nvcc on PATH", toolkits, program.as_str()));
        }
    }
    if programs.is_empty() {
        found.push(Candidate {
            step: Step::Path,
            origin: "PATH".into(),
            found: Err("no nvcc".into()),
        });
    }
    found
}

/// The toolkits that the first nvcc on `PATH` may belong to, which is the one that others will run.
pub(crate) fn first_on_path(reader: &Reader) -> Vec<Toolkit> {
    nvcc::on_path(reader).first().map(|nvcc| toolkit::of_nvcc(reader, nvcc)).unwrap_or_default()
}

fn default(reader: &Reader) -> Vec<Candidate> {
    let Some(prefix) = reader.absolute(layouts::DEFAULT_TOOLKIT) else { return Vec::new() };
    let found = Vec::from_iter(toolkit::in_prefix(reader, &prefix));
    candidates(Step::Default, layouts::DEFAULT_TOOLKIT, found, prefix.as_str())
}

fn the_rest(reader: &Reader) -> Vec<Candidate> {
    let mut places = Vec::new();
    for name in reader.variable_names("CUDA_PATH_V*") {
        let named =
            environment(reader, &name).map(|path| variables::toolkits_named(reader, &path).0);
        places.extend(named.unwrap_or_default().pop().map(|toolkit| (name, toolkit.root)));
    }
    let (base, patterns) = match reader.host.windows {
        true => (program_files(reader), &[layouts::WINDOWS_TOOLKITS][..]),
        false => (HostPath::unix("/"), &layouts::OTHER_TOOLKITS[..]),
    };
    for pattern in patterns {
        for folder in reader.folders(&base, pattern) {
            places.push(("a standard folder".to_owned(), folder));
        }
    }

    let (mut found, mut releases) = (Vec::new(), Vec::new());
    for (origin, place) in places {
        if let Some(toolkit) = toolkit::in_prefix(reader, &place) {
            let index = rank_newest_first(&mut releases, toolkit.release.clone());
            found
                .insert(index, Candidate { step: Step::Rest, origin, found: Ok(Rc::new(toolkit)) });
        }
    }
    if found.is_empty() {
        let all: Vec<String> =
            patterns.iter().map(|pattern| base.join(pattern).to_string()).collect();
        return candidates(Step::Rest, "standard folders", Vec::new(), &all.join(", "));
    }
    found
}

/// Enters `version` in a list that runs from newest to oldest, after its equals; returns its place.
pub(crate) fn rank_newest_first(
    versions: &mut Vec<Option<Version>>,
    version: Option<Version>,
) -> usize {
    let index = versions.partition_point(|other| *other >= version);
    versions.insert(index, version);
    index
}

fn program_files(reader: &Reader) -> HostPath {
    // A 32-bit process sees the 32-bit folder in `ProgramFiles`.
    let named = reader.variable("ProgramW6432").or_else(|| reader.variable("ProgramFiles"));
    reader.path(named.unwrap_or(r"C:\Program Files"))
}

//! The places tried, and what the user is told of them.

use super::add_on::AddOns;
use crate::discover::{Candidate, ROOT_VARIABLE, Step, Toolkit};
use crate::machine::{Reader, push_new};
use crate::request::Request;
use crate::{Code, Diagnostic, Error, Library};

#[derive(Default)]
pub(super) struct Trail {
    rejected: Vec<(Candidate, String)>,
}

impl Trail {
    pub(super) fn reject(&mut self, candidate: &Candidate, reason: String) {
        self.rejected.push((candidate.clone(), reason));
    }

    pub(super) fn has(&self, toolkit: &Toolkit) -> bool {
        self.rejected.iter().any(|(candidate, _)| {
            // `CUDAToolkit_ROOT` can add libraries to a root that fell short alone.
            candidate.found.as_ref().is_ok_and(|other| {
                other.root == toolkit.root
                    && other.folders == toolkit.folders
                    && other.nvcc.is_ok() == toolkit.nvcc.is_ok()
            })
        })
    }

    /// Whether a root was named, so that nothing else may be tried.
    pub(super) fn is_bound(&self) -> bool {
        self.rejected.first().is_some_and(|(candidate, _)| candidate.step == Step::Root)
    }

    pub(super) fn passed_over(&self, chosen: &Toolkit) -> Vec<Diagnostic> {
        let mut diagnostics = Vec::new();
        for (candidate, reason) in &self.rejected {
            let Ok(toolkit) = &candidate.found else { continue };
            let message = format!(
                "{} ({}) {reason}; using {}",
                toolkit.describe(),
                candidate.origin,
                chosen.describe()
            );
            let help = format!("if that is what you want, set {ROOT_VARIABLE}={}", chosen.root);
            // A folder of several toolkits names none of them in particular.
            let unnamed =
                matches!(candidate.step, Step::Rest | Step::Root) || toolkit.is_same(chosen);
            let warning = Diagnostic::warning(Code::PassedOver, message, help);
            diagnostics.push(warning.note_if(unnamed).at(&toolkit.root).at(&chosen.root));
        }
        diagnostics
    }

    pub(super) fn not_found(&self, reader: &Reader, request: &Request, add_ons: &AddOns) -> Error {
        let mut message = format!("found no {request} for {}. Tried:", reader.target);
        let mut roots = Vec::new();
        for (candidate, reason) in &self.rejected {
            message += &format!("\n- {}: ", candidate.origin);
            if let Ok(toolkit) = &candidate.found {
                message += &format!("{} ", toolkit.describe());
                roots.push(&toolkit.root);
            }
            message += reason;
        }
        let help = match self.rejected.first() {
            Some((candidate, _)) if self.is_bound() => format!(
                "{} is binding: point it at a toolkit that has all this, or unset it to search the machine",
                candidate.origin
            ),
_ if self.rejected.iter().any(|(_, reason)| reason.contains("lacks static")) && (reader.target.windows || message.contains("device link")) => {
"link dynamically what has no usable archive; a second probe can link the rest statically".to_owned()
}
            _ => {
                format!("set {ROOT_VARIABLE} to a toolkit's folder, or {}", how_to_install(request))
            }
        };
        let mut cause = Diagnostic::warning(Code::NotFound, message, help);
        if let Some((lines, help)) = add_ons.shortfall() {
            cause.message += &lines;
            cause.help = help;
        }
        Error::caused_by(roots.into_iter().fold(cause, Diagnostic::at))
    }
}

fn how_to_install(request: &Request) -> String {
    let mut extras = vec!["cudart", "nvcc", "crt", "nvvm", "cccl"];
    for wanted in request.libraries.iter().filter(|wanted| !wanted.optional) {
        let library = wanted.library;
        if library.is_driver() || request.is_static(library) && library != Library::Cudart {
            return "install one from https://developer.nvidia.com/cuda-downloads \
                    (NVIDIA's wheels have no driver stub and few archives)"
                .to_owned();
        }
        if library.add_on().is_none() && library.row().wheel != "cuda-runtime" {
            push_new(&mut extras, library.row().wheel.trim_start_matches("cuda-"));
        }
    }
    match &request.version {
        Some(version) => {
            format!("install CUDA {version} from https://developer.nvidia.com/cuda-toolkit-archive")
        }
        None => format!(
            "install one in an active venv: pip install \"cuda-toolkit[{}]\"",
            extras.join(",")
        ),
    }
}

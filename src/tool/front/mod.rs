//! A view's `nvcc`: the tool under that name, which adjusts the arguments and runs the real one.
//!
//! It runs once for each kernel, so it never searches and never asks Cargo. A view is shared, so
//! all that concerns one project reaches it through variables.

#![cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "only Linux has a front"))]

#[cfg(target_os = "linux")]
mod cache;
#[cfg(target_os = "linux")]
mod call;
#[cfg(target_os = "linux")]
mod clock;
mod gpus;
pub(super) mod journal;
mod line;
#[cfg(target_os = "linux")]
mod memory;
#[cfg(target_os = "linux")]
mod nvcc;
mod options;
#[cfg(target_os = "linux")]
mod process;
#[cfg(target_os = "linux")]
mod seats;
#[cfg(target_os = "linux")]
mod trials;

#[cfg(target_os = "linux")]
pub(super) use trials::find_cure;

use crate::base::unquoted;
use crate::catalog::Variable;
use crate::machine::Machine;
use crate::request::switch;

/// Whether views get a front. Elsewhere they have the plain nvcc.
pub(super) const IS_SUPPORTED: bool = cfg!(target_os = "linux");

/// What `CUDA_LOCATE_FRONT` says.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mode {
    On,
    /// Prints each command that it runs.
    Show,
    Off,
}

impl Mode {
    pub(super) fn of(machine: &Machine) -> Self {
        match machine.value(&Variable::Front).map(unquoted) {
            Some("show") => Self::Show,
            Some(text) if matches!(switch(|_| Some(text), &Variable::Front), Ok(false)) => {
                Self::Off
            }
            _ => Self::On,
        }
    }
}

/// Returns only if this program is no view's `nvcc`.
#[cfg(target_os = "linux")]
pub(super) fn serve_if_asked() {
    // A view has a hard link to it, so this is its path there however it was started.
    let Ok(program) = std::env::current_exe() else { return };
    // The second is the system's name for one that an upgrade has just replaced.
    if !program.ends_with("nvcc") && !program.ends_with("nvcc (deleted)") {
        return;
    }
    let front = program.with_file_name("nvcc");
    let error = call::serve(&front, &std::env::args_os().skip(1).collect::<Vec<_>>());
    let real = nvcc::behind(&front);
    super::console::say(&format!("cuda-locate: cannot run {}: {error}", real.display()));
    super::console::say("  help: `cuda-locate run`, `env` or `init` repairs the view");
    std::process::exit(127)
}

#[cfg(not(target_os = "linux"))]
pub(super) fn serve_if_asked() {}

#[cfg(not(target_os = "linux"))]
pub(super) fn find_cure(
    _: &[journal::Failed],
    _: &str,
    _: &Machine,
    _: &crate::api::Cuda,
) -> Option<crate::base::Diagnostic> {
    None
}

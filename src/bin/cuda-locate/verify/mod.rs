//! Proves an install by using it. The tool and the `verify` example share this folder.

pub(crate) mod diagnose;
mod gpu;
pub(crate) mod helper;
mod process;
mod request;
mod sighting;
pub(crate) mod stages;
mod symptoms;
mod transcript;
mod workload;

use std::path::{Path, PathBuf};

use cuda_locate::Probe;

#[derive(clap::Args)]
#[command(next_help_heading = "Verification")]
pub(crate) struct Options {
    /// Fail, rather than skip the launch, where there is no GPU
    #[arg(long)]
    require_gpu: bool,
    /// Compile FILE in place of the built-in kernel; it must define the same functions
    #[arg(long, value_name = "FILE")]
    kernel: Option<PathBuf>,
}

/// Verifies with no Cargo at hand: the libraries are opened in place of being linked.
pub(crate) fn by_loading(probe: &Probe, options: &Options, folder: &Path) -> bool {
    let mut stages = stages::Stages::new(
        &["probe", "compile", "load", "launch"],
        probe.clone(),
        options,
        folder,
    );
    if let Some(cuda) = stages.probe()
        && stages.compile(&cuda).is_some()
    {
        let program = || {
            let mut command = helper::command(Some(&cuda));
            command.arg("libraries").args(
                request::EXERCISED.iter().filter_map(|library| helper::name_of(&cuda, *library)),
            );
            command
        };
        stages.load_and_launch(&program, &request::expectations(&cuda));
    }
    stages.conclude()
}

//! `--fetch`: the only code in the project's crates that uses the network.

use std::path::{Path, PathBuf};
use std::process::Command;

use cuda_locate::{Code, Machine, Probe};

const WHEELS: &str = "cuda-toolkit[nvcc,cudart,crt,nvvm,cccl]==13.0.*";

/// The folder of fetched wheels, if the machine has no toolkit of its own.
pub(crate) fn if_needed(folder: &Path, may_download: bool) -> Result<Option<PathBuf>, String> {
    let is_missing = Probe::standard().locate().is_err_and(|error| error.code() == Code::NotFound);
    if !is_missing || Machine::current().variable("CUDA_LOCATE_ROOT").is_some() {
        return Ok(None);
    }
    let is_there = || Probe::standard().require_nvcc().root(folder).locate().is_ok();
    if !is_there() && may_download {
        println!(
            "No CUDA toolkit found. Downloading NVIDIA's {WHEELS} with pip (about 100 MB, under NVIDIA's licence) into {}",
            folder.display()
        );
        let python = if cfg!(windows) { "python" } else { "python3" };
        let mut pip = Command::new(python);
        pip.args([
            "-m",
            "pip",
            "install",
            "--upgrade",
            "--progress-bar=on",
            "--only-binary=:all:",
            "--target",
        ])
        .arg(folder)
        .arg(WHEELS);
        if !pip.env("PIP_ROOT_USER_ACTION", "ignore").status().is_ok_and(|status| status.success())
        {
            return Err(format!(
                "`{python} -m pip install` failed. It needs Python 3 with pip (apt install python3-pip), and the network."
            ));
        }
        println!("To use it in other builds, set CUDA_LOCATE_ROOT={}\n", folder.display());
    }
    let fetched = is_there().then(|| folder.to_owned());
    if fetched.is_none() && !may_download {
        println!("No CUDA toolkit found. `cargo run --example verify -- --fetch` downloads one.\n");
    }
    Ok(fetched)
}

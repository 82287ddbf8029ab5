//! The cached installs, and what activating one sets.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::project::Project;
use crate::support::{REPO, Run, bare, setting};

pub(crate) const SIX: [&str; 6] =
    ["wheels-13", "wheels-12", "conda-13", "conda-12", "conda-11.8", "conda-9.2"];

pub(crate) fn script(name: &str) -> PathBuf {
    Path::new(REPO).join("scripts").join(name)
}

pub(crate) fn prefix(name: &str) -> PathBuf {
    Command::new(script("installs.py")).arg(name).run().ok().stdout.trim().into()
}

/// The variables that `activate` sets, conda's compiler scripts included.
pub(crate) fn activation(name: &str) -> Vec<(String, String)> {
    let prefix = prefix(name);
    let variable = if name.starts_with("conda") { "CONDA_PREFIX" } else { "VIRTUAL_ENV" };
    let mut shell = bare("/bin/bash");
    shell
        .env(variable, &prefix)
        .env("PATH", format!("{}/bin:{}", prefix.display(), setting("PATH").unwrap()));
    let listing = shell
        .args([
            "-c",
            r#"for file in "$0"/etc/conda/activate.d/*.sh; do . "$file" >&2; done; env -0"#,
        ])
        .arg(prefix)
        .run()
        .ok();
    listing
        .stdout
        .split('\0')
        .filter_map(|pair| pair.split_once('='))
        .map(|(name, value)| (name.into(), value.into()))
        .collect()
}

pub(crate) trait Activate {
    fn activate(&mut self, name: &str) -> &mut Self;
}

impl Activate for Project {
    fn activate(&mut self, name: &str) -> &mut Self {
        self.unset_all();
        activation(name).iter().for_each(|(name, value)| _ = self.set(name, value));
        self
    }
}

impl Activate for Command {
    fn activate(&mut self, name: &str) -> &mut Self {
        self.envs(activation(name))
    }
}

/// A package's version as pip or conda recorded it, to `precision` numbers: evidence from outside
/// the product.
pub(crate) fn recorded_version(name: &str, packages: &str, precision: usize) -> String {
    let list = format!(
        "cd '{}'; ls conda-meta lib/*/site-packages | grep -E '^({packages})(_cu1.)?-[0-9]'",
        prefix(name).display()
    );
    let line = Command::new("sh").args(["-c", &list]).run().ok().stdout;
    let version = line.split('-').find(|part| part.starts_with(char::is_numeric)).unwrap();
    version.split('.').take(precision).collect::<Vec<_>>().join(".")
}

pub(crate) fn release(name: &str) -> String {
    recorded_version(name, "nvidia_cuda_runtime|cuda-cudart|cudatoolkit", 2)
}

pub(crate) fn cudnn_version(name: &str) -> String {
    recorded_version(name, "nvidia_cudnn|cudnn", 3)
}

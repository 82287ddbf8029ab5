//! What this crate needs of CUDA. Apart from build.rs, so that the tests can make the same request.

use cuda_locate::{Library, Probe};

pub fn request() -> Probe {
    Probe::new().version(">=7.5").library(Library::Cudart).require_nvcc().version_cfgs()
}

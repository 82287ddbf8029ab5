//! Why nothing can be installed for a request.

use std::fmt;

use crate::base::{Version, after_space};
use crate::catalog::AnyLibrary;
use crate::catalog::installers::{ARCHIVE, FIRST_WHEELS_WITH_NVCC, Source};

pub(crate) enum Obstacle {
    Platform(String),
    Jetson,
    /// The version asked of it does not tell the release.
    OwnNumbers(AnyLibrary),
    Version,
    Driver {
        driver: Version,
    },
    Gpu {
        gpu: u32,
        driver: Option<Version>,
    },
    Unpackaged(Version),
    NoNvcc(Version),
    NoLibrary {
        library: AnyLibrary,
        is_static: bool,
        release: Version,
    },
    OnlyForLinux(AnyLibrary),
    Compiler {
        newest: u32,
    },
    Installer {
        source: Source,
        for_nvcc: Option<u32>,
    },
}

impl Obstacle {
    /// How far a release got before it met this.
    pub(super) fn stage(&self) -> u8 {
        match self {
            Self::Platform(_) | Self::Jetson | Self::OwnNumbers(_) | Self::Version => 0,
            Self::Driver { .. } => 1,
            Self::Gpu { .. } => 2,
            Self::Unpackaged(_) => 3,
            Self::NoNvcc(_) => 4,
            Self::NoLibrary { .. } => 5,
            Self::OnlyForLinux(_) => 6,
            Self::Compiler { .. } => 7,
            Self::Installer { .. } => 8,
        }
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let by_hand = format!("NVIDIA's own installers are at {ARCHIVE}");
        match self {
            Self::Platform(target) => {
                write!(f, "pip and conda have no CUDA here for {target}; {by_hand}")
            }
            Self::Jetson => {
                write!(f, "a Jetson takes its CUDA from JetPack, whose package is nvidia-jetpack")
            }
            Self::OwnNumbers(library) => write!(
                f,
                "{library} is numbered apart from CUDA, so name the release too, as `cuda-locate install --cuda 12.4` does"
            ),
            Self::Version => write!(f, "no known release of CUDA has that version"),
            Self::Driver { driver } => write!(
                f,
                "driver {driver} runs no release that the request allows; update the driver"
            ),
            Self::Gpu { gpu, driver } => {
                let runs = if driver.is_some() { " and that runs on driver" } else { "" };
                write!(
                    f,
                    "no release that the request allows{runs}{} supports the GPU (sm_{gpu})",
                    after_space(driver)
                )
            }
            Self::Unpackaged(release) => {
                write!(f, "pip and conda-forge do not have CUDA {release}; {by_hand}")
            }
            Self::NoNvcc(release) => {
                write!(
                    f,
                    "the newest CUDA that fits is {release}, whose nvcc neither pip nor conda-forge has; {by_hand}"
                )
            }
            Self::NoLibrary { library, is_static, release } => {
                let kind = if *is_static { "static " } else { "" };
                write!(
                    f,
                    "pip and conda-forge have no {kind}{library} that fits for CUDA {release}"
                )
            }
            Self::OnlyForLinux(library) => {
                let title = match library.add_on() {
                    Some(add_on) if library.is_main() => add_on.title,
                    _ => library.name(),
                };
                write!(f, "{title} exists only for Linux, which WSL provides")
            }
            Self::Compiler { newest } => {
                write!(f, "every g++ here is too new for nvcc; install g++ {newest}, or micromamba")
            }
            Self::Installer { source: Source::Wheels, .. } => {
                write!(f, "that needs pip or uv, and neither is on PATH")
            }
            Self::Installer { for_nvcc, .. } => {
                match for_nvcc.filter(|major| *major < FIRST_WHEELS_WITH_NVCC.0) {
                    Some(major) => {
                        write!(f, "nvcc for CUDA {major} is on conda-forge only, which")?
                    }
                    None => write!(f, "that is on conda-forge, which")?,
                }
                write!(f, " needs micromamba, pixi, mamba or conda, and none is on PATH")
            }
        }
    }
}

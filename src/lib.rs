//! Finds CUDA and cuDNN from a build script, links them, and checks that the program will start
//! with the libraries it was built against.
//!
//! ```no_run
//! // build.rs
//! fn main() -> Result<(), cuda_locate::Error> {
//!     cuda_locate::probe()?;
//!     Ok(())
//! }
//! ```
//!
//! [`probe()`] links cudart, and cuDNN if a fitting one exists. [`Probe`] links exactly what it is
//! told to. Both return a [`Cuda`], which has the paths, the versions and the [`Diagnostic`]s.
//!
//! Cargo does not pass an rpath from a dependency to the program, so a program whose dependencies
//! do the linking calls [`rpath()`] in its own build script.
//!
//! # Features
//!
//! None is on by default.
//!
//! | Feature | Adds |
//! |---|---|
//! | `kernels` | `Cuda::kernels`, which compiles `.cu` files with the nvcc that was found |
//! | `testing` | the module `testing`: imitation machines, to test a build script without CUDA |
//! | `cli` | the `cuda-locate` tool |
//!
//! The package's `docs` folder has the search order, the variables and the diagnostic codes.

#![deny(unsafe_code)]
// The library must not panic, and only `report` prints.
#![warn(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::indexing_slicing)]
#![warn(clippy::string_slice, clippy::print_stdout, clippy::print_stderr)]

mod catalog;
mod check;
mod cuda;
mod diagnostic;
mod discover;
mod error;
mod formats;
mod generate;
mod inventory;
#[cfg(feature = "kernels")]
mod kernels;
mod link;
mod loader;
mod machine;
mod pipeline;
mod platform;
mod probe;
mod report;
mod request;
mod select;
mod settings;
#[cfg(feature = "testing")]
pub mod testing;
mod version;

pub use catalog::Library;
pub use check::{LoadedLibrary, ProgramCheck};
pub use cuda::{Cuda, FoundLibrary};
pub use diagnostic::{Code, Diagnostic, Severity};
pub use error::Error;
pub use inventory::Install;
#[cfg(feature = "kernels")]
pub use kernels::{Compiled, Kernels};
pub use machine::Machine;
pub use probe::Probe;
pub use request::{Linkage, Runtime};
pub use version::Version;

/// Links cudart, links cuDNN too if a fitting one exists, and finds nvcc if there is one.
///
/// ```no_run
/// let cuda = cuda_locate::probe()?;
/// let nvcc: Option<&std::path::Path> = cuda.nvcc();
/// # Ok::<(), cuda_locate::Error>(())
/// ```
pub fn probe() -> Result<Cuda, Error> {
    Probe::standard().probe()
}

/// Gives a program the rpath to the CUDA libraries that its dependencies link. Links nothing.
///
/// A direct dependency with a `links` key passes on exactly what it chose. For any other, this
/// searches as a probe does; if that dependency asks for a particular version, make the same
/// request with [`Probe::rpath`]. Where there is no CUDA it does nothing, since a dependency may
/// have a CPU fallback.
///
/// ```no_run
/// cuda_locate::rpath()?;
/// # Ok::<(), cuda_locate::Error>(())
/// ```
pub fn rpath() -> Result<(), Error> {
    Probe::new().rpath()
}

#[cfg(all(doctest, feature = "kernels"))]
#[doc = include_str!("../README.md")]
struct Readme;

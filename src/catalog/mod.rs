//! What is known about CUDA, as data. A new library, layout or release is a row here.

pub(crate) mod layouts;
mod libraries;
mod processors;
pub(crate) mod releases;

pub use libraries::Library;
pub(crate) use libraries::{AddOn, Kind, NEEDS_DEVICE_LINK, Parts};
pub(crate) use processors::{PROCESSORS, Processor};

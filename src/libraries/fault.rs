//! Why a file does not count as a library.

use std::fmt;
use std::rc::Rc;

use crate::base::{Error, HostPath, Platform};
use crate::binary::read::Damage;
use crate::binary::{Binary, Format};
use crate::machine::Reader;

/// A file's name, and what is wrong with it.
#[derive(Clone)]
pub(crate) struct FileFault(pub(crate) String, pub(crate) Flaw);

#[derive(Clone)]
pub(crate) enum Flaw {
    Damaged(Damage),
    OtherProcessor { own: &'static str, wanted: &'static str },
    OtherPlatform(Platform),
    OtherMajor,
    Stub,
    BadSoname,
    NeedsDeviceLink,
}

impl FileFault {
    pub(super) fn of(path: &HostPath, flaw: Flaw) -> Self {
        Self(path.name().to_owned(), flaw)
    }
}

impl fmt::Display for FileFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = &self.0;
        match &self.1 {
            Flaw::Damaged(damage) => write!(f, "{name} {damage}"),
            Flaw::OtherProcessor { own, wanted } => write!(f, "{name} is for {own}, not {wanted}"),
            Flaw::OtherPlatform(wanted) => write!(f, "{name} is not for {wanted}"),
            Flaw::OtherMajor => write!(f, "{name} is from another major"),
            Flaw::Stub => write!(f, "{name} is a stub"),
            Flaw::BadSoname => write!(f, "{name} has an unusable SONAME"),
            Flaw::NeedsDeviceLink => write!(f, "{name} needs a device link"),
        }
    }
}

/// The real path and facts of a file that the target can use.
pub(crate) fn usable(
    reader: &Reader,
    path: &HostPath,
    format: Format,
) -> Result<(HostPath, Rc<Binary>), FileFault> {
    let binary =
        reader.binary(path).map_err(|damage| FileFault::of(path, Flaw::Damaged(damage)))?;
    let wanted = reader.target.processor.name;
    match (reader.real(path), binary.processor) {
        (_, Some(own)) if own != wanted => {
            Err(FileFault::of(path, Flaw::OtherProcessor { own, wanted }))
        }
        (Some(real), _) if binary.format == format => Ok((real, binary)),
        _ => Err(FileFault::of(path, Flaw::OtherPlatform(reader.target.clone()))),
    }
}

/// As [`usable`], for a program or shared library that the user has named so as to `action` it.
pub(crate) fn loadable(
    reader: &Reader,
    path: &HostPath,
    action: &str,
) -> Result<(HostPath, Rc<Binary>), Error> {
    usable(reader, path, Format::loaded_on(reader.target)).map_err(|fault| {
        let help = format!("name an executable or shared library for {}", reader.target);
        Error::bad_request(format!("cannot {action} {path}: {fault}"), &help)
    })
}

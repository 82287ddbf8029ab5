//! The GPUs that nvcc's own options name.

use crate::base::List;

/// nvcc's own options, taken apart.
pub(super) struct GpuFlags {
    /// The GPUs that they name, for [`parse`](crate::request::gpus::parse).
    pub(super) list: String,
    /// The options that name them.
    pub(super) named: Vec<String>,
    pub(super) others: Vec<String>,
}

pub(super) fn in_flags(flags: &[String]) -> GpuFlags {
    let (mut architectures, mut codes, mut named, mut others) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let (mut words, mut has_code_option) = (flags.iter(), false);
    while let Some(flag) = words.next() {
        let (name, value) =
            flag.split_once('=').map_or((flag.as_str(), None), |(name, value)| (name, Some(value)));
        let mut value = || {
            let value = value.or_else(|| words.next().map(String::as_str)).unwrap_or_default();
            named.push(format!("{name}={value}"));
            value
        };
        match name {
            "-arch" | "--gpu-architecture" => architectures.push(value()),
            "-gencode" | "--generate-code" => {
                codes.push_some(value().split_once("code=").map(|(_, list)| list))
            }
            "-code" | "--gpu-code" => {
                codes.push(value());
                has_code_option = true;
            }
            _ => others.push(flag.clone()),
        }
    }
    let mut list = if has_code_option { String::new() } else { architectures.join(";") };
    for code in codes.join(",").split([',', '[', ']', '"', '\\']) {
        match code.split_once('_') {
            Some(("compute", number)) => list += &format!(";{number}-virtual"),
            Some(("sm" | "lto", number)) => list += &format!(";{number}-real"),
            _ => {}
        }
    }
    GpuFlags { list, named, others }
}

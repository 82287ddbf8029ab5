//! The GPUs that are present, and those that variables name.

use std::fmt;
use std::time::Duration;

use crate::Version;
use crate::catalog::releases;
use crate::machine::{HostPath, Reader, push_new};

/// nvidia-smi takes 36 ms, or a few seconds when it has to wake the GPUs.
const ANSWER_TIME: Duration = Duration::from_secs(5);

/// One entry of `CUDA_COMPUTE_CAP` or `CUDAARCHS`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Wish {
    Native,
    All,
    AllMajor,
    One(Architecture),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Architecture {
    /// 86 for compute capability 8.6.
    pub(crate) number: u32,
    /// `a` for this GPU alone, or `f` for its family.
    pub(crate) variant: &'static str,
    pub(crate) machine_code: bool,
    pub(crate) ptx: bool,
}

impl fmt::Display for Architecture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.number, self.variant)
    }
}

/// Reads `86`, `8.6`, `sm_90a`, `80-real;90-virtual`, `native` and the like. The error is the
/// entry that makes no sense.
pub(crate) fn parse(list: &str) -> Result<Vec<Wish>, String> {
    let mut wishes = Vec::new();
    for entry in list.to_ascii_lowercase().split([';', ',', ' ', '"', '\'']) {
        wishes.push(match entry {
            "" => continue,
            "native" => Wish::Native,
            "all" => Wish::All,
            "all-major" => Wish::AllMajor,
            _ => Wish::One(architecture(entry).ok_or(entry)?),
        });
    }
    Ok(wishes)
}

fn architecture(entry: &str) -> Option<Architecture> {
    let machine_code = !entry.ends_with("-virtual") && !entry.starts_with("compute_");
    let ptx = !entry.ends_with("-real");
    let mut name = entry.trim_start_matches("sm_").trim_start_matches("compute_");
    for ending in ["-real", "-virtual", "+ptx"] {
        name = name.strip_suffix(ending).unwrap_or(name);
    }
    let variant = ["a", "f"].into_iter().find(|variant| name.ends_with(variant)).unwrap_or("");
    Some(Architecture {
        number: capability(name.strip_suffix(variant)?)?,
        variant,
        machine_code,
        ptx,
    })
}

fn capability(text: &str) -> Option<u32> {
    let version = Version::parse(text)?;
    match (version.precision(), version.release()) {
        (1, (number @ 20..1000, _)) => Some(number),
        (2, (major @ 2..100, minor @ 0..10)) => Some(major * 10 + minor),
        _ => None,
    }
}

/// The variable that names GPUs, and what it says.
pub(crate) fn named(reader: &Reader) -> Option<(&'static str, Result<Vec<Wish>, String>)> {
    ["CUDA_COMPUTE_CAP", "CUDAARCHS"].into_iter().find_map(|name| {
        let wishes = parse(reader.variable(name)?);
        (wishes != Ok(Vec::new())).then_some((name, wishes))
    })
}

/// The compute capabilities that the GPUs' model names tell, and whether that is all of them.
pub(crate) fn known_by_model(reader: &Reader) -> (Vec<u32>, bool) {
    let mut found = Vec::new();
    let gpus = reader.folders(&HostPath::unix("/proc/driver/nvidia"), "gpus/*");
    let mut all_known = !gpus.is_empty();
    for gpu in gpus {
        let keep = |line: &str| line.starts_with("Model:").then(|| line.replace('\t', " "));
        let model = reader.excerpt(&gpu.join("information"), &keep);
        match model.and_then(|model| releases::capability_of(&model)) {
            Some(capability) => push_new(&mut found, capability),
            None => all_known = false,
        }
    }
    (found, all_known)
}

/// The compute capabilities of this machine's GPUs, each once.
pub(crate) fn present(reader: &Reader) -> Vec<u32> {
    let (mut found, all_known) = known_by_model(reader);
    if !all_known && let Some(program) = reader.programs("nvidia-smi").first() {
        let arguments = ["--query-gpu=compute_cap", "--format=csv,noheader"];
        let keep = |line: &str| {
            line.rsplit(',')
                .find_map(|field| capability(field.trim()))
                .map(|number| number.to_string())
        };
        for line in reader.ask(program, &arguments, ANSWER_TIME, &keep).lines() {
            capability(line).into_iter().for_each(|capability| push_new(&mut found, capability));
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(list: &str) -> Vec<String> {
        let name = |wish| match wish {
            Wish::One(one) => format!("{one}:{}{}", one.machine_code as u8, one.ptx as u8),
            other => format!("{other:?}"),
        };
        parse(list).unwrap().into_iter().map(name).collect()
    }

    #[test]
    fn every_usual_spelling_is_read() {
        assert_eq!(names("86, 8.6 SM_86;8.6+PTX"), ["86:11"; 4]);
        assert_eq!(names("\"90a-real;12.0f;compute_75\""), ["90a:10", "120f:11", "75:01"]);
        assert_eq!(names("native;all-major"), ["Native", "AllMajor"]);
    }

    #[test]
    fn the_entry_that_makes_no_sense_is_named() {
        for entry in ["ampere", "8", "8.60", "86b", "-real"] {
            assert_eq!(parse(&format!("80;{entry}")), Err(entry.to_owned()));
        }
    }
}

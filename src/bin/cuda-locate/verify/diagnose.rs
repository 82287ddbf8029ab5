//! Recognises failures in a log, and says which of their causes a machine has.

use cuda_locate::{Code, Cuda, Diagnostic, Error, Library, Machine, Probe, Severity};
use regex::bytes::RegexBuilder;

use super::symptoms::{Evidence, SYMPTOMS, Symptom};

/// Enough to recognise a line by.
const QUOTE_LENGTH: usize = 200;

/// `None` if the log holds no known failure.
pub(crate) fn explain(log: &str, machine: &Machine, probe: &Probe) -> Option<String> {
    let log = anstream::adapter::strip_str(log).to_string();
    let sightings: Vec<Sighting> =
        SYMPTOMS.iter().filter_map(|symptom| Sighting::first_in(&log, symptom)).collect();
    let facts = (!sightings.is_empty()).then(|| Facts::gather(machine, probe))?;
    Some(sightings.iter().map(|sighting| facts.explain(sighting)).collect::<Vec<_>>().join("\n"))
}

struct Sighting {
    symptom: &'static Symptom,
    line: String,
    libraries: Vec<Library>,
}

impl Sighting {
    fn first_in(log: &str, symptom: &'static Symptom) -> Option<Self> {
        let (mut first, mut libraries) = (None::<usize>, Vec::new());
        for pattern in symptom.patterns {
            let regex = RegexBuilder::new(pattern)
                .unicode(false)
                .multi_line(true)
                .build()
                .expect("the table's patterns are tested");
            for captures in regex.captures_iter(log.as_bytes()) {
                let stem =
                    captures.name("lib").map(|stem| String::from_utf8_lossy(stem.as_bytes()));
                match stem.as_deref().map(library_of) {
                    // libcurl and libcups start like CUDA's libraries.
                    Some(None) => continue,
                    Some(Some(library)) if !libraries.contains(&library) => libraries.push(library),
                    _ => {}
                }
                let start = captures.get(0).map_or(0, |whole| whole.start());
                first = Some(first.map_or(start, |first| first.min(start)));
            }
        }
        let (before, after) = log.as_bytes().split_at(first?);
        let line_start = before.iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1);
        let lead = &before[line_start.max(before.len().saturating_sub(QUOTE_LENGTH / 2))..];
        let rest = after.split(|byte| *byte == b'\n').next().unwrap_or_default();
        let line = String::from_utf8_lossy(&[lead, rest].concat())
            .trim()
            .chars()
            .take(QUOTE_LENGTH)
            .collect();
        Some(Self { symptom, line, libraries })
    }
}

/// `cudnn_ops`, `cudart_static` and `nvrtc-builtins` count as their libraries.
fn library_of(stem: &str) -> Option<Library> {
    let stem = if stem == "nvcuda" { "cuda" } else { stem };
    stem.parse().ok().or_else(|| stem.split(['_', '-']).next()?.parse().ok())
}

enum Verdict {
    Has(String),
    Lacks,
    Unknown(String),
}

struct Facts<'m> {
    machine: &'m Machine,
    found: Result<Cuda, Error>,
    with_nvcc: Result<Cuda, Error>,
    without_rpath: Result<Cuda, Error>,
}

impl<'m> Facts<'m> {
    fn gather(machine: &'m Machine, probe: &Probe) -> Self {
        let probe =
            Library::ALL.iter().fold(probe.clone(), |all, library| all.optional_library(*library));
        Self {
            machine,
            found: probe.locate(),
            with_nvcc: probe.clone().require_nvcc().locate(),
            without_rpath: probe
                .on(machine.clone().with_variable("CUDA_LOCATE_RUNTIME", "none"))
                .locate(),
        }
    }

    fn explain(&self, sighting: &Sighting) -> String {
        let mut text = format!("{}\n  > {}\n", sighting.symptom.title, sighting.line);
        let verdicts: Vec<_> = sighting
            .symptom
            .causes
            .iter()
            .map(|cause| (cause.text, self.judge(&cause.evidence, &sighting.libraries)))
            .collect();
        for (cause, verdict) in &verdicts {
            text += &match verdict {
                Verdict::Has(detail) => format!(
                    "  [this machine] {cause}\n      {}\n",
                    detail.replace('\n', "\n      ")
                ),
                Verdict::Unknown(advice) => format!("  [cannot tell]  {cause}\n      {advice}\n"),
                Verdict::Lacks => format!("  [not here]     {cause}\n"),
            };
        }
        if verdicts.iter().all(|(_, verdict)| matches!(verdict, Verdict::Lacks)) {
            text += "  None of these is on this machine now. Run this where the log came from, with the same variables.\n";
        }
        text
    }

    fn judge(&self, evidence: &Evidence, libraries: &[Library]) -> Verdict {
        let has = |detail: Option<String>| detail.map_or(Verdict::Lacks, Verdict::Has);
        let cuda = self.found.as_ref().ok();
        let installed = |library: &Library| {
            let found = cuda?.library(*library)?;
            if library.name() == "cuda" {
                found.runtime_file().or(found.link_file())
            } else {
                found.link_file()
            }
        };
        match evidence {
            Evidence::Finding(Code::UnsupportedGpu) => {
                has(finding(&self.with_nvcc, Code::UnsupportedGpu, libraries))
            }
            Evidence::Finding(code) => has(finding(&self.found, *code, libraries)),
            Evidence::FindingWithoutRpath(code) => {
                has(finding(&self.without_rpath, *code, libraries))
            }
            Evidence::LibraryMissing if cuda.is_some() && libraries.is_empty() => Verdict::Unknown(
                "the log does not say which; `cuda-locate check PROGRAM` does".to_owned(),
            ),
            Evidence::LibraryMissing => {
                has(match libraries.iter().find(|library| installed(library).is_none()) {
                    Some(library) => Some(self.absence(*library)),
                    None if libraries.contains(&Library::Driver) && self.lacks_driver() => {
                        Some(INSTALL_DRIVER.to_owned())
                    }
                    None => finding(&self.found, Code::NotFound, &[]),
                })
            }
            Evidence::LibraryInstalled(cure) => has(libraries
                .iter()
                .find_map(installed)
                .map(|file| format!("it is {}\nhelp: {cure}", file.display()))),
            Evidence::NoDriver => has(self.lacks_driver().then(|| INSTALL_DRIVER.to_owned())),
            Evidence::NoGpu => has((self.lacks_driver() && self.machine.gpus().is_empty())
                .then(|| format!("the driver shows none\n{INSTALL_DRIVER}"))),
            Evidence::GpusHidden => has(self
                .machine
                .hides_gpus()
                .then(|| "help: unset CUDA_VISIBLE_DEVICES, or set it to 0".to_owned())),
            Evidence::BuiltForOtherGpus => self.other_gpus(),
            Evidence::SeveralCudnns => {
                let mut all = self.machine.installs();
                all.retain(|install| install.add_on() == Some(Library::Cudnn));
                let lines = all.iter().map(|one| {
                    format!(
                        "{} is {}\n",
                        one.path().display(),
                        one.version().map_or("?".to_owned(), ToString::to_string)
                    )
                });
                let differ = all.windows(2).any(|pair| pair[0].version() != pair[1].version());
                has(differ.then(|| {
                    lines.collect::<String>()
                        + "help: `cuda-locate check PROGRAM` shows which one loads"
                }))
            }
            Evidence::Ask(advice) => Verdict::Unknown((*advice).to_owned()),
        }
    }

    /// Why `library` is not to be had, in the probe's own words.
    fn absence(&self, library: Library) -> String {
        let outcome = Probe::new().library(library).on(self.machine.clone()).locate();
        let elsewhere = outcome.as_ref().map(|cuda| {
            format!(
                "the default toolkit lacks {library}\nhelp: set CUDA_LOCATE_ROOT={}",
                cuda.root().display()
            )
        });
        elsewhere.unwrap_or_else(|error| {
            format!("no install has {library}\nhelp: {}", error.diagnostics()[0].help())
        })
    }

    /// Without a toolkit the probe does not get as far as the driver, but a GPU shows that there is one.
    fn lacks_driver(&self) -> bool {
        let cuda = self.found.as_ref().ok();
        let has_library =
            cuda.and_then(|cuda| cuda.library(Library::Driver)?.runtime_file()).is_some();
        !has_library
            && cuda.and_then(Cuda::driver_version).is_none()
            && self.machine.gpus().is_empty()
    }

    fn other_gpus(&self) -> Verdict {
        let here: Vec<String> = self.machine.gpus().iter().map(u32::to_string).collect();
        let cure = match here.is_empty() {
            true => "rebuild with CUDA_COMPUTE_CAP set to the GPU's compute capability".to_owned(),
            false => format!("rebuild with CUDA_COMPUTE_CAP={}, for the GPU here", here.join(",")),
        };
        let named = ["CUDA_COMPUTE_CAP", "CUDAARCHS"]
            .iter()
            .find_map(|name| Some((name, self.machine.variable(name)?)));
        match named.filter(|(_, list)| {
            list.contains(char::is_numeric)
                && here.iter().any(|gpu| !list.replace('.', "").contains(gpu))
        }) {
            Some((name, list)) => Verdict::Has(format!("{name} is {list}\nhelp: {cure}")),
            None => Verdict::Unknown(cure),
        }
    }
}

const INSTALL_DRIVER: &str =
    "help: install NVIDIA's driver; for a container, use `docker run --gpus all`";

/// The first finding with this code that concerns one of `libraries`, or any library if none is given.
fn finding(outcome: &Result<Cuda, Error>, code: Code, libraries: &[Library]) -> Option<String> {
    let concerns = |one: &Diagnostic| {
        libraries.is_empty()
            || libraries.iter().any(|library| {
                one.message().contains(&format!("{library}")) && *library != Library::Driver
            })
    };
    let counts = |one: &Diagnostic| one.severity() > Severity::Note || code == Code::PtxTooNew;
    let all = outcome.as_ref().map_or_else(Error::diagnostics, Cuda::diagnostics);
    let found = all.iter().find(|one| one.code() == code && counts(one) && concerns(one))?;
    let message: Vec<&str> = found
        .message()
        .lines()
        .filter(|line| {
            libraries.is_empty() || libraries.iter().any(|library| line.contains(library.name()))
        })
        .collect();
    Some(format!("{}\nhelp: {}", message.join("\n"), found.help()))
}

//! This crate's own variables, by which whoever runs the build overrides a build script.

use crate::machine::Reader;
use crate::{Code, Diagnostic, Error, Runtime, Severity};

#[derive(Clone, Default)]
pub(crate) struct Settings {
    pub(crate) runtime: Option<Runtime>,
    pub(crate) allowed: Vec<Code>,
    pub(crate) strict: bool,
}

impl Settings {
    pub(crate) fn read(reader: &Reader) -> Result<Self, Error> {
        let runtime = reader.variable("CUDA_LOCATE_RUNTIME").map(str::parse).transpose()?;
        let mut allowed = Vec::new();
        for name in reader
            .variable("CUDA_LOCATE_ALLOW")
            .unwrap_or_default()
            .split([',', ';', ' ', '"', '\''])
        {
            if !name.is_empty() {
                allowed
                    .push(name.parse().map_err(|error: Error| error.about("CUDA_LOCATE_ALLOW"))?);
            }
        }
        let text = reader.variable("CUDA_LOCATE_STRICT").unwrap_or("0");
        let strict = match text.trim().trim_matches(['"', '\'']).to_ascii_lowercase().as_str() {
            "1" | "true" | "yes" | "on" => true,
            "0" | "false" | "no" | "off" | "" => false,
            _ => {
                return Err(Error::bad_request(
                    format!("CUDA_LOCATE_STRICT is `{text}`"),
                    "set it to 1 or 0",
                ));
            }
        };
        Ok(Self { runtime, allowed, strict })
    }

    /// Turns the allowed warnings into notes.
    pub(crate) fn allow(&self, diagnostics: &mut [Diagnostic]) {
        for diagnostic in diagnostics {
            if diagnostic.severity == Severity::Warning && self.allowed.contains(&diagnostic.code) {
                diagnostic.severity = Severity::Note;
            }
        }
    }

    /// In strict mode, the failure that the warnings amount to.
    pub(crate) fn enforce(&self, diagnostics: &[Diagnostic]) -> Result<(), Error> {
        let first =
            diagnostics.iter().position(|diagnostic| diagnostic.severity == Severity::Warning);
        let Some(first) = first.filter(|_| self.strict) else { return Ok(()) };
        let mut others = diagnostics.to_vec();
        let mut cause = others.remove(first);
        cause.help += &format!(
            "\n(CUDA_LOCATE_STRICT makes this an error; CUDA_LOCATE_ALLOW={} accepts it)",
            cause.code
        );
        Err(Error::caused_by(cause).with(&others))
    }
}

//! Reads variables as people type them.

use super::{Candidate, Layout, Step, Toolkit, candidates, nvcc, toolkit};
use crate::catalog::layouts;
use crate::diagnostic::printable;
use crate::machine::{HostPath, Reader, push_new};
use crate::{Code, Diagnostic};

/// A variable that is set, and the paths that it names.
pub(super) struct Value {
    name: String,
    text: String,
    pub(super) paths: Vec<HostPath>,
    /// Whether it took more than dropping a trailing separator to understand it.
    pub(super) repaired: bool,
}

impl Value {
    pub(super) fn read(reader: &Reader, name: &str) -> Option<Self> {
        let text = reader.variable(name)?;
        if text.trim_matches([' ', '"', '\'']).is_empty() {
            return None;
        }
        let whole = cleaned(reader, text).filter(|path| reader.real(path).is_some());
        let mut paths = Vec::from_iter(whole.clone());
        if whole.is_none() {
            for entry in text.split([';', reader.host.list_separator()]) {
                paths.extend(cleaned(reader, entry));
            }
        }
        let plain = !text.contains(['"', '\'', '~']) && text == text.trim();
        let is_list = name == "CUDAToolkit_ROOT" || name.ends_with("LIBRARY_PATH");
        let repaired = !plain || whole.is_none() && !is_list;
        Some(Self { name: name.to_owned(), text: text.to_owned(), paths, repaired })
    }

    /// Whether the variable is meant for a prefix, and not for a file or a folder inside one.
    pub(super) fn expects_prefix(&self) -> bool {
        !["NVCC", "CXX", "_LIB", "_INCLUDE"].iter().any(|part| self.name.contains(part))
    }

    /// What is there, in place of `wanted`.
    pub(super) fn fault(&self, reader: &Reader, wanted: &str) -> String {
        let text = printable(&self.text);
        match self.paths.first() {
            _ if self.text.contains(char::REPLACEMENT_CHARACTER) => {
                format!("{text} is not valid UTF-8")
            }
            None => format!("{text} is not an absolute path"),
            Some(path) if self.paths.len() == 1 && reader.real(path).is_none() => {
                format!("{path} does not exist")
            }
            Some(_) => format!("no {wanted} for {} in {text}", reader.target.processor.name),
        }
    }

    pub(super) fn unusable(&self, reader: &Reader, wanted: &str) -> Diagnostic {
        let name = &self.name;
        let message = format!("{name} names nothing usable: {}", self.fault(reader, wanted));
        let help = format!("unset {name}, or set it to the absolute path of {wanted}'s folder");
        let warning = Diagnostic::warning(Code::BadVariable, message, help);
        self.paths.iter().fold(warning, Diagnostic::at)
    }

    pub(super) fn repair(&self, meant: &HostPath) -> Diagnostic {
        let message = format!("{}={} was read as {meant}", self.name, printable(&self.text));
        let help = format!("other tools may not understand it; set {}={meant}", self.name);
        Diagnostic::warning(Code::BadVariable, message, help).note_if(true).at(meant)
    }
}

/// The absolute path in `text`, without quotes and spaces, and with `~` expanded.
///
/// A relative one is refused: a build script runs in the folder of its own package, which for a
/// dependency is not the one that the user had in mind.
pub(super) fn cleaned(reader: &Reader, text: &str) -> Option<HostPath> {
    let text = text.trim().trim_matches(['"', '\'']).trim();
    match text.strip_prefix('~') {
        Some(rest) if rest.is_empty() || rest.starts_with(['/', '\\']) => {
            Some(reader.home()?.join(rest))
        }
        _ => reader.absolute(text),
    }
}

/// The prefix that `path` lies in: the folder above its `bin`, `lib`, `lib64` or `include`.
pub(super) fn enclosing_prefix(reader: &Reader, path: &HostPath) -> Option<HostPath> {
    let is_standard =
        |path: &HostPath| layouts::PREFIX_FOLDERS.iter().any(|name| path.is_named(name));
    // `/usr/lib/cuda-11` is stale, not a folder of `/usr`; but `lib` for `lib64` is a fair guess.
    if reader.real(path).is_none() && !is_standard(path) {
        return None;
    }
    let mut folder = path.clone();
    for _ in 0..4 {
        if is_standard(&folder) {
            let prefix = folder.parent();
            return Some(if prefix.as_str() == "/" {
                prefix.join(layouts::DISTRIBUTION)
            } else {
                prefix
            });
        }
        folder = folder.parent();
    }
    None
}

/// The toolkits that `path` stands for, and whether it names one by a part.
pub(super) fn toolkits_named(reader: &Reader, path: &HostPath) -> (Vec<Toolkit>, bool) {
    if reader.is_file(path) && path.name().to_ascii_lowercase().contains("nvcc") {
        let program = if nvcc::is_cache(reader, path) {
            nvcc::on_path(reader).first().cloned()
        } else {
            Some(path.clone())
        };
        return (
            program.map(|program| toolkit::of_nvcc(reader, &program)).unwrap_or_default(),
            true,
        );
    }
    let mut found = Vec::from_iter(toolkit::in_prefix(reader, path));
    if found.is_empty() {
        found = toolkit::in_wheels(reader, path);
    }
    if found.is_empty() {
        found = toolkit::nested_in(reader, path);
    }
    if !found.is_empty() {
        return (found, false);
    }
    let folder = if reader.is_file(path) { path.parent() } else { path.clone() };
    let Some(toolkit) =
        enclosing_prefix(reader, path).and_then(|prefix| toolkit::in_prefix(reader, &prefix))
    else {
        return (Vec::from_iter(toolkit::in_flat_folder(reader, &folder)), true);
    };
    let (real, own) = (reader.real(&folder).unwrap_or(folder.clone()), &toolkit.folders);
    let is_part = [&own.include, &own.lib, &own.shared].iter().any(|list| list.contains(&real))
        || layouts::PREFIX_FOLDERS.iter().chain(&["stubs"]).any(|name| folder.is_named(name))
        || real.as_str() == layouts::DEBIAN_DECOY;
    if is_part {
        return (vec![toolkit], true);
    }
    // Most folders in `/usr/lib` have nothing to do with the distribution's toolkit.
    let enclosing = (toolkit.layout != Layout::System).then_some(toolkit);
    (Vec::from_iter(toolkit::in_flat_folder(reader, &folder).or(enclosing)), true)
}

/// Adds the candidates that the variable `name` gives, and what there is to say about its value.
pub(super) fn toolkits(
    reader: &Reader,
    name: &str,
    step: Step,
    found: &mut Vec<Candidate>,
    diagnostics: &mut Vec<Diagnostic>,
) {
    let Some(mut value) = Value::read(reader, name) else { return };
    if matches!(name, "NVCC" | "CUDACXX")
        && !value.paths.iter().any(|path| reader.real(path).is_some())
    {
        value.paths = compiler_in(reader, &value.text).map_or(value.paths, |nvcc| vec![nvcc]);
        value.repaired = false;
    }
    let mut toolkits = Vec::new();
    for path in &value.paths {
        let (mut named, by_part) = toolkits_named(reader, path);
        value.repaired |= by_part && value.expects_prefix();
        toolkits.append(&mut named);
    }
    if name == "CUDAToolkit_ROOT" {
        toolkits = as_one_install(reader, &value).map_or(toolkits, |toolkit| vec![toolkit]);
    }
    match toolkits.first() {
        Some(toolkit) if value.repaired => diagnostics.push(value.repair(&toolkit.root)),
        Some(_) => {}
        None => {
            // The binding variable's fault is the error itself.
            if step != Step::Root {
                diagnostics.push(value.unusable(reader, "CUDA"));
            }
            let fault = Err(value.fault(reader, "CUDA"));
            return found.push(Candidate { step, origin: name.to_owned(), found: fault });
        }
    }
    found.append(&mut candidates(step, name, toolkits, ""));
}

/// The compiler in a command such as `nvcc`, `ccache nvcc` or `/opt/cuda/bin/nvcc -ccbin g++`.
fn compiler_in(reader: &Reader, command: &str) -> Option<HostPath> {
    // Every other piece lies within quotes.
    let pieces = command.split(['"', '\'']).enumerate();
    let mut words =
        pieces.flat_map(|(index, piece)| piece.split(move |c| index % 2 == 0 && c == ' '));
    let path = match words.find(|word| word.contains("nvcc"))? {
        "nvcc" | "nvcc.exe" => nvcc::on_path(reader).first().cloned(),
        name if !name.contains(['/', '\\']) => reader.programs(name).first().cloned(),
        path => cleaned(reader, path),
    };
    // Windows lets a program be named without its extension.
    let completed = |path: HostPath| {
        Some(path.parent().join(&format!("{}.exe", path.name())))
            .filter(|path| reader.is_file(path))
    };
    cleaned(reader, command).and_then(completed).or(path.clone().and_then(completed)).or(path)
}

fn as_one_install(reader: &Reader, value: &Value) -> Option<Toolkit> {
    let mut prefixes = Vec::new();
    for path in &value.paths {
        if let Some(real) = reader.real(path) {
            push_new(&mut prefixes, real);
        }
    }
    // Two runtimes are two installs, and so alternatives.
    let has_runtime = |prefix: &&HostPath| {
        toolkit::in_prefix(reader, prefix).is_some_and(|own| toolkit::holds_runtime(reader, &own))
    };
    if prefixes.iter().filter(has_runtime).count() > 1 {
        return None;
    }
    let whole = toolkit::in_prefixes(reader, prefixes.clone(), None);
    if whole.as_ref().is_some_and(|toolkit| toolkit.nvcc.is_ok()) {
        return whole;
    }
    toolkit::in_prefixes(reader, prefixes, nvcc::on_path(reader).first())
}

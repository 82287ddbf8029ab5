//! The host compiler that nvcc will start, the programs behind it, and where it looks for headers.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::SystemTime;
use std::{env, iter};

use serde::{Deserialize, Serialize};

use super::request::Request;
use super::{Cached, key};
use crate::catalog::{Variable, releases, system};
use crate::kernels::stamp::{self, TICK};
use crate::machine::Machine;
use crate::tool::front::nvcc::Nvcc;
use crate::tool::front::options::Role;
use crate::tool::store::cache::Entry;

/// How the lines of a compiler's `-v` start that name a file or folder that it reads.
const READS: [&str; 3] =
    ["Reading specs from ", "Configuration file: ", "System configuration file directory: "];
const LACKS_SPECS: &str = "could not find specs file ";
const GCCS_NAME: &str = "COLLECT_GCC=";
const GCCS_MESSAGE: &[u8] = b"Using built-in specs";
const CANDIDATE_GCC: &str = "Found candidate GCC installation: ";
const IGNORES: [&str; 2] = ["ignoring nonexistent directory \"", "ignoring duplicate directory \""];

/// The one that nvcc will run; or two, where its release may or may not read `NVCC_CCBIN`.
pub(super) fn compilers(request: &Request, nvcc: &Nvcc) -> Option<Vec<PathBuf>> {
    let reads_variable = nvcc.release.release() >= releases::READS_CCBIN_VARIABLE;
    let names =
        match (request.line.value(Role::HostCompiler), nvcc.machine.value(&Variable::NvccCcbin)) {
            (Some(name), _) => vec![name],
            (None, Some(name)) if reads_variable => vec![name],
            (None, name) => name.into_iter().chain(["gcc"]).collect(),
        };
    names.into_iter().map(|name| find(name, nvcc)).collect()
}

/// Those that `PATH` has of the programs which a compilation starts by name.
pub(super) fn helpers(nvcc: &Nvcc) -> Vec<PathBuf> {
    ["as", "cudafe++", "ptxas", "fatbinary"].iter().filter_map(|name| find(name, nvcc)).collect()
}

/// nvcc puts its own folder first on `PATH`. A cache that poses as a compiler runs the next of its name.
fn find(name: &str, nvcc: &Nvcc) -> Option<PathBuf> {
    let named = if Path::new(name).is_dir() { Path::new(name).join("gcc") } else { name.into() };
    let is_compiler = |path: &PathBuf| {
        let real = fs::canonicalize(path).unwrap_or_default();
        real.is_file()
            && !system::is_compiler_cache(&real.file_name().unwrap_or_default().to_string_lossy())
    };
    if named.components().count() > 1 && (is_compiler(&named) || !named.exists()) {
        return std::path::absolute(named).ok();
    }
    let file = named.file_name()?;
    let folders = iter::once(nvcc.view().join("bin")).chain(search_path(nvcc.machine));
    std::path::absolute(folders.map(|folder| folder.join(file)).find(is_compiler)?).ok()
}

fn search_path(machine: &Machine) -> env::SplitPaths<'_> {
    env::split_paths(machine.value(&Variable::Path).unwrap_or_default())
}

/// A script may do anything. A shell takes any text for one, so this is whatever is no binary.
pub(super) fn is_script(program: &Path) -> bool {
    let mut start = [0; 4];
    File::open(program).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start != *b"\x7fELF"
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Host {
    /// Its programs and settings, which need not all exist.
    pub(super) files: Vec<PathBuf>,
    pub(super) header_folders: Vec<PathBuf>,
}

impl Host {
    /// `None` if `compiler` only stands before another. Its answer is kept while its files stay as
    /// they are, since asking takes a thirtieth of a small kernel's time.
    pub(super) fn of(compiler: &Path, cached: &Cached, scratch: &Path) -> Option<Self> {
        let key = key::for_host(cached, compiler)?;
        if let Some(host) = cached.cache.entries(&key).find_map(Self::recall) {
            return Some(host);
        }
        let asked = SystemTime::now() - TICK;
        let host = Self::ask(compiler, &cached.request, cached.nvcc, scratch)?;
        let answer = serde_json::to_vec(&(&host, host.states()));
        let is_settled =
            host.watched().flat_map(fs::metadata).all(|file| stamp::is_settled(&file, asked));
        if is_settled && let Ok(answer) = answer {
            let _ = cached.cache.keep(&key, &[&answer]);
        }
        Some(host)
    }

    fn recall(entry: Entry) -> Option<Self> {
        let (host, states): (Self, Vec<_>) = serde_json::from_slice(entry.parts.first()?).ok()?;
        (host.states() == states).then(|| {
            entry.mark_used();
            host
        })
    }

    fn states(&self) -> Vec<Option<String>> {
        self.watched().map(stamp::state_of).collect()
    }

    /// Its files, and the folders in which a new file of settings would appear.
    fn watched(&self) -> impl Iterator<Item = &Path> {
        let homes = self.files.iter().chain(&self.header_folders).filter_map(|path| path.parent());
        self.files.iter().map(PathBuf::as_path).chain(homes)
    }

    /// Has `compiler` compile nothing, and tell how.
    fn ask(compiler: &Path, request: &Request, nvcc: &Nvcc, scratch: &Path) -> Option<Self> {
        let mut command = Command::new(compiler);
        command.args(&request.host_options.words).args(["-v", "-c", "-xc++", "/dev/null", "-o"]);
        command.arg(scratch.join("empty.o")).env("LC_ALL", "C").stdin(Stdio::null());
        let output = command.output().ok().filter(|output| output.status.success())?;
        let text = String::from_utf8(output.stderr).ok()?;

        let mut host = Self::default();
        let mut drivers = Vec::new();
        let mut is_in_list = false;
        for line in text.lines() {
            let after = |starts: &[&str]| starts.iter().find_map(|start| line.strip_prefix(start));
            if line.starts_with("#include ") || line == "End of search list." {
                is_in_list = line.starts_with('#');
            } else if is_in_list {
                host.header_folders.push(line.trim_start().into());
            } else if let Some(folder) = after(&IGNORES) {
                host.header_folders.push(folder.trim_end_matches('"').into());
            } else if let Some(file) = after(&READS) {
                host.files.push(file.into());
            } else if let Some(name) = after(&[LACKS_SPECS]) {
                // It belongs beside the file that asks for it, which was named last.
                let wanted = host.files.last().map(|specs| specs.with_file_name(name));
                host.files.extend(wanted);
            } else if let Some(folder) = after(&[CANDIDATE_GCC]) {
                // Clang takes the headers of the newest in there.
                host.files.push(Path::new(folder).parent()?.to_owned());
            } else if let Some(driver) = after(&[GCCS_NAME]) {
                // GCC says the name that it was run by, which a wrapper may have passed on.
                drivers.push(find(driver, nvcc).filter(|program| is_gcc(program))?);
            } else if let Some(name) = program_in(line) {
                let program = find(name, nvcc).filter(|program| !is_script(program))?;
                if line.contains(" -cc1 ") {
                    drivers.push(program.clone());
                }
                host.files.extend([program.with_file_name("specs"), program]);
            }
        }
        host.files.push(compiler.to_owned());
        same_file::is_same_file(drivers.first()?, compiler).ok()?.then_some(host)
    }
}

fn is_gcc(program: &Path) -> bool {
    fs::read(program).is_ok_and(|bytes| memchr::memmem::find(&bytes, GCCS_MESSAGE).is_some())
}

/// A compiler shows each command that it runs after a space.
fn program_in(line: &str) -> Option<&str> {
    let command = line.strip_prefix(' ').filter(|command| !command.starts_with(['(', ' ']))?;
    match command.strip_prefix('"') {
        Some(quoted) => quoted.split('"').next(),
        None => command.split(" -").next(),
    }
}

//! As much of a preprocessor as decides which files are read.
//!
//! Macros are not expanded, and every `#if` is false. `#pragma gate NAME [MODE]` holds the call,
//! or only one with a mode such as `-ptx`, until the test opens that gate. `#pragma host HEADER` has
//! the host compiler check that header, which lies beside the file. `#pragma only 80 90a` fails for
//! any other GPU. `#pragma memory 900` takes that many megabytes, bit by bit. Only the gate
//! `unlisted` holds it before the dependencies are written.

use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::options::Options;

const STANDARD_HEADERS: [&str; 4] = ["<cmath>", "<cstdint>", "<cstdio>", "<math.h>"];

#[derive(Default)]
pub(crate) struct Expansion {
    pub(crate) text: String,
    /// For the dependency file: the source first.
    pub(crate) files: Vec<PathBuf>,
    pub(crate) gates: Vec<String>,
    pub(crate) for_host_compiler: Vec<PathBuf>,
    pub(crate) megabytes: usize,
    pub(crate) errors: usize,
    search_path: Vec<PathBuf>,
    mode: String,
    targets: Vec<String>,
}

impl Expansion {
    pub(crate) fn of(source: &Path, options: &Options, toolkit: &Path) -> Result<Self, String> {
        let mut search_path = options.include_folders.clone();
        for list in ["CPATH", "CPLUS_INCLUDE_PATH"].into_iter().filter_map(env::var_os) {
            search_path.extend(env::split_paths(&list).filter(|_| !list.is_empty()));
        }
        search_path.push(toolkit.join("bin/../include"));
        let mut expansion = Self {
            search_path,
            mode: options.mode.clone(),
            targets: options.targets.clone(),
            ..Self::default()
        };

        expansion.list(source);
        for define in &options.defines {
            let (name, value) = define.split_once('=').unwrap_or((define, "1"));
            expansion.text += &format!("#define {name} {value}\n");
        }
        let forced = options.forced_headers.iter().map(String::as_str);
        for name in ["cuda_runtime.h"].into_iter().chain(forced) {
            expansion.include(name, Some(Path::new("")), "<command-line>")?;
        }
        expansion.read(source)?;
        Ok(expansion)
    }

    fn list(&mut self, file: &Path) {
        if !self.files.iter().any(|listed| listed == file) {
            self.files.push(file.to_owned());
        }
    }

    fn include(&mut self, name: &str, first: Option<&Path>, place: &str) -> Result<(), String> {
        let folders = first.into_iter().chain(self.search_path.iter().map(PathBuf::as_path));
        let header = folders.map(|folder| folder.join(name)).find(|path| path.is_file());
        self.read(&header.ok_or(format!("{place}: fatal error: {name}: No such file"))?)
    }

    fn read(&mut self, file: &Path) -> Result<(), String> {
        let bytes = fs::read(file).map_err(|error| format!("fatal error: {file:?}: {error}"))?;
        self.list(file);
        let mut open_conditions = 0;
        for (index, line) in String::from_utf8_lossy(&bytes).lines().enumerate() {
            let place = format!("{}:{}", file.display(), index + 1);
            let (directive, rest) = line.trim().split_once(' ').unwrap_or((line.trim(), ""));
            match directive {
                "#if" | "#ifdef" | "#ifndef" => open_conditions += 1,
                "#endif" => open_conditions -= 1,
                _ if open_conditions > 0 => {}
                "#include" if STANDARD_HEADERS.contains(&rest) => {}
                "#include" => {
                    let beside = file.parent().filter(|_| rest.starts_with('"'));
                    self.include(rest.trim_matches(['"', '<', '>']), beside, &place)?;
                }
                // nvcc takes its list from the preprocessor's line markers.
                "#line" => {
                    if let Some(name) = rest.split('"').nth(1) {
                        self.list(name.as_ref());
                    }
                }
                "#warning" => eprintln!("{place}: warning: #warning {rest}"),
                "#error" => {
                    eprintln!("{place}: error: #error {rest}");
                    self.errors += 1;
                }
                "#pragma" if rest.starts_with("memory ") => {
                    self.megabytes = rest["memory ".len()..].parse().unwrap();
                }
                "#pragma" if rest.starts_with("only ") => {
                    let allowed: Vec<&str> = rest.split(' ').collect();
                    let is_allowed =
                        |target: &String| allowed.iter().any(|one| target.ends_with(one));
                    if !self.targets.iter().all(is_allowed) {
                        eprintln!("{place}: error: not supported on this GPU");
                        self.errors += 1;
                    }
                }
                "#pragma" if rest.starts_with("gate ") => self.add_gate(&rest["gate ".len()..]),
                "#pragma" if rest.starts_with("host ") => {
                    self.for_host_compiler.push(file.with_file_name(&rest["host ".len()..]));
                }
                _ => self.text += &format!("{line}\n"),
            }
        }
        Ok(())
    }

    fn add_gate(&mut self, words: &str) {
        let (name, mode) = words.split_once(' ').unwrap_or((words, &self.mode));
        if mode == self.mode {
            self.gates.push(name.to_owned());
        }
    }
}

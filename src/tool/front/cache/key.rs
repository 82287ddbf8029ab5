//! All that decides a compilation, other than what its files hold.

use std::fmt::Debug;
use std::fs;
use std::path::{Path, PathBuf};

use super::Cached;
use super::request::Request;
use crate::machine::Machine;
use crate::tool::front::nvcc::Nvcc;
use crate::tool::front::options::Role;
use crate::tool::store::cache::name_for;

/// How the names start of the variables that nvcc, its programs and the host compiler read.
const READ: &str =
    "CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH COMPILER_PATH GCC_ G++_ BINUTILS_ROOT CLANG_ CCC_
    SOURCE_DATE_EPOCH LANG LC_ NOCOLOR EDG_ USR_INCLUDE NVCC_ NV_NVVM LIBNVVM NVVM CICC_ LD_PRELOAD";
/// These give those programs options that we do not see, or have them write more files.
const UNSEEN: &str =
    "INCLUDES SYSTEM_INCLUDES CUDAFE_FLAGS NVVM_FLAGS PTXAS_FLAGS OCG_FLAGS LLVMC_FLAGS
    LLVMDIS_FLAGS NVASM_FLAGS NVDISASM_FLAGS NVLINK_FLAGS compiler-bindir CCC_OVERRIDE_OPTIONS
    DEPENDENCIES_OUTPUT SUNPRO_DEPENDENCIES CCACHE_COMPILER CCACHE_CC CCACHE_PATH";

/// `None` if a variable is beyond proof.
pub(super) fn key(
    request: &Request,
    nvcc: &Nvcc,
    compilers: &[PathBuf],
    helpers: &[PathBuf],
) -> Option<String> {
    let arguments = request.line.arguments.iter().filter(|argument| argument.role != Role::Threads);
    let words: Vec<&String> = arguments.flat_map(|argument| &argument.words).collect();
    let folder = request.depends_on_folder().then(|| {
        // The host compiler takes the shell's name for it, if that is one.
        let shells = nvcc
            .machine
            .variable("PWD")
            .filter(|name| same_file::is_same_file(name, ".").unwrap_or(false));
        (
            &nvcc.machine.working_folder,
            shells.filter(|name| Some(*name) != nvcc.machine.working_folder.as_deref()),
        )
    });
    let parts = (
        nvcc.front,
        words,
        request.rule.as_ref().map(|rule| rule.omits_system_headers),
        fs::canonicalize(&request.source).ok()?,
        folder,
        compilers,
        compilers.iter().map(fs::canonicalize).collect::<Result<Vec<_>, _>>().ok()?,
        helpers,
        variables(nvcc.machine)?,
    );
    name_of(parts)
}

/// All that decides what `compiler` says of itself, other than its files.
pub(super) fn for_host(cached: &Cached, compiler: &Path) -> Option<String> {
    let Cached { nvcc, request, helpers, .. } = cached;
    let names = (compiler, fs::canonicalize(compiler).ok()?);
    name_of((nvcc.front, names, &request.host_options.words, helpers, variables(nvcc.machine)?))
}

fn name_of(parts: impl Debug) -> Option<String> {
    let text = format!("{parts:?}");
    // Two names that are not UTF-8 may be spelled alike.
    (!text.contains(char::REPLACEMENT_CHARACTER)).then(|| name_for(text.as_bytes()))
}

fn variables(machine: &Machine) -> Option<Vec<&(String, String)>> {
    let mut read = Vec::new();
    for variable @ (name, value) in &machine.variables {
        if !value.trim().is_empty() && UNSEEN.split_ascii_whitespace().any(|own| own == name) {
            return None;
        }
        if READ.split_ascii_whitespace().any(|start| name.starts_with(start)) {
            read.push(variable);
        }
    }
    read.sort();
    Some(read)
}

//! Gives a call what an equal one has made, or makes that and keeps it.

mod files;
mod host;
mod key;
mod passed_on;
mod proof;
mod request;
mod setting;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Output};
use std::{fs, io};

use files::Files;
use proof::{Lister, Proof};
use request::Request;

use super::journal::Outcome;
use super::line::Line;
use super::nvcc::{self, Nvcc};
use super::options::{Phase, Role};
use super::process::Streams;
use crate::base::is_plain;
use crate::kernels::stamp::{Search, Stamps};
use crate::tool::store::cache::{Cache, Entry};
use crate::tool::store::lock;

/// Stands in a kept rule for its target, which is the caller's to name.
const TARGET: &str = "target";

/// What a compilation has left.
struct Product {
    code: Vec<u8>,
    /// The rule for `make`, from after its target.
    rule: Vec<u8>,
    stdout: Vec<u8>,
    stderr: Vec<u8>,
}

enum Made {
    Product(Product),
    Failure(Output),
}

#[derive(Clone, Copy, PartialEq)]
enum Maker {
    Sccache,
    Nvcc,
}

pub(super) struct Cached<'c> {
    nvcc: &'c Nvcc<'c>,
    cache: Cache,
    request: Request,
    compilers: Vec<PathBuf>,
    helpers: Vec<PathBuf>,
    key: String,
}

impl<'c> Cached<'c> {
    /// `None` if the cache is off, or could not tell when such a call's output is stale.
    pub(super) fn of(nvcc: &'c Nvcc, line: &Line) -> Option<Self> {
        let cache = Cache::of(nvcc.machine)?;
        let request = Request::of(line)?;
        let compilers = host::compilers(&request, nvcc)?;
        let helpers = host::helpers(nvcc);
        let mut programs = [compilers.clone(), helpers.clone()].concat();
        programs.extend([nvcc::behind(nvcc.front), nvcc.view().join(files::CICC)]);
        // A profile of the user's may add options.
        let is_plain = !programs.iter().any(|program| host::is_script(program))
            && fs::read_to_string(nvcc.front.with_extension("profile")).ok()? == nvcc.note.profile;
        let key = key::key(&request, nvcc, &compilers, &helpers).filter(|_| is_plain)?;
        Some(Self { nvcc, cache, request, compilers, helpers, key })
    }

    /// `None` if the call is best run as it is, as when its output cannot be written.
    pub(super) fn serve(&self) -> Option<(Output, Outcome)> {
        if let Some(product) = self.find() {
            return self.reuse(product);
        }
        let _turn = self.cache.lock(&self.key, lock::is_stopped);
        // Another build may have made it while this one waited.
        if let Some(product) = self.find() {
            return self.reuse(product);
        }
        match self.make(Maker::Sccache).or_else(|| self.make(Maker::Nvcc))? {
            Made::Product(product) => Some((self.deliver(product).ok()?, Outcome::Compiled)),
            Made::Failure(output) => Some((output, Outcome::Failed)),
        }
    }

    fn find(&self) -> Option<Product> {
        let files = Files { cache: &self.cache, nvcc: self.nvcc, tools: HashSet::new() };
        let mut stamps = Stamps::new(Search::default(), &files);
        let is_current = |entry: &Entry| {
            let facts = entry.parts.first().and_then(|facts| str::from_utf8(facts).ok());
            facts.is_some_and(|facts| stamps.hold(facts))
        };
        let entry = self.cache.entries(&self.key).find(is_current)?;
        entry.mark_used();
        let [_, code, rule, stdout, stderr] = entry.parts.try_into().ok()?;
        Some(Product { code, rule, stdout, stderr })
    }

    fn reuse(&self, product: Product) -> Option<(Output, Outcome)> {
        let output = self.deliver(product).ok()?;
        let _ = self.cache.count(|tally| tally.hits += 1);
        self.nvcc.show_reuse(&self.request.line);
        Some((output, Outcome::Reused))
    }

    fn deliver(&self, product: Product) -> io::Result<Output> {
        let output = &self.request.output;
        // As the assembler does, so that another name of the old file keeps its contents.
        if fs::symlink_metadata(output).is_ok_and(|old| old.is_file()) {
            let _ = fs::remove_file(output);
        }
        fs::write(output, product.code)?;
        if let Some(rule) = &self.request.rule {
            fs::write(&rule.file, [rule.target.as_bytes(), &product.rule].concat())?;
        }
        Ok(Output { status: ExitStatus::default(), stdout: product.stdout, stderr: product.stderr })
    }

    /// nvcc writes into a folder of this call's own, where no other can replace what it made.
    fn make(&self, maker: Maker) -> Option<Made> {
        if maker == Maker::Sccache {
            self.nvcc.sccache(&self.request.line)?;
        }
        let scratch = tempfile::tempdir().ok()?;
        let code = scratch.path().join("kernel").with_extension(self.request.extension);
        let rule = scratch.path().join("kernel.d");
        let lister = self.lister(maker, rule.to_str()?);
        let line = self.line_for(lister, code.to_str()?, rule.to_str()?);
        let mut proof = Proof::begin(self, scratch.path(), &rule)?;
        let output = match maker {
            Maker::Sccache => self.nvcc.compile_by_sccache(&line)?,
            Maker::Nvcc => self.nvcc.compile(&line, Streams::Kept, || proof.advance()).ok()?,
        };
        if !output.status.success() {
            return Some(Made::Failure(output));
        }
        let facts = proof.finish(lister);
        let product = Product {
            code: fs::read(&code).ok()?,
            rule: self.wanted_rule(&rule)?,
            stdout: output.stdout,
            stderr: output.stderr,
        };
        // sccache reuses what we could not prove, such as an object with `.incbin`.
        if facts.is_none() && maker == Maker::Sccache {
            return None;
        }
        let _ = self.cache.count(|tally| tally.misses += 1);
        if let Some(facts) = facts {
            let Product { code, rule, stdout, stderr } = &product;
            let _ = self.cache.keep(&self.key, &[facts.as_bytes(), code, rule, stdout, stderr]);
        }
        Some(Made::Product(product))
    }

    fn lister(&self, maker: Maker, rule: &str) -> Lister {
        let preprocesses_once = matches!(self.request.line.phase(), Phase::Ptx | Phase::Cubin);
        let is_ours_alone = maker == Maker::Nvcc && self.request.rule.is_none();
        // For a list of its own, nvcc would preprocess the source for the host too.
        if preprocesses_once && is_ours_alone && is_plain(rule, "/._-") {
            Lister::Preprocessor
        } else {
            Lister::Nvcc
        }
    }

    fn line_for(&self, lister: Lister, code: &str, rule: &str) -> Line {
        match lister {
            Lister::Nvcc => self.line_with(&["-o", code, "-MD", "-MF", rule]),
            Lister::Preprocessor => {
                let listing = format!("-Xcompiler=-MD,-MF,{rule},-MT,{TARGET}");
                self.request.line.clone().with(&["-o".into(), code.into(), listing])
            }
        }
    }

    fn line_with(&self, words: &[&str]) -> Line {
        let words: Vec<String> =
            words.iter().chain(&["-MT", TARGET]).map(|&word| word.into()).collect();
        self.request.line.clone().with(&words)
    }

    /// What the caller wants of the rule in `file`, from after its target.
    fn wanted_rule(&self, file: &Path) -> Option<Vec<u8>> {
        let Some(wanted) = &self.request.rule else { return Some(Vec::new()) };
        // Only the preprocessor knows which headers are the system's.
        if wanted.omits_system_headers {
            let line = self.line_with(&["-o", file.to_str()?]);
            let line = line.without(|argument| matches!(argument.role, Role::Phase(_)));
            let output = self.nvcc.command(&line).arg("-MM").output().ok()?;
            if !output.status.success() {
                return None;
            }
        }
        Some(fs::read(file).ok()?.strip_prefix(TARGET.as_bytes())?.to_vec())
    }
}

//! Brings outputs up to date.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{fs, thread};

use super::jobs::Job;
use super::nvcc::{explain_failure, for_nvcc};
use super::session::{Session, Unit};
use super::stamp::Stamps;
use super::{host, jobs};
use crate::base::{Error, HostPath, List, Loops, unquoted};
use crate::catalog::Variable;
use crate::output::files;

/// File times lag the clock by up to this much.
const TICK: Duration = Duration::from_millis(10);

impl Session<'_> {
    /// Runs nvcc for the units that are out of date.
    pub(super) fn make(&self, units: &[Unit]) -> Result<(), Error> {
        let most = self.most_jobs()?;
        let is_installed = |path: &Path| self.is_installed(path);
        let mut stamps = Stamps::new(self.search_path(), &is_installed);
        let (mut stale, mut jobs) = (Vec::<(&Unit, u64, u64)>::new(), Vec::new());
        for unit in units {
            let recipe = self.recipe(unit)?;
            if !stamps.is_current(&self.beside(unit, "stamp"), recipe, &unit.output) {
                let size = unit
                    .inputs
                    .first()
                    .and_then(|input| fs::metadata(input).ok())
                    .map_or(0, |input| input.len());
                // The largest go first, so that none is left running alone at the end.
                let place = stale.partition_point(|(.., other)| *other >= size);
                jobs.insert(place, self.job(unit)?);
                stale.insert(place, (unit, recipe, size));
            }
        }

        let (started, mut failure) = (SystemTime::now(), None);
        if !jobs.is_empty() {
            thread::sleep(TICK);
        }
        jobs::run(&mut jobs, self.reader.machine, most, &mut |job, command| {
            let Some((unit, recipe, _)) = stale.get(job.index) else { return };
            let outcome = match job.succeeded {
                true => self.keep(unit, &job.output).and_then(|inputs| {
                    let text = stamps
                        .describe(*recipe, &unit.output, &inputs, started)
                        .unwrap_or_default();
                    files::write(&self.beside(unit, "stamp"), text.as_bytes())
                }),
                false => {
                    self.inputs.borrow_mut().has_failed = true;
                    Err(explain_failure(command, &job.output))
                }
            };
            if let Err(cause) = outcome {
                failure = Some(
                    failure
                        .take()
                        .map_or(cause.clone(), |first: Error| first.with(cause.diagnostics())),
                );
            }
        });
        let mut inputs = self.inputs.borrow_mut();
        inputs.files.append(&mut stamps.files);
        inputs.absent.append(&mut stamps.absent);
        failure.map_or(Ok(()), Err)
    }

    fn most_jobs(&self) -> Result<usize, Error> {
        // It changes no output, so it is no reason to rerun the script.
        let Some(text) = self.reader.machine.value(&Variable::Jobs) else {
            return Ok(self.kernels.jobs.unwrap_or(usize::MAX));
        };
        let wrong = || {
            Error::bad_request(
                format!("{} is `{text}`", Variable::Jobs),
                "set it to a number from 1 up",
            )
        };
        unquoted(text).parse().ok().filter(|most| *most > 0).ok_or_else(wrong)
    }

    /// Where nvcc writes. One that outlives a killed script then cannot replace a later build's output.
    fn draft(&self, unit: &Unit) -> PathBuf {
        self.work.join("new").join(unit.output.file_name().unwrap_or_default())
    }

    fn job(&self, unit: &Unit) -> Result<Job, Error> {
        let (mut arguments, draft, rule) =
            (self.arguments(unit)?, self.draft(unit), self.beside(unit, "d"));
        files::create_folder(&self.work.join("new"))?;
        for old in [&draft, &rule] {
            let _ = files::remove_file(old);
        }
        if unit.makes.is_some() && self.kernels.cuda.version().release() >= (10, 2) {
            arguments.push_all(&["-MD".to_owned(), "-MF".to_owned(), for_nvcc(&rule)?]);
        }
        arguments.push_all(&["-o".to_owned(), for_nvcc(&draft)?]);
        let launcher = unit.makes.and_then(|_| host::launcher(self.reader));
        // A cache would miss for each number of threads, and before 11.2 nvcc has none.
        let may_thread = launcher.is_none()
            && !self.takes_one
            && self.kernels.cuda.version().release() >= (11, 2);
        let is_told = self.all_flags().iter().has(|flag| {
            flag.starts_with("--threads")
                || flag
                    .strip_prefix("-t")
                    .is_some_and(|rest| !rest.starts_with(char::is_alphabetic))
        });
        let threads = if may_thread && !is_told { self.gpus.len() } else { 1 };
        Ok(Job {
            command: self.command(launcher.as_ref().map(HostPath::as_path), &arguments),
            log: self.beside(unit, "log"),
            threads,
        })
    }

    /// Puts a finished output in its place, and returns what it was made from.
    fn keep(&self, unit: &Unit, printed: &str) -> Result<Vec<PathBuf>, Error> {
        if let Some(cargo) = self.cargo.as_ref().filter(|_| printed.contains("warning")) {
            cargo.warn(printed);
        }
        files::rename(&self.draft(unit), &unit.output)?;
        self.inputs_of(unit)
    }
}

//! The real nvcc behind a front.

use std::ffi::OsStr;
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use jobserver::{Acquired, Client};

use super::line::Line;
use super::options::Role;
use super::process::{self, Running, Streams};
use super::seats::{LOOK, Room, USUAL_NEED};
use super::{Mode, gpus};
use crate::base::{Version, shell_word};
use crate::catalog::Variable;
use crate::catalog::system::BEHIND_FRONT;
use crate::machine::Machine;
use crate::tool::console::say;
use crate::tool::store::front::Note;

const HAS_THREADS: (u32, u32) = (11, 2);

pub(super) struct Nvcc<'n> {
    /// The view's `bin/nvcc`.
    pub(super) front: &'n Path,
    pub(super) machine: &'n Machine,
    pub(super) note: Note,
    pub(super) release: Version,
    /// Whether the caller leaves the threads to us. `kernels()` does not.
    pub(super) may_add_threads: bool,
}

pub(super) fn behind(front: &Path) -> PathBuf {
    front.with_file_name(BEHIND_FRONT)
}

/// nvcc reads the profile beside the name that it is run by, and takes that folder for its own.
pub(super) fn command(front: &Path) -> Command {
    let mut command = Command::new(behind(front));
    command.arg0(front);
    command
}

pub(super) fn show(command: &Command, machine: &Machine) {
    if Mode::of(machine) == Mode::Show {
        say(&format!("cuda-locate: {}", spelled(command)));
    }
}

fn spelled(command: &Command) -> String {
    let words = [command.get_program()].into_iter().chain(command.get_args());
    let word = |word: &OsStr| shell_word(&word.to_string_lossy(), false);
    words.map(word).collect::<Vec<_>>().join(" ")
}

fn give(command: &mut Command, line: &Line) {
    command.args(&line.words);
    if line.is_flat {
        command.env_remove(Variable::NvccPrependFlags.to_string());
        command.env_remove(Variable::NvccAppendFlags.to_string());
    }
}

impl Nvcc<'_> {
    pub(super) fn view(&self) -> &Path {
        self.front.ancestors().nth(2).unwrap_or(self.front)
    }

    pub(super) fn command(&self, line: &Line) -> Command {
        let mut command = command(self.front);
        give(&mut command, line);
        command
    }

    /// Waits for its share of the machine first. While nvcc runs, `meanwhile` is called now and then.
    pub(super) fn compile(
        &self,
        line: &Line,
        streams: Streams,
        mut meanwhile: impl FnMut(),
    ) -> io::Result<Output> {
        let room = Room::new(Note::running_beside(self.front), self.machine);
        let mut most_threads = self.useful_threads(line);
        let mut need = USUAL_NEED;
        loop {
            let mut tokens = Vec::new();
            // With no folder to agree in, or if a suspended build has locked that, it goes ahead on one thread.
            let seat = room.enter(need, |room_for| {
                tokens = spare_tokens(room_for.min(most_threads) - 1);
                tokens.len() + 1
            });
            let mut command = self.command(line);
            if !tokens.is_empty() {
                command.arg(format!("--threads={}", tokens.len() + 1));
            }
            show(&command, self.machine);
            let mut running = Running::start(command, streams)?;
            // What it has printed where all can see cannot be taken back.
            let may_give_way = seat.as_ref().ok().filter(|_| streams == Streams::Kept);
            let must_stop = || {
                meanwhile();
                may_give_way.is_some_and(|seat| room.must_give_way(seat))
            };
            if let Some(output) = running.wait(LOOK, must_stop)? {
                return Ok(output);
            }
            most_threads = 1;
            need = need.saturating_mul(2);
        }
    }

    /// Cargo's wrapper, if that is sccache and can be trusted with `line`.
    pub(super) fn sccache(&self, line: &Line) -> Option<&str> {
        let wrapper = self.machine.value(&Variable::RustcWrapper)?;
        // One of its keys is the source with the line numbers taken out.
        (Path::new(wrapper).ends_with("sccache") && !line.has(Role::Debug)).then_some(wrapper)
    }

    /// `None` if there is none, or if it fails.
    pub(super) fn compile_by_sccache(&self, line: &Line) -> Option<Output> {
        // Under this name it knows the real nvcc, which is the same on every machine.
        let mut command = Command::new(self.sccache(line)?);
        command.arg(behind(self.front));
        give(&mut command, &line.clone().without(|argument| argument.role == Role::Threads));
        let _seat =
            Room::new(Note::running_beside(self.front), self.machine).enter(USUAL_NEED, |_| 1);
        show(&command, self.machine);
        let output = Running::start(command, Streams::Kept).ok()?.wait(LOOK, || false).ok()??;
        if output.status.signal().is_some_and(process::is_passed_on) {
            process::end_as(&output);
        }
        output.status.success().then_some(output)
    }

    pub(super) fn show_reuse(&self, line: &Line) {
        if Mode::of(self.machine) == Mode::Show {
            say(&format!("cuda-locate: from the cache: {}", spelled(&self.command(line))));
        }
    }

    /// nvcc can keep one thread busy for each GPU.
    fn useful_threads(&self, line: &Line) -> usize {
        let can_be_told = self.may_add_threads
            && self.release.release() >= HAS_THREADS
            && ![Role::Threads, Role::Report, Role::OptionsFile].iter().any(|role| line.has(*role));
        let targets = gpus::targets(line).filter(|_| can_be_told);
        targets.map_or(1, |targets| targets.len().max(1))
    }
}

/// At most `wanted` of the jobs that Cargo or make has to spare.
fn spare_tokens(wanted: usize) -> Vec<Acquired> {
    // SAFETY: the descriptors that are named are checked to be pipes, and only copies are closed.
    let Ok(jobserver) = unsafe { Client::from_env_ext(true) }.client else { return Vec::new() };
    (0..wanted).map_while(|_| jobserver.try_acquire().ok().flatten()).collect()
}

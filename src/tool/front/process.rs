//! Runs nvcc so that it gets the front's signals, and the front ends as it does.

use std::ffi::c_int;
use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Output};
use std::time::Duration;
use std::{mem, ptr};

use libc::{SIGALRM, SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

const PASSED_ON: [c_int; 7] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Streams {
    /// It prints where the front would.
    Shared,
    Kept,
}

pub(super) struct Running {
    child: Child,
    /// Files, since a helper of nvcc's that outlives it would hold a pipe open.
    kept: Option<[File; 2]>,
    signals: Blocked,
}

impl Running {
    pub(super) fn start(mut command: Command, streams: Streams) -> io::Result<Self> {
        let mut kept = None;
        // With no folder for temporary files, nvcc itself says best what is wrong.
        if streams == Streams::Kept
            && let (Ok(out), Ok(err)) = (tempfile::tempfile(), tempfile::tempfile())
        {
            command.stdout(out.try_clone()?).stderr(err.try_clone()?);
            kept = Some([out, err]);
        }
        let signals = Blocked::new();
        let before = signals.before;
        // SAFETY: both are plain system calls. The second stands in for the one signal that cannot be passed on.
        unsafe {
            command.pre_exec(move || {
                libc::sigprocmask(libc::SIG_SETMASK, &before, ptr::null_mut());
                libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
                Ok(())
            })
        };
        Ok(Self { child: command.spawn()?, kept, signals })
    }

    /// Asks `must_stop` after each `look`. `None` if it was stopped for that.
    pub(super) fn wait(
        &mut self,
        look: Duration,
        mut must_stop: impl FnMut() -> bool,
    ) -> io::Result<Option<Output>> {
        let status = loop {
            let signal = self.signals.next(look);
            if is_passed_on(signal) {
                send(self.child.id(), signal);
            }
            if let Some(status) = self.child.try_wait()? {
                break status;
            }
            if must_stop() {
                // nvcc removes its temporary files on this signal, but leaves its helpers running.
                for process in family_of(self.child.id()) {
                    send(process, SIGTERM);
                }
                self.child.wait()?;
                return Ok(None);
            }
        };
        let mut output = Output { status, stdout: Vec::new(), stderr: Vec::new() };
        let texts = [&mut output.stdout, &mut output.stderr];
        for (file, text) in self.kept.iter_mut().flatten().zip(texts) {
            file.rewind()?;
            file.read_to_end(text)?;
        }
        Ok(Some(output))
    }
}

pub(super) fn is_passed_on(signal: c_int) -> bool {
    PASSED_ON.contains(&signal)
}

fn send(process: u32, signal: c_int) {
    // SAFETY: a plain system call.
    unsafe { libc::kill(process as i32, signal) };
}

/// The process and all that descend from it. They are in the caller's group, so as to get its signals.
fn family_of(ancestor: u32) -> Vec<u32> {
    let with_parent = |entry: fs::DirEntry| {
        let process: u32 = entry.file_name().to_str()?.parse().ok()?;
        let status = fs::read_to_string(entry.path().join("stat")).ok()?;
        let parent: u32 = status.rsplit_once(") ")?.1.split(' ').nth(1)?.parse().ok()?;
        Some((process, parent))
    };
    let all: Vec<_> =
        fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(with_parent).collect();
    let mut family = vec![ancestor];
    let mut next = 0;
    while let Some(&member) = family.get(next) {
        family.extend(all.iter().filter(|(_, parent)| *parent == member).map(|(child, _)| child));
        next += 1;
    }
    family
}

/// While this lives, the signals that concern nvcc wait to be fetched.
struct Blocked {
    set: libc::sigset_t,
    before: libc::sigset_t,
}

impl Blocked {
    fn new() -> Self {
        // SAFETY: zeros are a valid `sigset_t`, and the calls only read and fill the two.
        unsafe {
            let mut blocked: Self = mem::zeroed();
            libc::sigemptyset(&mut blocked.set);
            for signal in PASSED_ON.into_iter().chain([SIGCHLD]) {
                libc::sigaddset(&mut blocked.set, signal);
            }
            libc::sigprocmask(libc::SIG_BLOCK, &blocked.set, &mut blocked.before);
            blocked
        }
    }

    /// -1 if none comes in time.
    fn next(&self, patience: Duration) -> c_int {
        let time = libc::timespec {
            tv_sec: patience.as_secs() as _,
            tv_nsec: patience.subsec_nanos() as _,
        };
        // SAFETY: the pointers are valid or null.
        unsafe { libc::sigtimedwait(&self.set, ptr::null_mut(), &time) }
    }
}

impl Drop for Blocked {
    fn drop(&mut self) {
        // SAFETY: the set is the one that the system gave.
        unsafe { libc::sigprocmask(libc::SIG_SETMASK, &self.before, ptr::null_mut()) };
    }
}

/// Whether nvcc found fault with the code, and was not cut short.
pub(super) fn is_refusal(output: &Output) -> bool {
    let text = String::from_utf8_lossy(&output.stderr);
    // These are the codes of its compilers, and of ptxas.
    matches!(output.status.code(), Some(1 | 2 | 255))
        && text.contains("error")
        && !text.contains("due to signal")
}

/// Prints what nvcc printed, and ends as it did.
pub(super) fn end_as(output: &Output) -> ! {
    let mut stdout = io::stdout();
    let _ = stdout.write_all(&output.stdout).and_then(|()| stdout.flush());
    let _ = io::stderr().write_all(&output.stderr);
    exit_as(output.status)
}

fn exit_as(status: ExitStatus) -> ! {
    if let Some(signal) = status.signal() {
        // SAFETY: all are plain system calls. A core of ours would replace the command's.
        unsafe {
            libc::signal(signal, libc::SIG_DFL);
            libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
            libc::raise(signal);
        }
    }
    std::process::exit(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1))
}

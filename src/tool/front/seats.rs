//! Shares memory and cores among all the compilations of one user on one machine.
//!
//! What a kernel will take is not known beforehand. So each compilation reserves a usual amount,
//! and if memory runs short all the same, the one that began last gives way and starts again later.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use fs4::FileExt;
use serde::{Deserialize, Serialize};

use super::memory::Memory;
use crate::catalog::Variable;
use crate::machine::Machine;
use crate::tool::store::lock;

/// For each of nvcc's threads. Most kernels take a third of it, and flash-attention's many times as much.
pub(super) const USUAL_NEED: u64 = 1500 << 20;
/// Below this, memory is short. It is more than compilers gain between two looks.
const MARGIN: u64 = 400 << 20;
pub(super) const LOOK: Duration = Duration::from_millis(100);
const WAIT: Duration = Duration::from_millis(25);
const DOOR: &str = "door";

/// What a compilation tells the others, in a file that it keeps locked.
#[derive(Serialize, Deserialize)]
struct Claim {
    process: u32,
    /// Higher than that of any which was running when it began.
    turn: u64,
    threads: usize,
    bytes: u64,
    /// The most that was available while the present run of compilations lasted.
    budget: u64,
    /// The build script's `OUT_DIR`.
    script: Option<String>,
}

pub(super) struct Room {
    folder: PathBuf,
    /// Starts the name of each claim, since machines may share a home folder.
    boot: String,
    memory: Memory,
    script: Option<String>,
    /// How many threads the script may keep busy.
    jobs: usize,
}

pub(super) struct Seat {
    _file: tempfile::NamedTempFile,
    claim: Claim,
}

impl Room {
    pub(super) fn new(folder: PathBuf, machine: &Machine) -> Self {
        let script = machine.value(&Variable::OutDir).map(str::to_owned);
        let limits = [Variable::NumJobs, Variable::Jobs];
        let limits = limits.iter().filter_map(|name| machine.value(name)?.trim().parse().ok());
        let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default();
        Self {
            folder,
            boot: format!("{}-", boot.trim()),
            memory: Memory::below(Path::new("/")),
            jobs: limits.min().filter(|_| script.is_some()).unwrap_or(usize::MAX).max(1),
            script,
        }
    }

    /// Waits until there is room for one thread that takes `need`. `take` learns for how many there
    /// is, and says how many it takes.
    pub(super) fn enter(
        &self,
        need: u64,
        mut take: impl FnMut(usize) -> usize,
    ) -> io::Result<Seat> {
        fs::create_dir_all(&self.folder)?;
        loop {
            if let Some(seat) = self.try_to_enter(need, &mut take)? {
                return Ok(seat);
            }
            thread::sleep(WAIT);
        }
    }

    fn try_to_enter(
        &self,
        need: u64,
        take: impl FnOnce(usize) -> usize,
    ) -> io::Result<Option<Seat>> {
        let (_door, others) = self.others()?;
        let available = self.memory.available();
        let budget = others.iter().map(|other| other.budget).fold(available, u64::max);
        let reserved: u64 = others.iter().map(|other| other.bytes).sum();
        let by_memory = budget.saturating_sub(reserved).min(available) / need;
        let siblings = others.iter().filter(|other| other.script == self.script);
        let by_jobs = self.jobs.saturating_sub(siblings.map(|other| other.threads).sum());
        let room_for = by_jobs.min(by_memory.try_into().unwrap_or(usize::MAX));
        if room_for == 0 && !others.is_empty() {
            return Ok(None);
        }

        let threads = take(room_for.max(1));
        let turn = others.iter().map(|other| other.turn + 1).max().unwrap_or(0);
        let bytes = need.saturating_mul(threads as u64);
        let script = self.script.clone();
        let claim = Claim { process: std::process::id(), turn, threads, bytes, budget, script };
        let mut file = tempfile::NamedTempFile::with_prefix_in(&self.boot, &self.folder)?;
        FileExt::lock(file.as_file())?;
        file.write_all(&serde_json::to_vec(&claim)?)?;
        Ok(Some(Seat { _file: file, claim }))
    }

    /// Whether memory is short, and `seat` is the last of several, or has threads to give up.
    pub(super) fn must_give_way(&self, seat: &Seat) -> bool {
        self.memory.available() < MARGIN
            && self.others().is_ok_and(|(_, all)| {
                (all.len() > 1 || seat.claim.threads > 1)
                    && all.iter().all(|one| one.turn <= seat.claim.turn)
            })
    }

    /// The claims that stand, and a lock under which no other is made.
    fn others(&self) -> io::Result<(File, Vec<Claim>)> {
        let door = File::create(self.folder.join(DOOR))?;
        lock::take(&door)?;
        let mut claims = Vec::new();
        for entry in fs::read_dir(&self.folder)?.flatten() {
            if !entry.file_name().to_string_lossy().starts_with(&self.boot) {
                continue;
            }
            let Ok(file) = File::open(entry.path()) else { continue };
            if FileExt::try_lock_shared(&file).is_ok() {
                // Its compilation was killed.
                let _ = fs::remove_file(entry.path());
            } else {
                claims.extend(serde_json::from_reader(io::BufReader::new(file)).ok());
            }
        }
        claims.retain(|claim: &Claim| !lock::is_stopped(claim.process));
        Ok((door, claims))
    }
}

//! Locks that builds share. One that is suspended, as by Ctrl-Z, must hold up no other.

use std::fs::File;
use std::time::{Duration, Instant};
use std::{io, thread};

use fs4::{FileExt, TryLockError};

const WAIT: Duration = Duration::from_millis(1);
/// The system's list of locks is slow to read, so it is read only this often.
const PATIENCE: Duration = Duration::from_millis(100);

/// Waits for a lock that each holder needs only for a moment. The error is `WouldBlock` if its
/// holder is suspended.
pub(crate) fn take(file: &File) -> io::Result<()> {
    let mut looked = Instant::now();
    loop {
        match FileExt::try_lock(file) {
            Err(TryLockError::WouldBlock) => thread::sleep(WAIT),
            outcome => return Ok(outcome?),
        }
        if looked.elapsed() > PATIENCE {
            if has_stopped_holder(file)? {
                return Err(io::ErrorKind::WouldBlock.into());
            }
            looked = Instant::now();
        }
    }
}

#[cfg(target_os = "linux")]
fn has_stopped_holder(file: &File) -> io::Result<bool> {
    use std::os::unix::fs::MetadataExt;
    // Some file systems give `stat` another device than this list has.
    let inode = format!(":{}", file.metadata()?.ino());
    let holder = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [_, "FLOCK", _, _, process, place, ..] if place.ends_with(&inode) => process.parse().ok(),
        _ => None,
    };
    let locks = std::fs::read_to_string("/proc/locks").unwrap_or_default();
    Ok(locks.lines().filter_map(holder).any(is_stopped))
}

#[cfg(not(target_os = "linux"))]
fn has_stopped_holder(_: &File) -> io::Result<bool> {
    Ok(false)
}

/// Whether a process is suspended, so that waiting for it may never end.
#[cfg(target_os = "linux")]
pub(crate) fn is_stopped(process: u32) -> bool {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).unwrap_or_default();
    // In `vfork`, the signal stays pending for as long as the child is stopped too.
    let stops = 1 << (libc::SIGSTOP - 1) | 1 << (libc::SIGTSTP - 1);
    let has_stop = |pending| u128::from_str_radix(pending, 16).is_ok_and(|all| all & stops != 0);
    status.lines().any(|line| {
        line.starts_with("State:\tT") || line.strip_prefix("ShdPnd:\t").is_some_and(has_stop)
    })
}

#[cfg(test)]
#[cfg(target_os = "linux")]
mod tests {
    use std::fs;
    use std::io::Read;
    use std::os::unix::process::CommandExt;
    use std::process::{Command, Stdio};

    use super::*;

    const HOLDER: &str = r#"
        #include <fcntl.h>
        #include <sys/file.h>
        #include <unistd.h>
        int main() {
            flock(open("holder.c", O_RDONLY), LOCK_EX);
            if (!vfork()) { write(1, "!", 1); pause(); }
        }"#;

    #[test]
    fn a_holder_is_waited_for_until_it_is_suspended_even_while_it_starts_a_child() {
        let folder = tempfile::tempdir().unwrap();
        let source = folder.path().join("holder.c");
        fs::write(&source, HOLDER).unwrap();
        assert!(Command::new("cc").arg(&source).current_dir(&folder).status().unwrap().success());
        let mut command = Command::new(folder.path().join("a.out"));
        command.current_dir(&folder).process_group(0).stdout(Stdio::piped());
        let mut holder = command.spawn().unwrap();
        holder.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
        let group = -(holder.id() as i32);
        // SAFETY: a plain system call.
        let send = |signal| unsafe { libc::kill(group, signal) };

        let waiter = thread::spawn(move || take(&File::open(source).unwrap()));
        thread::sleep(PATIENCE * 3);
        let has_waited = !waiter.is_finished();
        send(libc::SIGSTOP);
        let counts_as_stopped = is_stopped(holder.id());
        let outcome = counts_as_stopped.then(|| waiter.join().unwrap().map_err(|no| no.kind()));
        send(libc::SIGKILL);
        holder.wait().unwrap();
        assert!(has_waited);
        assert_eq!(outcome, Some(Err(io::ErrorKind::WouldBlock)));
    }
}

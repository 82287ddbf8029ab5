//! A lock that each holder needs only for a moment.

use std::fs::File;
use std::time::{Duration, Instant};
use std::{io, thread};

use fs4::{FileExt, TryLockError};

const PATIENCE: Duration = Duration::from_secs(3);
const WAIT: Duration = Duration::from_millis(1);

/// Gives up after a while, since the holder may have been suspended in that moment.
pub(crate) fn take_soon(file: &File) -> io::Result<()> {
    let deadline = Instant::now() + PATIENCE;
    loop {
        match FileExt::try_lock(file) {
            Err(TryLockError::WouldBlock) if Instant::now() < deadline => thread::sleep(WAIT),
            outcome => return Ok(outcome?),
        }
    }
}

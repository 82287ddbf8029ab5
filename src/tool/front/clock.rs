//! The clock that Linux takes file times from, which moves in steps and lags the exact one.

use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};
use std::{mem, thread};

use crate::kernels::stamp::TICK;

const GLANCE: Duration = Duration::from_micros(250);

/// Waits, for a [`TICK`] at most, until a file that is changed gets a later time than `moment`.
pub(super) fn wait_for_file_times_to_pass(moment: SystemTime) {
    // The clock may be set back meanwhile.
    let deadline = Instant::now() + TICK;
    while file_time() <= moment && Instant::now() < deadline {
        thread::sleep(GLANCE);
    }
}

fn file_time() -> SystemTime {
    // SAFETY: zeros are a valid `timespec`, and the call only fills it.
    let time = unsafe {
        let mut time: libc::timespec = mem::zeroed();
        libc::clock_gettime(libc::CLOCK_REALTIME_COARSE, &mut time);
        time
    };
    UNIX_EPOCH + Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_made_after_the_wait_is_newer() {
        for _ in 0..20 {
            let moment = SystemTime::now();
            wait_for_file_times_to_pass(moment);
            let has_given_up = moment.elapsed().unwrap() >= TICK;
            let file = tempfile::tempfile().unwrap();
            assert!(file.metadata().unwrap().modified().unwrap() > moment || has_given_up);
        }
    }
}

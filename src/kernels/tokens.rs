//! Cargo's jobserver, which lends a token for each job that a build script runs beyond its first.

pub(super) use system::{Jobserver, Token};

/// The `jobserver` crate needs `libc` here, and the two would add a quarter to the time that this
/// feature takes to compile.
#[cfg(not(windows))]
mod system {
    use std::fs::File;
    use std::io::{Read, Write};
    use std::os::unix::fs::{FileTypeExt, OpenOptionsExt};

    use crate::Machine;

    /// Linux's value on every processor that runs CUDA.
    const O_NONBLOCK: i32 = 0o4000;

    /// A pipe with a byte in it for each free token.
    pub(in crate::kernels) struct Jobserver(File);

    pub(in crate::kernels) struct Token<'j>(&'j File, u8);

    impl Jobserver {
        pub(in crate::kernels) fn of(machine: &Machine) -> Option<Self> {
            let (_, rest) =
                machine.variable("CARGO_MAKEFLAGS")?.rsplit_once("--jobserver-auth=")?;
            let address = rest.split(' ').next()?;
            // Opening the inherited pipe anew keeps the non-blocking mode to ourselves.
            let path = match address.strip_prefix("fifo:") {
                Some(path) => path.to_owned(),
                None => {
                    format!("/proc/self/fd/{}", address.split(',').next()?.parse::<u32>().ok()?)
                }
            };
            std::fs::metadata(&path).ok()?.file_type().is_fifo().then_some(())?;
            File::options()
                .read(true)
                .write(true)
                .custom_flags(O_NONBLOCK)
                .open(path)
                .ok()
                .map(Self)
        }

        pub(in crate::kernels) fn try_take(&self) -> Option<Token<'_>> {
            let mut byte = [0];
            (&self.0).read_exact(&mut byte).ok().map(|()| Token(&self.0, byte[0]))
        }
    }

    impl Drop for Token<'_> {
        fn drop(&mut self) {
            // The pipe has room for what was taken from it.
            let _ = self.0.write_all(&[self.1]);
        }
    }
}

#[cfg(windows)]
mod system {
    use crate::Machine;

    pub(in crate::kernels) struct Jobserver(jobserver::Client);

    pub(in crate::kernels) type Token<'j> = jobserver::Acquired;

    impl Jobserver {
        #[expect(
            unsafe_code,
            reason = "the call is unsafe for the sake of Unix's file descriptors"
        )]
        pub(in crate::kernels) fn of(_: &Machine) -> Option<Self> {
            // SAFETY: on Windows it only opens a semaphore by name.
            unsafe { jobserver::Client::from_env() }.map(Self)
        }

        pub(in crate::kernels) fn try_take(&self) -> Option<Token<'_>> {
            self.0.try_acquire().ok()?
        }
    }
}

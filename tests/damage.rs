//! Bad input gives a report: no panic, no hang, and no more than 1 GiB of memory.

#![cfg(target_os = "linux")]

mod support;

use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::os::unix::net::UnixListener;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use support::{Ran, Run, bare, tree};
use tempfile::TempDir;

/// A folder with a machine in `root`, and a copy of the tool that any user may run.
struct Lab(TempDir);

impl Lab {
    fn new(statements: &str) -> Self {
        let lab = Self(tempfile::tempdir().unwrap());
        fs::set_permissions(&lab.0, Permissions::from_mode(0o755)).unwrap();
        // A copy made by this process could still be open for writing in another test's child.
        Command::new("cp")
            .arg(env!("CARGO_BIN_EXE_cuda-locate"))
            .arg(lab.0.path().join("tool"))
            .run()
            .ok();
        tree(statements).write_to(lab.root()).unwrap();
        lab
    }

    fn root(&self) -> PathBuf {
        self.0.path().join("root")
    }

    /// The time limit only tells a hang from an answer.
    fn tool(&self) -> Command {
        let mut command = bare("/bin/sh");
        command
            .args(["-c", "ulimit -v 1048576 && exec /usr/bin/timeout 60 \"$0\" --json \"$@\""])
            .arg(self.0.path().join("tool"));
        // Nothing is unreadable to root.
        if self.0.path().metadata().unwrap().uid() == 0 {
            command.uid(65534);
        }
        command
    }
}

#[track_caller]
fn assert_reports(ran: Ran, context: &str) -> bool {
    assert!(
        matches!(ran.status, Some(0 | 1)) && ran.stderr.is_empty(),
        "{context}: {:?}\n{}",
        ran.status,
        ran.stderr
    );
    let report = ran.json();
    assert_eq!(report["toolkit"].is_null(), ran.status == Some(1), "{context}");
    report["toolkit"].is_object()
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let own = fs::read_dir(folder).unwrap().map(Result::unwrap);
    let with_contents = |entry: fs::DirEntry| {
        let inner =
            if entry.file_type().unwrap().is_dir() { entries(&entry.path()) } else { Vec::new() };
        inner.into_iter().chain([entry.path()])
    };
    own.flat_map(with_contents).collect()
}

fn write_sparse(path: &Path, start: &[u8]) {
    fs::write(path, start).unwrap();
    fs::File::options().write(true).open(path).unwrap().set_len(8 << 30).unwrap();
}

type Damage = fn(&Path, &[u8]);

/// Each makes something at the path, given the bytes that were there.
const DAMAGES: [(&str, Damage); 11] = [
    ("missing", |_, _| {}),
    ("empty", |path, _| fs::write(path, "").unwrap()),
    ("cut", |path, bytes| fs::write(path, &bytes[..bytes.len() / 2]).unwrap()),
    ("scrambled", |path, bytes| {
        let mut random = fastrand::Rng::with_seed(bytes.len() as u64);
        let scramble = |(index, byte): (usize, &u8)| {
            if index >= 8 && random.u8(..8) == 0 { random.u8(..) } else { *byte }
        };
        fs::write(path, bytes.iter().enumerate().map(scramble).collect::<Vec<_>>()).unwrap();
    }),
    ("8 GB of zeros", |path, _| write_sparse(path, &[])),
    ("grown to 8 GB", write_sparse),
    ("a pipe", |path, _| _ = Command::new("mkfifo").arg(path).run().ok()),
    ("a socket", |path, _| {
        // A socket's own path must be short.
        let short = path
            .ancestors()
            .find(|folder| folder.ends_with("root"))
            .unwrap()
            .with_file_name("socket");
        UnixListener::bind(&short).unwrap();
        fs::rename(short, path).unwrap();
    }),
    ("a link loop", |path, _| symlink(path.file_name().unwrap(), path).unwrap()),
    ("a link to a name that is not UTF-8", |path, _| {
        symlink(OsStr::from_bytes(b"caf\xe9"), path).unwrap()
    }),
    ("an unreadable folder", |path, _| {
        fs::create_dir(path).unwrap();
        fs::set_permissions(path, Permissions::from_mode(0o000)).unwrap();
    }),
];

fn damage_each_entry(
    statements: &str,
    host: &str,
    variables: &[(&str, &str)],
    requests: [&str; 2],
) {
    let lab = Lab::new(statements);
    fs::write(entries(&lab.root())[0].with_file_name(OsStr::from_bytes(b"libcudart.so.\xff")), "")
        .unwrap();
    let mut slowest = Duration::ZERO;
    let mut finds = |request: &str, context: &str| {
        let (mut tool, started) = (lab.tool(), Instant::now());
        let ran = tool
            .envs(variables.iter().copied())
            .args(["--host", host, "--root"])
            .arg(lab.root())
            .args(request.split(' '))
            .run();
        slowest = slowest.max(started.elapsed());
        assert_reports(ran, context)
    };
    assert!(requests.iter().all(|request| finds(request, "undamaged")));

    let (aside, mut outcomes) = (lab.0.path().join("aside"), Vec::new());
    for path in entries(&lab.root()) {
        let bytes =
            if path.is_symlink() { Vec::new() } else { fs::read(&path).unwrap_or_default() };
        fs::rename(&path, &aside).unwrap();
        for (name, damage) in DAMAGES {
            damage(&path, &bytes[..bytes.len().min(1 << 16)]);
            let request = requests[usize::from(path.to_string_lossy().contains("static"))];
            outcomes.push(finds(request, &format!("{} as {name}", path.display())));
            let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir(&path));
        }
        fs::rename(&aside, &path).unwrap();
    }
    assert!(outcomes.contains(&true) && outcomes.contains(&false));
    println!("{host}: {} damaged machines, the slowest report in {slowest:.0?}", outcomes.len());
}

#[test]
fn each_file_of_a_linux_machine_damaged_in_each_way() {
    let machine = "toolkit 12.4 default libs=cudart,cublas,nvrtc\ncudnn 9.1.0 cuda=12 include=/usr/include lib=/usr/lib\n\
                   driver 550.54.14\nldconfig /usr/lib\nfile /proc/driver/nvidia/gpus/0/information line='Model: Tesla T4'";
    let requests = [
        "--lib cudart --lib cublas --lib nvrtc --lib cudnn --lib cuda --nvcc --headers",
        "--lib cublas --static",
    ];
    damage_each_entry(
        machine,
        "x86_64-unknown-linux-gnu",
        &[("PATH", "/usr/local/cuda/bin")],
        requests,
    );
}

#[test]
fn each_file_of_a_windows_machine_damaged_in_each_way() {
    let machine = "host x86_64-pc-windows-msvc\ntoolkit 12.4 root=C:/cuda libs=cudart,cublas\ncudnn 9.1.0 cuda=12 root=C:/cuda\ndriver 560.94";
    let requests = [
        "--lib cudart --lib cublas --lib cudnn --lib cuda --nvcc --headers",
        "--lib cudart --static",
    ];
    damage_each_entry(machine, "x86_64-pc-windows-msvc", &[("Path", r"C:\cuda\bin")], requests);
}

#[test]
fn a_device_in_place_of_a_header_is_not_read() {
    let lab = Lab::new("toolkit 12.4 root=/cuda\nlink /cuda/include/cuda_runtime_api.h /dev/zero");
    assert_eq!(
        lab.tool().env("CUDA_LOCATE_ROOT", lab.root().join("cuda")).run().ok().json()["toolkit"]["version"],
        "12.4"
    );
}

#[test]
fn an_nvcc_that_hangs_or_floods_is_given_up() {
    for body in ["exec /bin/sleep 600", "exec /usr/bin/yes"] {
        let lab = Lab::new(&format!(
            "toolkit 12.4 root=/cuda\nfile /wrappers/nvcc executable line=#!/bin/sh line='{body}'"
        ));
        let mut tool = lab.tool();
        tool.env("PATH", lab.root().join("wrappers")).env("CUDA_HOME", lab.root().join("cuda"));
        assert!(assert_reports(tool.run(), body));
    }
}

#[test]
fn an_nvcc_from_the_working_folder_or_a_relative_entry_is_never_run() {
    let lab = Lab::new(
        "file /work/nvcc executable line=#!/bin/sh line='echo > ran'\ncopy /work/bin/nvcc /work/nvcc",
    );
    let (work, mut tool) = (lab.root().join("work"), lab.tool());
    fs::set_permissions(&work, Permissions::from_mode(0o777)).unwrap();
    assert_reports(
        tool.current_dir(&work)
            .env("PATH", ".::bin")
            .env("NVCC", "./nvcc")
            .env("CUDACXX", "nvcc")
            .run(),
        "relative",
    );
    assert!(!work.join("ran").exists());
    // The same script does run once it is named properly.
    assert_reports(tool.env("PATH", work.join("bin")).run(), "absolute");
    assert!(work.join("ran").exists());
}

#[test]
fn a_variable_that_is_not_utf_8_is_refused_by_name() {
    let lab = Lab::new("toolkit 12.4 default");
    let ran = lab
        .tool()
        .arg("--root")
        .arg(lab.root())
        .env("CUDA_HOME", OsStr::from_bytes(b"/caf\xe9"))
        .run();
    ran.ok().says("CUDA_HOME names nothing usable").says("not valid UTF-8");
}

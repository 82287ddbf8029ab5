//! `explain` on logs.

use std::fs;

use crate::support::{Ran, Run, tool};

const HEALTHY: &str = "toolkit 12.4 default\ndriver 550.54.14\n";

fn explain(machine: &str, log: impl AsRef<[u8]>) -> Ran {
    let folder = tempfile::tempdir().unwrap();
    let (tree, file) = (folder.path().join("tree"), folder.path().join("log"));
    fs::write(&tree, format!("format 1\n{machine}")).unwrap();
    fs::write(&file, log).unwrap();
    tool().arg("--snapshot").arg(tree).arg("explain").stdin(fs::File::open(file).unwrap()).run()
}

#[test]
fn each_usual_failure_is_recognised_once_and_as_nothing_else() {
    for (title, line) in [
        ("linker cannot find", "/usr/bin/ld: cannot find -lcudart: No such file or directory"),
        ("linker cannot find", "rust-lld: error: unable to find library -lcublasLt"),
        ("linker cannot find", "LINK : fatal error LNK1181: cannot open input file 'cudnn.lib'"),
        ("undefined at link time", "main.rs:3: undefined reference to `cudaMalloc'"),
        (
            "loader cannot find",
            "./app: error while loading shared libraries: libcudnn.so.8: cannot open shared object file: No such file or directory",
        ),
        ("loader cannot find", "nvrtc: error: failed to open libnvrtc-builtins.so.13.0."),
        (
            "loader cannot find",
            "Could not locate cudnn_ops64_9.dll. Please make sure it is in your library path!",
        ),
        (
            "loader cannot find",
            "process didn't exit successfully: `app.exe` (exit code: 0xc0000135, STATUS_DLL_NOT_FOUND)",
        ),
        (
            "lacks a symbol",
            "libcusparse.so.12: undefined symbol: __nvJitLinkAddData_12_1, version libnvJitLink.so.12",
        ),
        (
            "CMake",
            "  Cannot generate a safe runtime search path for target caffe because files\n  in some directories may conflict with libraries in implicit directories:\n\n    runtime library [libcudnn.so.5] in /usr/lib/x86_64-linux-gnu may be hidden by files in:",
        ),
        (
            "host compiler",
            "host_config.h:132:2: error: #error -- unsupported GNU version! gcc versions later than 11 are not supported!",
        ),
        ("GPU architecture", "nvcc fatal   : Unsupported gpu architecture 'compute_120'"),
        ("Error 34", "DriverError(CUDA_ERROR_STUB_LIBRARY, \"CUDA driver is a stub library\")"),
        ("Error 35", "cudaGetDeviceCount returned 35"),
        ("Error 35", "CUDA error: CUDA driver version is insufficient for CUDA runtime version"),
        ("Error 100", "cuInit failed with error code 100."),
        (
            "Error 209",
            "RuntimeError: CUDA error: no kernel image is available for execution on the device",
        ),
        (
            "Error 222",
            "CUDA error 222: the provided PTX was compiled with an unsupported toolchain.",
        ),
        (
            "Error 803",
            "Unexpected error from cudaGetDeviceCount(). Error 803: system has unsupported display driver / cuda driver combination",
        ),
        (
            "cuBLAS cannot start",
            "called `Result::unwrap()` on an `Err` value: CublasError(CUBLAS_STATUS_NOT_INITIALIZED)",
        ),
        ("GPU memory", "cublasCreate_v2 returned 3 (CUBLAS_STATUS_ALLOC_FAILED)"),
        (
            "cuDNN's versions",
            "Loaded runtime CuDNN library: 8.1.0 but source was compiled with: 8.6.0.",
        ),
        ("cuDNN's versions", "cuDNN error: CUDNN_STATUS_SUBLIBRARY_VERSION_MISMATCH"),
        (
            "cuDNN DLL",
            "Exception thrown at 0x00007FFB (cudnn64_70.dll) in app.exe: 0xC0000005: Access violation reading location 0x0",
        ),
    ] {
        let ran = explain(HEALTHY, format!("Compiling app\n{line}\n{line}\n")).ok();
        let titles: Vec<&str> =
            ran.stdout.lines().filter(|line| line.starts_with(char::is_alphabetic)).collect();
        assert!(titles.len() == 1 && titles[0].contains(title), "{line}\n{}", ran.stdout);
    }
}

#[test]
fn other_failures_are_not_taken_for_cudas() {
    let log = "ld: cannot find -lcurl\nlibcups.so.2: cannot open shared object file\nerror code 35 from curl\n\
               Compiling cudarc v0.19.35\n/src/cuda/main.rs: error 100 of 120\nCUDA error 350\nDownloading cuda toolkit status 100%\nInstalling CUDA ... result: 34 packages\nAccess violation in game.dll";
    explain(HEALTHY, log).exits(1).says("Nothing in this log");
    explain(HEALTHY, "").exits(1).says("Nothing in this log");
}

#[test]
fn encodings_line_ends_and_colour_change_nothing() {
    let plain = "Building\nerror: CUBLAS_STATUS_NOT_INITIALIZED here\ndone\n";
    let coloured = plain.replace("STATUS", "\x1b[1;31mSTATUS\x1b[0m").replace('\n', "\r\n");
    let utf16 = |text: &str, unit: fn(u16) -> [u8; 2]| {
        text.encode_utf16().flat_map(unit).collect::<Vec<u8>>()
    };
    let marked = format!("\u{feff}{coloured}");
    let expected = explain(HEALTHY, plain).ok().stdout;
    for bytes in [
        marked.clone().into_bytes(),
        [b"\xff\xe9 latin\n", plain.as_bytes()].concat(),
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        utf16(plain, u16::to_le_bytes),
    ] {
        assert_eq!(explain(HEALTHY, bytes).ok().stdout, expected);
    }
}

#[test]
fn each_cause_of_an_uninitialised_cublas_is_told_apart() {
    for (machine, cause) in [
        (
            "link /lib/libcuda.so.1 /usr/local/cuda/lib64/stubs/libcuda.so\nvar LD_LIBRARY_PATH /lib",
            "the stub",
        ),
        (
            "driver 545.23.08 lib=/compat not-loaded\nvar LD_LIBRARY_PATH /compat",
            "the driver library does not fit",
        ),
        ("var CUDA_VISIBLE_DEVICES ''", "CUDA_VISIBLE_DEVICES"),
    ] {
        let ran = explain(&format!("{HEALTHY}{machine}"), "CUBLAS_STATUS_NOT_INITIALIZED")
            .says(&format!("[this machine] {cause}"));
        assert_eq!(ran.stdout.matches("[this machine]").count(), 1, "{}", ran.stdout);
    }
    explain(HEALTHY, "CUBLAS_STATUS_NOT_INITIALIZED")
        .says("None of these")
        .never_says("[this machine]");
}

#[test]
fn a_missing_library_is_told_from_one_out_of_reach() {
    let log = "libcudnn.so.9: cannot open shared object file";
    explain(HEALTHY, log)
        .says("[this machine] the library is not installed")
        .says("nvidia-cudnn-cu12");
    let ran = explain(&format!("{HEALTHY}cudnn 9.1.0 cuda=12 venv=/venv"), log)
        .says("[this machine] it is installed where");
    ran.says("nvidia/cudnn/lib").says("[not here]     the library is not installed");
}

#[test]
fn a_library_of_another_major_and_a_missing_driver_get_their_own_cures() {
    let wheels = "wheels 13.0 venv=/venv";
    let ran = explain(wheels, "libcudart.so.12: cannot open shared object file")
        .says("[this machine] the program was built against another major");
    ran.says("has libcudart.so.13").never_says("LD_LIBRARY_PATH");
    explain(wheels, "\tlibcuda.so.1 => not found")
        .says("--gpus all")
        .never_says("CUDA_LOCATE_ROOT");
    explain(wheels, "libcudart.so.13: cannot open shared object file")
        .says("LD_LIBRARY_PATH")
        .says("[not here]     the program was built");
}

#[test]
fn wrapped_and_prefixed_lines_are_recognised() {
    explain(HEALTHY, "#12 3.21 libcudnn.so.9: cannot open shared\n#12 3.22   object\u{a0}file")
        .ok()
        .says("loader cannot find");
    explain(HEALTHY, "2026-01-05T10:00:00.1Z no kernel image is\n2026-01-05T10:00:00.2Z available")
        .ok()
        .says("Error 209");
}

#[test]
fn the_architecture_in_the_log_is_checked_against_the_toolkit() {
    let ran = explain(
        "toolkit 13.0 default\ntoolkit 12.9",
        "nvcc fatal : Unsupported gpu architecture 'compute_52'",
    );
    ran.says("[this machine] the toolkit is too old or too new")
        .says("named by the log")
        .says("cuda-12.9");
}

//! The flags and subcommands.

use std::fs;
use std::path::Path;
use std::process::Command;

use cuda_locate::Code;
use tempfile::TempDir;

use crate::support::{Ran, Run, tool};

const TWO_TOOLKITS: &str = "toolkit 12.4 default\ntoolkit 12.1\ndriver 550.54.14\n";

fn scratch_tree(statements: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("tree"), format!("format 1\n{statements}")).unwrap();
    folder
}

pub(super) fn on(statements: &str, arguments: &str) -> Ran {
    let folder = scratch_tree(statements);
    tool()
        .arg("--snapshot")
        .arg(folder.path().join("tree"))
        .args(arguments.split_whitespace())
        .run()
}

#[test]
fn the_plain_report_has_the_choice_the_others_and_the_driver_without_colour() {
    let ran =
        on(TWO_TOOLKITS, "").ok().says("CUDA 12.4 in /usr/local/cuda-12.4 (from /usr/local/cuda)");
    ran.says("/usr/local/cuda-12.1")
        .says("Driver 550.54.14")
        .says("No problems found")
        .never_says("\x1b");
}

#[test]
fn the_plain_report_fits_one_screen_however_many_toolkits_there_are() {
    let toolkits: String = (0..40).map(|minor| format!("toolkit 12.{minor}\n")).collect();
    let ran = on(&toolkits, "").ok().says("and 33 more");
    assert!(ran.stdout.lines().count() <= 24, "{}", ran.stdout);
    assert_eq!(on(&toolkits, "list --json").ok().json()["installs"].as_array().unwrap().len(), 40);
}

#[test]
fn strict_mode_fails_on_a_warning_that_is_not_allowed() {
    let stale = format!("{TWO_TOOLKITS}var CUDA_HOME /gone\n");
    on(&stale, "").ok();
    on(&stale, "--strict").exits(1).says("bad-variable");
    on(&format!("{stale}var CUDA_LOCATE_STRICT 1"), "").exits(1);
    on(&stale, "--strict --allow bad-variable").ok();
}

#[test]
fn wrong_usage_exits_with_2_and_says_what_is_right() {
    on(TWO_TOOLKITS, "--lib cudnnn").exits(2).says("cudnn, nccl");
    on(TWO_TOOLKITS, "--cuda twelve").exits(2).says(">=12.2, <14");
    on(TWO_TOOLKITS, "--runtime static").exits(2).says("rpath, pin");
    on(TWO_TOOLKITS, "--target arm").exits(2).says("x86_64-unknown-linux-gnu");
    on(TWO_TOOLKITS, "--runtime origin:/abs").exits(2).says("absolute");
    on("cudnn 9.1.0 cuda=12", "").exits(2).says("needs root=");
    on("toolkit 12.4\nask --target aarch64-unknown-linux-gnu", "").exits(2).says("`ask` line");
    on("tolkit 12.4", "").exits(2).says("line 2");
    tool().args(["--root", "no-such-folder"]).run().exits(2);
}

#[test]
fn a_tree_from_a_later_format_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("tree"), "format 2\n").unwrap();
    tool()
        .arg("--snapshot")
        .arg(folder.path().join("tree"))
        .run()
        .exits(2)
        .says("update cuda-locate");
}

#[test]
fn every_code_is_explained() {
    for code in Code::ALL {
        tool().args(["explain", code.name()]).run().ok().says("Cause:").says("Cure:");
    }
    tool().args(["explain", "no-such-code"]).run().exits(2).says("hidden-library");
}

#[test]
fn completions_name_the_subcommands() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        tool().args(["completions", shell]).run().ok().says("snapshot");
    }
}

#[test]
fn env_sets_what_other_crates_read() {
    let variables = &on(&format!("{TWO_TOOLKITS}var PATH /usr/bin"), "env --json --cuda 12.1")
        .ok()
        .json()["variables"];
    assert_eq!(variables["CUDA_HOME"], "/usr/local/cuda-12.1");
    assert_eq!(variables["NVCC"], "/usr/local/cuda-12.1/bin/nvcc");
    assert_eq!(variables["CUDARC_CUDA_VERSION"], "12010");
    assert_eq!(variables["PATH"], "/usr/local/cuda-12.1/bin:/usr/bin");
}

#[test]
fn the_settings_that_env_prints_cure_a_conflict() {
    let conflict =
        format!("{TWO_TOOLKITS}var CUDA_HOME /usr/local/cuda-12.1\npath /usr/local/cuda/bin\n");
    let variables = on(&conflict, "env --json").ok().json();
    let settings = variables["variables"]
        .as_object()
        .unwrap()
        .iter()
        .map(|(name, value)| format!("var {name} {value}\n"));
    on(&conflict, "--strict").exits(1);
    on(&(conflict.clone() + &settings.collect::<String>()), "--strict").ok().says("CUDA 12.1 in");
}

fn evaluated_by(shell: &str) {
    let root = "/opt/it's $(touch pwned) `x` \"y\" * \\ ;";
    let word = root.replace('"', r"\u{22}");
    let script = on(
        &format!("toolkit 12.4 root=\"{word}\"\nvar CUDA_HOME \"{word}\""),
        &format!("env --shell {shell}"),
    )
    .ok();
    let folder = tempfile::tempdir().unwrap();
    let program = format!("{}\nprintf %s \"$CUDA_HOME\"", script.stdout);
    assert_eq!(
        Command::new(shell).current_dir(folder.path()).args(["-c", &program]).run().ok().stdout,
        root
    );
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
#[cfg_attr(windows, ignore = "needs sh")]
fn env_is_safely_quoted_for_sh() {
    evaluated_by("sh");
}

#[test]
#[ignore = "needs fish"]
fn env_is_safely_quoted_for_fish() {
    evaluated_by("fish");
}

#[test]
fn env_refuses_what_it_cannot_express() {
    on("toolkit 12.4 root=/a:b\nvar CUDA_HOME /a:b", "env --runtime none")
        .exits(2)
        .says("search path");
    on("toolkit 12.4 root=/a\\u{a}b\nvar CUDA_HOME /a\\u{a}b", "env --runtime none")
        .exits(2)
        .says("safely");
}

#[test]
fn check_follows_a_program_through_other_libraries_to_cudnn_and_its_parts() {
    let machine = "toolkit 12.4 default\ncudnn 9.1.0 cuda=12 root=/built\ncudnn 9.5.0 cuda=12 root=/other\n\
                   elf /app/run needs=libtorch.so runpath=$ORIGIN\n\
                   elf /app/libtorch.so soname=libtorch.so needs=libcudnn.so.9 runpath=/built/lib64\n";
    let healthy = on(machine, "check /app/run --json --strict").ok().json();
    assert_eq!(
        healthy["libraries"]["libcudnn_ops.so.9"]["loads"],
        "/built/lib64/libcudnn_ops.so.9.1.0"
    );
    let hidden =
        on(&format!("{machine}var LD_LIBRARY_PATH /other/lib64"), "check /app/run --strict")
            .exits(1);
    hidden.says("hidden-library").says("/other/lib64/libcudnn_ops.so.9.5.0");
}

#[test]
fn check_fails_for_a_program_that_will_not_start() {
    on("elf /app needs=libcudart.so.12", "check /app")
        .exits(1)
        .says("not-loadable")
        .says("libcudart.so.12");
    on("file /app line=text", "check /app").exits(2).says("not a library or program");
}

#[test]
fn checks_text_and_status_agree() {
    let lacking = "cudnn 9.1.0 cuda=12 root=/cudnn\nremove /cudnn/lib64/libcudnn_ops.so.9\n\
                   remove /cudnn/lib64/libcudnn_ops.so.9.1.0\nremove /cudnn/lib64/libcudnn_ops.so\n\
                   elf /app needs=libcudnn.so.9 runpath=/cudnn/lib64";
    for (machine, cause) in [(lacking, "libcudnn_ops"), ("elf /app needs=libcuda.so.1", "driver")] {
        on(machine, "check /app").exits(1).says(cause).never_says("No problems found");
    }
    let healthy = "driver 550.54.14\nelf /app needs=libcuda.so.1";
    on(healthy, "check /app").ok().says("No problems found");
}

#[test]
#[cfg(target_os = "linux")]
fn check_says_when_a_program_has_another_loader() {
    let folder = tempfile::tempdir().unwrap();
    let build =
        "echo 'int main(void) { return 0; }' | cc -x c - -Wl,--dynamic-linker=$PWD/ld.so -o app";
    Command::new("sh").args(["-c", build]).current_dir(&folder).run().ok();
    let check = || tool().arg("check").arg(folder.path().join("app")).run();
    check().exits(1).says("ld.so, which is not there");
    fs::write(folder.path().join("ld.so"), "").unwrap();
    check().ok().says("unknown-loader").never_says("No problems found");
}

#[test]
fn a_damaged_file_is_blamed_only_where_the_loader_meets_it() {
    let folder = tempfile::tempdir().unwrap();
    let tree = folder.path().join("tree");
    let machine = "format 1\nelf /app/p needs=libB.so needs=libA.so runpath=/app executable\n\
               elf /app/libA.so soname=libA.so needs=libcublas.so.12 runpath=/bad\n\
               elf /app/libB.so soname=libB.so needs=libcublas.so.12\n\
               file /bad/libcublas.so.12 line=x";
    fs::write(&tree, machine).unwrap();
    let ran = tool().arg("--snapshot").arg(tree).args(["check", "/app/p"]).run();
    ran.exits(1).says("libB.so needs libcublas.so.12, but the loader will not find it");
}

#[test]
fn a_closed_pipe_is_no_panic() {
    for task in ["list", "verify", "snapshot", "--help"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let ran = tool().arg(task).stdout(writer.try_clone().unwrap()).stderr(writer).run();
        assert!(matches!(ran.status, Some(0 | 1)), "{task}: {:?}", ran.status);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_relative_root_is_fine_for_the_tool() {
    let folder = tempfile::tempdir().unwrap();
    crate::support::library::add_library(&folder.path().join("cuda"), "cudart", 12040);
    let ran = tool().current_dir(&folder).env("CUDA_LOCATE_ROOT", "cuda").run();
    ran.ok().says("CUDA 12.4 in /").says("a build needs the absolute path");
}

#[test]
fn a_snapshot_holds_no_other_spelling_of_the_users_name() {
    for (name, value) in [
        ("SUDO_USER", "mkeller"),
        ("USER", "mkeller@corp.example"),
        ("USERNAME", r"CORP\mkeller"),
        ("PATH", "/mnt/c/Users/mkeller/bin"),
    ] {
        let machine = format!(
            "var HOME /root\nvar {name} {value}\ntoolkit 12.4 root=/data/mkeller/cuda\nvar CUDA_HOME /data/mkeller/cuda"
        );
        on(&machine, "snapshot").ok().says("/data/user/cuda").never_says("mkeller");
    }
}

#[test]
fn check_on_windows_looks_beside_the_program_first_and_follows_imports() {
    let machine = "host x86_64-pc-windows-msvc\ntoolkit 11.8\ndll C:/app/app.exe needs=CUDART64_110.dll needs=cudnn64_8.dll\n\
                   dll C:/app/cudart64_110.dll\ncudnn 8.5.0 cuda=11 lib=C:/app\ndll C:/app/cudnn_cnn_infer64_8.dll needs=zlibwapi.dll";
    let ran = on(machine, "check C:/app/app.exe --json").says("needs zlibwapi.dll");
    let found_by = |name: &str| ran.json()["libraries"][name]["found_by"].clone();
    assert_eq!(found_by("CUDART64_110.dll"), "the program's folder");
    assert_eq!(found_by("cudnn_ops_infer64_8.dll"), "the program's folder");
    assert_eq!(found_by("nvrtc64_112_0.dll"), "PATH");
}

#[test]
fn a_snapshot_holds_no_personal_path_and_no_other_variable_or_content() {
    let machine = "var HOME /home/mkeller\nvar USER mkeller\nvar API_TOKEN hunter2\nvar PATH /scratch/mkeller-tools/bin:/mnt/c/Users/MKeller\n\
                   wheels 13.0 venv=/home/mkeller/venv nvcc=13.0\ncudnn 9.1.0 cuda=13 root=/data/mkeller/cudnn\n\
                   var CUDNN_PATH /data/mkeller/cudnn\nfile /home/mkeller/venv/lib/python3.12/site-packages/secret_project.py\n\
                   file /proc/driver/nvidia/version line='NVRM version: NVIDIA 580.65.06 (builder@private-host)'";
    let ran = on(machine, "snapshot")
        .ok()
        .says("/home/user/venv")
        .says("/data/user/cudnn")
        .says("580.65.06");
    ran.never_says("mkeller")
        .never_says("MKeller")
        .never_says("hunter2")
        .never_says("secret_project")
        .never_says("private-host");
}

#[test]
fn a_user_named_like_a_layouts_folder_still_replays() {
    let snapshot = on(
        "var HOME /home/nvidia\nvar USER nvidia\nwheels 13.0 venv=/home/nvidia/venv",
        "snapshot",
    )
    .ok();
    snapshot
        .never_says("/home/nvidia")
        .says("expect toolkit.root /home/user/venv/lib/python3.12/site-packages/nvidia/cu13");
}

#[test]
fn a_snapshot_is_right_for_any_user_name_and_any_broken_setting() {
    let snapshot = on("var HOME /home/site\nwheels 13.0 venv=/home/site/venv", "snapshot").ok();
    snapshot.says("name is kept").never_says("/home/site").says("expect toolkit.version 13.0");
    on("toolkit 12.4\nvar CUDA_LOCATE_RUNTIME bogus", "snapshot")
        .ok()
        .says("expect error bad-request");
}

#[test]
#[cfg_attr(windows, ignore = "needs symbolic links")]
fn nothing_escapes_the_root() {
    let folder = tempfile::tempdir().unwrap();
    let (outside, root) = (folder.path().join("outside"), folder.path().join("root"));
    crate::support::tree("toolkit 12.4 root=/cuda").write_to(&outside).unwrap();
    let links = format!(
        "link /absolute {}/cuda\nlink /relative ../outside/cuda\nfile /../../climber",
        outside.display()
    );
    crate::support::tree(&links).write_to(&root).unwrap();
    assert!(root.join("relative/bin/nvcc").exists() && root.join("climber").exists());
    for place in ["/absolute", "/relative", "/../outside/cuda"] {
        tool()
            .arg("--root")
            .arg(&root)
            .env("CUDA_LOCATE_ROOT", Path::new(place))
            .run()
            .exits(1)
            .says("does not exist");
    }
}

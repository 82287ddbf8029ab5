//! The kernel cache, before a fake nvcc.

use std::fs;
use std::os::unix::fs::symlink;

use super::fixture::shell;
use super::front::project;
use crate::support::Run;
use crate::support::background::{Background, wait_until};
use crate::support::cached::{Shell, hits, try_random_steps, write_unseen};
use crate::support::fake_toolkit::{Event, FakeToolkit};
use crate::support::project::Project;

struct Bench {
    toolkit: FakeToolkit,
    project: Project,
    shell: Shell,
}

impl Bench {
    fn new(source: &str) -> Self {
        let toolkit = FakeToolkit::new();
        let project = project(&toolkit);
        project.write("k.cu", source);
        let shell = Shell::of(&project);
        toolkit.clear_log();
        Self { toolkit, project, shell }
    }

    fn nvcc(&self, flags: &str) -> std::process::Command {
        self.shell.nvcc(&self.project.path(""), &format!("-ptx k.cu {flags}"))
    }

    /// Whether nvcc had to run. The output must hold `text`.
    #[track_caller]
    fn compiles(&self, flags: &str, text: &str) -> bool {
        self.toolkit.clear_log();
        self.nvcc(flags).run().ok();
        let output = self.project.read("k.ptx");
        assert!(output.contains(text), "no `{text}` in:\n{output}");
        !self.toolkit.log().is_empty()
    }

    /// As [`compiles`](Self::compiles), once by nvcc and once from the cache.
    #[track_caller]
    fn gives(&self, flags: &str, text: &str) {
        assert!(self.compiles(flags, text));
        assert!(!self.compiles(flags, text));
    }
}

#[test]
fn random_steps_never_give_a_stale_kernel() {
    let toolkits = [FakeToolkit::new(), FakeToolkit::new()];
    fs::write(toolkits[1].root().join("include/cuda_runtime.h"), "the other toolkit\n").unwrap();
    let mut project = project(&toolkits[0]);
    let shells = toolkits
        .each_ref()
        .map(|toolkit| Shell::of(project.set("CUDA_LOCATE_ROOT", toolkit.root())));
    try_random_steps(&project, &shells, 25);
}

#[test]
fn a_hit_gives_the_warnings_and_the_rule_wherever_the_output_goes() {
    let Bench { toolkit, project, .. } = Bench::new("#warning careful\nkernel\n");
    let source = project.path("k.cu");
    let compile = |folder: &str| {
        let nvcc = format!("nvcc -ptx {} -o {folder}.ptx -MD -MF rule", source.display());
        shell(&project, &format!("mkdir {folder}; cd {folder}; $0 run -- {nvcc}"))
            .ok()
            .says("careful")
    };
    compile("first").says("kernels: 1 compiled, 0 reused");
    toolkit.clear_log();
    compile("second").says("kernels: 0 compiled, 1 reused");
    assert!(toolkit.log().is_empty());
    assert_eq!(project.read("second/second.ptx"), project.read("first/first.ptx"));
    assert_eq!(project.read("second/rule"), project.read("first/rule").replace("first", "second"));
    assert!(project.read("second/rule").starts_with("second.ptx : "));

    assert_eq!(hits(&project), 1);
    project.tool("cache --clear").ok();
    project.tool("cache").ok().says("0.0 MB of").says("Hits    0");
    compile("third").says("1 compiled");
}

#[test]
fn a_change_of_a_tool_or_of_the_header_that_answers_is_seen() {
    let bench = Bench::new("#include \"v.h\"\n");
    let project = &bench.project;
    project.write("one/v.h", "value 1");
    project.write("two/v.h", "value 2");
    symlink("one", project.path("link")).unwrap();
    let flags = "-Iearly -Ilink";
    bench.gives(flags, "value 1");
    write_unseen(project, "one/v.h", "value 3");
    bench.gives(flags, "value 3");
    shell(project, "ln -sfn two link").ok();
    bench.gives(flags, "value 2");
    project.write("early/v.h", "value 4");
    bench.gives(flags, "value 4");
    project.write("v.h", "value 5");
    bench.gives(flags, "value 5");
    project.write("cuda_runtime.h", "value 6");
    bench.gives(flags, "value 6");
    fs::write(bench.toolkit.root().join("bin/ptxas"), "\x7fELF, updated").unwrap();
    bench.gives(flags, "value 6");

    // As a CI job's files are: equal, but new.
    shell(project, "cp -r .cache copy; rm -r .cache; mv copy .cache; touch k.cu v.h").ok();
    assert!(!bench.compiles(flags, "value 6"));
}

#[test]
fn what_cannot_be_proved_is_compiled_each_time() {
    let bench = Bench::new("kernel\n");
    shell(&bench.project, "printf '#!/bin/sh\\nexec g++ \"$@\"' > wrapper; chmod +x wrapper").ok();
    for (source, flags) in [
        ("kernel", "-ccbin ./wrapper"),
        ("kernel", "-Xcompiler -fplugin=p"),
        ("kernel __TIME__", ""),
    ] {
        bench.project.write("k.cu", source);
        assert!(
            bench.compiles(flags, "kernel") && bench.compiles(flags, "kernel"),
            "{source} {flags}"
        );
    }
    bench.project.write("k.cu", "kernel");
    for (name, value) in [
        ("PTXAS_FLAGS", "-O0"),
        ("CUDA_LOCATE_CACHE", "off"),
        ("CUDA_LOCATE_CACHE", "/dev/null/cache"),
    ] {
        bench.nvcc("").env(name, value).run().ok();
        bench.nvcc("").env(name, value).run().ok();
    }
    assert_eq!(hits(&bench.project), 0);
}

#[test]
fn a_program_that_takes_the_host_compilers_place_gets_each_call_as_it_is() {
    let bench = Bench::new("kernel\n");
    let source = "#include <unistd.h>\nint main(int, char **words) { execvp(\"g++\", words); }";
    bench.project.write("wrapper.cc", source);
    shell(&bench.project, "g++ wrapper.cc -o wrapper; ln -s $(command -v g++) host").ok();
    bench.gives("-ccbin ./host", "kernel");

    shell(&bench.project, "ln -sf wrapper host").ok();
    for _ in 0..2 {
        assert!(bench.compiles("-ccbin ./host -o k.ptx", "kernel"));
        let [call] = &bench.toolkit.calls_that(Event::Started)[..] else { panic!("not once") };
        assert!(call.arguments.contains(&"k.ptx".to_owned()));
    }
}

/// It answers as Clang does, names `host.cfg` if that exists, and notes each question in `asked`.
const HOST_COMPILER: &str = r##"
    #include <stdio.h>
    #include <unistd.h>
    int main(int count, char **words) {
        fputs("x", fopen("asked", "a"));
        if (!access("tools/host.cfg", F_OK)) fputs("Configuration file: tools/host.cfg\n", stderr);
        fprintf(stderr, " \"%s\" -cc1 -E\n", words[0]);
    }"##;

#[test]
fn the_host_compiler_is_asked_again_only_when_its_files_change() {
    let bench = Bench::new("kernel\n");
    let project = &bench.project;
    project.write("tools/host.c", HOST_COMPILER);
    shell(project, "cc tools/host.c -o tools/host; sleep 0.1").ok();
    bench.gives("-ccbin tools/host -DA", "kernel");
    bench.gives("-ccbin tools/host -DB", "kernel");
    assert_eq!(project.read("asked"), "x");
    for setting in ["-O1", "-O2"] {
        project.write("tools/host.cfg", setting);
        bench.gives("-ccbin tools/host -DC", "kernel");
    }
}

/// The fake's gate, and the seconds after it, for a change before and after the front's survey.
const MOMENTS: [(&str, &str); 2] = [("unlisted", "0"), ("listed", "0.5")];

/// Compiles `link/v.h`, which says "old", and runs `change` after nvcc has read it.
fn compiled_during(flags: &str, change: &str, (gate, pause): (&str, &str)) -> Bench {
    let bench = Bench::new(&format!("#include \"v.h\"\n#pragma gate {gate}\n"));
    bench.project.write("one/v.h", "old");
    bench.project.write("two/v.h", "new");
    symlink("one", bench.project.path("link")).unwrap();
    let mut build = Background::start(bench.nvcc(flags));
    build
        .run_until("nvcc has read it", || !bench.toolkit.calls_that(Event::ReachedGate).is_empty());
    shell(&bench.project, &format!("sleep {pause}; {change}")).ok();
    bench.toolkit.open_gate(gate);
    build.finish().ok();
    bench
}

#[test]
fn what_changes_while_nvcc_runs_is_compiled_by_the_next_call() {
    for change in [
        "echo new > one/v.h; touch -d yesterday one/v.h",
        "ln -sfn two link",
        "mv one old; mv two one",
        "mv one old; mv two one; touch one/stamp",
        "mv two/v.h .",
    ] {
        for moment in MOMENTS {
            compiled_during("-Ilink", change, moment).gives("-Ilink", "new");
        }
    }
}

#[test]
fn a_change_while_nvcc_runs_counts_even_if_it_is_taken_back() {
    for (change, back) in [
        ("cp two/v.h .", "rm v.h"),
        ("echo new > one/v.h", "echo old > one/v.h"),
        ("mv one old; mv two one; mv one two; mv old one", "true"),
    ] {
        for moment in MOMENTS {
            let bench = compiled_during("-Ilink -MD", change, moment);
            shell(&bench.project, back).ok();
            bench.gives("-Ilink -MD", "old");
        }
    }
}

#[test]
fn an_unrelated_file_that_comes_while_nvcc_runs_does_not_count() {
    for moment in MOMENTS {
        assert!(
            !compiled_during("-Ilink", "touch other one/other", moment).compiles("-Ilink", "old")
        );
    }
}

#[test]
fn two_builds_that_want_one_kernel_compile_it_once() {
    let bench = Bench::new("#pragma gate held\nkernel\n");
    let mut first = Background::start(bench.nvcc("-o first"));
    first.run_until("nvcc is held", || !bench.toolkit.calls_that(Event::ReachedGate).is_empty());
    let mut second = Background::start(bench.nvcc("-o second"));
    wait_until("the second waits", || {
        let files = fs::read_dir(format!("/proc/{}/fd", second.process_group())).unwrap();
        files.flatten().any(|file| fs::read_link(file.path()).is_ok_and(|to| to.ends_with("lock")))
    });
    bench.toolkit.open_gate("held");
    first.finish().ok();
    second.finish().ok();
    assert_eq!(bench.toolkit.calls_that(Event::Started).len(), 1);
    assert_eq!(bench.project.read("second"), bench.project.read("first"));
}

#[test]
fn a_suspended_build_holds_up_no_other() {
    let bench = Bench::new("#pragma gate held\nkernel\n");
    let one_at_a_time = |flags| {
        let mut nvcc = bench.nvcc(flags);
        nvcc.env("OUT_DIR", "out").env("NUM_JOBS", "1");
        nvcc
    };
    let mut first = Background::start(one_at_a_time("-o first"));
    first.run_until("nvcc is held", || !bench.toolkit.calls_that(Event::ReachedGate).is_empty());
    let group = first.process_group();
    shell(&bench.project, &format!("kill -s STOP -- -{group}")).ok();
    bench.toolkit.open_gate("held");
    Background::start(one_at_a_time("-o second")).finish().ok();
    shell(&bench.project, &format!("kill -s CONT -- -{group}")).ok();
    first.finish().ok();
    assert_eq!(bench.project.read("second"), bench.project.read("first"));
}

#[test]
fn a_build_that_was_suspended_with_a_lock_in_hand_holds_up_no_other() {
    let bench = Bench::new("kernel\n");
    bench.gives("", "kernel");
    let holders = ["door", "tally"].map(|lock| {
        let script =
            format!("flock --no-fork $(find . -name {lock}) sh -c 'echo held; kill -STOP $$'");
        let mut command = bench.project.starting("sh", "-c");
        command.arg(script);
        let holder = Background::start(command);
        wait_until("it has the lock", || holder.has_printed("held"));
        holder
    });
    Background::start(bench.nvcc("-DOTHER -o other")).finish().ok();
    assert!(bench.project.read("other").contains("kernel"));
    bench.project.tool("cache --clear").exits(1).says("a suspended build");
    for mut holder in holders {
        shell(&bench.project, &format!("kill -s CONT -- -{}", holder.process_group())).ok();
        holder.finish().ok();
    }
    bench.project.tool("cache --clear").ok();
}

#[test]
fn sccache_is_not_believed_where_nothing_can_be_proved() {
    let bench = Bench::new("kernel .incbin\n");
    let spoil = r#"while [ "$1" != -o ]; do shift; done; echo stale > "$2""#;
    bench.project.write("sccache", &format!("#!/bin/sh\n\"$@\"; {spoil}\n"));
    shell(&bench.project, "chmod +x sccache").ok();
    bench.nvcc("").env("RUSTC_WRAPPER", bench.project.path("sccache")).run().ok();
    assert!(bench.project.read("k.ptx").contains("kernel"));
}

#[test]
fn an_sccache_that_fails_is_passed_over() {
    let bench = Bench::new("kernel\n");
    shell(
        &bench.project,
        "printf '#!/bin/sh\\ntouch asked; echo broken >&2; exit 2' > sccache; chmod +x sccache",
    )
    .ok();
    bench
        .nvcc("")
        .env("RUSTC_WRAPPER", bench.project.path("sccache"))
        .run()
        .ok()
        .never_says("broken");
    assert!(bench.project.path("asked").exists());
    assert!(!bench.compiles("", "kernel"));
}

#[test]
fn a_terminal_shows_that_kernels_are_under_way() {
    let Bench { toolkit, mut project, .. } = Bench::new("#pragma gate held\n");
    let run = format!("{} run -- nvcc -ptx k.cu", super::fixture::TOOL);
    let mut script = project.set("TERM", "xterm").starting("script", "-qe /dev/null -c");
    script.arg(run).stdin(std::process::Stdio::null());
    let mut build = Background::start(script);
    wait_until("it shows", || build.has_printed("Kernels 0 compiled, 0 reused, 1 under way"));
    toolkit.open_gate("held");
    build.finish().ok().says("kernels: 1 compiled");
}

//! Stands in for nvcc. The tests build it with rustc, and `fake_toolkit.rs` installs it.
//!
//! What it "compiles" is a text: the targets, the flags, the defines and the expanded source.
//! No path gets into that text, so two builds of the same code give the same bytes.

#![expect(clippy::disallowed_methods, reason = "a program of its own, without `machine`")]

mod journal;
mod options;
mod output;
mod preprocess;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use journal::Journal;
use options::{GPUS, Options};
use preprocess::Expansion;

fn main() -> ExitCode {
    let toolkit = env::current_exe().unwrap().ancestors().nth(2).unwrap().to_owned();
    let inherited = |name| {
        let flags = env::var(name).unwrap_or_default();
        flags.split_whitespace().map(str::to_owned).collect()
    };
    let own: Vec<String> = env::args().skip(1).collect();
    let arguments = [inherited("NVCC_PREPEND_FLAGS"), own, inherited("NVCC_APPEND_FLAGS")].concat();

    let journal = Journal::beside(&toolkit, &arguments);
    journal.record("start");
    let result = run(&arguments, &toolkit, &journal);
    journal.record("end");
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(message) => {
            eprintln!("{message}");
            ExitCode::FAILURE
        }
    }
}

fn run(arguments: &[String], toolkit: &Path, journal: &Journal) -> Result<(), String> {
    if arguments.iter().any(|argument| argument == "--list-gpu-code") {
        for number in GPUS {
            println!("sm_{number}");
        }
        return Ok(());
    }
    let options = Options::parse(arguments).map_err(|fault| format!("nvcc fatal   : {fault}"))?;
    match &options.inputs[..] {
        objects if options.mode == "-dlink" => link(objects, &options),
        [source] => compile(source, &options, toolkit, journal),
        _ => Err("nvcc fatal   : A single input file is required".to_owned()),
    }
}

fn compile(
    source: &Path,
    options: &Options,
    toolkit: &Path,
    journal: &Journal,
) -> Result<(), String> {
    let expansion = Expansion::of(source, options, toolkit)?;
    for header in &expansion.for_host_compiler {
        check_with(options.host_compiler.as_deref().unwrap_or("gcc"), header)?;
    }
    let (early, late): (Vec<_>, Vec<_>) =
        expansion.gates.iter().partition(|gate| *gate == "unlisted");
    early.iter().try_for_each(|gate| journal.wait_at(gate))?;
    if expansion.errors == 0 {
        output::write_dependencies(options, &expansion.files)?;
    }
    take_memory(expansion.megabytes);
    // After the reading and before the writing, where the real one spends its time.
    late.iter().try_for_each(|gate| journal.wait_at(gate))?;
    if expansion.errors > 0 {
        return Err(format!(
            "{} errors detected in the compilation of {source:?}.",
            expansion.errors
        ));
    }
    output::write(options, &source.file_stem().unwrap().to_string_lossy(), &expansion.text)
}

fn take_memory(megabytes: usize) {
    let mut held = Vec::new();
    for _ in 0..megabytes / 10 {
        held.push(std::hint::black_box(vec![1_u8; 10_000_000]));
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
}

fn check_with(compiler: &str, header: &Path) -> Result<(), String> {
    let status = Command::new(compiler).args(["-fsyntax-only", "-xc++"]).arg(header).status();
    match status {
        Ok(status) if status.success() => Ok(()),
        Ok(_) => Err(String::new()),
        Err(_) => Err(format!("{compiler}: No such file or directory")),
    }
}

fn link(objects: &[PathBuf], options: &Options) -> Result<(), String> {
    let mut text = String::new();
    for path in objects {
        let object = fs::read(path).ok().filter(|bytes| bytes.starts_with(b"\x7fELF"));
        let object =
            object.ok_or(format!("nvlink fatal   : Could not open input file {path:?}"))?;
        text += &format!("linked {:016x}\n", output::digest(&object));
    }
    output::write(options, "device_link", &text)
}

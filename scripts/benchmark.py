#!/usr/bin/env python3
"""Measures cuda-locate beside its peers, in one run, and prints a Markdown table.

  benchmark.py [locate] [project] [scaling] [build] [kernels] [threads] [explain] [reader]
               [front] [reuse] [projects]     all by default

The peers and candle's kernels come from crates.io, and CMake from PATH. Scratch files go into a
temporary folder. The exit status is 1 if a figure misses its bound.
"""

import contextlib
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from installs import cache, ensure

REPO = Path(__file__).resolve().parent.parent
TOOL = REPO / "target/release/cuda-locate"
REQUEST = ("--json", "--lib", "cudart", "--lib", "cublas", "--lib", "cudnn")
OURS = f'cuda-locate = {{ path = "{REPO}" }}'
OURS_WITH_KERNELS = f'cuda-locate = {{ path = "{REPO}", features = ["kernels"] }}'
FORGE = 'cudaforge = "=0.1.6"'
# Cargo compiles the peers in this way, but not a dependency that it has from a path.
AS_FROM_A_REGISTRY = {"CARGO_INCREMENTAL": "0", "RUSTFLAGS": "--cap-lints=allow"}

CANDLE_PROJECT = """[package]
name = "user"
edition = "2021"
[workspace]
[dependencies]
candle-core = "=0.11.1"
[features]
cuda = ["candle-core/cuda", "candle-core/cudnn"]
"""
CMAKE_LISTS = """cmake_minimum_required(VERSION 3.24)
project(peer CXX)
string(TIMESTAMP before "%s%f")
find_package(CUDAToolkit REQUIRED)
string(TIMESTAMP after "%s%f")
math(EXPR spent "${after} - ${before}")
message(STATUS "microseconds ${spent}")
"""
# The same files and flags for both. cudaforge adds the stream flag by itself.
FORGE_SCRIPT = """fn main() {
    println!("cargo:rerun-if-changed=src");
    cudaforge::KernelBuilder::new().source_dir("src").watch(HEADERS)
        .exclude(&["moe_*.cu", "mmvq_gguf.cu", "mmq_*.cu"])
        .args(["--expt-relaxed-constexpr", "-std=c++17", "-O3"]).build_ptx().unwrap();
}"""
TIMED_FORGE_SCRIPT = """fn main() {
    let start = std::time::Instant::now();
    cudaforge::KernelBuilder::new().source_dir(SOURCES)
        .exclude(&["moe_*.cu", "mmvq_gguf.cu", "mmq_*.cu"])
        .args(["--expt-relaxed-constexpr", "-std=c++17", "-O3"]).build_ptx().unwrap();
    std::fs::write("seconds", start.elapsed().as_secs_f64().to_string()).unwrap();
}"""
CANDLE_FLAGS = ["--default-stream=per-thread", "--expt-relaxed-constexpr", "-std=c++17", "-O3"]
OUR_SCRIPT = """fn main() {
    let cuda = cuda_locate::Probe::new().require_nvcc().probe().unwrap();
    cuda.kernels().glob("src/*.cu").exclude("mmvq_gguf.cu").flags(FLAGS).ptx().unwrap();
}""".replace("FLAGS", json.dumps(CANDLE_FLAGS))
FATBIN_SCRIPT = """fn main() {
    let cuda = cuda_locate::Probe::new().require_nvcc().probe().unwrap();
    cuda.kernels().file("src/conv.cu").fatbin().unwrap();
}"""
# Each is compiled and linked into the script, but not run, so that no CUDA is needed.
COLD_BUILDS = [
    ("Cold build, default features, CPU", 1.0, OURS, "cuda_locate::probe()",
     'bindgen_cuda = "=0.1.6"', "bindgen_cuda::Builder::default().build_ptx()"),
    ("Cold build with `kernels`, CPU", 0.5, OURS_WITH_KERNELS,
     "cuda_locate::probe().unwrap().kernels().ptx()",
     FORGE, "cudaforge::KernelBuilder::new().build_ptx()"),
]
BUILD_OUTPUT = """\x1b[1m\x1b[92m   Compiling\x1b[0m cudarc v0.19.35
[ 41%] Building CUDA object src/CMakeFiles/kernels.dir/attention/forward.cu.o
ptxas info    : Used 64 registers, 16384 bytes smem, 376 bytes cmem[0]
warning: unused variable: `stream`
  --> src/backend/cuda/mod.rs:212:13
test backend::cuda::copies_between_devices ... ok
"""


@dataclass(frozen=True)
class Row:
    measure: str
    ours: float
    other: float
    unit: str
    other_name: str
    bound: float | None

    def holds(self) -> bool:
        return self.bound is None or self.ours <= self.other * self.bound

    def __str__(self) -> str:
        ratio = f"{self.ours / self.other:.3g}" + ("" if self.holds() else " MISSED")
        return (f"| {self.measure} | {self.ours:.3g} {self.unit} | {self.other:.3g} {self.unit}, "
                f"{self.other_name} | {ratio} | {self.bound or ''} |")


def output(*command: str | Path, cwd: Path | None = None, env: dict[str, str] | None = None) -> str:
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"{command} failed:\n{done.stdout}{done.stderr}")
    return done.stdout + done.stderr


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def in_turns(runs: int, *measures: Callable[[], float]) -> list[float]:
    """The median of each. They take turns, so that a slow minute of the machine slows them all."""
    rounds = [[measure() for measure in measures] for _ in range(runs)]
    return [statistics.median(column) for column in zip(*rounds)]


def middle_turn(runs: int, ours: Callable[[], float], peer: Callable[[], float]) -> tuple[float, float]:
    """The turn with the median ratio, for a difference that is smaller than the machine's drift."""
    turns = [(ours(), peer()) for _ in range(runs)]
    return sorted(turns, key=lambda turn: turn[0] / turn[1])[runs // 2]


def side_by_side(runs: int, ours: Callable[[], float], peer: Callable[[], float]) -> list[float]:
    """The median of each, for CPU times. They run at once, so that a slow second slows both."""
    with ThreadPoolExecutor(1) as pool:
        theirs = pool.submit(lambda: [peer() for _ in range(runs)])
        own = [ours()]
        while not theirs.done():
            own.append(ours())
        return [statistics.median(own), statistics.median(theirs.result())]


def at_once(runs: int, ours: Callable[[], float], peer: Callable[[], float]) -> list[float]:
    """The mean of each, for equally long work on one core. Each pair starts together, in changing order."""
    own, other = [], []
    with ThreadPoolExecutor(2) as pool:
        for run in range(runs):
            started = {one: pool.submit(one) for one in ((ours, peer) if run % 2 else (peer, ours))}
            own.append(started[ours].result())
            other.append(started[peer].result())
    return [statistics.mean(own), statistics.mean(other)]


def tool_milliseconds(*arguments: str | Path, env: dict[str, str], program: Path = TOOL) -> float:
    """From start to exit, as the median of 30 runs."""
    output(program, *arguments, env=env)
    quiet = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
    words = [str(word) for word in (program, *arguments)]

    def once() -> None:
        os.waitpid(os.posix_spawn(program, words, env, file_actions=quiet), 0)

    return 1000 * statistics.median(seconds(once) for _ in range(30))


def activated(name: str) -> dict[str, str]:
    prefix = ensure(name)
    return os.environ | {"CONDA_PREFIX": str(prefix), "PATH": f"{prefix}/bin:{os.environ['PATH']}"}


def variables_of_run(env: dict[str, str], folder: Path) -> dict[str, str]:
    listing = subprocess.run([TOOL, "run", "--", "env", "-0"], cwd=folder, env=env, check=True,
                             capture_output=True, text=True).stdout
    return dict(pair.split("=", 1) for pair in listing.split("\0") if pair)


def locate(scratch: Path) -> Iterator[Row]:
    env = activated("conda-12")
    (scratch / "CMakeLists.txt").write_text(CMAKE_LISTS)

    def cmake_milliseconds() -> float:
        log = output("cmake", "--fresh", "-S", scratch, "-B", scratch / "build", env=env)
        return int(log.split("microseconds ")[1].split()[0]) / 1000

    ours, peer = in_turns(7, lambda: tool_milliseconds(*REQUEST, env=env), cmake_milliseconds)
    yield Row("The tool on conda 12", ours, peer, "ms", "CMake's `find_package`", 0.025)
    kilobytes = output("time", "--format=%M", TOOL, *REQUEST, env=env).splitlines()[-1]
    yield Row("Its peak memory", int(kilobytes) / 1000, 10, "MB", "the limit", 1)
    env["XDG_DATA_HOME"] = str(scratch)
    run, report = in_turns(7, lambda: tool_milliseconds("run", "--", "true", env=env),
                           lambda: tool_milliseconds(env=env))
    yield Row("A warm `run -- true`", run, report, "ms", "the tool's plain report", 3)


def project(_: Path) -> Iterator[Row]:
    """The project and its data folder are kept beside the installs, since a first build takes long."""
    folder = cache() / "candle-project"
    if not folder.exists():
        (folder / "src").mkdir(parents=True)
        (folder / "src/main.rs").write_text("fn main() {}")
        (folder / "Cargo.toml").write_text(CANDLE_PROJECT)
    env = os.environ | {"XDG_DATA_HOME": str(folder.resolve() / "data")}
    build = ("cargo", "build", "--features", "cuda")
    output(TOOL, "run", "--install", "--", *build, cwd=folder, env=env)
    inside = variables_of_run(env, folder)
    whole, alone = in_turns(31, lambda: seconds(lambda: output(TOOL, "run", "--", *build, cwd=folder, env=env)),
                            lambda: seconds(lambda: output(*build, cwd=folder, env=inside)))
    yield Row("What `run` adds to a candle build with nothing to do", 1000 * (whole - alone), 100, "ms",
              "the limit", 1)


def scaling(scratch: Path) -> Iterator[Row]:
    """Every toolkit but the oldest lacks cuBLAS, so that all of them are examined."""
    def milliseconds(scale: int) -> float:
        root, system = scratch / str(scale), "usr/lib/x86_64-linux-gnu"
        runtime = ensure("conda-12") / "lib/libcudart.so.12"
        for folder in [system, *(f"path/{index}" for index in range(20 * scale))]:
            (root / folder).mkdir(parents=True)
        for index in range(2000 * scale):
            (root / system / f"libother{index}.so.1").touch()
        for index in range(5 * scale):
            prefix = root / f"usr/local/cuda-12.{index}"
            (prefix / "lib64").mkdir(parents=True)
            (prefix / "version.txt").write_text(f"CUDA Version 12.{index}\n")
            for name in ["cudart", "cublas"][:2 if index == 0 else 1]:
                shutil.copy(runtime, prefix / f"lib64/lib{name}.so.12")
        env = {"PATH": ":".join(f"/path/{index}" for index in range(20 * scale))}
        return tool_milliseconds("--json", "--root", root, "--lib", "cublas", env=env)

    yield Row("50 toolkits, 200 PATH entries, 20,000 system libraries", milliseconds(10),
              milliseconds(1), "ms", "a tenth of each", 10)


def crate(folder: Path, dependency: str, script: str = "fn main() {}") -> Path:
    (folder / "src").mkdir(parents=True, exist_ok=True)
    (folder / "Cargo.toml").write_text('[package]\nname = "user"\nedition = "2021"\n'
                                       f"[workspace]\n[build-dependencies]\n{dependency}\n")
    (folder / "src/lib.rs").write_text("")
    (folder / "build.rs").write_text(script)
    output("cargo", "fetch", cwd=folder)
    return folder


def cold_cpu_seconds(folder: Path) -> float:
    shutil.rmtree(folder / "target", ignore_errors=True)
    log = output("time", "--format=%U %S", "cargo", "build", "--offline", cwd=folder,
                 env=os.environ | AS_FROM_A_REGISTRY)
    return sum(map(float, log.splitlines()[-1].split()))


def build(scratch: Path) -> Iterator[Row]:
    def measure(folder: str, dependency: str, call: str) -> Callable[[], float]:
        script = f"fn main() {{ if std::env::args().len() > 1 {{ drop({call}) }} }}"
        return partial(cold_cpu_seconds, crate(scratch / folder, dependency, script))

    for title, bound, ours, our_call, peer, peer_call in COLD_BUILDS:
        name = peer.split()[0]
        own, other = side_by_side(5, measure(f"ours-{name}", ours, our_call),
                                  measure(name, peer, peer_call))
        yield Row(title, own, other, "s", name, bound)


def candle_kernels(scratch: Path) -> Path:
    holder = crate(scratch / "holder", 'candle-kernels = "=0.11.1"')
    metadata = json.loads(output("cargo", "metadata", "--format-version=1", "--quiet", cwd=holder))
    return next(Path(package["manifest_path"]).parent for package in metadata["packages"]
                if package["name"] == "candle-kernels")


def kernel_crate(folder: Path, candle: Path, dependency: str, script: str) -> Path:
    """With its dependencies built. Writing the file `trigger` forces its script to rerun."""
    shutil.copytree(candle / "src", folder / "src")
    output("cargo", "build", "--offline", cwd=crate(folder, dependency))
    start = 'fn main() {\n    println!("cargo:rerun-if-changed=trigger");'
    (folder / "build.rs").write_text(script.replace("fn main() {", start))
    (folder / "trigger").touch()
    return folder


def build_seconds(folder: Path, env: dict[str, str], change: Callable[[Path], object]) -> float:
    change(folder)
    return seconds(lambda: output("cargo", "build", "--offline", cwd=folder, env=env))


def clean(folder: Path) -> None:
    output("cargo", "clean", "--offline", "--package", "user", cwd=folder)


def edit_header(folder: Path) -> None:
    with (folder / "src/binary_op_macros.cuh").open("a") as header:
        header.write("\n// edited\n")


def kernels(scratch: Path) -> Iterator[Row]:
    candle = candle_kernels(scratch)
    headers = json.dumps([f"src/{path.name}" for path in sorted(candle.glob("src/*.cuh"))])
    # By default cudaforge takes half the cores.
    env = activated("conda-12") | {"CUDA_COMPUTE_CAP": "80",
                                   "CUDAFORGE_THREADS": str(len(os.sched_getaffinity(0)))}
    pair = (kernel_crate(scratch / "ours", candle, OURS_WITH_KERNELS, OUR_SCRIPT),
            kernel_crate(scratch / "forge", candle, FORGE, FORGE_SCRIPT.replace("HEADERS", headers)))
    largest = partial(output, "nvcc", "--ptx", "-arch=sm_80", *CANDLE_FLAGS, "src/quantized.cu",
                      "-o", scratch / "largest.ptx", cwd=candle, env=env)
    ours, theirs, alone = in_turns(7, *(partial(build_seconds, one, env, clean) for one in pair),
                                   partial(seconds, largest))
    yield Row("candle's PTX, clean", ours, theirs, "s", "cudaforge", None)
    yield Row("The same", ours, alone, "s", "plain nvcc on the largest file alone", 1.15)
    changes: list[tuple[str, Callable[[Path], object], int, float]] = [
        ("After editing a header that one kernel includes", edit_header, 7, 0.3),
        ("After a rerun with no change", lambda folder: (folder / "trigger").touch(), 51, 1),
    ]
    for title, change, runs, bound in changes:
        ours, theirs = in_turns(runs, *(partial(build_seconds, one, env, change) for one in pair))
        yield Row(title, ours, theirs, "s", "cudaforge", bound)


def threads(scratch: Path) -> Iterator[Row]:
    gpus = (75, 80, 90, 100, 120)
    env = activated("conda-12") | {"CUDAARCHS": ";".join(f"{gpu}-real" for gpu in gpus)}
    folder = kernel_crate(scratch / "ours", candle_kernels(scratch), OURS_WITH_KERNELS, FATBIN_SCRIPT)
    flags = [f"-gencode=arch=compute_{gpu},code=sm_{gpu}" for gpu in gpus]
    nvcc = partial(output, "nvcc", "--fatbin", *flags, "src/conv.cu", cwd=folder, env=env)
    ours, plain = in_turns(3, lambda: build_seconds(folder, env, clean), lambda: seconds(nvcc))
    yield Row("One large kernel file for five generations", ours, plain, "s", "plain nvcc", 0.65)


def explain(scratch: Path) -> Iterator[Row]:
    def median(*command: str | Path) -> float:
        return statistics.median(seconds(lambda: output(*command)) for _ in range(3))

    whole, quarter = scratch / "whole.log", scratch / "quarter.log"
    for log, mebibytes in (whole, 1024), (quarter, 256):
        with log.open("w") as file:
            for _ in range(mebibytes):
                file.write(BUILD_OUTPUT * (2**20 // len(BUILD_OUTPUT)))
            file.write("ld: cannot find -lcudart\n")
    kilobytes = output("time", "--format=%M", TOOL, "explain", whole).splitlines()[-1]
    yield Row("`explain` on 1 GiB, peak memory", int(kilobytes) / 1000, 64, "MB", "the limit", 1)
    spent = median(TOOL, "explain", whole)
    yield Row("Its time", spent, median(TOOL, "explain", quarter), "s", "a quarter of that log", 5)
    yield Row("Its time", spent, median("grep", "-c", "cannot find", whole), "s", "`grep -c`", None)


def reader(scratch: Path) -> Iterator[Row]:
    """Under another name, cuBLASLt is searched for embedded code as any program is."""
    library = shutil.copy(next(ensure("wheels-13").glob("lib/*/*/nvidia/cu13/lib/libcublasLt.so.*")),
                          scratch / "program")
    spent = tool_milliseconds("check", library, env={})
    yield Row("`check` on a 540 MB library", spent, 200, "ms", "the limit", 1)
    kilobytes = output("time", "--format=%M", TOOL, "check", library).splitlines()[-1]
    yield Row("Its peak memory", int(kilobytes) / 1000, 30, "MB", "the limit", 1)


def under_run(scratch: Path) -> dict[str, str]:
    """The variables that `run` sets on conda 12, with a data folder and a cache in `scratch`."""
    env = activated("conda-12") | {"XDG_DATA_HOME": str(scratch), "CUDA_COMPUTE_CAP": "80",
                                   "CUDA_LOCATE_CACHE": str(scratch / "cache")}
    return variables_of_run(env, scratch)


def front(scratch: Path) -> Iterator[Row]:
    """A call that is read and given GPUs, and on which nvcc ends at once."""
    env = under_run(scratch) | {"CUDA_COMPUTE_CAP": "80;90;120"}
    call = ("--version", "-c", "k.cu", "-O3", "-Xcompiler", "-fPIC", "-o", "k.o")
    ours, plain = in_turns(7, *(partial(tool_milliseconds, *call, env=env, program=Path(nvcc))
                                for nvcc in (env["NVCC"], env["NVCC"] + ".real")))
    yield Row("What the front adds to a call of nvcc", ours - plain, 5, "ms", "the limit", 1)


def reuse(scratch: Path) -> Iterator[Row]:
    env = under_run(scratch)
    sccache = ensure("caches") / "bin/sccache"
    env |= {"SCCACHE_DIR": str(scratch / "sccache"), "SCCACHE_SERVER_UDS": str(scratch / "socket")}
    sources = candle_kernels(scratch) / "src"
    plain = env["NVCC"] + ".real"

    def compile_with(*command: str | Path, source: Path = sources / "affine.cu") -> float:
        call = ("--ptx", "-arch=sm_80", *CANDLE_FLAGS, str(source), "-o", f"{Path(command[0]).name}.ptx")
        return seconds(lambda: output(*command, *call, cwd=scratch, env=env))

    def miss(source: Path) -> float:
        return compile_with(env["NVCC"], f"-DUNUSED={time.time_ns()}", source=source)

    compile_with(env["NVCC"])
    compile_with(sccache, plain)
    try:
        ours, theirs = in_turns(5, partial(compile_with, env["NVCC"]),
                                partial(compile_with, sccache, plain))
    finally:
        output(sccache, "--stop-server", env=env)
    yield Row("A hit in the kernel cache", ours, theirs, "s", "a hit in sccache", 0.1)
    means = [at_once(8, partial(miss, source), partial(compile_with, plain, source=source))
             for source in sorted(sources.glob("*.cu")) if source.name != "mmvq_gguf.cu"]
    ours, theirs = map(sum, zip(*means))
    yield Row("Misses of all candle's PTX", ours, theirs, "s", "plain nvcc", 1.03)
    ours, theirs = middle_turn(201, partial(miss, sources / "affine.cu"), partial(compile_with, plain))
    yield Row("A miss of one small file", ours, theirs, "s", "plain nvcc", 1.03)


def projects(scratch: Path) -> Iterator[Row]:
    env = under_run(scratch)
    sources = json.dumps(str(candle_kernels(scratch) / "src"))
    script = TIMED_FORGE_SCRIPT.replace("SOURCES", sources)

    def script_seconds(name: str) -> float:
        folder = crate(scratch / name, FORGE, script)
        (folder / "Cargo.toml").write_text((folder / "Cargo.toml").read_text().replace("user", name))
        output("cargo", "build", cwd=folder, env=env | {"CARGO_TARGET_DIR": str(scratch / "target")})
        return float((folder / "seconds").read_text())

    first = script_seconds("first")
    yield Row("candle's PTX through cudaforge, in a second project", script_seconds("second"), first,
              "s", "the first", 0.05)


def main(words: list[str]) -> int:
    groups = {group.__name__: group
              for group in (locate, project, scaling, build, kernels, threads, explain, reader,
                            front, reuse, projects)}
    if any(word not in groups for word in words):
        sys.exit(__doc__)
    if not words or set(words) - {"build", "kernels", "threads"}:
        output("cargo", "build", "--release", "--features", "cli", cwd=REPO)
    print("| Measure | cuda-locate | Compared with | Ratio | Bound |\n|---|---|---|---|---|")
    holds = True
    for name in words or groups:
        # Outside the repository, whose own needs the tool would read.
        with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
            for row in groups[name](Path(scratch)):
                print(row, flush=True)
                holds &= row.holds()
    return 0 if holds else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

//! Where installs lie, and where files lie within them. Paths are glob patterns, in which
//! `{multiarch}` and `{windows}` stand for the processor's folders.

/// Step 2 of the search, in order.
pub(crate) const TOOLKIT_VARIABLES: [&str; 9] = [
    "NVCC",
    "CUDACXX",
    "CUDAToolkit_ROOT",
    "CUDA_TOOLKIT_PATH",
    "CUDA_PATH",
    "CUDA_HOME",
    "CUDA_ROOT",
    "CUDA_TOOLKIT_ROOT_DIR",
    "CUDA_LIBRARY_PATH",
];

/// What follows `CUDNN`, `NCCL` or `CUTENSOR` in the names of an add-on's variables, in order.
pub(crate) const ADD_ON_VARIABLES: [&str; 8] =
    ["_INCLUDE_DIR", "_LIBRARY", "_LIB", "_PATH", "_HOME", "_ROOT", "_ROOT_DIR", "_INSTALL_PATH"];

pub(crate) const DEFAULT_TOOLKIT: &str = "/usr/local/cuda";
pub(crate) const DISTRIBUTION: &str = "/usr";
/// Debian keeps nvcc here, and the rest of the toolkit in the system's folders.
pub(crate) const DEBIAN_COMPILER: &str = "/usr/lib/nvidia-cuda-toolkit";
/// Debian's stand-in for NVIDIA's layout, which has a header and no libraries.
pub(crate) const DEBIAN_DECOY: &str = "/usr/lib/cuda";

/// Step 6 on Linux, from `/`.
pub(crate) const OTHER_TOOLKITS: [&str; 6] = [
    "usr/local/cuda-*",
    "opt/cuda*",
    "opt/cuda/[0-9]*",
    "opt/nvidia/cuda*",
    "opt/nvidia/hpc_sdk/Linux_*/*/cuda/[0-9]*",
    "usr",
];
/// Step 6 on Windows, from Program Files.
pub(crate) const WINDOWS_TOOLKITS: &str = "NVIDIA GPU Computing Toolkit/CUDA/v*";

/// Toolkits inside a folder that is none itself: the HPC SDK's root, `compilers` or `cuda`.
pub(crate) const NESTED_TOOLKITS: [&str; 3] = ["cuda/[0-9]*", "[0-9]*.[0-9]*", "v[0-9]*.[0-9]*"];
/// From the HPC SDK's root: the other prefixes of the toolkit in `cuda/{release}`.
pub(crate) const HPC_MATH_LIBRARIES: &str = "math_libs/{release}";
pub(crate) const HPC_ADD_ONS: [&str; 3] =
    [HPC_MATH_LIBRARIES, "comm_libs/{release}/{name}", "comm_libs/{name}"];

/// Step 5 for add-ons: on Linux from `/`, on Windows from Program Files.
pub(crate) const OTHER_ADD_ONS: [&str; 3] =
    ["usr/local/{name}*", "usr/local/lib{name}*", "opt/{name}*"];
pub(crate) const WINDOWS_ADD_ONS: [&str; 2] = ["NVIDIA/{name}/v*", "NVIDIA {name}/v*"];
pub(crate) const SYSTEM_PREFIXES: [&str; 2] = ["/usr", "/usr/local"];

pub(crate) const SITE_PACKAGES: [&str; 4] = [
    "Lib/site-packages",
    "lib/python3*/site-packages",
    "lib64/python3*/site-packages",
    "lib/python3*/dist-packages",
];

/// A prefix's folders, after those in `targets/<t>`.
pub(crate) const INCLUDE: [&str; 3] = ["include/{multiarch}", "include", "include/cuda"];
pub(crate) const LIB: [&str; 3] = ["lib64", "lib/{multiarch}", "lib"];
pub(crate) const WINDOWS_LIB: [&str; 2] = ["lib/{windows}", "lib"];
pub(crate) const WINDOWS_DLL: [&str; 4] = ["bin/{windows}", "bin", "lib64", "lib"];

/// Prefixes within a toolkit's.
pub(crate) const COMPONENTS: [&str; 2] = ["nvvm", "extras/CUPTI"];
pub(crate) const LIBDEVICE: [&str; 4] =
    ["nvvm/libdevice", "lib", "bin", "lib/nvidia-cuda-toolkit/libdevice"];

/// A variable may name one of these folders, or a folder inside one, in place of the prefix.
pub(crate) const PREFIX_FOLDERS: [&str; 5] = ["bin", "lib", "lib64", "include", "targets"];

/// Headers that belong to no library; a folder that has one is on the include path.
pub(crate) const SUPPORT_HEADERS: [&str; 3] =
    ["crt/host_defines.h", "nv/target", "thrust/version.h"];

/// The folders that linkers and loaders search unasked.
pub(crate) const SYSTEM_LIB: [&str; 6] =
    ["/lib/{multiarch}", "/usr/lib/{multiarch}", "/lib64", "/usr/lib64", "/lib", "/usr/lib"];

pub(crate) const NIX_DRIVER: &str = "/run/opengl-driver/lib";
/// Where a driver lies that the loader may not have been told of.
pub(crate) const DRIVER_FOLDERS: [&str; 4] =
    ["/usr/lib/wsl/lib", NIX_DRIVER, "/usr/lib/{multiarch}/tegra", "/usr/lib/{multiarch}/nvidia"];
pub(crate) const JETSON_MARK: &str = "/etc/nv_tegra_release";

/// Whether a program of this file name poses as a compiler, or goes before one, to cache its work.
pub(crate) fn is_compiler_cache(name: &str) -> bool {
    ["ccache", "sccache", "buildcache", "distcc"].contains(&name.trim_end_matches(".exe"))
}

/// How the names start of the libraries that every program on the platform can load.
pub(crate) const C_RUNTIME: [&str; 9] = [
    "libc.so.",
    "libm.so.",
    "libdl.so.",
    "librt.so.",
    "libpthread.so.",
    "libutil.so.",
    "libgcc_s.so.",
    "ld-linux",
    "ld64.so.",
];
pub(crate) const WINDOWS_RUNTIME: [&str; 22] = [
    "api-ms-",
    "ext-ms-",
    "kernel32.",
    "kernelbase.",
    "ntdll.",
    "user32.",
    "advapi32.",
    "shell32.",
    "ole32.",
    "oleaut32.",
    "gdi32.",
    "ws2_32.",
    "userenv.",
    "bcrypt",
    "crypt32.",
    "dbghelp.",
    "shlwapi.",
    "version.",
    "setupapi.",
    "psapi.",
    "msvcrt.",
    "ucrtbase.",
];

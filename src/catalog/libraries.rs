//! One row for each library.

use std::fmt;
use std::str::FromStr;

use crate::Error;

pub(crate) struct Row {
    /// The name that the linker knows.
    pub(crate) name: &'static str,
    pub(crate) kind: Kind,
    pub(crate) header: &'static str,
    /// The stem of its DLL and import library, where that is not its name.
    pub(crate) windows_names: Option<(&'static str, &'static str)>,
    /// Its wheel, less `nvidia-` and any `-cu12`.
    pub(crate) wheel: &'static str,
    /// Whether its major is the toolkit's.
    pub(crate) shares_major: bool,
    /// A glob for the names of the libraries beside it that it opens at run time.
    pub(crate) opens: Option<&'static str>,
    /// Its archives in link order: the first is required, the rest count where the release has
    /// them. `a|b` takes the first that exists, and a glob is linked whole.
    pub(crate) archives: &'static [&'static str],
    /// The libraries whose archives it needs, each from a CUDA release on.
    pub(crate) static_needs: &'static [(Library, (u32, u32))],
    /// The system libraries that its archives need on Linux.
    pub(crate) system: &'static [&'static str],
}

pub(crate) enum Kind {
    Toolkit,
    /// Comes with the GPU driver; the toolkit has a stub to link against.
    Driver,
    AddOn(&'static AddOn),
}

/// A library that is installed apart from the toolkit.
pub(crate) struct AddOn {
    pub(crate) title: &'static str,
    /// How its variables start.
    pub(crate) variable: &'static str,
    /// The headers that may hold its version, and the macros.
    pub(crate) version_headers: &'static [&'static str],
    pub(crate) version_macros: [&'static str; 3],
    /// The highest minor of each major, for cfgs. The last leaves room for what is to come.
    pub(crate) last_minors: &'static [(u32, u32)],
    /// Its folder in site-packages.
    pub(crate) wheel_folder: &'static str,
    /// A file of it, and the text there that the CUDA major follows.
    pub(crate) major_marks: &'static [(&'static str, &'static str)],
    /// Old builds named after the CUDA release: SONAME suffix, DLL suffix, own major, CUDA major.
    pub(crate) old_names: &'static [(&'static str, &'static str, u32, u32)],
    /// For each major that comes in parts.
    pub(crate) parts: &'static [Parts],
    /// How the names of the parts start that the first part opens. The front opens the others.
    pub(crate) inner_parts: &'static [&'static str],
}

pub(crate) struct Parts {
    pub(crate) since_major: u32,
    /// In the order that they are opened. Nothing works without the first.
    pub(crate) names: &'static [&'static str],
    /// How many of those every build has. The later ones come and go.
    pub(crate) constant: usize,
    /// The toolkit libraries that they open at run time.
    pub(crate) open: &'static [Library],
}

const NCCL: AddOn = AddOn {
    title: "NCCL",
    variable: "NCCL",
    version_headers: &["nccl.h"],
    version_macros: ["NCCL_MAJOR", "NCCL_MINOR", "NCCL_PATCH"],
    last_minors: &[(1, 3), (2, 49)],
    wheel_folder: "nvidia/nccl",
    major_marks: &[("nccl", "+cuda")],
    old_names: &[],
    parts: &[],
    inner_parts: &[],
};

const CUTENSOR: AddOn = AddOn {
    title: "cuTENSOR",
    variable: "CUTENSOR",
    version_headers: &["cutensor.h"],
    version_macros: ["CUTENSOR_MAJOR", "CUTENSOR_MINOR", "CUTENSOR_PATCH"],
    last_minors: &[(1, 7), (2, 19)],
    wheel_folder: "cutensor",
    major_marks: &[],
    ..NCCL
};

const CUDNN: AddOn = AddOn {
    title: "cuDNN",
    variable: "CUDNN",
    version_headers: &["cudnn_version.h", "cudnn.h"],
    version_macros: ["CUDNN_MAJOR", "CUDNN_MINOR", "CUDNN_PATCHLEVEL"],
    last_minors: &[(2, 0), (3, 0), (4, 0), (5, 1), (6, 0), (7, 6), (8, 9), (9, 49)],
    wheel_folder: "nvidia/cudnn",
    major_marks: &[
        ("cudnn_adv", "libcublasLt.so."),
        ("cudnn_adv", "cublasLt64_"),
        ("cudnn_ops_infer", "libcublas.so."),
        ("cudnn_ops_infer", "cublas64_"),
        ("cudnn_ops_infer", "cublasLt64_"),
    ],
    old_names: &[("6.5", "65", 2, 6), ("7.0", "70", 3, 7)],
    parts: &[
        Parts {
            since_major: 8,
            constant: 6,
            names: &["ops_infer", "ops_train", "cnn_infer", "cnn_train", "adv_infer", "adv_train"],
            open: &[Library::Cublas, Library::Nvrtc],
        },
        Parts {
            since_major: 9,
            constant: 7,
            names: &[
                "graph",
                "ops",
                "cnn",
                "adv",
                "heuristic",
                "engines_precompiled",
                "engines_runtime_compiled",
                "engines_tensor_ir",
                "ext",
            ],
            open: &[Library::CublasLt, Library::Nvrtc],
        },
    ],
    inner_parts: &["engines_", "heuristic"],
};

/// An archive that only nvcc can link, and the text in its index that shows it.
pub(crate) const NEEDS_DEVICE_LINK: (&str, &str) = ("cufft_static", "separate_callback");

const ALWAYS: (u32, u32) = (0, 0);
const CXX: &[&str] = &["stdc++"];

const PLAIN: Row = Row {
    name: "",
    kind: Kind::Toolkit,
    header: "",
    windows_names: None,
    wheel: "",
    shares_major: true,
    opens: None,
    archives: &[],
    static_needs: &[(Library::Cudart, ALWAYS)],
    system: CXX,
};

const DYNAMIC: Row = Row { shares_major: false, static_needs: &[], system: &[], ..PLAIN };

const NPP: Row =
    Row { header: "npp.h", wheel: "npp", static_needs: &[(Library::Nppc, ALWAYS)], ..PLAIN };

macro_rules! libraries {
    ($($(#[$doc:meta])* $variant:ident => $row:expr,)*) => {
        /// A library that a [`Probe`](crate::Probe) can link.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Library { $($(#[$doc])* $variant,)* }

        impl Library {
            /// Every library, each before those that it needs.
            pub const ALL: &'static [Self] = &[$(Self::$variant),*];

            pub(crate) fn row(self) -> &'static Row {
                match self { $(Self::$variant => &const { $row },)* }
            }
        }
    };
}

libraries! {
    /// cuDNN, an add-on.
    Cudnn => Row {
        name: "cudnn", kind: Kind::AddOn(&CUDNN), header: "cudnn.h", wheel: "cudnn",
        shares_major: false, opens: Some("cudnn_*"), archives: &["cudnn_static|cudnn_*_static"],
        static_needs: &[(Self::Cublas, ALWAYS), (Self::Nvrtc, (11, 5))], system: &["z", "stdc++"],
        ..PLAIN
    },
    /// NCCL, an add-on.
    Nccl => Row {
        name: "nccl", kind: Kind::AddOn(&NCCL), header: "nccl.h", wheel: "nccl",
        shares_major: false, archives: &["nccl_static"], ..PLAIN
    },
    /// cuTENSOR, an add-on.
    Cutensor => Row {
        name: "cutensor", kind: Kind::AddOn(&CUTENSOR), header: "cutensor.h", wheel: "cutensor",
        shares_major: false, archives: &["cutensor_static"],
        static_needs: &[(Self::CublasLt, ALWAYS)], ..PLAIN
    },
    /// cuSOLVER.
    Cusolver => Row {
        name: "cusolver", header: "cusolverDn.h", wheel: "cusolver", shares_major: false,
        archives: &["cusolver_static", "cusolver_lapack_static|lapack_static",
                    "cusolver_metis_static", "metis_static"],
        static_needs: &[(Self::Cublas, ALWAYS), (Self::Cusparse, ALWAYS)], ..PLAIN
    },
    /// cuSPARSE.
    Cusparse => Row {
        name: "cusparse", header: "cusparse.h", wheel: "cusparse", shares_major: false,
        archives: &["cusparse_static", "culibos"],
        static_needs: &[(Self::NvJitLink, (12, 0)), (Self::Cudart, ALWAYS)], ..PLAIN
    },
    /// cuBLAS.
    Cublas => Row {
        name: "cublas", header: "cublas_v2.h", wheel: "cublas",
        archives: &["cublas_static", "culibos"],
        static_needs: &[(Self::CublasLt, (10, 1)), (Self::Cudart, ALWAYS)], ..PLAIN
    },
    /// cuBLASLt, from CUDA 10.1.
    CublasLt => Row {
        name: "cublasLt", header: "cublasLt.h", wheel: "cublas",
        archives: &["cublasLt_static", "culibos"], ..PLAIN
    },
    /// cuFFT.
    Cufft => Row {
        name: "cufft", header: "cufft.h", wheel: "cufft", shares_major: false,
        // The archive with callbacks needs a device link.
        archives: &["cufft_static_nocallback|cufft_static", "culibos"], ..PLAIN
    },
    /// cuRAND.
    Curand => Row {
        name: "curand", header: "curand.h", wheel: "curand", shares_major: false,
        archives: &["curand_static", "culibos"], ..PLAIN
    },
    /// NPP: image arithmetic and logic.
    Nppial => Row { name: "nppial", archives: &["nppial_static"], ..NPP },
    /// NPP: colour conversion.
    Nppicc => Row { name: "nppicc", archives: &["nppicc_static"], ..NPP },
    /// NPP: data exchange and initialisation.
    Nppidei => Row { name: "nppidei", archives: &["nppidei_static"], ..NPP },
    /// NPP: image filters.
    Nppif => Row { name: "nppif", archives: &["nppif_static"], ..NPP },
    /// NPP: geometry transforms.
    Nppig => Row { name: "nppig", archives: &["nppig_static"], ..NPP },
    /// NPP: morphology.
    Nppim => Row { name: "nppim", archives: &["nppim_static"], ..NPP },
    /// NPP: image statistics.
    Nppist => Row { name: "nppist", archives: &["nppist_static"], ..NPP },
    /// NPP: memory support.
    Nppisu => Row { name: "nppisu", archives: &["nppisu_static"], ..NPP },
    /// NPP: thresholds and comparisons.
    Nppitc => Row { name: "nppitc", archives: &["nppitc_static"], ..NPP },
    /// NPP: all image functions in one library, up to CUDA 8.
    Nppi => Row { name: "nppi", archives: &["nppi_static"], ..NPP },
    /// NPP: signal processing.
    Npps => Row { name: "npps", archives: &["npps_static"], ..NPP },
    /// NPP: the core that its other libraries need.
    Nppc => Row {
        name: "nppc", header: "npp.h", wheel: "npp", archives: &["nppc_static", "culibos"], ..PLAIN
    },
    /// nvJPEG.
    Nvjpeg => Row {
        name: "nvjpeg", header: "nvjpeg.h", wheel: "nvjpeg",
        archives: &["nvjpeg_static", "culibos"], ..PLAIN
    },
    /// cuFile (GPUDirect Storage).
    Cufile => Row {
        name: "cufile", header: "cufile.h", wheel: "cufile", shares_major: false,
        archives: &["cufile_static", "culibos"], ..PLAIN
    },
    /// CUPTI, the profiling interface.
    Cupti => Row {
        name: "cupti", header: "cupti.h", wheel: "cuda-cupti", archives: &["cupti_static"], ..PLAIN
    },
    /// NVRTC, the run-time compiler.
    Nvrtc => Row {
        name: "nvrtc", header: "nvrtc.h", wheel: "cuda-nvrtc", opens: Some("nvrtc-builtins"),
        archives: &["nvrtc_static", "nvrtc-builtins_static", "nvptxcompiler_static"],
        static_needs: &[], system: &["stdc++", "pthread", "dl"], ..PLAIN
    },
    /// nvJitLink, from CUDA 12.
    NvJitLink => Row {
        name: "nvJitLink", header: "nvJitLink.h", wheel: "nvjitlink",
        archives: &["nvJitLink_static", "nvptxcompiler_static"],
        static_needs: &[], system: &["stdc++", "pthread", "dl"], ..PLAIN
    },
    /// nvFatbin, from CUDA 12.4.
    NvFatbin => Row {
        name: "nvfatbin", header: "nvFatbin.h", wheel: "nvfatbin", archives: &["nvfatbin_static"],
        static_needs: &[], system: &["stdc++", "pthread", "dl"], ..PLAIN
    },
    /// NVVM, always dynamic. [`Cuda::libdevice`](crate::Cuda::libdevice) gives its bitcode.
    Nvvm => Row { name: "nvvm", header: "nvvm.h", wheel: "nvvm", ..DYNAMIC },
    /// The device runtime, always static.
    Cudadevrt => Row {
        name: "cudadevrt", header: "cuda_runtime.h", wheel: "cuda-runtime",
        archives: &["cudadevrt"], static_needs: &[], system: &[], ..PLAIN
    },
    /// The CUDA runtime.
    Cudart => Row {
        name: "cudart", header: "cuda_runtime_api.h", wheel: "cuda-runtime",
        archives: &["cudart_static"], static_needs: &[], system: &["rt", "pthread", "dl"], ..PLAIN
    },
    /// NVML, the driver's management library; always dynamic.
    Nvml => Row {
        name: "nvidia-ml", kind: Kind::Driver, header: "nvml.h",
        windows_names: Some(("nvml", "nvml")), ..DYNAMIC
    },
    /// The driver API, `libcuda`; always dynamic.
    Driver => Row {
        name: "cuda", kind: Kind::Driver, header: "cuda.h",
        windows_names: Some(("nvcuda", "cuda")), ..DYNAMIC
    },
}

impl Library {
    /// The name that the linker knows, such as `cudart`, `cublasLt` or `cuda`.
    pub fn name(self) -> &'static str {
        self.row().name
    }

    pub(crate) fn add_on(self) -> Option<&'static AddOn> {
        match self.row().kind {
            Kind::AddOn(add_on) => Some(add_on),
            _ => None,
        }
    }

    pub(crate) fn is_driver(self) -> bool {
        matches!(self.row().kind, Kind::Driver)
    }

    pub(crate) fn is_always_static(self) -> bool {
        self == Self::Cudadevrt
    }

    /// The stem of its shared library's name.
    pub(crate) fn stem(self, windows: bool) -> &'static str {
        self.row().windows_names.filter(|_| windows).map_or(self.name(), |(dll, _)| dll)
    }

    /// The library that a file with this stem is, or is a part of.
    pub(crate) fn owning(stem: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|library| {
            let part = library.row().opens.map(|glob| glob.trim_end_matches('*'));
            stem.eq_ignore_ascii_case(library.name())
                || stem.eq_ignore_ascii_case(library.stem(true))
                || part.is_some_and(|start| stem.starts_with(start))
        })
    }

    /// The name of its import library on Windows, without `.lib`.
    pub(crate) fn import_name(self) -> &'static str {
        self.row().windows_names.map_or(self.name(), |(_, name)| name)
    }
}

impl fmt::Display for Library {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Takes the linker's name or the variant's, in any case.
impl FromStr for Library {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let mut names = Vec::new();
        for library in Self::ALL {
            let variant = format!("{library:?}");
            if name.eq_ignore_ascii_case(library.name()) || name.eq_ignore_ascii_case(&variant) {
                return Ok(*library);
            }
            names.push(library.name());
        }
        let help = format!("the libraries are {}", names.join(", "));
        Err(Error::bad_request(format!("`{name}` is not a CUDA library"), &help))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_row_comes_before_those_it_needs() {
        for (index, library) in Library::ALL.iter().enumerate() {
            for (needed, _) in library.row().static_needs {
                assert!(Library::ALL[index + 1..].contains(needed), "{library} needs {needed}");
            }
        }
    }

    #[test]
    fn parts_belong_to_their_library() {
        assert_eq!(Library::owning("cudnn_ops"), Some(Library::Cudnn));
        assert_eq!(Library::owning("nvrtc-builtins"), Some(Library::Nvrtc));
        assert_eq!(Library::owning("nvcuda"), Some(Library::Driver));
        assert_eq!(Library::owning("curl"), None);
    }
}

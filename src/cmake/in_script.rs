//! What a build script can add to the cache entries: a view, the GPUs and the host compiler.

use std::fs;
use std::path::Path;

use crate::api::Cuda;
use crate::base::{Diagnostic, Error, List, Loops, Severity, listed};
use crate::catalog::Variable;
use crate::kernels::{cxx_runtime, stamp};
use crate::link::view::View;
use crate::machine::Reader;
use crate::output::{Cargo, files, link_folder, script};
use crate::request::Request;
use crate::select::select;

const VIEWS: &str = "cuda-locate/views";
/// Where the `cmake` crate has CMake keep what it found.
const CACHE: &str = "build/CMakeCache.txt";
const RESULTS: &str = "build/CMakeFiles";

type Defines = Vec<(String, String)>;

/// A failure leaves `plain` as it is, with a warning: CMake may need none of the rest.
#[inline]
pub(super) fn complete(cuda: &Cuda, mut plain: Defines) -> Defines {
    let reader = Reader::new(&cuda.machine);
    let Some(cargo) = Cargo::of_script(&reader).filter(|_| cuda.nvcc().is_some()) else {
        return plain;
    };
    match more(&reader, cuda, &cargo) {
        Ok(mut more) => {
            // The view's profile does that one's work, and a project cannot mask it.
            plain.keep(|(name, _)| {
                name != "CMAKE_CUDA_FLAGS_INIT" && !more.iter().has(|(new, _)| new == name)
            });
            plain.append(&mut more);
        }
        Err(error) => {
            let cause = error.diagnostics().first().cloned();
            cargo.tell(&listed(
                cause.map(|cause| Diagnostic { severity: Severity::Warning, ..cause }),
            ));
        }
    }
    plain
}

#[inline]
fn more(reader: &Reader, cuda: &Cuda, cargo: &Cargo) -> Result<Defines, Error> {
    let request =
        Request { root: Some(cuda.root().to_string_lossy().into()), ..cuda.request.clone() };
    let selection = select(reader, &cuda.request, &mut Vec::new())
        .ok()
        .filter(|selection| selection.toolkit.root.as_path() == cuda.root())
        .map_or_else(|| select(reader, &request, &mut Vec::new()), Ok)?;
    let mut view = View::new(reader, &selection, false);
    let tools = cuda.kernels().tools()?;
    let runtime = cxx_runtime::examine(
        reader,
        tools.compiler.as_ref().filter(|_| !reader.host.windows),
        &tools.work,
    )?;
    runtime.add_to(&mut view);

    // A new name makes CMake compile everything again, though the new headers may be older.
    let identity = format!("{} {:?} {:?}", view.release, view.identity, tools.compiler);
    let (views, name) =
        (cargo.out_dir.join(VIEWS), format!("{:x}", stamp::hash(identity.as_bytes())));
    let folder = views.join(&name);
    if script::is_first_claim(&folder) {
        forget_other_view(&cargo.out_dir, &name)?;
        files::remove_folder(&views)?;
        link_folder::write_view(reader, &view, &folder)?;
    }
    if !reader.target.windows {
        cxx_runtime::link(&runtime, cargo)?;
    }

    // CMake reads a backslash as an escape.
    let spell = |path: &Path| {
        path.to_string_lossy().replace(if reader.host.windows { '\\' } else { '/' }, "/")
    };
    let nvcc = spell(&folder.join(View::BIN).join(reader.host.program("nvcc")));
    let mut defines = Vec::new();
    for name in &["CUDAToolkit_ROOT", "CUDA_TOOLKIT_ROOT_DIR"] {
        defines.push(((*name).to_owned(), spell(&folder)));
    }
    for name in &["CMAKE_CUDA_COMPILER", "CUDAToolkit_NVCC_EXECUTABLE"] {
        defines.push(((*name).to_owned(), nvcc.clone()));
    }
    // Visual Studio's generators take no host compiler.
    if let (Some(path), false) = (tools.compiler, reader.host.windows) {
        defines.push(("CMAKE_CUDA_HOST_COMPILER".to_owned(), spell(path.as_path())));
    }
    defines.push((Variable::CmakeArchitectures.to_string(), tools.cmake_list));
    Ok(defines)
}

/// Given another compiler, CMake would drop its whole cache, and the entries of that very call with it.
#[inline]
fn forget_other_view(out_dir: &Path, name: &str) -> Result<(), Error> {
    let (cache, results) = (out_dir.join(CACHE), out_dir.join(RESULTS));
    let text = String::from_utf8_lossy(&fs::read(&cache).unwrap_or_default()).into_owned();
    if text.contains(VIEWS) && !text.contains(name) {
        files::remove_folder(&results)?;
        files::remove_file(&cache).map_err(|error| Error::io("remove", &cache, &error))?;
    }
    Ok(())
}

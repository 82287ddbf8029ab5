//! Whether the chosen toolkit agrees with itself, and with what other build scripts will choose.

use crate::diagnostic::enumerate;
use crate::discover::{SharedName, Step, Toolkit, file_version, first_on_path, header_release};
use crate::machine::{Reader, push_new};
use crate::select::Selection;
use crate::{Code, Diagnostic, Version};

pub(super) fn conflicts(reader: &Reader, selection: &Selection, diagnostics: &mut Vec<Diagnostic>) {
    let chosen = &selection.toolkit;
    let on_path = first_on_path(reader);
    let mut claims: Vec<(&str, &Toolkit)> = Vec::new();
    for candidate in selection.named.iter().filter(|candidate| candidate.step == Step::Variable) {
        claims.extend(
            candidate.found.as_ref().ok().map(|toolkit| (candidate.origin.as_str(), &**toolkit)),
        );
    }
    claims.extend(on_path.iter().map(|toolkit| ("the first nvcc on PATH", toolkit)));

    let (mut said, mut sentences, mut roots) = (Vec::new(), Vec::new(), Vec::new());
    for (origin, toolkit) in &claims {
        let is_part =
            |toolkit: &Toolkit| toolkit.is_same(chosen) || chosen.prefixes.contains(&toolkit.root);
        // A list agrees if any of its entries does.
        let agrees = claims.iter().any(|(other, toolkit)| other == origin && is_part(toolkit));
        if !agrees && !said.contains(origin) {
            said.push(*origin);
            sentences.push(format!("{origin} names {}", toolkit.describe()));
            push_new(&mut roots, &toolkit.root);
        }
    }
    if !sentences.is_empty() {
        let message = format!(
            "using {} ({}), but {}, which other build scripts will use",
            chosen.describe(),
            selection.origin,
            enumerate(&sentences)
        );
        let help = format!("point them at {}; `cuda-locate env` prints the settings", chosen.root);
        let warning =
            Diagnostic::warning(Code::ConflictingToolkits, message, help).at(&chosen.root);
        diagnostics.push(roots.into_iter().fold(warning, Diagnostic::at));
    }
}

pub(super) fn mixed_versions(
    reader: &Reader,
    selection: &Selection,
    diagnostics: &mut Vec<Diagnostic>,
) {
    let toolkit = &selection.toolkit;
    let (mut parts, mut paths): (Vec<(&str, Version)>, _) = (Vec::new(), Vec::new());
    if let Ok(nvcc) = &toolkit.nvcc {
        parts.extend(nvcc.release(reader).map(|release| ("nvcc", release)));
        parts.extend(toolkit.nvvm_release(reader).map(|release| ("NVVM", release)));
        paths.push(nvcc.path.clone());
    }
    if let Some((header, release)) = header_release(reader, &toolkit.folders) {
        parts.push(("the headers", release));
        paths.push(header);
    }
    if let Some(shared) = selection.runtime(reader) {
        let named = || Some(Version::of(&[SharedName::parse(&shared.name)?.cuda_major()?]));
        parts.extend(
            file_version(reader, &shared.file).or_else(named).map(|version| ("cudart", version)),
        );
        paths.push(shared.file.clone());
    }

    let release = &selection.release;
    if parts.iter().any(|(_, version)| !version.truncated(2).agrees_with(release)) {
        let parts: Vec<String> = parts
            .iter()
            .map(|(name, version)| format!("{name} {}", version.truncated(2)))
            .collect();
        let message = format!("{} mixes releases: {}", toolkit.describe(), enumerate(&parts));
        let help = match toolkit.layout {
            crate::discover::Layout::Wheels => {
                format!("pip install \"cuda-toolkit[nvcc,cudart,crt,nvvm,cccl]=={release}.*\"")
            }
            crate::discover::Layout::Conda => format!("conda install cuda-version={release}"),
            _ => format!("reinstall CUDA {release} into a folder of its own"),
        };
        diagnostics.push(
            paths
                .iter()
                .fold(Diagnostic::warning(Code::MixedVersions, message, help), Diagnostic::at),
        );
    }
}

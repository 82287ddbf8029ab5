//! Whether the chosen toolkit agrees with itself, and with what other build scripts will choose.

use crate::base::{Code, Diagnostic, List, Loops, Version, enumerate, push_new};
use crate::catalog::RUNTIME;
use crate::discover::{Origin, Toolkit, first_on_path, header_release};
use crate::machine::Reader;
use crate::select::Selection;

pub(super) fn conflicts(reader: &Reader, selection: &Selection, diagnostics: &mut Vec<Diagnostic>) {
    let chosen = &selection.toolkit;
    let on_path = first_on_path(reader);
    let mut claims: Vec<(&Origin, &Toolkit)> = Vec::new();
    for candidate in selection.named.iter().only(|candidate| !candidate.origin.is_binding()) {
        claims.push_some(
            candidate.found.as_ref().ok().map(|toolkit| (&candidate.origin, &**toolkit)),
        );
    }
    for toolkit in &on_path {
        claims.push((&Origin::NvccOnPath, toolkit));
    }

    let (mut sentences, mut roots) = (Vec::new(), vec![chosen.root.clone()]);
    for (index, (origin, toolkit)) in claims.iter().enumerate() {
        let is_part =
            |toolkit: &Toolkit| toolkit.is_same(chosen) || chosen.prefixes.contains(&toolkit.root);
        // A list agrees if any of its entries does.
        let agrees = claims.iter().has(|(other, toolkit)| other == origin && is_part(toolkit));
        if !agrees && !claims.iter().take(index).has(|(earlier, _)| earlier == origin) {
            let first = if **origin == Origin::NvccOnPath { "the first " } else { "" };
            sentences.push(format!("{first}{origin} names {toolkit}"));
            push_new(&mut roots, toolkit.root.clone());
        }
    }
    if !sentences.is_empty() {
        let message = format!(
            "using {chosen} ({}), but {}, which other build scripts will use",
            selection.origin,
            enumerate(&sentences)
        );
        let help = format!("point them at {}; `cuda-locate env` prints the settings", chosen.root);
        diagnostics
            .push(Diagnostic::warning(Code::ConflictingToolkits, message, help).at_all(&roots));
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
        parts.push_some(nvcc.release(reader).map(|release| ("nvcc", release)));
        parts.push_some(
            toolkit.layout.nvvm_release(reader, toolkit).map(|release| ("NVVM", release)),
        );
        paths.push(nvcc.path.clone());
    }
    if let Some((header, release)) = header_release(reader, &toolkit.folders) {
        parts.push(("the headers", release));
        paths.push(header);
    }
    if let Some(shared) = selection.runtime(reader) {
        let named = || Some(Version::of(&[shared.named_major()?]));
        parts.push_some(
            shared.version.clone().or_else(named).map(|version| (RUNTIME.name(), version)),
        );
        paths.push(shared.file.clone());
    }

    let release = &selection.release;
    if parts.iter().has(|(_, version)| !version.truncated(2).agrees_with(release)) {
        let parts: Vec<String> =
            parts.iter().list_of(|(name, version)| format!("{name} {}", version.truncated(2)));
        let message = format!("{toolkit} mixes releases: {}", enumerate(&parts));
        let help = toolkit.layout.cure_for_mixed(release);
        diagnostics.push(Diagnostic::warning(Code::MixedVersions, message, help).at_all(&paths));
    }
}

//! The cfgs that let a crate's code follow what was found.

use super::directive::Directive;
use crate::base::{List, Loops, Version, joined, listed, push_new};
use crate::catalog::{AnyLibrary, releases};
use crate::request::Request;

/// Every cfg is declared, found or not, so that a crate without CUDA still builds without warnings.
pub(crate) fn cfgs(
    request: &Request,
    release: Option<&Version>,
    found: &[(AnyLibrary, Option<Version>)],
) -> Vec<Directive> {
    let mut all = AnyLibrary::ALL.to_vec();
    for wanted in &request.libraries {
        push_new(&mut all, wanted.library);
    }
    let names: Vec<String> = all.iter().list_of(|library| library.name().to_owned());
    let mut directives =
        vec![Directive::DeclareCfg("cuda_found".to_owned()), declare("cuda_has", &names)];
    if release.is_some() {
        directives.push(Directive::Cfg("cuda_found".to_owned()));
    }
    for (library, _) in found {
        directives.push(Directive::Cfg(format!("cuda_has=\"{library}\"")));
    }
    if request.version_cfgs {
        at_least(&mut directives, "cuda", &releases::LAST_MINORS, release);
        for library in all.iter().only(|library| library.is_main()) {
            if let Some(add_on) = library.add_on() {
                let version = found
                    .iter()
                    .first_that(|(other, _)| other == library)
                    .and_then(|(_, v)| v.as_ref());
                at_least(
                    &mut directives,
                    &library.name().to_ascii_lowercase().replace('-', "_"),
                    add_on.last_minors,
                    version,
                );
            }
        }
    }
    directives
}

fn at_least(
    directives: &mut Vec<Directive>,
    name: &str,
    last_minors: &[(u32, u32)],
    found: Option<&Version>,
) {
    let cfg = format!("{name}_at_least");
    let (first, last) =
        (last_minors.first().map_or(0, |row| row.0), last_minors.last().map_or(0, |row| row.0));
    // A version from a damaged header must not make millions of lines.
    let found =
        found.map(|version| (version.major().min(last.max(80) + 20), version.minor().min(99)));
    let mut values = Vec::new();
    for major in first..=found.map_or(0, |found| found.0).max(last + 1) {
        let known = last_minors.iter().first_that(|row| row.0 == major).map_or(9, |row| row.1);
        let last_minor =
            found.filter(|found| found.0 == major).map_or(known, |found| known.max(found.1));
        for minor in 0..=last_minor {
            let whole = listed((minor == 0).then(|| major.to_string()));
            for value in joined(whole, vec![format!("{major}.{minor}")]).items() {
                if matches!(found, Some(found) if found >= (major, minor)) {
                    directives.push(Directive::Cfg(format!("{cfg}=\"{value}\"")));
                }
                values.push(value);
            }
        }
    }
    directives.push(declare(&cfg, &values));
}

fn declare(cfg: &str, values: &[String]) -> Directive {
    Directive::DeclareCfg(format!("{cfg}, values(\"{}\")", values.join("\", \"")))
}

//! The user's own linker and rustflags, and the script that goes before that linker.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use cargo_config2::{Config, EnvConfigValue, ResolveOptions};

use super::Setup;
use crate::base::{Error, quoted};
use crate::catalog::ecosystem::CARGO_SEPARATES_FLAGS;
use crate::catalog::{GPU_VARIABLES, Variable};
use crate::machine::Machine;
use crate::output;
use crate::request::Runtime;

/// Cargo takes its rustflags from one place alone, so ours must join those that count.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum FlagsFrom {
    Encoded,
    Plain,
    Target,
    #[default]
    Build,
}

#[derive(Default)]
pub(crate) struct CargoSettings {
    pub(crate) flags_from: FlagsFrom,
    pub(crate) flags: Vec<String>,
    pub(crate) linker: Option<PathBuf>,
    /// The `[env]` table.
    pub(crate) variables: BTreeMap<String, EnvConfigValue>,
    /// Those that are configured in place of `target`.
    pub(crate) output_folders: Vec<PathBuf>,
    config: Option<Config>,
}

impl CargoSettings {
    /// A configuration that cannot be read counts as empty: Cargo will say what is wrong with it.
    pub(crate) fn read(machine: &Machine) -> Self {
        let options = ResolveOptions::default()
            .env(machine.variables.iter().cloned())
            .host_triple(machine.host());
        let config =
            Config::load_with_options(machine.working_folder.as_deref().unwrap_or("."), options)
                .ok();
        let target = config
            .as_ref()
            .and_then(|config| config.target(machine.target()).ok())
            .unwrap_or_default();
        let is_set = |name: Variable| machine.raw_value(&name.to_string()).is_some();
        let flags_from = match &config {
            _ if is_set(Variable::EncodedRustFlags) => FlagsFrom::Encoded,
            _ if is_set(Variable::RustFlags) => FlagsFrom::Plain,
            Some(config)
                if target.rustflags.is_some() && config.build.rustflags != target.rustflags =>
            {
                FlagsFrom::Target
            }
            _ => FlagsFrom::Build,
        };
        Self {
            flags_from,
            flags: target.rustflags.unwrap_or_default().flags,
            linker: target.linker,
            variables: config.as_ref().map(|config| config.env.clone()).unwrap_or_default(),
            output_folders: config
                .iter()
                .flat_map(|config| [&config.build.target_dir, &config.build.build_dir])
                .flatten()
                .cloned()
                .collect(),
            config,
        }
    }

    /// `machine`, with the GPUs that the `[env]` table names for build scripts.
    pub(super) fn with_its_gpus(&self, machine: &Machine) -> Machine {
        let mut machine = machine.clone();
        for name in GPU_VARIABLES.into_iter().chain([Variable::CmakeArchitectures]) {
            if let Some(own) = self.variables.get(&name.to_string())
                && (own.force || machine.value(&name).is_none())
            {
                machine.set_variable(&name.to_string(), own.value.to_str());
            }
        }
        machine
    }

    /// The linker that the flags name, which beats any other.
    pub(crate) fn linker_in_flags(&self) -> Option<&str> {
        self.flags.iter().rev().find_map(|flag| {
            flag.trim_start_matches("-C").trim_start_matches("--codegen=").strip_prefix("linker=")
        })
    }

    pub(crate) fn home(&self) -> Option<&Path> {
        self.config.as_ref()?.cargo_home()
    }

    /// The minor version of Cargo. This runs it.
    pub(crate) fn version(&self) -> Option<u32> {
        Some(self.config.as_ref()?.cargo_version().ok()?.minor)
    }

    /// Whether our flag gives each toolkit's objects folders of their own.
    pub(crate) fn keeps_toolkits_apart(&self) -> bool {
        !self.flags.iter().any(|flag| flag.starts_with("--remap-path-prefix"))
            && self.version().is_none_or(|minor| minor >= CARGO_SEPARATES_FLAGS)
    }
}

impl Setup {
    /// The name of one of Cargo's variables for the target.
    pub(super) fn for_target(&self, key: &str) -> Variable {
        let triple = self.cuda.machine.target().to_ascii_uppercase().replace(['-', '.'], "_");
        Variable::Member(format!("CARGO_TARGET_{triple}_{key}"))
    }

    /// The folders that the linker is to find CUDA in.
    pub(crate) fn link_folders(&self) -> [String; 2] {
        [&self.view.stubs, &self.view.lib].map(|folder| self.path(folder))
    }

    /// The folders that programs are to find CUDA in.
    pub(super) fn run_path(&self) -> Vec<String> {
        match self.cuda.settings.runtime.as_ref() {
            Some(Runtime::None) => Vec::new(),
            Some(runtime) if runtime.is_relative() => self.cuda.rpath(),
            _ => vec![self.path(&self.view.shared)],
        }
    }

    /// The linker's options for them. As DT_RPATH, they serve the libraries' own look-ups too.
    pub(crate) fn run_path_options(&self) -> Vec<String> {
        let pairs = self.run_path().into_iter().flat_map(|folder| ["-rpath".to_owned(), folder]);
        let mut options: Vec<String> = pairs.collect();
        options.extend((!options.is_empty()).then(|| "--disable-new-dtags".to_owned()));
        options
    }

    /// A script that calls the user's linker with the view's folders. Windows needs none.
    pub(crate) fn linker(&self) -> Result<Option<PathBuf>, Error> {
        let machine = &self.cuda.machine;
        if machine.host.windows || machine.target_platform().windows {
            return Ok(None);
        }
        let own = self.cargo.linker_in_flags().map(Path::new).or(self.cargo.linker.as_deref());
        let own = own.unwrap_or(Path::new("cc"));
        // rustc tells a linker's kind by its name.
        let name = own.file_name().unwrap_or_default().to_string_lossy();
        let is_bare = name == "ld"
            || name.starts_with("ld.")
            || name.ends_with("-ld")
            || name.ends_with("lld");
        let line = |words: Vec<String>| {
            words.iter().map(|word| quoted(word, false)).collect::<Vec<_>>().join(" ")
        };
        // The view comes before any folder that a crate names, and after any run path that it gives.
        let first = self.link_folders().map(|folder| format!("-L{folder}"));
        let last = self.run_path_options().into_iter().flat_map(|option| {
            (!is_bare).then(|| "-Xlinker".to_owned()).into_iter().chain([option])
        });
        let (first, last) = (line(first.into()), line(last.collect()));
        let arguments = if is_bare { format!("\"$@\" {first}") } else { format!("{first} \"$@\"") };
        let script = format!(
            "#!/bin/sh\nexec {} {arguments} {last}\n",
            quoted(&own.to_string_lossy(), false)
        );
        output::view::linker(self.folder.as_path(), &name, &script).map(Some)
    }

    /// Cargo builds into other folders for other flags, so no object of another toolkit is in reach.
    pub(crate) fn stamp_flag(&self) -> String {
        format!("-Cmetadata=cuda-locate-{}", self.stamp())
    }
}

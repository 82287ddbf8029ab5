//! Runs the stages in order: machine, discover, select, link, check, output.

use super::assemble::{ROOT_KEY, RPATH_KEY};
use super::cuda::Cuda;
use super::probe::Probe;
use crate::acquire;
use crate::base::{Code, Error, HostPath, List, Loops, Severity, prefer, push_new};
use crate::catalog::{AnyLibrary, Variable};
use crate::check;

use crate::libraries::needs;
use crate::link::{Directive, OutFolder, Plan, RunFolder, cfgs, watch};
use crate::machine::{Reader, Reads};

use crate::output::{Cargo, link_folder, script};
use crate::request::{Request, Settings};
use crate::select::{Selection, select};

pub(crate) struct Run<'r> {
    reader: &'r Reader<'r>,
    request: Request,
    settings: Settings,
    /// The reads that decided what is linked. Those of the checks are left out, so that a `PATH`
    /// which differs between editor and shell does not cause rebuilds.
    deciding: Option<Reads>,
    installs: Vec<HostPath>,
    library_folders: Vec<HostPath>,
    /// Whether a program that was too slow to answer may have changed the choice.
    is_unsettled: bool,
    /// Whether anyone will read the cure for finding nothing, which takes some searching.
    pub(crate) advises: bool,
}

impl<'r> Run<'r> {
    pub(crate) fn new(reader: &'r Reader<'r>, probe: &Probe) -> Result<Self, Error> {
        if let Some(mistake) = &probe.mistake {
            return Err(mistake.clone());
        }
        let (mut request, mut settings) = (probe.request.clone(), reader.settings()?);
        request.runtime = settings.runtime.clone().unwrap_or(request.runtime);
        settings.allowed.push_all(&probe.allowed);
        let is_searched =
            !settings.is_disabled && reader.machine.value(&Variable::DocsRs).is_none();
        if is_searched {
            for file in &probe.request.prebuilt {
                needs::add_to(&mut request, reader, &reader.path(file))?;
            }
        }
        if settings.fit.unwrap_or(request.fit) && !reader.is_cross() {
            request.hardware = check::hardware(reader);
        }
        Ok(Self {
            reader,
            request,
            settings,
            deciding: None,
            installs: Vec::new(),
            library_folders: Vec::new(),
            is_unsettled: false,
            advises: true,
        })
    }

    pub(crate) fn locate(&mut self) -> Result<Cuda, Error> {
        self.locate_showing(&mut |_| {})
    }

    /// `show` sees the selection that the result is made from.
    pub(crate) fn locate_showing(
        &mut self,
        show: &mut dyn FnMut(&Selection),
    ) -> Result<Cuda, Error> {
        let (reader, request) = (self.reader, &self.request);
        if reader.variable(&Variable::DocsRs).is_some() {
            return Ok(Cuda::placeholder(reader, request));
        }
        if self.settings.is_disabled {
            let message = format!("{} turns CUDA off", Variable::Disable);
            return Err(Error::new(
                Code::NotFound,
                message,
                &format!("unset {}", Variable::Disable),
            ));
        }
        let selection = select(reader, request, &mut self.installs);
        self.is_unsettled = !reader.reads.borrow().unanswered.is_empty() && !self.is_bound();
        let mut selection = selection.map_err(|error| match error.code() {
            Code::NotFound if self.advises => acquire::with_cure(reader, request, error),
            _ => error,
        })?;
        show(&selection);
        let guard = !self.settings.allowed.contains(&Code::MixedMajors);
        let plan = Plan::new(reader, request, &selection, guard)
            .map_err(|error| error.with(&selection.diagnostics))?;
        for load_set in &selection.load_sets() {
            push_new(&mut self.library_folders, load_set.shared.folder.clone());
        }
        if !reader.target.windows {
            // It decides the warnings, and unlike `PATH` it is seldom changed for other reasons.
            reader.variable(&Variable::LoaderPath);
        }
        self.deciding = Some(reader.reads.borrow().clone());

        let mut outcome = check::run(reader, request, &selection, &plan);
        selection.diagnostics.append(&mut outcome.diagnostics);
        self.settings.allow(&mut selection.diagnostics);
        // Cargo repeats a warning until the script reruns, so whatever may cure one must rerun it.
        if self.settings.strict
            || selection.diagnostics.iter().has(|found| found.severity == Severity::Warning)
        {
            self.deciding = None;
        }
        let mut cuda = Cuda::new(reader, request, selection, plan, outcome);
        (cuda.settings, cuda.request) = (self.settings.clone(), request.clone());
        Ok(cuda)
    }

    #[inline]
    pub(crate) fn locate_and_watch(&mut self) -> Result<Cuda, Error> {
        let cuda = self.locate();
        if let Some(cargo) = Cargo::of_script(self.reader) {
            let triggers = self.triggers(&cargo)?;
            script::at_end(&cargo, &mut |ending| ending.triggers.push_all(&triggers));
        }
        cuda
    }

    /// Locates what agrees with all that the script has linked already.
    fn locate_to_link(&mut self) -> Result<Cuda, Error> {
        let mut cuda = self.locate()?;
        let Some(earlier) = script::linked() else { return Ok(cuda) };
        if cuda.root != earlier.root
            && cuda.rival_in(&earlier).is_some()
            && self.request.root.is_none()
            && earlier.has_toolkit()
        {
            self.request.root = Some(earlier.root.to_string_lossy().into());
            if let Ok(agreeing) = self.locate() {
                cuda = agreeing;
            }
            self.request.root = None;
        }
        Ok(cuda)
    }

    pub(crate) fn link(&mut self) -> Result<Cuda, Error> {
        let (cargo, _turn) = (Cargo::of(self.reader)?, script::turn());
        let cuda = self.locate_to_link();
        self.watch(&cargo)?;
        let cuda = cuda?;
        cuda.link_first(self.reader, &cargo)?;
        Ok(cuda)
    }

    #[inline]
    pub(crate) fn link_if_found(&mut self) -> Result<Option<Cuda>, Error> {
        match self.link() {
            Err(error) if error.code() == Code::NotFound && !self.is_bound() => {
                let (cargo, mut diagnostics) =
                    (Cargo::of(self.reader)?, error.diagnostics().to_vec());
                if let Some(cause) = diagnostics.first_mut() {
                    cause.severity = Severity::Note;
                    if !self.settings.is_disabled {
                        let package =
                            self.reader.machine.value(&Variable::Package).unwrap_or("CRATE");
                        cause.help = format!(
                            "Cargo cannot notice a new install: `cargo clean -p {package}` makes it search again\n{}",
                            cause.help
                        );
                    }
                }
                self.settings.allow(&mut diagnostics);
                self.settings.enforce(&diagnostics)?;
                cargo.print(&cfgs(&self.request, None, &[]));
                cargo.tell(&diagnostics);
                Ok(None)
            }
            outcome => outcome.map(Some),
        }
    }

    /// With no library in the request, serves every library that the toolkit and its add-ons have.
    #[inline]
    pub(crate) fn rpath_only(&mut self) -> Result<(), Error> {
        let (reader, cargo) = (self.reader, Cargo::of(self.reader)?);
        let (mut folders, mut is_inherited, _turn) = (Vec::new(), false, script::turn());
        let from_dependencies = |key: &str| {
            let names = reader.variables_like(&format!("DEP_*_{}", key.to_ascii_uppercase()));
            names.iter().list_some(|name| reader.machine.value(name))
        };
        for folder in
            from_dependencies(RPATH_KEY).iter().list_all(|list| list.split(':').to_list()).items()
        {
            push_new(&mut folders, RunFolder::Given(folder.to_owned()));
        }
        let their_root = from_dependencies(ROOT_KEY).first().map(|root| (*root).to_owned());
        let is_bound = self.is_bound();
        self.request.root = self.request.root.take().or(their_root);
        if self.request.libraries.is_empty() {
            self.request.seeks_everywhere = true;

            for library in AnyLibrary::ALL {
                if !library.is_always_static() && library.is_main() {
                    self.request.wanted(*library, &|_| {});
                }
            }
        }

        self.advises = is_bound;
        let cuda = self.locate();
        self.watch(&cargo)?;
        match cuda {
            Ok(mut cuda) => {
                cuda.plan.files.keep(|file| file.folder == OutFolder::Open);
                link_folder::write(reader, &cuda.plan, &cargo.out_dir)?;
                is_inherited = cuda.plan.is_inherited;
                for folder in cuda.plan.rpath.items() {
                    push_new(&mut folders, folder);
                }
            }
            // The dependency has failed by itself, or gone without CUDA.
            Err(error) if error.code() == Code::NotFound && !is_bound => {}
            Err(error) => return Err(error),
        }
        // What is shipped beside the program must not lose to a folder of the machine that built it.
        prefer(&mut folders, &RunFolder::is_relative);
        if self.request.runtime.is_relative() {
            folders.keep(RunFolder::is_relative);
        }
        cargo.print(&Directive::rpath(&folders, is_inherited));
        Ok(())
    }

    fn is_bound(&self) -> bool {
        !self.settings.is_disabled
            && (self.request.root.is_some() || self.reader.variable(&Variable::Root).is_some())
    }

    fn triggers(&mut self, cargo: &Cargo) -> Result<Vec<Directive>, Error> {
        let reads = self.deciding.take().unwrap_or_else(|| self.reader.reads.borrow().clone());
        let mut triggers = watch::triggers(
            self.reader,
            &reads,
            &self.installs,
            &self.library_folders,
            &cargo.out_dir,
        );
        triggers.push_some(cargo.retry(self.is_unsettled)?);
        Ok(triggers)
    }

    fn watch(&mut self, cargo: &Cargo) -> Result<(), Error> {
        script::at_end(cargo, &mut |ending| ending.has_probed = true);
        cargo.print(&self.triggers(cargo)?);
        Ok(())
    }
}

//! Works out what a compilation rests on. Most of that is done while nvcc runs, so that a miss
//! takes little longer than nvcc alone.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use super::Cached;
use super::setting::Setting;
use crate::kernels::stamp::{Start, Survey};
use crate::tool::front::clock;
use crate::tool::front::options::Role;

pub(super) struct Proof<'p> {
    cached: &'p Cached<'p>,
    scratch: &'p Path,
    /// Where nvcc lists what it has read.
    rule: &'p Path,
    start: Start,
    setting: OnceCell<Option<Setting<'p>>>,
    early: Option<Early>,
}

struct Early {
    /// The rule may have been half written.
    inputs: Vec<PathBuf>,
    survey: Option<Survey>,
}

impl<'p> Proof<'p> {
    /// nvcc may start once this has returned.
    pub(super) fn begin(cached: &'p Cached, scratch: &'p Path, rule: &'p Path) -> Self {
        let Cached { nvcc, request, .. } = cached;
        let folders = request.listed(Role::HeaderFolders).map(Path::new);
        let start = Start::now().noting(folders.chain([nvcc.view(), &request.source]));
        clock::wait_for_file_times_to_pass(start.time);
        Self { cached, scratch, rule, start, setting: OnceCell::new(), early: None }
    }

    fn setting(&self) -> Option<&Setting<'p>> {
        self.setting.get_or_init(|| Setting::of(self.cached, self.scratch)).as_ref()
    }

    pub(super) fn knows_host_compiler(&self) -> bool {
        self.setting().is_some()
    }

    /// Does what can be done so far. The rule is written long before nvcc ends.
    pub(super) fn advance(&mut self) {
        if self.early.is_none()
            && let Some(setting) = self.setting()
            && let Some(inputs) = setting.inputs(self.rule)
        {
            self.early = Some(Early { survey: setting.stamps().survey(&inputs), inputs });
        }
    }

    /// The facts, once nvcc has ended. `None` if they cannot be proved.
    pub(super) fn finish(mut self) -> Option<String> {
        let early = self.early.take();
        let setting = self.setting()?;
        let inputs = setting.inputs(self.rule)?;
        let mut stamps = setting.stamps();
        match early.filter(|early| early.inputs == inputs) {
            // nvcc's later steps include headers too, and another may have come before them.
            Some(early) => early.survey?.proved_since(&self.start).filter(|all| stamps.hold(all)),
            None => stamps.survey(&inputs)?.proved_since(&self.start),
        }
    }
}

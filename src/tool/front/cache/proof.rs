//! Works out what a compilation rests on. Most of that is done while nvcc runs, so that a miss
//! takes little longer than nvcc alone.

use std::path::{Path, PathBuf};

use super::Cached;
use super::setting::Setting;
use crate::kernels::stamp::{Start, Survey};
use crate::tool::front::clock;

/// Who writes the rule.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Lister {
    /// The only one that runs, as it ends.
    Preprocessor,
    /// Its later steps may include headers too.
    Nvcc,
}

pub(super) struct Proof<'p> {
    setting: Setting<'p>,
    /// Where nvcc lists what it has read.
    rule: &'p Path,
    start: Start,
    early: Option<Early>,
}

struct Early {
    /// To be compared at the end, since the rule may have been half written.
    inputs: Vec<PathBuf>,
    survey: Option<Survey>,
}

impl<'p> Proof<'p> {
    /// nvcc may start once this has returned. `None` if the host compiler is beyond proof.
    pub(super) fn begin(cached: &'p Cached, scratch: &Path, rule: &'p Path) -> Option<Self> {
        let start = Start::now();
        let setting = Setting::of(cached, scratch)?;
        let start = start.noting(setting.stamps().search_path().chain([&*cached.request.source]));
        clock::wait_for_file_times_to_pass(start.time);
        Some(Self { setting, rule, start, early: None })
    }

    /// Surveys the headers as soon as the rule lists them, which is long before nvcc ends.
    pub(super) fn advance(&mut self) {
        if self.early.is_none()
            && let Some(inputs) = self.setting.inputs(self.rule)
        {
            self.early = Some(Early { survey: self.setting.stamps().survey(&inputs), inputs });
        }
    }

    /// The facts, once nvcc has ended. `None` if they cannot be proved.
    pub(super) fn finish(self, lister: Lister) -> Option<String> {
        let inputs = self.setting.inputs(self.rule)?;
        let mut stamps = self.setting.stamps();
        let Some(early) = self.early.filter(|early| early.inputs == inputs) else {
            return stamps.survey(&inputs)?.proved_since(&self.start);
        };
        let facts = early.survey?.proved_since(&self.start)?;
        // A later step would have read a header that appeared after the survey.
        (lister == Lister::Preprocessor || stamps.hold(&facts)).then_some(facts)
    }
}

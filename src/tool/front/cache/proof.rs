//! Works out what a compilation rests on. Most of that is done while nvcc runs, so that a miss
//! takes little longer than nvcc alone.

use std::path::Path;

use super::Cached;
use super::setting::Setting;
use crate::kernels::stamp::{Start, Survey, state_of};
use crate::tool::front::clock;

/// Who writes the rule.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Lister {
    /// The call runs one preprocessor, which writes it after all headers have been read.
    Preprocessor,
    /// Steps that come after the rule may read headers too.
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
    /// The rule may have been half written, and nvcc writes another if it has to start again.
    rule_state: String,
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
            && let Some(rule_state) = state_of(self.rule)
            && let Some(inputs) = self.setting.inputs(self.rule)
        {
            self.early = Some(Early { survey: self.setting.stamps().survey(&inputs), rule_state });
        }
    }

    /// The facts, once nvcc has ended. `None` if they cannot be proved.
    pub(super) fn finish(self, lister: Lister) -> Option<String> {
        let rule_state = state_of(self.rule)?;
        let mut stamps = self.setting.stamps();
        let Some(early) = self.early.filter(|early| early.rule_state == rule_state) else {
            return stamps.survey(&self.setting.inputs(self.rule)?)?.proved_since(&self.start);
        };
        let facts = early.survey?.proved_since(&self.start)?;
        // A header that appeared after the survey matters only if a later step may have read it.
        // If none did, the facts are true of this output, and fail for as long as the header stays.
        (lister == Lister::Preprocessor || stamps.hold(&facts)).then_some(facts)
    }
}

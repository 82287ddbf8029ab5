//! Tells whether what the files hold now is what a compilation found in them.

use std::fs;
use std::path::{Path, PathBuf};

use super::state::{Start, Ways, is_settled};

/// What the files said at one time, which may be while the compilers were still at work.
#[derive(Default)]
pub(crate) struct Survey {
    pub(super) facts: String,
    /// Those that the facts name.
    pub(super) files: Vec<PathBuf>,
    /// Those of the search path that exist.
    pub(super) folders: Vec<PathBuf>,
    /// For each header that a source only asks about, all the places where it could be.
    pub(super) questions: Vec<Vec<PathBuf>>,
}

impl Survey {
    /// The facts, if the same would come of them again. The compilers have ended, and when they
    /// began, the clock of file times had passed `start`.
    pub(crate) fn proved_since(self, start: &Start) -> Option<String> {
        let mut ways = Ways::since(start);
        let mut searched = self.folders.iter().chain(self.questions.iter().flatten());
        let is_proved = self.files.iter().all(|file| is_old(file, start) && ways.is_settled(file))
            && searched.all(|path| ways.is_settled(path))
            && self.questions.iter().all(|places| had_one_answer(places, start));
        is_proved.then_some(self.facts)
    }
}

fn is_old(path: &Path, start: &Start) -> bool {
    fs::metadata(path).is_ok_and(|entry| is_settled(&entry, start.time))
}

/// Such a header is on no list, so its removal shows in its folder alone.
fn had_one_answer(places: &[PathBuf], start: &Start) -> bool {
    let is_untouched = |place: &PathBuf| {
        let nearest = place.ancestors().find(|step| step.exists());
        nearest.is_some_and(|entry| is_old(entry, start))
    };
    places.iter().any(|place| place.is_file()) || places.iter().all(is_untouched)
}

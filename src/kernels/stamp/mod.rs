//! Says what an output was made from, and whether all of that still holds. `kernels()` and the
//! tool's cache both go by this.
//!
//! A stamp has one [`Fact`] on each line.

mod describe;
mod scan;
mod state;
mod survey;

use std::collections::HashSet;
use std::fs;
use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};

use describe::Examined;
pub(crate) use scan::header_in_flag;
#[cfg(all(feature = "cli", target_os = "linux"))]
pub(crate) use state::is_settled;
pub(crate) use state::{Start, TICK, state_of};
pub(crate) use survey::Survey;

/// nvcc includes this in every source.
pub(crate) const FORCED: &str = "cuda_runtime.h";

pub(crate) fn hash(bytes: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes);
    hasher.finish()
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    /// The user's source or header.
    Own,
    /// A header of the toolkit's or the system's.
    #[cfg(all(feature = "cli", target_os = "linux"))]
    Installed,
    /// A header that is not worth reading.
    Unread,
    /// A compiler, or one of its files.
    Tool,
}

/// How closely the files are looked at.
pub(crate) trait Contents {
    fn kind(&self, path: &Path) -> Kind;
    /// One word that stands for what the file holds.
    fn digest(&self, path: &Path) -> Option<String>;
}

/// For an unoptimised build script, which takes a tenth of a second to hash a large file. What the
/// function calls installed is known by its size and time alone.
pub(super) struct Quickly<F>(pub(super) F);

impl<F: Fn(&Path) -> bool> Contents for Quickly<F> {
    fn kind(&self, path: &Path) -> Kind {
        if self.0(path) { Kind::Unread } else { Kind::Own }
    }

    fn digest(&self, path: &Path) -> Option<String> {
        if self.0(path) { state::size_and_time(path) } else { digest_of(path) }
    }
}

/// For an answer that rests on compilers and their files, which need not exist.
pub(super) struct Tools;

impl Contents for Tools {
    fn kind(&self, _: &Path) -> Kind {
        Kind::Tool
    }

    fn digest(&self, path: &Path) -> Option<String> {
        state::size_and_time(path)
    }
}

fn digest_of(path: &Path) -> Option<String> {
    Some(hash(&fs::read(path).ok()?).to_string())
}

/// The first word of a line. A path is the last.
struct Fact;

impl Fact {
    /// With a state and a digest: this file was read. A checkout or a restored cache changes the
    /// state of files that hold the same, so the digest is the second test.
    const FILE: &str = "file";
    /// Nothing is here, beside a file that asks for it.
    const ABSENT: &str = "absent";
    /// Nothing is here, in the search path.
    const UNFOUND: &str = "unfound";
    /// A file is here, which was not read.
    const PRESENT: &str = "present";
    /// A folder is here, where a header was sought.
    const FOLDER: &str = "folder";
    /// With a digest of its real path: this folder is reached through a link.
    const LEADS: &str = "leads";
}

/// Where the preprocessor looks for headers.
#[derive(Clone, Default)]
pub(crate) struct Search {
    /// In any order, and whether or not they exist.
    pub(crate) folders: Vec<PathBuf>,
    /// The headers that the command line includes or names, which are sought in the working folder first.
    pub(crate) forced: Vec<String>,
}

/// Reads and writes stamps. Sources share most of their headers, so each is examined once.
pub(crate) struct Stamps<'s> {
    search: Search,
    contents: &'s dyn Contents,
    /// The lines that have been checked.
    unchanged: HashSet<String>,
    examined: Examined,
    pub(super) files: Vec<PathBuf>,
    pub(super) absent: Vec<PathBuf>,
}

impl<'s> Stamps<'s> {
    pub(crate) fn new(search: Search, contents: &'s dyn Contents) -> Self {
        Self {
            search,
            contents,
            unchanged: HashSet::new(),
            examined: Examined::default(),
            files: Vec::new(),
            absent: Vec::new(),
        }
    }

    /// Whether the compilers would now read what they read when `facts` were written.
    pub(crate) fn hold(&mut self, facts: &str) -> bool {
        facts.lines().all(|line| {
            self.unchanged.contains(line)
                || self.holds(line).unwrap_or(false) && self.unchanged.insert(line.to_owned())
        })
    }

    fn holds(&mut self, line: &str) -> Option<bool> {
        let (fact, rest) = line.split_once(' ')?;
        Some(match fact {
            Fact::FILE => {
                let (state, rest) = rest.split_once(' ')?;
                let (digest, path) = rest.split_once(' ')?;
                let path = Path::new(path);
                self.files.push(path.to_owned());
                state_of(path)? == state || self.contents.digest(path)? == digest
            }
            Fact::ABSENT => {
                self.absent.push(rest.into());
                !Path::new(rest).exists()
            }
            Fact::UNFOUND => !Path::new(rest).exists(),
            Fact::PRESENT => Path::new(rest).is_file(),
            Fact::FOLDER => Path::new(rest).is_dir(),
            Fact::LEADS => {
                let (digest, folder) = rest.split_once(' ')?;
                state::destination(Path::new(folder))? == digest
            }
            _ => false,
        })
    }

    /// Whether `recipe` made this very `output`, and would make it again.
    pub(super) fn is_current(&mut self, stamp: &Path, recipe: u64, output: &Path) -> bool {
        let text = fs::read_to_string(stamp).unwrap_or_default();
        let parts = || {
            let (head, facts) = text.strip_suffix("end\n")?.split_once('\n')?;
            Some((head.strip_prefix(&format!("{recipe} "))?.split_once(' ')?, facts))
        };
        let Some(((state, digest), facts)) = parts() else { return false };
        let is_same_output = state_of(output).as_deref() == Some(state)
            || digest_of(output).as_deref() == Some(digest);
        is_same_output && self.hold(facts)
    }

    /// The text of a stamp for [`is_current`](Self::is_current), if its facts can be proved.
    pub(super) fn describe(
        &mut self,
        recipe: u64,
        output: &Path,
        inputs: &[PathBuf],
        start: &Start,
    ) -> Option<String> {
        let facts = self.survey(inputs)?.proved_since(start)?;
        Some(format!("{recipe} {} {}\n{facts}end\n", state_of(output)?, digest_of(output)?))
    }
}

/// The prerequisites in nvcc's dependency output, which is a rule for `make`.
pub(crate) fn prerequisites(rule: &str) -> Vec<PathBuf> {
    const SPACE: &str = "\0";
    let rule = rule.replace("\\\r\n", " ").replace("\\\n", " ").replace("\\ ", SPACE);
    // A drive letter has a colon too, but no space after it.
    let list =
        rule.split_once(": ").map_or("", |(_, list)| list.lines().next().unwrap_or_default());
    list.split_whitespace()
        .map(|word| PathBuf::from(word.replace(SPACE, " ").replace("\\#", "#")))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[cfg(feature = "cli")]
    fn a_header_that_is_only_asked_about_proves_nothing_if_it_came_meanwhile() {
        let folder = tempfile::tempdir().unwrap();
        let sources = [folder.path().join("k.cu")];
        fs::write(&sources[0], "#if __has_include(\"sub/v.h\")").unwrap();
        fs::create_dir(folder.path().join("away")).unwrap();
        fs::write(folder.path().join("away/v.h"), "").unwrap();
        std::thread::sleep(TICK);
        let start = Start::now().noting([folder.path()]);
        std::thread::sleep(TICK);
        let mut stamps = Stamps::new(Search::default(), &Quickly(|_: &Path| false));
        assert!(stamps.survey(&sources).unwrap().proved_since(&start).is_some());
        fs::rename(folder.path().join("away"), folder.path().join("sub")).unwrap();
        assert_eq!(stamps.survey(&sources).unwrap().proved_since(&start), None);
    }

    #[test]
    fn a_rule_with_spaces_and_drive_letters_is_read() {
        let rule = "C:/out/a.o : src/a.cu \\\r\n    C:/Program\\ Files/cuda.h \\\r\n    b.cuh\r\n";
        assert_eq!(
            prerequisites(rule),
            ["src/a.cu", "C:/Program Files/cuda.h", "b.cuh"].map(PathBuf::from)
        );
    }
}

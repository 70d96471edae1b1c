//! Tells which files git ignores, also where there is no repository or no `git` to ask.

use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder, gitconfig_excludes_path};
use path_clean::PathClean;

use crate::paths::{WORK_FOLDER, from_stored};
use crate::site::git;

/// A folder with one of these holds only what a build made.
const BUILD_MARKS: [&str; 4] = ["CMakeCache.txt", "meson-private", "config.status", ".rustc_info.json"];

/// The rules of every `.gitignore` above a file, of the repository's `info/exclude` and of the user's global file.
pub(crate) struct Ignored {
    root: PathBuf,
    /// The top of the repository, or else of the file system. No rule above it counts for the files below it.
    top: PathBuf,
    /// By folder, in the order in which git consults them.
    rules: RefCell<HashMap<PathBuf, Vec<Gitignore>>>,
    /// Relative to `top`.
    tracked: OnceCell<HashSet<PathBuf>>,
}

impl Ignored {
    pub(crate) fn at(root: &Path) -> Self {
        let root = root.canonicalize().unwrap_or_else(|_| root.into());
        let below = |top: &Path| Self {
            root: root.clone(),
            top: top.into(),
            rules: RefCell::default(),
            tracked: OnceCell::new(),
        };
        let ignored = below(root.ancestors().find(|folder| is_repository(folder)).unwrap_or(Path::new("/")));
        // A project that is ignored as a whole, such as a download in a scratch folder, is none of that repository's.
        if ignored.is_ignored(&root) { below(&root) } else { ignored }
    }

    /// Whether git ignores a stored path, or the file that it links to. It need not exist.
    pub(crate) fn holds(&self, path: &str) -> bool {
        let path = self.absolute(path);
        self.is_ignored(&path) || path.canonicalize().is_ok_and(|real| real != path && self.is_ignored(&real))
    }

    /// Whether a stored path lies in a folder that a build fills: one of ours, or one of the user's.
    pub(crate) fn is_generated(&self, path: &str) -> bool {
        let is_build =
            |folder: &Path| folder.ends_with(WORK_FOLDER) || BUILD_MARKS.iter().any(|it| folder.join(it).exists());
        let path = self.absolute(path);
        let real = path.canonicalize().unwrap_or(path);
        // A folder that git does not ignore holds sources too, as after `./configure`. One that ignores itself
        // does so by a rule for any name in it.
        let mut folders = real.ancestors().skip(1).take_while(|folder| !self.root.starts_with(folder));
        folders.any(|folder| is_build(folder) && (self.is_ignored(folder) || self.is_ignored(&folder.join("any"))))
    }

    /// Whether a store or a report must be without the text of this file.
    pub(crate) fn is_private(&self, path: &str) -> bool {
        self.holds(path) && !self.is_generated(path)
    }

    fn absolute(&self, path: &str) -> PathBuf {
        self.root.join(from_stored(path)).clean()
    }

    fn is_ignored(&self, path: &Path) -> bool {
        let inside = path.strip_prefix(&self.top).ok();
        let top = if inside.is_some() { &self.top } else { Path::new("/") };
        let mut entries = path.ancestors().take_while(|entry| *entry != top);
        entries.any(|entry| self.has_rule_for(entry, entry != path || path.is_dir(), top))
            && !inside.is_some_and(|it| self.tracked.get_or_init(|| git::tracked_with_folders(&self.top)).contains(it))
    }

    /// The nearest rule that names an entry decides, whether it ignores the entry or takes that back.
    fn has_rule_for(&self, entry: &Path, is_folder: bool, top: &Path) -> bool {
        let mut known = self.rules.borrow_mut();
        let verdict = entry.ancestors().skip(1).take_while(|folder| folder.starts_with(top)).find_map(|folder| {
            let rules = known.entry(folder.into()).or_insert_with(|| self.read_rules(folder));
            rules.iter().map(|it| it.matched(entry, is_folder)).find(|it| !it.is_none()).map(|it| it.is_ignore())
        });
        verdict == Some(true)
    }

    fn read_rules(&self, folder: &Path) -> Vec<Gitignore> {
        let mut files = vec![folder.join(".gitignore")];
        if is_repository(folder) {
            let ask =
                |arguments: [&str; 3]| Some(folder.join(git::git(folder).args(arguments).output().ok()?.trim_end()));
            files.push(ask(["rev-parse", "--git-path", "info/exclude"]).unwrap_or(folder.join(".git/info/exclude")));
            files.extend(ask(["config", "--path", "core.excludesFile"]).or_else(gitconfig_excludes_path));
        } else if folder == self.root && !is_repository(&self.top) {
            files.extend(gitconfig_excludes_path());
        }
        let read = |file: PathBuf| {
            let mut rules = GitignoreBuilder::new(folder);
            // As in git, a line that is no pattern leaves the others in force.
            let _ = rules.add(file);
            rules.build().ok()
        };
        files.into_iter().filter(|file| file.is_file()).filter_map(read).collect()
    }
}

fn is_repository(folder: &Path) -> bool {
    folder.join(".git").exists()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::site::Invocation;

    fn made_by(script: &str) -> tempfile::TempDir {
        let folder = tempfile::tempdir().unwrap();
        Invocation::shell(script, folder.path()).output().unwrap();
        folder
    }

    #[test(needs("git"))]
    fn every_rule_of_git_counts_and_a_tracked_file_is_never_ignored() {
        let top = made_by(
            "set -e; git init -q; mkdir app common; printf '*.key\\n!public.key\\nhidden/\\n' > .gitignore
             echo excluded > .git/info/exclude; echo global > .git/mine; git config core.excludesFile $PWD/.git/mine
             echo rates.py > common/.gitignore; touch app/a.key app/added.key; git add -f app/added.key
             ln -s a.key app/link",
        );
        let ignored = Ignored::at(&top.path().join("app"));
        for path in ["a.key", "hidden/public.key", "excluded", "src/global", "../common/rates.py", "link"] {
            assert!(ignored.is_private(path), "{path}");
        }
        for path in ["public.key", "added.key", "rates.py", "../common/tax.py"] {
            assert!(!ignored.holds(path), "{path}");
        }
    }

    #[test]
    fn the_rules_hold_without_a_repository_and_spare_what_a_build_made() {
        let top = made_by(
            "set -e; mkdir -p app/build app/lib scratch/own; printf '*.h\\nscratch\\nbuild/\\n' > .gitignore
             touch app/build/CMakeCache.txt app/lib/config.status; echo b.c > scratch/own/.gitignore",
        );
        let ignored = Ignored::at(&top.path().join("app"));
        assert_eq!(["a.h", "lib/a.h", "build/a.h", "a.c"].map(|it| ignored.is_private(it)), [true, true, false, false]);
        let ignored = Ignored::at(&top.path().join("scratch/own"));
        assert_eq!(["a.c", "b.c"].map(|it| ignored.is_private(it)), [false, true]);
    }
}

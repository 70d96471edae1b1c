//! CMake's presets, as far as they say where a build lies and how its tests are run. CMake itself applies them.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use lazy_regex::regex;
use path_clean::PathClean;
use regex::Captures;
use serde_json::Value;

use crate::site::Invocation;
use crate::text::text_of;

pub(crate) const CONFIGURE: &str = "configure";
pub(crate) const TEST: &str = "test";
/// CMake refuses a cycle, so a longer chain of presets can only be one.
const LONGEST_CHAIN: usize = 32;

/// The files of presets beside a CMakeLists.txt, and those that they include.
pub(crate) struct Presets {
    top: PathBuf,
    files: Vec<Value>,
}

impl Presets {
    pub(crate) fn read(top: &Path) -> Self {
        let mut pending = vec![top.join("CMakePresets.json"), top.join("CMakeUserPresets.json")];
        let (mut files, mut seen) = (Vec::new(), HashSet::new());
        while let Some(path) = pending.pop() {
            let Ok(file) = serde_json::from_str::<Value>(&text_of(&path)) else { continue };
            if seen.insert(path.clone()) {
                let included = texts(&file["include"]).filter_map(|name| expanded(name, top, ""));
                pending.extend(included.map(|name| path.with_file_name("").join(name).clean()));
                files.push(file);
            }
        }
        Self { top: top.into(), files }
    }

    /// The presets of one kind that can be used on this machine, in CMake's order.
    pub(crate) fn usable(&self, kind: &str) -> Vec<String> {
        if self.files.is_empty() {
            return Vec::new();
        }
        let listed = Invocation::new("cmake", &self.top).arg(format!("--list-presets={kind}")).output();
        let listed = listed.unwrap_or_default();
        regex!(r#"(?m)^ +"([^"]+)""#).captures_iter(&listed).map(|found| found[1].to_owned()).collect()
    }

    /// A preset and those that it inherits from, the strongest first.
    fn lineage(&self, kind: &str, name: &str, depth: usize) -> Vec<&Value> {
        let mut all = self.files.iter().filter_map(|file| file[format!("{kind}Presets")].as_array()).flatten();
        let Some(preset) = all.find(|preset| preset["name"] == name && depth < LONGEST_CHAIN) else {
            return Vec::new();
        };
        let parents = texts(&preset["inherits"]).flat_map(|parent| self.lineage(kind, parent, depth + 1));
        std::iter::once(preset).chain(parents).collect()
    }

    /// The value at a JSON pointer into a preset.
    pub(crate) fn field(&self, kind: &str, name: &str, pointer: &str) -> Option<&Value> {
        self.lineage(kind, name, 0).into_iter().find_map(|preset| preset.pointer(pointer))
    }

    /// The configure preset of a test preset.
    pub(crate) fn configured_by(&self, test: &str) -> Option<&str> {
        self.field(TEST, test, "/configurePreset")?.as_str()
    }

    /// Where a configure preset builds.
    pub(crate) fn folder(&self, name: &str) -> Option<PathBuf> {
        let generator = self.field(CONFIGURE, name, "/generator").and_then(Value::as_str).unwrap_or_default();
        let folder = self.field(CONFIGURE, name, "/binaryDir")?.as_str()?.replace("${generator}", generator);
        Some(self.top.join(expanded(&folder, &self.top, name)?).clean())
    }

    /// Whether a test preset does no more than choose tests and shape the output.
    pub(crate) fn only_chooses(&self, test: &str) -> bool {
        let configure = self.lineage(CONFIGURE, self.configured_by(test).unwrap_or_default(), 0);
        let presets = [self.lineage(TEST, test, 0), configure].concat();
        let keys = |field| presets.iter().filter_map(move |it| it.get(field)?.as_object()).flat_map(|it| it.keys());
        !presets.is_empty()
            && keys("environment").next().is_none()
            && keys("execution")
                .all(|key| ["jobs", "noTestsAction", "stopOnFailure", "scheduleRandom"].contains(&&**key))
    }
}

/// One text, or a list of them.
fn texts(value: &Value) -> impl Iterator<Item = &str> {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter_map(Value::as_str)
}

/// `None` for a text with a macro that only CMake knows.
fn expanded(text: &str, top: &Path, preset: &str) -> Option<String> {
    let mut is_known = true;
    let text = regex!(r"\$(\w*)\{([^}]*)\}").replace_all(text, |found: &Captures| {
        let path = |path: Option<&Path>| path.map(|path| path.to_string_lossy().into_owned());
        let value = match (&found[1], &found[2]) {
            ("", "sourceDir") => path(Some(top)),
            ("", "sourceParentDir") => path(top.parent()),
            ("", "sourceDirName") => path(top.file_name().map(Path::new)),
            ("", "presetName") => Some(preset.into()),
            ("", "hostSystemName") => Some("Linux".into()),
            ("env" | "penv", name) => std::env::var(name).ok(),
            _ => None,
        };
        is_known &= value.is_some();
        value.unwrap_or_default()
    });
    is_known.then(|| text.into_owned())
}

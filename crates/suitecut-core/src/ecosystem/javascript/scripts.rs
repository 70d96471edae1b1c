//! Reads the scripts of `package.json`, to find the commands in them that start a runner.

use std::collections::BTreeMap;
use std::path::Path;

use lazy_regex::{regex, regex_captures, regex_is_match};
use serde::Deserialize;

use super::packages::{FOLDER, MANIFEST};
use crate::text::text_of;

/// Deeper than this, scripts are taken to call each other in a circle.
const MOST_NESTED: usize = 8;

#[derive(Default, Deserialize)]
pub(super) struct Scripts {
    #[serde(default)]
    scripts: BTreeMap<String, String>,
}

/// The commands of a script and of those that it calls, by what becomes of them.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Steps {
    /// They come before the first start of the tool, and may make what the tests need.
    pub(super) preparing: Vec<String>,
    /// They make up the suite. The last one starts the tool.
    pub(super) testing: Vec<Step>,
    /// Linters, and whatever comes after the tests, a second stage with a build of its own too.
    pub(super) others: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Step {
    /// It changes the shell's folder or variables, or lies between two starts.
    Other(String),
    /// It starts the tool, and hands it any words that are appended.
    Start(String),
}

impl Scripts {
    pub(super) fn in_folder(folder: &Path) -> Self {
        Self::parse(text_of(folder.join(MANIFEST)).as_bytes())
    }

    /// A manifest that cannot be read has none.
    pub(super) fn parse(manifest: &[u8]) -> Self {
        serde_json::from_slice(manifest.strip_prefix(b"\xef\xbb\xbf").unwrap_or(manifest)).unwrap_or_default()
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.scripts.keys().map(String::as_str)
    }

    /// `test`, or else the only other script that runs the tool once and plainly.
    pub(super) fn for_tests(&self, tool: &str) -> Option<&str> {
        let has_option = |name: &str, options: &regex::Regex| {
            self.steps(name, tool).testing.iter().any(|step| matches!(step, Step::Start(it) if options.is_match(it)))
        };
        let waits = regex!(r"\s(--watch\w*|watch|dev|--ui|--inspect\S*|bench|-u|--update\w*)(\s|$)");
        let is_sound = |name: &&str| !self.steps(name, tool).testing.is_empty() && !has_option(name, waits);
        let mut plain =
            self.names().filter(is_sound).filter(|name| !has_option(name, regex!(r"--coverage|\b(nyc|c8)\s")));
        Some("test").filter(is_sound).or_else(|| plain.next().filter(|_| plain.next().is_none()))
    }

    pub(super) fn steps(&self, name: &str, tool: &str) -> Steps {
        let mut steps = Steps::default();
        let mut is_over = false;
        for command in self.commands(name, 0) {
            let has_begun = steps.testing.iter().any(|step| matches!(step, Step::Start(_)));
            let (_, bare) = apart_from_variables(&command);
            if regex_is_match!(r"^(echo|date)\b[^>|]*$", bare) {
                continue;
            } else if is_over || only_checks(bare) {
                steps.others.push(command);
            } else if regex_is_match!(r"^(cd|export|unset|set|source|\.)\s", &command) {
                steps.preparing.extend((!has_begun).then(|| command.clone()));
                steps.testing.push(Step::Other(command));
            } else if starts(&command, tool) {
                steps.testing.push(Step::Start(command));
            } else if steps.testing.contains(&Step::Start(tool.into()))
                || steps.testing.contains(&Step::Start(format!("{tool} run")))
            {
                // The whole suite has run. A second stage, as on a bundle, is a suite of its own.
                is_over = true;
                steps.others.push(command);
            } else if has_begun {
                steps.testing.push(Step::Other(command));
            } else {
                steps.preparing.push(command);
            }
        }
        while let Some(Step::Other(after)) = steps.testing.pop_if(|step| matches!(step, Step::Other(_))) {
            steps.others.insert(0, after);
        }
        while steps.preparing.pop_if(|it| steps.testing.contains(&Step::Other(it.clone()))).is_some() {}
        steps
    }

    /// What `npm run NAME` runs, in order.
    fn commands(&self, name: &str, depth: usize) -> Vec<String> {
        let scripts = [format!("pre{name}"), name.to_owned()].map(|name| self.scripts.get(&name));
        let parts = scripts.into_iter().flatten().flat_map(|script| split(script));
        parts.flat_map(|part| self.called_by(part, depth).unwrap_or_else(|| vec![part.to_owned()])).collect()
    }

    /// The commands of the script that `command` runs, each with the variables that it sets.
    fn called_by(&self, command: &str, depth: usize) -> Option<Vec<String>> {
        let (variables, command) = apart_from_variables(command);
        let (_, name, arguments) = regex_captures!(
            r#"^(?:npm|yarn|pnpm|bun)\s+(?:-s\s+|--silent\s+)?(?:run(?:-script)?\s+)?(?:-s\s+|--silent\s+)?([\w:.-]+)(?:\s+--(?:\s|$))?(.*)$"#,
            command
        )?;
        if depth >= MOST_NESTED || !self.scripts.contains_key(name) {
            return None;
        }
        let mut commands = Vec::from_iter(self.commands(name, depth + 1).iter().map(|it| format!("{variables}{it}")));
        let last = commands.last_mut()?;
        *last = format!("{last} {}", arguments.trim()).trim_end().to_owned();
        Some(commands)
    }
}

/// The words at the start of a command that set variables, and the rest.
fn apart_from_variables(command: &str) -> (&str, &str) {
    let variables = regex!(r#"^((env|cross-env|\w+=("[^"]*"|'[^']*'|\S)*)\s+)*"#).find(command);
    command.split_at(variables.map_or(0, |it| it.end()))
}

/// The parts of a script between its `&&`.
fn split(script: &str) -> Vec<&str> {
    let parts = regex!(r#"(?:"(?:\\.|[^"\\])*"|'[^']*'|\([^)]*\)|\\.|[^&]|&[^&])+"#).find_iter(script);
    parts.map(|part| part.as_str().trim_start_matches('&').trim()).filter(|part| !part.is_empty()).collect()
}

/// A command that is wrongly taken for more than a check only costs time.
fn only_checks(command: &str) -> bool {
    regex_is_match!(
        r"^(npx\s+)?(\w*lint|prettier|standard|xo|biome|flow|tsd)\b|\s--(noEmit|check|list-different)(\s|$)",
        command
    )
}

fn starts(command: &str, tool: &str) -> bool {
    let unquoted = regex!(r#""(?:\\.|[^"\\])*"|'[^']*'"#).replace_all(command, "");
    let is_tool =
        |word: &str| word == tool || (word.contains(FOLDER) && Path::new(word).file_stem() == Some(tool.as_ref()));
    let has = |wanted: &str| unquoted.split_whitespace().any(|word| word == wanted);
    let is_started = tool.split_once(' ').map_or_else(
        || unquoted.split_whitespace().any(is_tool),
        |(node, option)| (has(node) || has("tsx")) && has(option),
    );
    !unquoted.contains(['|', ';', '&', '(', '#']) && is_started
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn scripts(scripts: serde_json::Value) -> Scripts {
        Scripts::parse(json!({ "scripts": scripts }).to_string().as_bytes())
    }

    fn start(command: &str) -> Step {
        Step::Start(command.into())
    }

    #[test]
    fn follows_the_scripts_that_a_script_calls() {
        let scripts = scripts(json!({
            "pretest": "eslint --plugin jest . && tidy --check src && tsc",
            "test": "TZ='A B' npm run zone -- --ci && rm -r 'a && b' && jest && yarn built",
            "zone": "date && jest zone.test.js",
            "built": "rollup -c && jest -c dist.js",
        }));
        let expected = Steps {
            preparing: vec!["tsc".into()],
            testing: vec![
                start("TZ='A B' jest zone.test.js --ci"),
                Step::Other("rm -r 'a && b'".into()),
                start("jest"),
            ],
            others: ["eslint --plugin jest .", "tidy --check src", "rollup -c", "jest -c dist.js"]
                .map(String::from)
                .into(),
        };
        assert_eq!(scripts.steps("test", "jest"), expected);
    }

    #[test]
    fn keeps_what_changes_the_shell() {
        let steps = scripts(json!({"test": "cd web && node ../node_modules/jest/bin/jest.js"})).steps("test", "jest");
        assert_eq!(steps.testing, [Step::Other("cd web".into()), start("node ../node_modules/jest/bin/jest.js")]);
        assert!(steps.preparing.is_empty());
    }

    #[test]
    fn chooses_a_script_only_where_there_is_no_doubt() {
        let chosen = |json| scripts(json).for_tests("vitest").map(String::from);
        assert_eq!(chosen(json!({"test": "vitest", "a": "vitest run a"})).unwrap(), "test");
        assert_eq!(chosen(json!({"test": "run-s a b", "a": "vitest run", "b": "vitest --watch"})).unwrap(), "a");
        assert_eq!(chosen(json!({"a": "vitest run a", "b": "vitest run b"})), None);
        assert_eq!(chosen(json!({"test": "vitest | tee log"})), None);
        assert_eq!(chosen(json!({"test": "npm test"})), None);
    }
}

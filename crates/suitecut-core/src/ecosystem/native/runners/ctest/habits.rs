//! How a team runs the tests of its CMake project: through presets, or through a target such as `check`.

use std::path::Path;

use lazy_regex::regex;

use crate::config::RunnerConfig;
use crate::ecosystem::native::build::systems::presets::{CONFIGURE, Presets, TEST};
use crate::site::walk;
use crate::text::text_of;

/// The words of `add_custom_target` that end a command.
const KEYWORDS: &str = "COMMAND DEPENDS BYPRODUCTS WORKING_DIRECTORY COMMENT JOB_POOL JOB_SERVER_AWARE VERBATIM \
    USES_TERMINAL COMMAND_EXPAND_LISTS SOURCES";

/// `users_build` is the build that was found, if any.
pub(super) fn adopt(top: &Path, users_build: Option<&Path>, runner: &mut RunnerConfig) {
    let lists =
        walk(top, 4).filter(|path| path.ends_with("CMakeLists.txt") || path.extension() == Some("cmake".as_ref()));
    if let Some(arguments) = lists.map(text_of).find_map(|text| arguments_of_check(&text)) {
        runner.set_text("target", "check");
        if !arguments.is_empty() {
            runner.set_words("args", arguments);
        }
    }
    let presets = Presets::read(top);
    // A build that no preset has made shows that the user does without them.
    let fits = |name: &str| users_build.is_none_or(|build| presets.folder(name).is_some_and(|folder| folder == build));
    if let Some(test) = preferred(presets.usable(TEST), |test| presets.configured_by(test).is_some_and(fits)) {
        runner.set_words("args", ["--preset".into(), test]);
    } else if let Some(configure) = preferred(presets.usable(CONFIGURE), fits) {
        runner.set_text("preset", configure);
    }
}

fn preferred(names: Vec<String>, fits: impl Fn(&str) -> bool) -> Option<String> {
    names.into_iter().filter(|name| fits(name)).min_by_key(|name| name != "default")
}

/// If a text defines the target `check`, what that passes to ctest. An option whose value only CMake knows is left out.
fn arguments_of_check(text: &str) -> Option<Vec<String>> {
    let text = regex!(r"(?m)^\s*#.*").replace_all(text, "");
    let found = regex!(r#"(?i:add_custom_target)\s*\(\s*check\b((?:\s(?:"[^"]*"|[^()"])*)?)\)"#).captures(&text)?;
    let words = regex!(r#""([^"]*)"|(\S+)"#).captures_iter(found.get(1)?.as_str()).map(|word| word.extract::<1>().1[0]);
    let words = words.skip_while(|word| !["${CMAKE_CTEST_COMMAND}", "ctest"].contains(word)).skip(1);
    let words: Vec<&str> = words.take_while(|word| !KEYWORDS.split_whitespace().any(|it| it == *word)).collect();
    let options = words.chunk_by(|_, next| !next.starts_with('-'));
    let is_plain = |option: &&[&str]| option.iter().all(|word| !regex!(r"\$[{<(]|\$ENV|\\|^[|&>]").is_match(word));
    Some(options.filter(is_plain).flatten().map(|word| word.to_string()).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn takes_the_plain_options_of_the_target_check() {
        let target =
            r#"add_custom_target(check COMMAND ${CMAKE_CTEST_COMMAND} -C $<CONFIG> -E "a|(b c)" -V DEPENDS t)"#;
        assert_eq!(arguments_of_check(target).unwrap(), ["-E", "a|(b c)", "-V"]);
        assert_eq!(arguments_of_check("add_custom_target(check)").unwrap(), [""; 0]);
        assert_eq!(
            arguments_of_check("add_custom_target(check-style COMMAND ctest)\n# add_custom_target(check)"),
            None
        );
    }
}

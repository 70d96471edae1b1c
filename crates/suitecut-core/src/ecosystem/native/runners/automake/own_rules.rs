//! The rules that a project hangs on `make check`, besides `TESTS`.

/// What automake itself makes `check` depend on.
const GENERATED: [&str; 5] = ["check-am", "check-recursive", "all", "all-am", "$(BUILT_SOURCES)"];

/// The targets of a Makefile that `make check` would run too.
pub(super) fn targets(makefile: &str) -> Vec<String> {
    let makefile = makefile.replace("\\\n", " ");
    let mut targets = Vec::new();
    let mut lines = makefile.lines().peekable();
    while let Some(line) = lines.next() {
        let Some((names, rest)) = line.split_once(':').filter(|_| !line.starts_with(['\t', '#'])) else { continue };
        if rest.starts_with('=') || names.contains('=') {
            continue;
        }
        for name in names.split_whitespace() {
            match name {
                "check-local" | "check-DEJAGNU" => targets.push(name),
                "check" => {
                    let recipe = lines.peek().filter(|next| next.starts_with('\t'));
                    let is_generated = |recipe: &&str| recipe.starts_with("\t$(MAKE) $(AM_MAKEFLAGS) check-");
                    let mut needed =
                        rest.trim_start_matches(':').split_whitespace().filter(|it| !GENERATED.contains(it));
                    if rest.contains(';')
                        || !recipe.is_none_or(is_generated)
                        || needed.clone().any(|it| it.contains(['$', '|']))
                    {
                        targets.push(name);
                    } else {
                        targets.extend(&mut needed);
                    }
                }
                _ => {}
            }
        }
    }
    targets.sort_unstable();
    targets.dedup();
    targets.into_iter().map(String::from).collect()
}

/// Whether the recipe of `check-local` passes the variable on by which users choose groups of Autotest.
pub(super) fn passes_autotest_flags(makefile: &str) -> bool {
    let mut rules = makefile.split("\ncheck-local").skip(1);
    rules.any(|rule| rule.split("\n\n").next().is_some_and(|rule| rule.contains("$(TESTSUITEFLAGS)")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_what_the_project_added_and_nothing_of_automake() {
        let generated = "check: $(BUILT_SOURCES)\n\t$(MAKE) $(AM_MAKEFLAGS) check-am\n.PHONY: check check-local\n";
        assert!(targets(generated).is_empty());
        assert_eq!(
            targets("check: check-am\ncheck: abi \\\n style\ncheck-local:: a\n"),
            ["abi", "check-local", "style"]
        );
        assert_eq!(targets("check: all\n\t./run\n"), ["check"]);
    }
}

//! The sources of which CMake takes only some lines, such as those with a version or with the names of tests.
//!
//! An edit that leaves those lines as they were does not call for configuring again. CMake's trace shows what it took, and
//! CMake itself takes the lines again.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fs::{self, File};
use std::io::{BufRead, BufReader};

use itertools::Itertools;
use serde::Deserialize;

use super::layout::Layout;
use super::record::{Excerpt, Record};
use crate::site::{Invocation, scratch_folder};
use crate::source::kinds::file_name;
use crate::syntax::is_listed;
use crate::{InFile, Result};

/// In a workspace's home.
pub(super) const TRACE: &str = "trace.json";

/// These can be given a file's name without reading the file. Any other command is taken to read all of it.
const PASSING_COMMANDS: &str = "add_executable add_library add_test cmake_parse_arguments cmake_path elseif foreach \
    get_filename_component if install list message set set_property set_source_files_properties set_target_properties \
    source_group string target_sources";

#[derive(Deserialize)]
struct Call {
    cmd: String,
    args: Vec<String>,
}

/// By stored path, all that configuring took of each compiled file which nothing else in the build has read.
pub(super) fn taken(layout: &Layout, record: &Record) -> Result<BTreeMap<String, Vec<Excerpt>>> {
    let (Ok(trace), Some(reads)) = (File::open(layout.home.join(TRACE)), &record.reads) else {
        return Ok(BTreeMap::new());
    };
    let compiled: HashSet<&String> = record.compiles.iter().flat_map(|compile| compile.inputs.keys()).collect();
    let by_name =
        reads.read_once.iter().filter(|path| compiled.contains(path)).into_group_map_by(|path| file_name(path));
    let options = searches(BufReader::new(trace), &by_name.keys().copied().collect());
    let calls = options.iter().flat_map(|(name, options)| by_name[name].iter().cartesian_product(options));
    let calls = Vec::from_iter(calls.map(|(path, options)| (path.as_str(), &options[..])));
    let excerpts = calls.iter().zip(digests(layout, &calls)?);
    let excerpts =
        excerpts.map(|(&(path, options), digest)| (path.to_owned(), Excerpt { options: options.into(), digest }));
    Ok(excerpts.into_group_map().into_iter().collect())
}

/// The options of each `file(STRINGS)` on those of the files with these names that the trace shows no other use of.
fn searches<'a>(trace: impl BufRead, names: &HashSet<&'a str>) -> HashMap<&'a str, BTreeSet<Vec<String>>> {
    let mut options = HashMap::<&str, BTreeSet<Vec<String>>>::new();
    let (mut whole, mut defined) = (HashSet::new(), HashSet::new());
    // The first line gives the format's version. Any other that cannot be read may have taken a whole file.
    for line in trace.split(b'\n').skip(1).take_while(|_| !names.is_empty()) {
        let call = line.ok().and_then(|line| serde_json::from_str(&String::from_utf8_lossy(&line)).ok());
        let Some(Call { cmd, args }) = call else { return HashMap::new() };
        let command = cmd.to_lowercase();
        let mut named = args.iter().flat_map(|it| it.split(';')).filter_map(|it| names.get(file_name(it)).copied());
        match &args[..] {
            // The commands in its body are traced too.
            [name, ..] if command == "macro" || command == "function" => _ = defined.insert(name.to_lowercase()),
            _ if is_listed(PASSING_COMMANDS, &command) || defined.contains(&command) => {}
            [mode, _, _, rest @ ..] if command == "file" && mode == "STRINGS" => {
                if let Some(name) = named.next() {
                    options.entry(name).or_default().insert(rest.to_vec());
                }
            }
            _ => whole.extend(named),
        }
    }
    options.retain(|name, _| !whole.contains(name));
    options
}

/// Those of the edited files that still give what configuring took of them.
pub(super) fn unaffected(layout: &Layout, record: &Record, edited: &BTreeSet<String>) -> Result<BTreeSet<String>> {
    let Some(reads) = &record.reads else { return Ok(BTreeSet::new()) };
    let known =
        edited.iter().filter(|path| reads.read_once.contains(*path)).filter_map(|it| reads.excerpts.get_key_value(it));
    let excerpts = Vec::from_iter(known.flat_map(|(path, excerpts)| excerpts.iter().map(move |it| (path, it))));
    let now = digests(layout, &Vec::from_iter(excerpts.iter().map(|(path, it)| (path.as_str(), &it.options[..]))))?;
    let are_same = excerpts.iter().zip(now).map(|((path, was), now)| (*path, was.digest == now));
    let by_path = are_same.into_grouping_map().reduce(|all, _, is_same| all && is_same);
    Ok(by_path.into_iter().filter(|it| it.1).map(|it| it.0.clone()).collect())
}

/// One for each call, or none at all if CMake fails.
fn digests(layout: &Layout, calls: &[(&str, &[String])]) -> Result<Vec<String>> {
    if calls.is_empty() {
        return Ok(Vec::new());
    }
    let scratch = scratch_folder()?;
    let script = scratch.path().join("excerpts.cmake");
    let call = |(path, options): &(&str, &[String])| {
        let (path, options) =
            (quoted(&layout.on_disk(path).to_string_lossy()), options.iter().map(|it| quoted(it)).join(" "));
        format!(
            "file(STRINGS {path} lines {options})\nstring(SHA256 digest \"${{lines}}\")\nmessage(STATUS ${{digest}})\n"
        )
    };
    fs::write(&script, calls.iter().map(call).join("")).in_file(&script)?;
    let printed = Invocation::new("cmake", "/").arg("-P").arg(script).output();
    let printed = printed.or_else(|error| error.unless_interrupted().map(|_| String::new()))?;
    Ok(printed.lines().map(String::from).collect())
}

/// A text as one argument in CMake's language.
pub(crate) fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('$', "\\$"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_stands_for_a_file_only_if_no_other_line_of_the_trace_may_have_read_it() {
        let search = r#"{"cmd": "file", "args": ["STRINGS", "/shop/calc.c", "found", "REGEX", "^//"]}"#;
        let with = |line: &str| searches(format!("{{}}\n{search}\n{line}\n").as_bytes(), &["calc.c"].into());
        let searched = with(r#"{"cmd": "add_library", "args": ["calc", "calc.c"]}"#);
        assert_eq!(searched["calc.c"], [vec!["REGEX".to_owned(), "^//".to_owned()]].into());
        assert!(with(r#"{"cmd": "file", "args": ["READ", "calc.c", "text"]}"#).is_empty());
        assert!(with(r#"{"cmd": "file", "args": ["RE"#).is_empty());
    }
}

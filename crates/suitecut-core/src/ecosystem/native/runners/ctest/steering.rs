//! Makes one start of ctest run a choice of tests, and of their cases.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::command::CommandLine;
use super::start::Start;
use super::{plan, report};
use crate::ecosystem::native::build::{BuildDir, quoted};
use crate::ecosystem::native::runners::harness::Choice;
use crate::progress::Stream;
use crate::runner::{Account, Order};
use crate::site::{remove, scratch_folder};
use crate::text::text_of;
use crate::{InFile, Result};

const LOG: &str = "Testing/Temporary/LastTest.log";
/// What ctest keeps beside its list of tests.
const BESIDE_THE_LIST: [&str; 3] = ["Testing", "DartConfiguration.tcl", "CTestConfiguration.ini"];
/// Adds an argument to the tests that have one in a variable. Before CMake 3.18, they run all their cases.
const ADD_FILTERS: &str = r#"if(COMMAND cmake_language)
  function(add_test)
    set(words "")
    math(EXPR last "${ARGC} - 1")
    foreach(place RANGE ${last})
      string(APPEND words " \"\${ARGV${place}}\"")
    endforeach()
    string(HEX "${ARGV0}" name)
    if(DEFINED suitecut_${name})
      string(APPEND words " \"\${suitecut_${name}}\"")
    endif()
    cmake_language(EVAL CODE "_add_test(${words})")
  endfunction()
endif()
"#;

pub(super) fn run(
    command: &CommandLine,
    dir: &BuildDir,
    choice: Option<Choice<'_, Start>>,
    order: &Order,
) -> Result<Account> {
    let scratch = scratch_folder()?;
    let (own_folder, console) = (command.folder(dir), scratch.path().join("console"));
    let mut defaults: Vec<OsString> = vec!["--output-on-failure".into()];
    defaults.extend(order.jobs.into_iter().flat_map(|jobs| ["-j".into(), jobs.to_string().into()]));
    defaults.extend(
        order.timeout.into_iter().flat_map(|it| ["--timeout".into(), it.as_secs_f64().ceil().to_string().into()]),
    );
    let is_quiet = command.is_quiet(dir);
    defaults.extend(is_quiet.then(|| ["-O".into(), console.clone().into()]).into_iter().flatten());

    let mut folder = own_folder.clone();
    if let Some(choice) = &choice {
        if let Some(numbers) = numbers(command, dir, choice)? {
            let file = scratch.path().join("numbers");
            fs::write(&file, format!("0,0,0,{}\n", numbers.iter().join(","))).in_file(&file)?;
            defaults.extend(["-I".into(), file.into()]);
        }
        if choice.tests().any(|(_, filter)| filter.is_some()) {
            folder = with_filters(choice, &own_folder, scratch.path())?;
        }
    }
    remove(&own_folder.join(LOG))?;
    // The lines of the report lie between those of the tests, of which there can be any number.
    let mut printed = Vec::new();
    let finished = command.ctest(dir, &folder, &defaults).follow(|stream, more| {
        if matches!(stream, Stream::Output) {
            printed.extend_from_slice(more);
        }
        order.progress.relay(stream, more);
    })?;
    if is_quiet {
        printed = text_of(console).into_bytes();
    }
    Ok(Account::new(report::results(&printed, &text_of(own_folder.join(LOG))), &finished))
}

/// The places of the chosen tests and of those that they need, among the tests that the config's arguments leave. Unlike
/// a pattern, they can be any number, and narrow the user's own patterns. `None` if ctest is to run all.
fn numbers(command: &CommandLine, dir: &BuildDir, choice: &Choice<'_, Start>) -> Result<Option<Vec<usize>>> {
    let places: BTreeSet<usize> = choice.tests().flat_map(|(test, _)| &test.start.company).copied().collect();
    if places.len() == choice.listed.len() || command.counts_tests(dir) {
        return Ok(None);
    }
    if !choice.listed.iter().any(|test| test.needed_by_others) {
        return Ok(Some(places.iter().map(|place| place + 1).collect()));
    }
    // ctest counts before it adds the fixtures that the arguments had left out.
    let names: HashSet<&str> = places.iter().map(|&place| choice.listed[place].test.name.as_str()).collect();
    let counted = plan::read(&command.ctest(dir, &command.folder(dir), &[]).args(["-FA", ".*"]))?;
    let numbers = Vec::from_iter((1..).zip(counted).filter(|(_, test)| names.contains(&*test.name)).map(|it| it.0));
    // Only a chosen fixture that the arguments leave out has no number, and ctest would not run it alone.
    let has_all = choice.tests().all(|(test, _)| !test.needed_by_others) || numbers.len() == places.len();
    Ok(Some(numbers).filter(|_| has_all))
}

/// ctest cannot add an argument to a test. So it is started in a folder whose list of tests takes in that of the build.
fn with_filters(choice: &Choice<'_, Start>, build: &Path, scratch: &Path) -> Result<PathBuf> {
    let mut list = String::from(ADD_FILTERS);
    for (name, filter) in choice.tests().filter_map(|(listed, filter)| Some((&listed.test.name, filter?))) {
        let name = name.bytes().map(|byte| format!("{byte:02x}")).join("");
        list += &format!("set(suitecut_{name} {})\n", quoted(filter));
    }
    list += &format!("subdirs({})\n", quoted(&build.to_string_lossy()));
    let folder = scratch.join("tests");
    fs::create_dir_all(build.join("Testing")).in_file(build)?;
    fs::create_dir(&folder).and_then(|()| fs::write(folder.join("CTestTestfile.cmake"), list)).in_file(&folder)?;
    for name in BESIDE_THE_LIST.into_iter().filter(|name| build.join(name).exists()) {
        std::os::unix::fs::symlink(build.join(name), folder.join(name)).in_file(&folder)?;
    }
    Ok(folder)
}

use std::fs;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use super::*;
use crate::ErrorKind;
use crate::model::{CallSequence, Criterion, FileId, Flaw, Kind, Observation, Outcome, Output, Point, Recorder};

fn observe(writer: &StoreWriter, name: &str, lines: &[u32]) -> Observation {
    let mut recorder = Recorder::new(writer.catalogue());
    let file = writer.catalogue().file("a.c");
    lines.iter().for_each(|&line| recorder.line(file, line, u64::from(line) << 33));
    Observation {
        outcome: Outcome::Passed,
        seconds: Some(0.25),
        exit_code: Some(0),
        command: Some(format!("./run {name}")),
        profile: recorder.finish(),
        calls: Some(CallSequence::from_names([["main", "step"]])),
        outputs: vec![Output::new(b"ok\n")],
        doubts: vec![Flaw::Unstable.on(Criterion::Calls)],
        ..Observation::named(name)
    }
}

fn folder() -> (tempfile::TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("suite.db");
    (folder, path)
}

fn write(path: &Path, name: &str) {
    let writer = StoreWriter::create(path).unwrap();
    writer.add(observe(&writer, name, &[1, 2])).unwrap();
    writer.finish().unwrap();
}

fn names(store: &Store) -> Vec<&str> {
    store.tests().iter().map(|test| test.name.as_str()).collect()
}

#[test]
fn gives_back_what_was_written_and_leaves_one_file() {
    let (folder, path) = folder();
    let writer = StoreWriter::create(&path).unwrap();
    let scattered: Vec<u32> = (1..9000).collect();
    observe(&writer, "all", &scattered);
    let mut written = observe(&writer, "unit:b", &scattered.iter().copied().step_by(3).collect::<Vec<_>>());
    written.suite = Some("unit".into());
    written.file = Some("tests/b.c".into());
    written.noise[Kind::Line].insert(3);
    writer.add(written.clone()).unwrap();
    writer.add(Observation { name: "a".into(), ..written.clone() }).unwrap();
    writer.add_source("a.c", b"int main;").unwrap();
    writer.finish().unwrap();

    let store = Store::open(&path).unwrap();
    assert_eq!(names(&store), ["a", "unit:b"]);
    assert_eq!(store.test(1).name_in_suite(), "b");
    assert_eq!(store.observation(1).unwrap(), written);
    assert_eq!(store.test(0).sets, store.test(1).sets);
    assert_eq!(store.source(FileId(0)).unwrap().unwrap(), b"int main;");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn joins_the_parts_of_a_test_and_refuses_a_part_given_twice() {
    let writer = StoreWriter::temporary().unwrap();
    writer.add(observe(&writer, "a", &[1])).unwrap();
    writer.add(Observation { outcome: Outcome::Failed, ..Observation::named("a") }).unwrap();
    assert!(writer.add(observe(&writer, "a", &[2])).unwrap_err().cause().contains("duplicate test name `a`"));
    assert_eq!(writer.finish().unwrap().test(0).outcome, Outcome::Failed);
}

#[test]
fn an_abandoned_writer_leaves_the_old_store() {
    let (folder, path) = folder();
    write(&path, "old");
    let writer = StoreWriter::create(&path).unwrap();
    writer.add(observe(&writer, "new", &[3])).unwrap();
    assert!(StoreWriter::create(&path).err().unwrap().cause().contains("another suitecut"));
    drop(writer);
    assert_eq!(names(&Store::open(&path).unwrap()), ["old"]);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn resumes_from_the_last_checkpoint_of_the_same_job_only() {
    let (_folder, path) = folder();
    let interrupted = || {
        let writer = StoreWriter::resume(&path, "job").unwrap();
        writer.add(observe(&writer, "saved", &[5, 6])).unwrap();
        writer.checkpoint().unwrap();
        writer.add(observe(&writer, "lost", &[7])).unwrap();
    };
    interrupted();
    assert_eq!(Store::open(&path.with_added_extension("partial")).err().unwrap().kind(), ErrorKind::Incomplete);
    assert_eq!(StoreWriter::resume(&path, "another job").unwrap().test_count(), 0);

    interrupted();
    let writer = StoreWriter::resume(&path, "job").unwrap();
    writer.add(observe(&writer, "then", &[8, 6])).unwrap();
    let store = writer.finish().unwrap();
    let lines = |test| -> Vec<String> {
        store.set(test, Kind::Line).unwrap().unwrap().iter().map(|id| store.describe(Kind::Line, id).unwrap()).collect()
    };
    assert_eq!(names(&store), ["saved", "then"]);
    assert_eq!([lines(0), lines(1)], [["a.c:5", "a.c:6"], ["a.c:6", "a.c:8"]]);
}

#[test]
fn values_before_and_after_the_dictionary_survive_a_resume() {
    let (_folder, path) = folder();
    let mut written = Vec::new();
    for tests in [0..80, 80..90] {
        let writer = StoreWriter::resume(&path, "job").unwrap();
        observe(&writer, "all", &Vec::from_iter(1..9000));
        for test in tests.clone() {
            let lines = Vec::from_iter((1..9000).filter(|line| line % 3 == 0 || line % 97 == test));
            written.push(observe(&writer, &format!("{test:02}"), &lines));
            writer.add(written[test as usize].clone()).unwrap();
        }
        if tests.start == 0 { writer.checkpoint() } else { writer.finish().map(drop) }.unwrap();
    }
    let store = Store::open(&path).unwrap();
    assert!((0..).zip(&written).all(|(test, observation)| store.observation(test).unwrap() == *observation));
    let count = |row: &rusqlite::Row| row.get::<_, u32>(0);
    assert_eq!(
        rusqlite::Connection::open(&path).unwrap().query_row("SELECT count(*) FROM dictionary", [], count),
        Ok(2)
    );
}

#[test]
fn a_newer_store_is_refused_untouched() {
    let (_folder, path) = folder();
    write(&path, "a");
    rusqlite::Connection::open(&path).unwrap().execute_batch("PRAGMA user_version = 99").unwrap();
    let before = fs::read(&path).unwrap();
    assert!(Store::open(&path).err().unwrap().cause().contains("format version 99"));
    assert!(StoreWriter::create(&path).err().unwrap().cause().contains("format version 99"));
    assert_eq!(fs::read(&path).unwrap(), before);
}

#[test]
fn never_replaces_a_file_that_is_not_a_store() {
    let (_folder, path) = folder();
    fs::write(&path, "notes").unwrap();
    assert!(StoreWriter::create(&path).is_err());
    assert_eq!(fs::read(&path).unwrap(), b"notes");
}

#[test]
fn a_damaged_set_is_an_error_and_not_a_smaller_profile() {
    let (_folder, path) = folder();
    write(&path, "a");
    let empty_set = "UPDATE point_set SET data = x'3a30000000000000'";
    rusqlite::Connection::open(&path).unwrap().execute_batch(empty_set).unwrap();
    assert!(Store::open(&path).unwrap().set(0, Kind::Line).unwrap_err().cause().contains("damaged"));
}

/// All that a store can tell.
fn contents(path: &Path) -> crate::Result<String> {
    let store = Store::open(path)?;
    let mut told = format!("{:?} {:?}", store.files(), store.call_entries()?);
    for test in 0..store.tests().len() as TestId {
        told += &format!("{:?}", store.observation(test)?);
    }
    for kind in Kind::ALL {
        told += &format!("{:?}", store.points(kind)?);
    }
    for key in store.meta_keys()? {
        told += &format!("{key} {:?}", store.meta::<serde_json::Value>(&key)?);
    }
    Ok(told + &format!("{:?}", store.source(FileId(0))?))
}

#[test]
fn any_flipped_bit_gives_an_error_or_the_same_answer() {
    let (_folder, path) = folder();
    let writer = StoreWriter::create(&path).unwrap();
    for (name, lines) in [("a", [1, 2]), ("b", [2, 3]), ("c", [1, 3])] {
        writer.add(observe(&writer, name, &lines)).unwrap();
    }
    writer.add_source("a.c", b"int main;").unwrap();
    writer.finish().unwrap();
    let sound = fs::read(&path).unwrap();
    let expected = contents(&path).unwrap();

    let file = fs::File::options().write(true).open(&path).unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    // The first page is mostly the text of the schema, and the rest mostly free space.
    let is_tried = |offset: usize| sound[offset] != 0 && (!(100..16384).contains(&offset) || offset.is_multiple_of(8));
    let mut refused = 0;
    for offset in (0..sound.len()).filter(|&offset| is_tried(offset)) {
        file.write_all_at(&[sound[offset] ^ 1 << random.u8(..8)], offset as u64).unwrap();
        match contents(&path) {
            Ok(told) => assert_eq!(told, expected, "at byte {offset}"),
            Err(_) => refused += 1,
        }
        file.write_all_at(&sound[offset..=offset], offset as u64).unwrap();
    }
    assert!(refused > 500, "{refused}");
}

#[test]
fn an_index_or_a_vacuum_is_no_damage() {
    let (_folder, path) = folder();
    write(&path, "a");
    let expected = contents(&path).unwrap();
    rusqlite::Connection::open(&path).unwrap().execute_batch("CREATE INDEX mine ON test (seconds); VACUUM").unwrap();
    assert_eq!(contents(&path).unwrap(), expected);
}

#[test]
fn a_lock_is_called_a_lock() {
    let (_folder, path) = folder();
    write(&path, "a");
    let holder = rusqlite::Connection::open(&path).unwrap();
    holder.execute_batch("BEGIN EXCLUSIVE").unwrap();
    let waiter = format::connect(&path).unwrap();
    waiter.busy_timeout(std::time::Duration::ZERO).unwrap();
    assert_eq!(rows::read_tests(&waiter).unwrap_err().cause(), "another program has locked the store");
}

#[test]
fn a_large_fact_is_compressed() {
    let (_folder, path) = folder();
    let writer = StoreWriter::create(&path).unwrap();
    let fact = "cc -c a.c; ".repeat(100_000);
    writer.set_meta("commands", &fact).unwrap();
    assert_eq!(writer.finish().unwrap().meta("commands").unwrap(), Some(fact));
    assert!(fs::metadata(&path).unwrap().len() < 400_000);
}

#[test]
fn mutants_replace_those_of_a_store_and_all_else_stays() {
    let (_folder, path) = folder();
    let writer = StoreWriter::create(&path).unwrap();
    let written = [observe(&writer, "a", &[1]), observe(&writer, "b", &[2])];
    written.iter().for_each(|test| writer.add(test.clone()).unwrap());
    writer.add_source("a.c", b"int main;").unwrap();
    writer.set_meta("note", &7).unwrap();
    let mut store = writer.finish().unwrap();
    for names in [["old", "older"], ["survivor", "killed"]] {
        let mutants = names.map(|name| Point { file: Some(FileId(0)), line: 2, name: name.into(), ..Point::default() });
        let kills = [None, Some([1].into())];
        store = store.with_mutants(&path, &mutants, &kills, &crate::progress::Silent).unwrap().finish().unwrap();
    }
    let store = Store::open(&path).unwrap();
    assert_eq!(Vec::from_iter(store.points(Kind::Mutant).unwrap().iter().map(|it| &*it.name)), ["survivor", "killed"]);
    assert_eq!(store.set(1, Kind::Mutant).unwrap(), Some([1].into()));
    assert_eq!(store.observation(0).unwrap(), written[0]);
    assert_eq!((store.meta("note").unwrap(), store.source(FileId(0)).unwrap()), (Some(7), Some(b"int main;".into())));
}

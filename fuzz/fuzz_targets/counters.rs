//! A .gcno file followed by its .gcda file.
#![no_main]

use suitecut_core::formats::Readers;
use suitecut_core::model::{Catalogue, Recorder};
use suitecut_core::paths::{Paths, SourcesConfig};
use suitecut_core::progress::Silent;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some(middle) = data.windows(4).position(|magic| magic == b"adcg") else { return };
    let folder = tempfile::tempdir().unwrap();
    let [gcno, gcda] = ["a.gcno", "a.gcda"].map(|name| folder.path().join(name));
    std::fs::write(&gcno, &data[..middle]).and_then(|()| std::fs::write(&gcda, &data[middle..])).unwrap();
    let (paths, catalogue) = (Paths::new(folder.path(), &SourcesConfig::default()).unwrap(), Catalogue::default());
    // An unknown version would go to gcov, which is not under test.
    let readers = Readers::new(&paths, &catalogue, &Silent).with_gcov(Some("false".into()));
    _ = readers.gcda(&gcda, &gcno, &mut Recorder::new(&catalogue));
});

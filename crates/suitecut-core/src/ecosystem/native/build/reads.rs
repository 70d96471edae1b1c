//! Watches which of the project's files a build uses.

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;

use super::layout::Layout;
use super::record::Reads;
use crate::hook::{Hook, How};
use crate::site::Invocation;
use crate::{InFile, Result};

pub(super) struct Watch {
    hook: Option<Hook>,
    /// Of the hook's journal.
    folder: PathBuf,
}

impl Watch {
    pub(super) fn begin(layout: &Layout) -> Result<Self> {
        let folder = layout.home.join("watch");
        fs::create_dir_all(&folder).in_file(&folder)?;
        let hook = Hook::install(&[std::env::temp_dir(), folder.clone()], false);
        hook.iter().try_for_each(|hook| hook.begin_large(&folder))?;
        Ok(Self { hook, folder })
    }

    /// The variables that put a program under watch.
    pub(super) fn environment(&self) -> Vec<(OsString, OsString)> {
        self.hook.iter().flat_map(|hook| hook.watch(&self.folder, Invocation::new("", "")).env).collect()
    }

    /// Adds what was seen to `reads`. `None` if something may have been missed.
    pub(super) fn end(self, layout: &Layout, mut reads: Reads) -> Option<Reads> {
        let journal = self.hook.as_ref()?.read(&self.folder, &[]).ok()?;
        let _ = fs::remove_dir_all(&self.folder);
        // The wrapper reads the inputs of compiles, and notes them itself.
        let wrapper = std::env::current_exe().ok()?;
        for access in journal.accesses()?.filter(|access| *access.program != *wrapper) {
            let Ok(inside) = access.path.strip_prefix(&layout.source) else { continue };
            let kind = match access.how {
                How::Read | How::Ran => &mut reads.read,
                How::Asked | How::Missing => &mut reads.asked,
                How::Listed => &mut reads.listed,
                How::Wrote | How::Variable => continue,
            };
            kind.insert(if inside.as_os_str().is_empty() { ".".into() } else { crate::paths::to_stored(inside) });
        }
        Some(reads)
    }
}

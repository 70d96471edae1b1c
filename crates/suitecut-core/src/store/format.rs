//! Format versions: telling a store from other files, opening one, and wording SQLite's errors.

use std::path::Path;

use rusqlite::{Connection, ErrorCode, OpenFlags};

use crate::{Error, InFile, Result, text};

pub(super) const VERSION: u32 = 3;
const APPLICATION_ID: [u8; 4] = *b"SCUT";

/// The format version in SQLite's file header, or `None` if this is not a store.
fn version(path: &Path) -> Result<Option<u32>> {
    let header = text::head(path, 72).in_file(path)?;
    let ours = header.starts_with(b"SQLite format 3\0") && header.get(68..) == Some(&APPLICATION_ID);
    Ok(ours.then(|| u32::from_be_bytes([header[60], header[61], header[62], header[63]])))
}

/// Whether `path` is a store of any format version.
pub fn is_store(path: &Path) -> bool {
    path.is_file() && matches!(version(path), Ok(Some(_)))
}

/// The version of a store that this release can read. `cure` is for a file that is no store at all.
pub(super) fn check(path: &Path, cure: &str) -> Result<u32> {
    match version(path)? {
        Some(known @ 1..=VERSION) => Ok(known),
        Some(0) => Err(damaged("it has no format version").in_file(path)),
        Some(newer) => {
            let ours = env!("CARGO_PKG_VERSION");
            let cause = format!(
                "this store has format version {newer}, from a newer suitecut; suitecut {ours} reads up to version {VERSION}"
            );
            Err(Error::new(cause).in_file(path).cure("Upgrade suitecut. The store was not changed."))
        }
        None => Err(Error::new("this is not a suitecut store").in_file(path).cure(cure)),
    }
}

pub(super) fn connect(path: &Path) -> Result<Connection> {
    let connection =
        Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    // A store is replaced and never rewritten, so the reader's lock need not be taken anew for each query.
    connection.pragma_update(None, "locking_mode", "EXCLUSIVE")?;
    Ok(connection)
}

pub(super) fn create_schema(connection: &Connection) -> Result<()> {
    let id = u32::from_be_bytes(APPLICATION_ID);
    let schema = include_str!("schema.sql");
    Ok(connection.execute_batch(&format!(
        "BEGIN; PRAGMA application_id = {id}; PRAGMA user_version = {VERSION}; {schema} COMMIT;"
    ))?)
}

pub(super) fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::new(format!("the store is damaged or cut short ({cause})"))
        .cure("Restore it from a copy, or make it again with `suitecut collect` or `suitecut import`.")
}

/// [`damaged`], as another library found it.
pub(super) fn undecodable(error: impl std::error::Error + Send + Sync + 'static) -> Error {
    damaged(&error).caused_by(error)
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        use ErrorCode as Code;
        let worded = match error.sqlite_error_code() {
            Some(Code::DiskFull) => std::io::Error::from(std::io::ErrorKind::StorageFull).into(),
            Some(Code::DatabaseBusy | Code::DatabaseLocked) => {
                Self::new("another program has locked the store").cure("Close that program, or end its transaction.")
            }
            Some(Code::FileLockingProtocolFailed) => {
                Self::new("the file system cannot lock the store").cure("Keep the store on a local disk.")
            }
            Some(Code::PermissionDenied | Code::ReadOnly) => {
                Self::new("permission denied").cure("Check the owner and the mode of the store and of its folder.")
            }
            Some(Code::SystemIoFailure | Code::CannotOpen) => {
                Self::new(&error).cure("Check that the disk has space and that you may read and write there.")
            }
            Some(Code::OutOfMemory) => Self::new("out of memory").cure("Free some memory and run the command again."),
            Some(Code::TooBig) => Self::new("a value is larger than the limit of 1 GB"),
            _ => damaged(&error),
        };
        worded.caused_by(error)
    }
}

//! The request to stop, which an interrupt makes.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use crate::{Error, Result};

static STOP: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// Setting this flag ends every running program. It is one for the whole process, as signals are.
pub fn stop_flag() -> Arc<AtomicBool> {
    Arc::clone(&STOP)
}

/// Fails with [`Error::interrupted`] once [`stop_flag`] is set.
pub(crate) fn check_stop() -> Result<()> {
    if STOP.load(Ordering::Relaxed) { Err(Error::interrupted()) } else { Ok(()) }
}

//! The request to stop, which an interrupt makes.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use crate::{Error, Result};

static STOP: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
/// Our own request, which is taken back once the programs have ended.
static HALTED: AtomicBool = AtomicBool::new(false);

/// Setting this flag ends every running program. It is one for the whole process, as signals are.
pub fn stop_flag() -> Arc<AtomicBool> {
    Arc::clone(&STOP)
}

/// Gives the earlier value.
pub(super) fn set_halted(halted: bool) -> bool {
    HALTED.swap(halted, Ordering::Relaxed)
}

/// Fails with [`Error::interrupted`] once [`stop_flag`] is set.
pub(crate) fn check_stop() -> Result<()> {
    if STOP.load(Ordering::Relaxed) || HALTED.load(Ordering::Relaxed) { Err(Error::interrupted()) } else { Ok(()) }
}

// Switches mutants in Rust; switchboard.rs describes the board. Each mutated file gets this as a module.

extern crate std;

use self::std::os::fd::AsRawFd;
use self::std::sync::OnceLock;
use self::std::sync::atomic::Ordering::Relaxed;
use self::std::sync::atomic::{AtomicU8, AtomicU64};

#[repr(C)]
#[derive(Default)]
struct Header {
    active: AtomicU64,
    recording: AtomicU64,
    steps: AtomicU64,
    most_steps: AtomicU64,
    most_bytes: AtomicU64,
    attached: AtomicU64,
    ran_away: AtomicU64,
    unused: AtomicU64,
}

unsafe extern "C" {
    fn mmap(address: *mut u8, size: usize, protection: i32, flags: i32, file: i32, offset: isize) -> *mut u8;
    fn setrlimit(resource: i32, limits: *const [usize; 2]) -> i32;
    fn getenv(name: *const u8) -> *const std::ffi::c_char;
    fn _exit(code: i32) -> !;
}

/// It allocates nothing, since the project's allocator may be mutated too.
fn attach() -> Option<&'static Header> {
    let named = unsafe { getenv(b"SUITECUT_BOARD\0".as_ptr()) };
    let path = if named.is_null() { "@BOARD@" } else { unsafe { std::ffi::CStr::from_ptr(named) }.to_str().ok()? };
    let file = std::fs::OpenOptions::new().read(true).write(true).open(path).ok()?;
    let size = file.metadata().ok()?.len() as usize;
    let (readable_writable, shared) = (3, 1);
    let mapped = unsafe { mmap(std::ptr::null_mut(), size, readable_writable, shared, file.as_raw_fd(), 0) };
    if mapped as isize == -1 {
        return None;
    }
    let header = unsafe { &*(mapped as *const Header) };
    header.attached.store(1, Relaxed);
    let bytes = header.most_bytes.load(Relaxed) as usize;
    let (file_size, data, core) = (1, 2, 4);
    for &(resource, limit) in &[(file_size, bytes), (data, bytes), (core, 0)] {
        unsafe { setrlimit(resource, &[limit, limit]) };
    }
    Some(header)
}

fn header() -> Option<&'static Header> {
    static HEADER: OnceLock<Option<&'static Header>> = OnceLock::new();
    *HEADER.get_or_init(attach)
}

fn mark(header: &Header, place: usize) {
    unsafe { &*((header as *const Header).add(1) as *const AtomicU8).add(place) }.store(1, Relaxed);
}

pub(super) fn on(mutant: usize) -> bool {
    let Some(header) = header() else { return false };
    if header.steps.fetch_add(1, Relaxed) > header.most_steps.load(Relaxed) {
        header.ran_away.store(1, Relaxed);
        unsafe { _exit(124) }
    }
    if header.recording.load(Relaxed) != 0 {
        mark(header, 2 * mutant);
    }
    header.active.load(Relaxed) == mutant as u64
}

pub(super) fn compares() -> bool {
    header().is_some_and(|header| header.recording.load(Relaxed) == 2)
}

pub(super) fn note(mutant: usize, differs: bool) -> bool {
    if let (Some(header), true) = (header(), differs) {
        mark(header, 2 * mutant + 1);
    }
    false
}

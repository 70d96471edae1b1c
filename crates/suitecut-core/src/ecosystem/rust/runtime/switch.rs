// Switches mutants in Rust; switch/board.rs describes the board. Each mutated file gets this as a module.
//
// It uses raw pointers, because in a build without optimisation an atomic costs ten times as much. Threads may lose
// some steps to each other, which does no harm.

extern crate std;

use self::std::os::fd::AsRawFd;

#[repr(C)]
struct Header {
    active: u64,
    recording: u64,
    steps: u64,
    most_steps: u64,
    most_bytes: u64,
    attached: u64,
    ran_away: u64,
    quick_steps: u64,
}

unsafe extern "C" {
    fn mmap(address: *mut u8, size: usize, protection: i32, flags: i32, file: i32, offset: isize) -> *mut u8;
    fn setrlimit(resource: i32, limits: *const [usize; 2]) -> i32;
    fn getenv(name: *const u8) -> *const std::ffi::c_char;
    fn _exit(code: i32) -> !;
}

/// The board of a process that finds none.
static mut IDLE: [u64; 8] = [0, 0, 0, u64::MAX, 0, 0, 0, 0];
static mut HEADER: *mut Header = std::ptr::null_mut();

/// It allocates nothing, since the project's allocator may be mutated too.
unsafe fn attach() -> Option<*mut Header> {
    let named = getenv(b"SUITECUT_BOARD\0".as_ptr());
    let path = if named.is_null() { "@BOARD@" } else { std::ffi::CStr::from_ptr(named).to_str().ok()? };
    let file = std::fs::OpenOptions::new().read(true).write(true).open(path).ok()?;
    let size = file.metadata().ok()?.len() as usize;
    let (readable_writable, shared) = (3, 1);
    let header = mmap(std::ptr::null_mut(), size, readable_writable, shared, file.as_raw_fd(), 0) as *mut Header;
    if header as isize == -1 {
        return None;
    }
    (*header).attached = 1;
    let bytes = (*header).most_bytes as usize;
    let (file_size, data, core) = (1, 2, 4);
    for &(resource, limit) in &[(file_size, bytes), (data, bytes), (core, 0)] {
        setrlimit(resource, &[limit, limit]);
    }
    Some(header)
}

#[inline(always)]
unsafe fn mark(place: usize) {
    *((HEADER as usize + 64 + place) as *mut u8) = 1;
}

pub(super) fn on(mutant: usize) -> bool {
    unsafe {
        if HEADER as usize == 0 {
            HEADER = attach().unwrap_or(&raw mut IDLE as *mut Header);
        }
        let header = &mut *HEADER;
        header.steps += 1;
        if header.steps > header.most_steps {
            header.ran_away = 1;
            _exit(124);
        }
        if header.recording != 0 {
            mark(2 * mutant);
        }
        header.active == mutant as u64
    }
}

/// Only called after [`on`].
pub(super) fn compares() -> bool {
    unsafe { (*HEADER).recording == 2 }
}

pub(super) fn note(mutant: usize, differs: bool) -> bool {
    if differs {
        unsafe { mark(2 * mutant + 1) };
    }
    false
}

//! Settings of the whole process: the allocator, SQLite and a signal.

use std::ffi::{c_int, c_void};

use rusqlite::ffi;

/// Less than the padding that [`tune`] gives the heap, so it is kept when freed.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
const HEAP_FOR_DATA: usize = 640 << 10;

/// To be called before any thread starts or any database is opened. A setting that is refused
/// costs only speed.
#[expect(unsafe_code, reason = "neither library can be configured otherwise")]
pub(crate) fn tune() {
    // glibc reserves 128 MiB for each thread's heap, and then grows it by a system call for each
    // page. Under a cap on address space the reservation fails.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: no other thread has started.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
        libc::mallopt(libc::M_TOP_PAD, 2 << 20);
        // Setting the padding stops glibc from raising this itself.
        libc::mallopt(libc::M_MMAP_THRESHOLD, 4 << 20);
    }
    let (off, no_buffer): (c_int, *mut c_void) = (0, std::ptr::null_mut());
    // SAFETY: no other thread has started, and the arguments have the types that SQLite documents.
    unsafe {
        // Statistics take a global lock on every allocation.
        ffi::sqlite3_config(ffi::SQLITE_CONFIG_MEMSTATUS, off);
        // Each connection would touch twenty pages of cache before it needed them.
        ffi::sqlite3_config(ffi::SQLITE_CONFIG_PAGECACHE, no_buffer, off, off);
    }
}

/// Maps the memory that judging a call on data will use, which is cheaper than a fault for each page.
pub(crate) fn expect_data() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        let mut room = Vec::<u8>::with_capacity(HEAP_FOR_DATA);
        let unaligned = room.as_ptr().align_offset(4096);
        let Some(pages) = room.spare_capacity_mut().get_mut(unaligned..) else { return };
        #[expect(unsafe_code, reason = "the standard library cannot advise the kernel")]
        // SAFETY: the range is ours, and this advice changes none of its contents.
        unsafe {
            libc::madvise(pages.as_mut_ptr().cast(), pages.len(), libc::MADV_POPULATE_WRITE);
        }
    }
}

/// Makes a write past `ulimit -f` an error like a full disk, and not the end of the process.
pub fn survive_file_size_limit() {
    #[cfg(unix)]
    #[expect(unsafe_code, reason = "the standard library has no way to ignore a signal")]
    // SAFETY: ignoring a signal runs no code of ours.
    unsafe {
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
    }
}

//! Turns an abort into an answer.
//!
//! Rust aborts on a stack overflow or a failed allocation, and every host lets a call run when its
//! hook aborts. So the aborting thread is parked in a signal handler, and the supervisor answers.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

static ABORTS: AtomicUsize = AtomicUsize::new(0);
/// Whoever prints holds the lock, so that there is never a second answer.
static CRASH_ANSWER: Mutex<Option<String>> = Mutex::new(None);

pub fn count() -> usize {
    ABORTS.load(Ordering::SeqCst)
}

/// What to print if nobody has answered a second after an abort, perhaps because the parked thread
/// holds a lock. With `None`, an abort ends the process at once, with status 0.
pub fn set_answer(answer: Option<String>) {
    *CRASH_ANSWER.lock().unwrap_or_else(PoisonError::into_inner) = answer;
}

/// Prints the real answer, and withdraws the crash answer.
pub fn answer_instead<T>(print: impl FnOnce() -> T) -> T {
    let mut crash_answer = CRASH_ANSWER.lock().unwrap_or_else(PoisonError::into_inner);
    *crash_answer = None;
    print()
}

/// Ends the process now if a thread is parked. That thread holds a lock which the standard library
/// takes whenever another thread starts or ends, and so an orderly exit would wait for it.
pub fn exit_if_parked() {
    #[cfg(unix)]
    #[expect(unsafe_code, reason = "the standard library's exit takes that lock")]
    if count() > 0 {
        // SAFETY: _exit has no preconditions.
        unsafe { libc::_exit(0) }
    }
}

/// Windows ends a process on a stack overflow without a signal.
#[cfg(not(unix))]
pub fn survive() {}

/// From now on an abort parks its thread. Call it before any thread starts.
#[cfg(unix)]
#[expect(unsafe_code, reason = "the standard library has no way to handle a signal")]
pub fn survive() {
    extern "C" fn on_abort(_signal: libc::c_int) {
        ABORTS.fetch_add(1, Ordering::SeqCst);
        // SAFETY: sleep, write and _exit are async-signal-safe, and `try_lock` never waits.
        unsafe {
            if CRASH_ANSWER.try_lock().is_ok_and(|answer| answer.is_none()) {
                libc::_exit(0);
            }
            libc::sleep(1);
            let answer = CRASH_ANSWER.try_lock();
            if let Ok(Some(answer)) = answer.as_deref() {
                libc::write(libc::STDOUT_FILENO, answer.as_ptr().cast(), answer.len());
            } else {
                // The supervisor has answered, and will end the process itself.
                drop(answer);
                libc::sleep(1);
            }
            libc::_exit(0);
        }
    }
    // glibc reserves 128 MiB for each thread's heap, which fails under a cap on address space.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: no other thread has started, and `cap` is valid to write.
    unsafe {
        let mut cap = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        libc::getrlimit(libc::RLIMIT_AS, &raw mut cap);
        if cap.rlim_cur != libc::RLIM_INFINITY {
            libc::mallopt(libc::M_ARENA_MAX, 1);
        }
    }
    // SAFETY: a zeroed sigaction is valid, and the handler has the signature that it expects.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = on_abort as extern "C" fn(libc::c_int) as libc::sighandler_t;
        action.sa_flags = libc::SA_ONSTACK;
        libc::sigaction(libc::SIGABRT, &raw const action, std::ptr::null_mut());
    }
}

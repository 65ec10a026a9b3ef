//! Turns an abort into an answer.
//!
//! Rust aborts on a stack overflow or a failed allocation, and every host lets a call run when its
//! hook aborts. So the aborting thread is parked in a signal handler, and the supervisor answers.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

static ABORTS: AtomicUsize = AtomicUsize::new(0);
static OUTPUT_CLAIMED: AtomicBool = AtomicBool::new(false);
static SILENT: AtomicBool = AtomicBool::new(false);
static LAST_WORDS: OnceLock<&'static str> = OnceLock::new();
static EVENT_WORDS: OnceLock<String> = OnceLock::new();

pub(crate) fn count() -> usize {
    ABORTS.load(Ordering::SeqCst)
}

/// True for the first caller only, who alone may print the answer.
pub(crate) fn claim_output() -> bool {
    !OUTPUT_CLAIMED.swap(true, Ordering::SeqCst)
}

/// From now on an abort parks its thread. If nobody has answered a second later, perhaps because
/// that thread holds a lock, the process prints `last_words` and exits with status 0.
pub(crate) fn survive(last_words: &'static str) {
    if LAST_WORDS.set(last_words).is_ok() {
        install_handler();
    }
}

/// From now on there are no last words, because the event is not one that they would answer.
pub(crate) fn fall_silent() {
    SILENT.store(true, Ordering::SeqCst);
}

/// From now on these are the last words, because they suit the event.
pub(crate) fn answer_with(words: Option<String>) {
    if let Some(words) = words {
        EVENT_WORDS.get_or_init(|| words);
        SILENT.store(false, Ordering::SeqCst);
    }
}

/// Ends the process now if a thread is parked. That thread holds a lock which the standard library
/// takes whenever another thread starts or ends, and so an orderly exit would wait for it.
pub(crate) fn exit_if_parked() {
    #[cfg(unix)]
    #[expect(unsafe_code, reason = "the standard library's exit takes that lock")]
    if count() > 0 {
        // SAFETY: _exit has no preconditions.
        unsafe { libc::_exit(0) }
    }
}

/// Windows ends a process on a stack overflow without a signal.
#[cfg(not(unix))]
fn install_handler() {}

#[cfg(unix)]
#[expect(unsafe_code, reason = "the standard library has no way to handle a signal")]
fn install_handler() {
    extern "C" fn on_abort(_signal: libc::c_int) {
        ABORTS.fetch_add(1, Ordering::SeqCst);
        // SAFETY: sleep, write and _exit are async-signal-safe, and the text is static.
        unsafe {
            if SILENT.load(Ordering::SeqCst) {
                libc::_exit(0);
            }
            libc::sleep(1);
            let words = EVENT_WORDS.get().map(String::as_str).or(LAST_WORDS.get().copied());
            if let Some(words) = words.filter(|_| claim_output()) {
                libc::write(libc::STDOUT_FILENO, words.as_ptr().cast(), words.len());
            } else {
                // The supervisor is printing its answer, and will end the process itself.
                libc::sleep(1);
            }
            libc::_exit(0);
        }
    }

    // glibc reserves 128 MiB for each thread's heap, which fails under a cap on address space.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: no other thread has started.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
    }
    // SAFETY: a zeroed sigaction is valid, and the handler has the signature that it expects.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = on_abort as extern "C" fn(libc::c_int) as libc::sighandler_t;
        action.sa_flags = libc::SA_ONSTACK;
        libc::sigaction(libc::SIGABRT, &raw const action, std::ptr::null_mut());
    }
}

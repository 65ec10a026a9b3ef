//! Runs work that may panic, overflow its stack or never end.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::time::{Duration, Instant};

use crate::overflow;

/// Every reader bounds its own depth well within this. A memory cap counts all of it, used or not.
const STACK_BYTES: usize = 32 << 20;
const OVERFLOW_POLL: Duration = Duration::from_millis(20);

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Failure {
    #[error("it took too long")]
    Late,
    #[error("{0}")]
    Crashed(String),
}

/// Work that has been started, and whose result has not been waited for yet.
pub(crate) enum Work<T> {
    Running(Receiver<std::thread::Result<T>>),
    /// No thread can start once one is parked. The parked one's timer still bounds this work.
    Deferred(Box<dyn FnOnce() -> T + Send>),
    Failed(Failure),
}

/// Work that misses the deadline is left running, and ends with the process.
pub(crate) fn supervise<T: Send + 'static>(
    deadline: Instant,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Failure> {
    Work::start(work).finish(deadline)
}

impl<T: Send + 'static> Work<T> {
    pub(crate) fn start(work: impl FnOnce() -> T + Send + 'static) -> Self {
        if overflow::count() > 0 {
            return Self::Deferred(Box::new(work));
        }
        let (sender, receiver) = sync_channel(1);
        let run = move || sender.send(catch_unwind(AssertUnwindSafe(work))).is_ok();
        match std::thread::Builder::new().stack_size(STACK_BYTES).spawn(run) {
            Ok(_) => Self::Running(receiver),
            Err(cause) => {
                Self::Failed(Failure::Crashed(format!("it could not start a thread ({cause})")))
            }
        }
    }

    pub(crate) fn finish(self, deadline: Instant) -> Result<T, Failure> {
        let outcome = match self {
            Self::Running(receiver) => wait(&receiver, deadline)?,
            Self::Deferred(work) => catch_unwind(AssertUnwindSafe(work)),
            Self::Failed(failure) => return Err(failure),
        };
        outcome.map_err(|panic| Failure::Crashed(describe(&*panic)))
    }
}

fn wait<T>(receiver: &Receiver<T>, deadline: Instant) -> Result<T, Failure> {
    loop {
        let left = deadline.saturating_duration_since(Instant::now());
        match receiver.recv_timeout(left.min(OVERFLOW_POLL)) {
            Ok(outcome) => return Ok(outcome),
            Err(_) if overflow::count() > 0 => {
                return Err(Failure::Crashed("it ran out of stack or memory".to_owned()));
            }
            Err(RecvTimeoutError::Timeout) if left.is_zero() => return Err(Failure::Late),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => {
                return Err(Failure::Crashed("its worker ended without an answer".to_owned()));
            }
        }
    }
}

/// A formatted panic message may quote the call, and so a secret. Only fixed ones are shown.
fn describe(panic: &(dyn Any + Send)) -> String {
    match panic.downcast_ref::<&'static str>() {
        Some(message) => format!("it panicked ({message})"),
        None => "it panicked".to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn later() -> Instant {
        Instant::now() + Duration::from_secs(600)
    }

    #[test]
    fn a_result_a_panic_and_a_hang_each_end() {
        assert_eq!(supervise(later(), || 7), Ok(7));
        let panicked = supervise::<()>(later(), || panic!("boom"));
        assert_eq!(panicked, Err(Failure::Crashed("it panicked (boom)".into())));
        let hang = || std::thread::sleep(Duration::from_secs(600));
        assert_eq!(supervise(Instant::now(), hang), Err(Failure::Late));
    }

    /// An overflow's handler ends its process, so this test runs itself again as a child.
    #[cfg(unix)]
    #[test]
    fn a_stack_overflow_is_survived() {
        const CHILD: &str = "HEDGEROW_TEST_OVERFLOW";
        fn descend(depth: u64) -> u64 {
            let frame = std::hint::black_box([depth; 4096]);
            if frame[0] == u64::MAX { 0 } else { descend(depth + 1) + frame[1] }
        }
        if std::env::var_os(CHILD).is_some() {
            overflow::survive("last words");
            let outcome = supervise(later(), || descend(0));
            let later_work = supervise(later(), || "recorded");
            if overflow::claim_output() {
                println!("{outcome:?} {later_work:?}");
            }
            overflow::exit_if_parked();
            panic!("the stack did not overflow");
        }
        let child = std::process::Command::new(std::env::current_exe().unwrap())
            .args(["--exact", "supervisor::tests::a_stack_overflow_is_survived", "--nocapture"])
            .env(CHILD, "1")
            .output()
            .unwrap();
        let printed = String::from_utf8_lossy(&child.stdout);
        assert!(child.status.success(), "{child:?}");
        assert_eq!(
            printed.matches("stack or memory\")) Ok(\"recorded").count()
                + printed.matches("last words").count(),
            1
        );
    }
}

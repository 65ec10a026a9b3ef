//! Runs work that may panic, overflow its stack or never end.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::time::Duration;

use hedgerow_model::time::Deadline;

use super::abort;

/// Every reader bounds its own depth well within this. A memory cap counts all of it, used or not.
const STACK_BYTES: usize = 32 << 20;
/// How often a wait looks for an abort, and at the clock.
const POLL: Duration = Duration::from_millis(20);

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    #[error("it took too long")]
    Late,
    #[error("{0}")]
    Crashed(String),
}

/// Work that has been started, and whose result has not been waited for yet.
pub enum Work<T> {
    Running(Receiver<std::thread::Result<T>>),
    /// No thread can start once one is parked. The parked one's timer still bounds this work.
    Deferred(Box<dyn FnOnce() -> T + Send>),
    Failed(Failure),
}

/// Work that misses the deadline is left running, and ends with the process.
pub fn supervise<T: Send + 'static>(
    deadline: &Deadline,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Failure> {
    Work::start(work).finish(deadline)
}

impl<T: Send + 'static> Work<T> {
    pub fn start(work: impl FnOnce() -> T + Send + 'static) -> Self {
        if abort::count() > 0 {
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

    pub fn finish(self, deadline: &Deadline) -> Result<T, Failure> {
        let outcome = match self {
            Self::Running(receiver) => wait(&receiver, deadline)?,
            Self::Deferred(work) => catch_unwind(AssertUnwindSafe(work)),
            Self::Failed(failure) => return Err(failure),
        };
        outcome.map_err(|panic| Failure::Crashed(describe(&*panic)))
    }
}

fn wait<T>(receiver: &Receiver<T>, deadline: &Deadline) -> Result<T, Failure> {
    loop {
        let left = deadline.left();
        match receiver.recv_timeout(left.min(POLL)) {
            Ok(outcome) => return Ok(outcome),
            Err(_) if abort::count() > 0 => {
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
    use hedgerow_model::time::Clock;

    use super::*;

    fn later() -> Deadline {
        Clock::reading(Duration::default).deadline(Duration::from_secs(1))
    }

    #[test]
    fn a_result_a_panic_and_a_hang_each_end() {
        assert_eq!(supervise(&later(), || 7), Ok(7));
        let panicked = supervise::<()>(&later(), || panic!("boom"));
        assert_eq!(panicked, Err(Failure::Crashed("it panicked (boom)".into())));
        let hang = || std::thread::sleep(Duration::from_secs(600));
        assert_eq!(supervise(&Clock::start().deadline(Duration::ZERO), hang), Err(Failure::Late));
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
            abort::survive();
            abort::set_answer(Some("crash answer".into()));
            let outcome = supervise(&later(), || descend(0));
            let later_work = supervise(&later(), || "recorded");
            abort::answer_instead(|| println!("{outcome:?} {later_work:?}"));
            abort::exit_if_parked();
            panic!("the stack did not overflow");
        }
        let child = std::process::Command::new(std::env::current_exe().unwrap())
            .args([
                "--exact",
                "deadline::supervisor::tests::a_stack_overflow_is_survived",
                "--nocapture",
            ])
            .env(CHILD, "1")
            .output()
            .unwrap();
        let printed = String::from_utf8_lossy(&child.stdout);
        assert!(child.status.success(), "{child:?}");
        assert_eq!(
            printed.matches("stack or memory\")) Ok(\"recorded").count()
                + printed.matches("crash answer").count(),
            1
        );
    }
}

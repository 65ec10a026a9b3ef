//! What hooks remember between them about a server that is failing.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

use hedgerow_model::LookupError;
use jiff::Timestamp;

use super::cache::{Cache, is_younger};
use super::question::Fault;

/// For this long after a failure, a hook does not wait for the server.
const PAUSE: Duration = Duration::from_secs(5);

/// How long a test of the server may take, and the rest before each. Together they fit in a pause.
const TEST: Duration = Duration::from_millis(1_600);
const REST: Duration = Duration::from_secs(3);
/// Half an hour's worth. After that, one more hook waits and starts the tests again.
const MOST_TESTS: usize = 400;

/// Keys in the cache. The first holds the cause, as a pause does.
const FAILING: &str = "failing";

const TOLD: &str = "told";

/// A session that goes through another proxy may well reach the server.
fn paused(proxy: &str) -> String {
    format!("paused{proxy}")
}

pub(super) fn pause(
    cache: &Cache,
    proxy: &str,
    clock: &dyn Fn() -> Timestamp,
) -> Option<LookupError> {
    let entry = cache.get(&paused(proxy)).filter(|entry| is_younger(entry.at, PAUSE, clock()))?;
    Some(LookupError::new(entry.value))
}

/// Notes how a call that asked the server went.
pub(super) fn record(cache: &Cache, proxy: &str, fault: Option<&Fault>, now: Timestamp) {
    let paused = &*paused(proxy);
    match fault {
        Some(fault) => {
            let cause = fault.cause.to_string();
            let keys = std::iter::once(FAILING).chain(fault.is_outage.then_some(paused));
            cache.put_all(now, &Vec::from_iter(keys.map(|key| (key, cause.as_str()))));
        }
        None if cache.get(FAILING).is_some() => cache.remove(&[FAILING, paused, TOLD]),
        None => {}
    }
}

/// The cause, for the first to ask in each outage.
pub(super) fn untold(cache: &Cache, now: Timestamp) -> Option<String> {
    cache.get(FAILING).filter(|_| cache.claim(TOLD, now)).map(|entry| entry.value)
}

/// Waits for a silent server in the hooks' place, and renews their pause for as long as it stays silent.
pub(super) fn watch(
    dir: &Path,
    proxy: &str,
    test: impl Fn(Instant) -> Option<Fault>,
) -> io::Result<()> {
    let lock =
        File::create(dir.join(format!("watch-{}.lock", hedgerow_model::digest::short(proxy, 4))))?;
    match lock.try_lock() {
        Err(TryLockError::WouldBlock) => return Ok(()),
        locked => locked?,
    }
    for _ in 0..MOST_TESTS {
        std::thread::sleep(REST);
        if !dir.exists() || Cache::open(dir).get(&paused(proxy)).is_none() {
            break;
        }
        let started = Instant::now();
        let fault = test(started + TEST);
        // A server that fails quickly keeps no hook waiting.
        let is_silent = fault.is_some() && started.elapsed() > TEST / 4;
        if dir.exists() && (is_silent || fault.is_none()) {
            record(&Cache::open(dir), proxy, fault.as_ref(), Timestamp::now());
        }
        if !is_silent {
            break;
        }
    }
    Ok(())
}

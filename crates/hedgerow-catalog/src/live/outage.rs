//! What hooks remember between them about a server that is failing.

use std::time::Duration;

use hedgerow_model::LookupError;
use jiff::Timestamp;

use super::cache::{Cache, is_younger};
use super::question::Fault;

/// For this long after a failure, a hook does not wait for the server.
const PAUSE: Duration = Duration::from_secs(5);

/// Keys in the cache. The first two hold the cause.
const FAILING: &str = "failing";
const PAUSED: &str = "paused";
const TOLD: &str = "told";

pub(super) fn pause(cache: &Cache, clock: &dyn Fn() -> Timestamp) -> Option<LookupError> {
    let entry = cache.get(PAUSED).filter(|entry| is_younger(entry.at, PAUSE, clock()))?;
    Some(LookupError::new(entry.value))
}

/// Notes how a call that asked the server went.
pub(super) fn record(cache: &Cache, fault: Option<&Fault>, now: Timestamp) {
    match fault {
        Some(fault) => {
            let cause = fault.cause.to_string();
            let keys = std::iter::once(FAILING).chain(fault.is_outage.then_some(PAUSED));
            cache.put_all(now, &Vec::from_iter(keys.map(|key| (key, cause.as_str()))));
        }
        None if cache.get(FAILING).is_some() => cache.remove(&[FAILING, PAUSED, TOLD]),
        None => {}
    }
}

/// The cause, for the first to ask in each outage.
pub(super) fn untold(cache: &Cache, now: Timestamp) -> Option<String> {
    cache.get(FAILING).filter(|_| cache.claim(TOLD, now)).map(|entry| entry.value)
}

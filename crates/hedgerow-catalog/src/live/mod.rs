//! A DataHub server as a provider.
//!
//! `server` turns questions into requests. `reader` puts `cache` and the mirror in front of it, by
//! the rules of age, and `outage` keeps hooks from waiting for a server that has just failed.
//! `prefetch` saves round trips.

mod cache;
mod outage;
mod prefetch;
mod question;
mod reader;
mod server;
mod source;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use hedgerow_datahub::Client;
use hedgerow_model::text::ago;
use hedgerow_model::{Evidence, LookupError, Provenance, Touch, Urn};
use jiff::Timestamp;

use crate::evidence::resolve_touches;
use crate::graph::Graph;
use crate::mirror::MIRROR;

use crate::source::{Listing, NameQuery, Source};
use crate::store::Snapshot;
use crate::{LineageRequest, gap_in};
use cache::{Cache, is_younger};
use question::{Ask, Upstream};
use reader::{CHANGED, FRESH_FOR, Mirror, Reader, State};
use server::{Lacks, Server};

/// What an older server lacks is kept in the cache, so that finding out costs a request an hour.
const LACKS: &str = "lacks";
const LACKS_KEPT_FOR: Duration = Duration::from_secs(3_600);

/// The bounds on a guard's questions to a server.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub deadline: Instant,
    /// Older evidence can still deny, but cannot allow.
    pub max_age: Duration,
}

#[derive(Clone)]
pub(crate) struct Live {
    pub client: Client,
    pub cache_dir: Option<PathBuf>,
    /// The deadline is too short for a miss to say anything about the server.
    pub is_hurried: bool,
}

impl std::fmt::Debug for Live {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Live").field(&self.client.url()).finish()
    }
}

impl Live {
    pub(crate) fn new(client: Client, cache_dir: Option<PathBuf>) -> Self {
        Self { client, cache_dir, is_hurried: false }
    }

    pub(crate) fn evidence(
        &self,
        limits: Option<Limits>,
        provenance: Provenance,
        touches: &[Touch],
        lineage: &LineageRequest<'_>,
    ) -> Evidence {
        self.reading(limits, FRESH_FOR, |reader| evidence(reader, provenance, touches, lineage))
    }

    /// Without limits, a person is waiting to see the server as it is now.
    pub(crate) fn with_source<T>(
        &self,
        limits: Option<Limits>,
        work: impl FnOnce(&dyn Source) -> T,
    ) -> T {
        self.reading(limits, Duration::ZERO, |reader| work(reader))
    }

    /// The same server, without the evidence cache and the mirror.
    pub(crate) fn afresh(&self) -> Self {
        Self { cache_dir: None, ..self.clone() }
    }

    /// From the server's search: each dataset's labelled columns, and who calls it a sibling.
    pub(crate) fn attached(&self, datasets: &[Urn]) -> Vec<Result<Listing, LookupError>> {
        let asks = Vec::from_iter(datasets.iter().cloned().map(Ask::Attached));
        self.afresh().reading(None, Duration::ZERO, |reader| reader.listings(&asks))
    }

    /// Makes all evidence read until now too old to allow, the mirror's included. Unlike deleting
    /// it, this also covers a hook or a sync that is under way. False if it could not be noted.
    pub(crate) fn outdate_evidence(&self) -> bool {
        const TRIES: usize = 20;
        let Some(dir) = &self.cache_dir else { return true };
        let now = Timestamp::now();
        (0..TRIES).any(|_| {
            let cache = Cache::open(dir);
            cache.put_all(now, &[(CHANGED, "")]);
            cache.get(CHANGED).is_some_and(|it| it.at.as_microsecond() >= now.as_microsecond())
        })
    }

    pub(crate) fn watch_outage(&self) -> std::io::Result<()> {
        let Some(dir) = &self.cache_dir else { return Ok(()) };
        let ask = Ask::Name(NameQuery::Whole("hedgerow.test".to_owned()));
        outage::watch(dir, &self.client.proxy(), |deadline| {
            let server = Server::new(self.client.with_deadline(deadline), Lacks::parse(""));
            server.answer(&[&ask]).pop()?.err()
        })
    }

    pub(crate) fn outage_notice(&self) -> Option<String> {
        let cause = outage::untold(&Cache::open(self.cache_dir.as_ref()?), Timestamp::now())?;
        Some(format!(
            "the catalog could not be read: {cause}. Until it can, earlier evidence is used while \
             it is younger than max_evidence_age, and other calls that touch data are asked about"
        ))
    }

    fn reading<T>(
        &self,
        limits: Option<Limits>,
        max_age_unless_limited: Duration,
        work: impl FnOnce(&Reader<'_>) -> T,
    ) -> T {
        let cache = self.cache_dir.as_deref().map(Cache::open).unwrap_or_default();
        let client =
            limits.map_or_else(|| self.client.clone(), |it| self.client.with_deadline(it.deadline));
        let is_fair_trial =
            !self.is_hurried && limits.is_none_or(|it| it.deadline > Instant::now());
        let known =
            cache.get(LACKS).filter(|it| is_younger(it.at, LACKS_KEPT_FOR, Timestamp::now()));
        let known = known.map(|entry| entry.value).unwrap_or_default();
        let (proxy, server) = (client.proxy(), Server::new(client, Lacks::parse(&known)));
        let reader = Reader {
            upstream: &server,
            cache: &cache,
            open_mirror: &|| self.mirror(),
            clock: &Timestamp::now,
            max_age: limits.map_or(max_age_unless_limited, |it| it.max_age),
            paused: limits.and_then(|_| outage::pause(&cache, &proxy, &Timestamp::now)),
            state: State::default(),
        };
        let outcome = work(&reader);
        if reader.state.asked_server.get() && is_fair_trial {
            outage::record(&cache, &proxy, reader.state.fault.borrow().as_ref(), Timestamp::now());
        }
        let lacks = server.lacks.text();
        if lacks != known {
            cache.put_all(Timestamp::now(), &[(LACKS, &lacks)]);
        }
        outcome
    }

    /// Like the cache, a mirror that cannot be opened only means that the server is asked.
    fn mirror(&self) -> Option<Mirror> {
        let snapshot = Snapshot::open(&self.cache_dir.as_ref()?.join(MIRROR)).ok()?;
        let began = snapshot.oldest_import()?;
        Some((Box::new(snapshot), began))
    }
}

/// Touches that the usable evidence leaves open get a second look with whatever is at hand, however
/// old or partial. What that finds keeps the first look's doubt, so it can only deny.
fn evidence(
    reader: &Reader<'_>,
    provenance: Provenance,
    touches: &[Touch],
    lineage: &LineageRequest<'_>,
) -> Evidence {
    let state = &reader.state;
    let mut resolutions = resolve_touches(reader, &mut Graph::default(), touches, lineage);
    let has_gaps = resolutions.iter().any(|it| gap_in(it).is_some());
    let mut observed_at = state.oldest.get();
    if has_gaps && state.fault.borrow().is_some() {
        state.takes_anything.set(true);
        let second = resolve_touches(reader, &mut Graph::default(), touches, lineage);
        let now = (reader.clock)();
        let limit = reader.max_age.max(FRESH_FOR);
        let too_old = state.oldest.get().filter(|at| *at <= now && !is_younger(*at, limit, now));
        let age = too_old.map(|at| format!("; the evidence at hand was read {}", ago(at, now)));
        for (first, second) in resolutions.iter_mut().zip(second) {
            let has_candidates = second.lookup.answers().is_ok_and(|it| !it.is_empty());
            if let Some(cause) = gap_in(first).filter(|_| has_candidates) {
                let cause = format!("{cause}{}", age.as_deref().unwrap_or(""));
                first.doubt = Some(LookupError::new(cause));
                first.lookup = second.lookup;
                observed_at = state.oldest.get();
            }
        }
    }
    let degraded = has_gaps || state.served_stale.get();
    Evidence { provenance: Provenance { observed_at, degraded, ..provenance }, resolutions }
}

#[cfg(test)]
mod tests;

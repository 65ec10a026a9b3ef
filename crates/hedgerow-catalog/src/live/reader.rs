//! The rules of age: for each question, whether the cache, the mirror or the server answers it.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::time::Duration;

use hedgerow_model::{Lookup, LookupError, Urn};
use jiff::Timestamp;

use super::cache::{Cache, Entry, is_younger};
use super::question::{Ask, Fault, Reply, Upstream};
use super::server::field_urn;
use crate::source::{Listing, NameQuery, Record, Source, paired};

pub(super) const FRESH_FOR: Duration = Duration::from_secs(60);
/// The key in the cache whose time is that of our last write to the server.
pub(super) const CHANGED: &str = "changed";

/// A full copy of the catalog, and when the making of it began.
pub(super) type Mirror = (Box<dyn Source>, Timestamp);

/// Answers the questions of one call.
pub(super) struct Reader<'a> {
    pub upstream: &'a dyn Upstream,
    pub cache: &'a Cache,
    pub open_mirror: &'a dyn Fn() -> Option<Mirror>,
    pub clock: &'a dyn Fn() -> Timestamp,
    pub max_age: Duration,
    /// Why the server is not to be asked just now.
    pub paused: Option<LookupError>,
    pub state: State,
}

#[derive(Default)]
pub(super) struct State {
    mirror: OnceCell<Option<Mirror>>,
    changed_at: OnceCell<Option<Timestamp>>,
    /// What the server said in this call, so that nothing is asked twice.
    heard: RefCell<HashMap<String, Result<Entry, LookupError>>>,
    /// Set for a second look, which asks the server nothing and takes evidence of any age.
    pub takes_anything: Cell<bool>,
    pub oldest: Cell<Option<Timestamp>>,
    pub served_stale: Cell<bool>,
    pub asked_server: Cell<bool>,
    /// The first failure, or the first outage if there was one.
    pub fault: RefCell<Option<Fault>>,
}

impl Reader<'_> {
    fn replies(&self, asks: &[Ask]) -> Vec<Result<Reply, LookupError>> {
        let keys: Vec<String> = match asks.iter().map(serde_json::to_string).collect() {
            Ok(keys) => keys,
            Err(error) => return asks.iter().map(|_| Err(LookupError::new(&error))).collect(),
        };
        let kept = self.cache.get_all(&Vec::from_iter(keys.iter().map(String::as_str)));
        let questions = || asks.iter().zip(&keys).zip(&kept);
        let fresh: Vec<Option<(Reply, Timestamp)>> = questions()
            .map(|((ask, key), kept)| {
                let is_new = !self.state.heard.borrow().contains_key(key);
                is_new.then(|| self.stored(ask, kept, Some(FRESH_FOR.min(self.max_age))))?
            })
            .collect();
        let unanswered = questions().zip(&fresh).filter(|(_, fresh)| fresh.is_none());
        self.hear(unanswered.map(|((question, _), _)| question).collect());

        let settle = |(((ask, key), kept), fresh): (((_, &String), _), Option<_>)| {
            let (reply, at) = fresh.map_or_else(|| self.heard_or_stale(ask, key, kept), Ok)?;
            self.state.oldest.set(Some(self.state.oldest.get().map_or(at, |it| it.min(at))));
            Ok(reply)
        };
        questions().zip(fresh).map(settle).collect()
    }

    /// Asks the server, and keeps what it says.
    fn hear(&self, mut questions: Vec<(&Ask, &String)>) {
        let mut heard = self.state.heard.borrow_mut();
        questions.retain(|(_, key)| !heard.contains_key(*key));
        if questions.is_empty() || self.state.takes_anything.get() {
            return;
        }
        let at = (self.clock)();
        let answers = match &self.paused {
            Some(cause) => questions.iter().map(|_| Err(Fault::local(cause))).collect(),
            None => {
                self.state.asked_server.set(true);
                self.upstream.answer(&Vec::from_iter(questions.iter().map(|(ask, _)| *ask)))
            }
        };
        let keys: Vec<&String> = questions.into_iter().map(|(_, key)| key).collect();
        for (key, answer) in paired(keys.clone(), answers, |cause| Err(Fault::local(cause))) {
            let value = answer.and_then(|it| serde_json::to_string(&it).map_err(Fault::local));
            let entry = value.map(|value| Entry { at, value }).map_err(|fault| self.note(fault));
            heard.insert(key.clone(), entry);
        }
        let entries = (keys.into_iter())
            .filter_map(|key| Some((key.as_str(), heard.get(key)?.as_ref().ok()?.value.as_str())));
        self.cache.put_all(at, &Vec::from_iter(entries));
    }

    fn note(&self, fault: Fault) -> LookupError {
        let (mut first, cause) = (self.state.fault.borrow_mut(), fault.cause.clone());
        if first.as_ref().is_none_or(|first| fault.is_outage && !first.is_outage) {
            *first = Some(fault);
        }
        cause
    }

    fn heard_or_stale(
        &self,
        ask: &Ask,
        key: &str,
        kept: &Option<Entry>,
    ) -> Result<(Reply, Timestamp), LookupError> {
        let cause = match self.state.heard.borrow().get(key) {
            Some(Ok(entry)) => return parsed(entry).map_err(LookupError::new),
            Some(Err(cause)) => cause.clone(),
            None => LookupError::new("the server was not asked again"),
        };
        let limit = (!self.state.takes_anything.get()).then_some(self.max_age);
        let stale = self.stored(ask, kept, limit).ok_or(cause)?;
        self.state.served_stale.set(true);
        Ok(stale)
    }

    /// The cache's reply or the mirror's, if either is younger than the limit. The newer is
    /// preferred, but the mirror is not opened for the sake of a fresh entry.
    fn stored(
        &self,
        ask: &Ask,
        kept: &Option<Entry>,
        limit: Option<Duration>,
    ) -> Option<(Reply, Timestamp)> {
        let now = (self.clock)();
        let changed_at = self.state.changed_at.get_or_init(|| Some(self.cache.get(CHANGED)?.at));
        let is_outdated = |at| changed_at.is_some_and(|changed| at <= changed && changed <= now);
        let is_usable =
            |at| limit.is_none_or(|limit| is_younger(at, limit, now) && !is_outdated(at));
        let cached = kept.as_ref().filter(|it| is_usable(it.at)).and_then(|it| parsed(it).ok());
        if cached.as_ref().is_some_and(|(_, at)| is_younger(*at, FRESH_FOR, now)) {
            return cached;
        }
        let is_newer = |at| cached.as_ref().is_none_or(|(_, cached_at)| at > *cached_at);
        let mirror = self.mirror().filter(|(_, at)| is_usable(*at) && is_newer(*at));
        mirror.and_then(|(mirror, at)| Some((ask.put_to(mirror.as_ref())?, *at))).or(cached)
    }

    fn mirror(&self) -> Option<&Mirror> {
        self.state.mirror.get_or_init(self.open_mirror).as_ref()
    }

    pub(super) fn listings(&self, asks: &[Ask]) -> Vec<Result<Listing, LookupError>> {
        self.replies(asks).into_iter().map(listing_in).collect()
    }

    fn whole_list(&self, ask: Ask, what: &str) -> Result<Vec<Urn>, LookupError> {
        let listing = self.listings(&[ask]).pop().transpose()?.filter(|it| it.complete);
        let cut_short = || LookupError::new(format!("the server's list of {what} was cut short"));
        listing.map(|it| it.urns).ok_or_else(cut_short)
    }

    fn record(
        &self,
        urn: &Urn,
        replies: &mut impl Iterator<Item = Result<Reply, LookupError>>,
    ) -> Option<Record> {
        let aspects = replies.next()?;
        let attached = match urn.dataset() {
            Some(_) => listing_in(replies.next()?),
            None => Ok(Listing::of(Vec::new())),
        };
        let versions = match aspects {
            Ok(Reply::Entity(aspects)) => Lookup::Found(*aspects),
            Ok(Reply::Absent) => Lookup::Absent,
            Ok(Reply::Listing(_)) => return Some(Record::failed(mismatch())),
            Err(cause) => return Some(Record::failed(cause)),
        };
        let gap = match &attached {
            Ok(listing) if listing.complete => None,
            Ok(_) => Some(LookupError::new(format!(
                "the siblings and columns of {urn} could not be listed in full"
            ))),
            Err(cause) => Some(cause.clone()),
        };
        if let Some(cause) = gap.filter(|_| !self.state.takes_anything.get()) {
            return Some(Record::failed(self.note(Fault::local(cause))));
        }
        // The index trails the store, so each column's entity is read whether it is listed or not.
        let mut attached = attached.map(|it| it.urns).unwrap_or_default();
        let datasets = versions.answers().into_iter().flatten().filter(|_| urn.dataset().is_some());
        let fields = datasets.flat_map(|aspects| aspects.fields());
        attached.extend(fields.filter_map(|field| field_urn(urn, &field.field_path)));
        attached.sort_unstable();
        attached.dedup();
        Some(Record { versions, attached, observed_at: None })
    }
}

impl Source for Reader<'_> {
    fn find(&self, queries: &[NameQuery]) -> Vec<Result<Listing, LookupError>> {
        self.listings(&Vec::from_iter(queries.iter().cloned().map(Ask::Name)))
    }

    fn read(&self, urns: &[Urn]) -> Vec<Record> {
        let mut replies = self.replies(&Vec::from_iter(urns.iter().flat_map(about))).into_iter();
        urns.iter().map_while(|urn| self.record(urn, &mut replies)).collect()
    }

    /// The walk reads these entities next, so they are asked for in the same round.
    fn downstream(&self, urns: &[Urn]) -> Vec<Result<Listing, LookupError>> {
        let asks = urns.iter().cloned().map(Ask::Downstream).chain(urns.iter().flat_map(about));
        let replies = self.replies(&Vec::from_iter(asks));
        replies.into_iter().take(urns.len()).map(listing_in).collect()
    }

    fn domains(&self) -> Result<Vec<Urn>, LookupError> {
        self.whole_list(Ask::Domains, "domains")
    }

    /// A mirror of any age will do, since it only proposes URNs.
    fn resembling(&self, features: &[String], within: &[Urn]) -> Result<Vec<Urn>, LookupError> {
        let ask = Ask::Resembling { features: features.to_vec(), within: within.to_vec() };
        match self.mirror().and_then(|(mirror, _)| ask.put_to(mirror.as_ref())) {
            Some(Reply::Listing(listing)) => Ok(listing.urns),
            _ => self.whole_list(ask, "similar tables"),
        }
    }
}

fn about(urn: &Urn) -> impl Iterator<Item = Ask> {
    let attached = urn.dataset().map(|_| Ask::Attached(urn.clone()));
    std::iter::once(Ask::Aspects(urn.clone())).chain(attached)
}

fn parsed(entry: &Entry) -> serde_json::Result<(Reply, Timestamp)> {
    Ok((serde_json::from_str(&entry.value)?, entry.at))
}

fn listing_in(reply: Result<Reply, LookupError>) -> Result<Listing, LookupError> {
    match reply? {
        Reply::Listing(listing) => Ok(listing),
        Reply::Entity(_) | Reply::Absent => Err(mismatch()),
    }
}

fn mismatch() -> LookupError {
    LookupError::new("the catalog answered another question than the one asked")
}

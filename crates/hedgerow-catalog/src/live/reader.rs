//! The rules of age: for each question, whether the cache, the mirror or the server answers it.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::time::Duration;

use hedgerow_model::LookupError;
use itertools::Itertools;
use jiff::Timestamp;

use super::cache::{Cache, Entry, is_younger};
use super::prefetch::Prefetch;
use super::question::{Ask, Fault, Reply, Upstream};
use crate::source::{Source, paired};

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
    replies: RefCell<HashMap<String, Result<Entry, LookupError>>>,
    pub prefetch: RefCell<Prefetch>,
    /// Set for a second look, which asks the server nothing and takes evidence of any age.
    pub takes_anything: Cell<bool>,
    pub oldest: Cell<Option<Timestamp>>,
    pub served_stale: Cell<bool>,
    pub asked_server: Cell<bool>,
    /// The first failure, or the first outage if there was one.
    pub fault: RefCell<Option<Fault>>,
}

/// A question, with what is stored about it.
struct Pending<'a> {
    ask: &'a Ask,
    key: String,
    kept: Option<Entry>,
    fresh: Option<(Reply, Timestamp)>,
}

impl Reader<'_> {
    pub(super) fn replies(&self, asks: &[Ask]) -> Vec<Result<Reply, LookupError>> {
        let pending = match self.look_up(asks) {
            Ok(pending) => pending,
            Err(error) => return asks.iter().map(|_| Err(LookupError::new(&error))).collect(),
        };
        self.hear(&pending);
        let settle = |Pending { ask, key, kept, fresh }| {
            let (reply, at) = fresh.map_or_else(|| self.heard_or_stale(ask, &key, &kept), Ok)?;
            self.state.oldest.set(Some(self.state.oldest.get().map_or(at, |it| it.min(at))));
            Ok(reply)
        };
        pending.into_iter().map(settle).collect()
    }

    fn look_up<'a>(&self, asks: &'a [Ask]) -> serde_json::Result<Vec<Pending<'a>>> {
        let keys: Vec<String> = asks.iter().map(serde_json::to_string).collect::<Result<_, _>>()?;
        let kept = self.cache.get_all(&Vec::from_iter(keys.iter().map(String::as_str)));
        let pending = |((ask, key), kept)| {
            let is_new = !self.state.replies.borrow().contains_key(&key);
            let fresh = is_new.then(|| self.stored(ask, &kept, Some(FRESH_FOR.min(self.max_age))));
            Pending { ask, key, kept, fresh: fresh.flatten() }
        };
        Ok(asks.iter().zip(keys).zip(kept).map(pending).collect())
    }

    /// Asks the server what is still open, if anything is, and with it what will come next.
    fn hear(&self, pending: &[Pending<'_>]) {
        let is_open = |it: &&Pending<'_>| {
            it.fresh.is_none() && !self.state.replies.borrow().contains_key(&it.key)
        };
        let open: Vec<&Pending<'_>> = pending.iter().filter(is_open).collect();
        // A search most likely finds what it found last time, so a refresh takes one round.
        let searches =
            open.iter().filter(|it| matches!(it.ask, Ask::Name(_) | Ask::Resembling { .. }));
        let earlier = searches.filter_map(|it| Some((it.ask, parsed(it.kept.as_ref()?).ok()?.0)));
        earlier.for_each(|(ask, reply)| self.follow(ask, &reply));
        let foreseen = self.state.prefetch.borrow_mut().take();
        if open.is_empty() || self.state.takes_anything.get() {
            return;
        }
        let foreseen = Vec::from_iter(foreseen);
        // Whatever is left out here is asked when it is needed.
        let foreseen = self.look_up(&foreseen).unwrap_or_default();
        let all = open.into_iter().chain(foreseen.iter().filter(is_open));
        self.ask_server(all.unique_by(|it| &it.key).collect());
    }

    fn ask_server(&self, questions: Vec<&Pending<'_>>) {
        let at = (self.clock)();
        let answers = match &self.paused {
            Some(cause) => questions.iter().map(|_| Err(Fault::local(cause))).collect(),
            None => {
                self.state.asked_server.set(true);
                self.upstream.answer(&Vec::from_iter(questions.iter().map(|it| it.ask)))
            }
        };
        let mut replies = self.state.replies.borrow_mut();
        for (question, answer) in paired(questions.clone(), answers, |it| Err(Fault::local(it))) {
            if let Ask::Hints(_) = question.ask {
                // Without hints, the same entities are read in more rounds.
                if let Ok(Reply::Listing(listing)) = answer {
                    self.state.prefetch.borrow_mut().follow_hints(&listing.hints);
                }
                continue;
            }
            answer.iter().for_each(|reply| self.follow(question.ask, reply));
            let value = answer.and_then(|it| serde_json::to_string(&it).map_err(Fault::local));
            let entry = value.map(|value| Entry { at, value }).map_err(|fault| self.note(fault));
            replies.insert(question.key.clone(), entry);
        }
        let entries = (questions.into_iter().map(|it| it.key.as_str()))
            .filter_map(|key| Some((key, replies.get(key)?.as_ref().ok()?.value.as_str())));
        self.cache.put_all(at, &Vec::from_iter(entries));
    }

    fn follow(&self, ask: &Ask, reply: &Reply) {
        if let Reply::Listing(listing) = reply {
            self.state.prefetch.borrow_mut().follow(ask, listing);
        }
    }

    pub(super) fn note(&self, fault: Fault) -> LookupError {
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
        let cause = match self.state.replies.borrow().get(key) {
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

    pub(super) fn mirror(&self) -> Option<&Mirror> {
        self.state.mirror.get_or_init(self.open_mirror).as_ref()
    }
}

fn parsed(entry: &Entry) -> serde_json::Result<(Reply, Timestamp)> {
    Ok((serde_json::from_str(&entry.value)?, entry.at))
}

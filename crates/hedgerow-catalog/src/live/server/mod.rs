//! Questions in, requests out. Indexes only find URNs; every fact comes from `aspects`.
//!
//! Each kind of question in a batch makes one request, and the requests run side by side.

mod aspects;
mod lineage;
mod names;
mod related;
mod sample;
mod search;

use std::collections::{BTreeSet, HashMap};
use std::mem::discriminant;
use std::sync::atomic::AtomicUsize;
use std::sync::{Mutex, MutexGuard, PoisonError};

use hedgerow_datahub::{Client, ErrorKind, ServerError};
use hedgerow_model::Urn;
use itertools::Itertools;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::question::{Answer, Ask, Fault, Reply, Upstream};

use crate::source::Listing;

const MOST_THREADS: usize = 16;

pub(super) struct Server {
    client: Client,
    pub lacks: Lacks,

    /// How many more requests may go to finding which entities of a refused batch are hidden.
    splits_left: AtomicUsize,
}

/// The names of routes and flags that this server turned out not to know.
pub(super) struct Lacks(Mutex<BTreeSet<String>>);

type Listed = Result<Listing, Fault>;

impl Server {
    pub(super) fn new(client: Client, lacks: Lacks) -> Self {
        Self { client, lacks, splits_left: AtomicUsize::new(aspects::MOST_SPLITS) }
    }

    /// Sends a query whose variables use a flag of newer servers, or do without it.
    fn graphql<T: DeserializeOwned>(
        &self,
        query: &str,
        flag: &str,
        variables: impl Fn(bool) -> Value,
    ) -> Result<T, ServerError> {
        if !self.lacks.has(flag) {
            match self.client.graphql(query, variables(true)) {
                Err(error) if error.rejects(flag) => self.lacks.add(flag),
                outcome => return outcome,
            }
        }
        self.client.graphql(query, variables(false))
    }

    /// The questions are all of one kind.
    fn answer_alike(&self, asks: &[&Ask]) -> Vec<Answer> {
        let (mut queries, mut urns, mut likenesses) = (Vec::new(), Vec::new(), Vec::new());
        for ask in asks {
            match ask {
                Ask::Name(query) => queries.push(query),
                Ask::Aspects(urn) | Ask::Attached(urn) | Ask::Hints(urn) | Ask::Downstream(urn) => {
                    urns.push(urn)
                }
                Ask::Resembling { features, within } => likenesses.push((features, within)),
                Ask::Domains => {}
            }
        }
        let listed = match asks.first() {
            Some(Ask::Aspects(_)) => return self.aspects(&urns),
            Some(Ask::Name(_)) => self.find(&queries),
            Some(Ask::Attached(_)) => self.attached(&urns),
            Some(Ask::Downstream(_)) => self.downstream(&urns),
            Some(Ask::Hints(_)) => self.hints(&urns),
            Some(Ask::Resembling { .. }) => {
                parallel(&likenesses, |(features, within)| self.resembling(features, within))
            }
            Some(Ask::Domains) => vec![self.domains()],
            None => Vec::new(),
        };
        listed.into_iter().map(|it| it.map(Reply::Listing)).collect()
    }
}

impl Upstream for Server {
    fn answer(&self, asks: &[&Ask]) -> Vec<Answer> {
        let kinds = asks.iter().map(|ask| discriminant(*ask)).unique().collect_vec();
        let answers = parallel(&kinds, |kind| {
            let alike = asks.iter().copied().filter(|ask| discriminant(*ask) == *kind);
            (*kind, self.answer_alike(&alike.collect_vec()).into_iter())
        });
        let mut answers: HashMap<_, _> = answers.into_iter().collect();
        asks.iter().map_while(|ask| answers.get_mut(&discriminant(*ask))?.next()).collect()
    }
}

impl From<ServerError> for Fault {
    fn from(error: ServerError) -> Self {
        use ErrorKind::{NotDataHub, Server, Throttled, Timeout, Unreachable};
        let is_outage =
            matches!(error.kind, Unreachable | Timeout | Throttled | Server | NotDataHub);
        Self { cause: error.into(), is_outage }
    }
}

impl Lacks {
    pub(super) fn parse(text: &str) -> Self {
        Self(Mutex::new(text.split_whitespace().map(str::to_owned).collect()))
    }

    pub(super) fn text(&self) -> String {
        self.names().iter().join(" ")
    }

    fn has(&self, name: &str) -> bool {
        self.names().contains(name)
    }

    fn add(&self, name: &str) {
        self.names().insert(name.to_owned());
    }

    fn names(&self) -> MutexGuard<'_, BTreeSet<String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The URN of a column's own entity.
pub(super) fn field_urn(dataset: &Urn, path: &str) -> Option<Urn> {
    let urn = format!("urn:li:schemaField:({dataset},{})", escaped(path));
    Urn::parse(urn).ok().filter(|_| !path.trim().is_empty())
}

/// As DataHub writes text inside a URN.
fn escaped(text: &str) -> String {
    let reserved = [(',', "%2C"), ('(', "%28"), (')', "%29"), ('\u{241F}', "%E2%90%9F")];
    reserved.into_iter().fold(text.to_owned(), |text, (plain, code)| text.replace(plain, code))
}

/// Answers in the order of the questions, with one request for each chunk of them.
fn chunked<Q: Sync, A: Send>(
    questions: &[Q],
    size: usize,
    request: impl Fn(&[Q]) -> Result<Vec<A>, Fault> + Sync,
) -> Vec<Result<A, Fault>> {
    let answer = |chunk: &&[Q]| -> Vec<Result<A, Fault>> {
        let fault = match request(chunk) {
            Ok(answers) if answers.len() == chunk.len() => {
                return answers.into_iter().map(Ok).collect();
            }
            Ok(_) => Fault::local("the server's answer left out part of what was asked"),
            Err(fault) => fault,
        };
        chunk.iter().map(|_| Err(fault.clone())).collect()
    };
    parallel(&Vec::from_iter(questions.chunks(size)), answer).into_iter().flatten().collect()
}

/// Results in order. The calling thread does the first share, so one job starts no thread.
fn parallel<J: Sync, R: Send>(jobs: &[J], work: impl Fn(&J) -> R + Sync) -> Vec<R> {
    let do_share = |share: &[J]| share.iter().map(&work).collect::<Vec<R>>();
    let mut shares = jobs.chunks(jobs.len().div_ceil(MOST_THREADS).max(1));
    let first = shares.next().unwrap_or_default();
    std::thread::scope(|scope| {
        let start =
            |share| std::thread::Builder::new().spawn_scoped(scope, move || do_share(share));
        let started: Vec<_> = shares.map(|share| (share, start(share))).collect();
        let mut results = do_share(first);
        for (share, thread) in started {
            results.extend(match thread {
                Ok(thread) => thread.join().unwrap_or_else(|it| std::panic::resume_unwind(it)),
                Err(_) => do_share(share),
            });
        }
        results
    })
}

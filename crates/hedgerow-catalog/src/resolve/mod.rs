//! Name resolution: which catalog entries a target means. It never picks among several.
//!
//! All targets advance through their plans together, so the number of batches sent to the source
//! does not depend on how many targets there are.

mod neighbours;
mod pattern;
mod plan;
mod select;

use std::collections::HashMap;

use hedgerow_model::{Lookup, LookupError, Resolution, Urn};
use itertools::Itertools;

use crate::facts::Facts;
use crate::graph::{Extent, Graph};
use crate::source::{Listing, NameQuery, Source, paired};
use plan::{Filter, Outcome, Step};

pub(crate) use plan::Question;

/// The most datasets that are read for one target. Any more are a doubt.
const MOST_ASSETS: usize = 2_000;

type Answers = HashMap<NameQuery, Result<Listing, LookupError>>;

/// What one step's queries found.
#[derive(Default)]
struct Hits {
    urns: Vec<Urn>,
    hints: Vec<Urn>,
    doubt: Option<LookupError>,
}

impl Hits {
    fn is_miss(&self) -> bool {
        self.urns.is_empty() && self.doubt.is_none()
    }
}

/// One resolution for each question, in the same order.
pub(crate) fn resolve(
    source: &dyn Source,
    graph: &mut Graph,
    questions: &[Question<'_>],
) -> Vec<Resolution> {
    let plans: Vec<Vec<Step>> = questions.iter().map(|question| question.steps()).collect();
    let mut resolutions = vec![Resolution::from(Lookup::Absent); plans.len()];
    let mut open: Vec<(&[Step], &mut Resolution)> =
        plans.iter().map(Vec::as_slice).zip(&mut resolutions).collect();
    let mut answers = Answers::new();
    // Most names are found by their first steps. For the rest, every fallback is asked at once,
    // and before anything is read, so that all names are read together.
    ask(source, plans.iter().flat_map(|steps| first_steps(steps)), &mut answers);
    let missed = |steps: &&Vec<Step>| first_steps(steps).all(|it| hits(it, &answers).is_miss());
    let missed: Vec<&Vec<Step>> = plans.iter().filter(missed).collect();
    ask(source, missed.into_iter().flatten(), &mut answers);
    while !open.is_empty() {
        let round: Vec<_> = (open.drain(..))
            .filter_map(|(mut steps, resolution)| {
                loop {
                    let (step, later) = steps.split_first()?;
                    match hits(step, &answers) {
                        hits if hits.is_miss() => steps = later,
                        hits => return Some((step, hits, later, resolution)),
                    }
                }
            })
            .collect();
        let to_read = round.iter().flat_map(|(step, hits, ..)| {
            let is_placing = matches!(step.outcome, Outcome::Placed(_));
            let extent = if is_placing { Extent::Placement } else { Extent::Everything };
            hits.urns.iter().chain(&hits.hints).map(move |urn| (urn.clone(), extent))
        });
        graph.gather_to(source, to_read);
        for (step, hits, later, resolution) in round {
            let mut facts = Facts::new(graph);
            let candidates = step.candidates(&hits.urns, &mut facts);
            let doubt = facts.doubt.or(hits.doubt).or_else(|| withheld(step, &hits.urns, graph));
            match (candidates.is_empty(), doubt) {
                (true, None) => open.push((later, resolution)),
                (true, Some(cause)) => *resolution = Lookup::Failed(cause).into(),
                (false, doubt) => {
                    *resolution = Resolution { doubt, ..Lookup::among(candidates).into() }
                }
            }
        }
        ask(source, open.iter().flat_map(|(steps, _)| *steps), &mut answers);
    }
    resolutions
}

/// The first step, and the other spellings of its name, which cost far less than a round trip.
fn first_steps(steps: &[Step]) -> impl Iterator<Item = &Step> {
    let searches = steps.first().is_some_and(|first| !first.queries.is_empty());
    let is_spelling = move |step: &&Step| searches && !matches!(step.outcome, Outcome::Placed(_));
    steps.iter().take(1).chain(steps.iter().skip(1).take_while(is_spelling))
}

/// A dataset that a search lists and a read leaves out may be hidden, and not gone.
fn withheld(step: &Step, found: &[Urn], graph: &Graph) -> Option<LookupError> {
    let mut listed = found.iter().filter(|_| !step.queries.is_empty());
    let urn = listed.find(|urn| graph.versions(urn).is_ok_and(<[_]>::is_empty))?;
    Some(LookupError::new(format!("the catalog lists {urn}, but gave nothing about it")))
}

fn ask<'a>(source: &dyn Source, steps: impl Iterator<Item = &'a Step>, answers: &mut Answers) {
    let unasked = steps.flat_map(|step| &step.queries).filter(|it| !answers.contains_key(it));
    let queries = unasked.unique().cloned().collect_vec();
    if !queries.is_empty() {
        let found = source.find(&queries);
        answers.extend(paired(queries, found, Err));
    }
}

fn hits(step: &Step, answers: &Answers) -> Hits {
    let mut hits = Hits::default();
    if let Filter::Entity(urn) = &step.filter {
        hits.urns.push(urn.clone());
        return hits;
    }
    let too_many =
        || LookupError::new("the name covers more datasets than can be checked in one call");
    for answer in step.queries.iter().filter_map(|query| answers.get(query)) {
        match answer {
            Ok(listing) => {
                hits.urns.extend_from_slice(&listing.urns);
                hits.hints.extend_from_slice(&listing.hints);
                hits.doubt = hits.doubt.or_else(|| (!listing.complete).then(too_many));
            }
            Err(cause) => hits.doubt = Some(cause.clone()),
        }
    }
    step.filter.narrow(&mut hits.urns);
    hits.urns.sort_unstable();
    hits.urns.dedup();
    if hits.urns.len() > MOST_ASSETS {
        hits.urns.truncate(MOST_ASSETS);
        hits.doubt.get_or_insert_with(too_many);
    }
    hits
}

//! Why one finding comes before another.

use std::sync::Arc;

use hedgerow_model::Urn;
use hedgerow_model::text::counted;

use super::compact::Pool;
use super::findings::Ranked;
use super::graph::FURTHEST_REACH;
use super::survey::Gap;
use super::usage::{RECENT_DAYS, Usage};
use crate::{Factor, Kind};

const SENSITIVE: u32 = 20;
const LIKELY_SENSITIVE: u32 = 10;
const CRITICAL: u32 = 20;
const MOST_FOR_A_COUNT: u32 = 15;
/// More than every other factor together, so that nothing of its kind can overtake it.
pub(crate) const ASKED: u32 = 100;

/// What makes all the gaps of one dataset matter.
pub(super) struct Weight<'a> {
    pub is_sensitive: bool,
    pub has_candidates: bool,
    pub reach: usize,
    pub critical: Option<&'a Urn>,
    pub client: Option<&'a Arc<str>>,
    pub has_domain: bool,
}

pub(super) fn weigh(
    urn: &Urn,
    gap: Gap,
    weight: &Weight,
    usage: &Usage,
    rankings: &mut Pool<[Factor]>,
) -> Ranked {
    let Gap { kind, column, evidence } = gap;
    let mut ranking = Vec::new();
    let mut add = |points, reason: String| ranking.push(Factor { points, reason });
    let (asks, touches) = (usage.asks(urn, kind), usage.touches(urn));
    if asks > 0 {
        let times = counted(asks, "time");
        add(ASKED + for_count(asks), format!("the guard asked {times} because of this gap"));
    }
    add(kind.detector().points, kind.as_str().to_owned());
    if weight.is_sensitive {
        add(SENSITIVE, "holds sensitive data".to_owned());
    } else if weight.has_candidates && kind != Kind::PiiUntagged {
        add(LIKELY_SENSITIVE, "may hold personal data".to_owned());
    }
    match weight.critical {
        Some(critical) if critical == urn => add(CRITICAL, "is a critical asset".to_owned()),
        Some(critical) => add(CRITICAL, format!("feeds critical {}", critical.short_name())),
        None => {}
    }
    if weight.reach > 0 {
        let more = if weight.reach == FURTHEST_REACH { " or more" } else { "" };
        add(for_count(weight.reach), format!("{}{more} downstream", weight.reach));
    }
    if touches > 0 {
        add(
            for_count(touches),
            format!("{} in {RECENT_DAYS} days", counted(touches, "agent call")),
        );
    }
    let ranking = rankings.share(ranking);
    let score = ranking.iter().map(|factor| factor.points).sum();

    Ranked {
        kind,
        column,
        evidence,
        score,
        ranking,
        client: weight.client.cloned(),
        client_is_probable: weight.client.is_some() && !weight.has_domain,
    }
}

/// Three points for one, and three more for each doubling.
fn for_count(count: usize) -> u32 {
    count.checked_ilog2().map_or(0, |doublings| (3 + 3 * doublings).min(MOST_FOR_A_COUNT))
}

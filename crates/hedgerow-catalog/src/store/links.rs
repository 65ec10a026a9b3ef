//! The rows of `links` that an entity gives rise to.

use hedgerow_model::Urn;
use rusqlite::{Connection, params};

use super::{ASSERTED, ATTACHED, DOWNSTREAM};
use crate::aspects::{Aspects, field_of};

/// Origin, kind, target and holder.
pub(super) type Link = (Urn, u8, Urn, bool);

pub(super) fn of(urn: &Urn, aspects: &Aspects) -> Vec<Link> {
    let (parent, asserted) = (field_of(urn).map(|(parent, _)| parent), aspects.asserted());
    let from = |kind| move |origin: &Urn| (origin.clone(), kind, urn.clone(), true);
    let attached = aspects.named_siblings().chain(&parent).map(from(ATTACHED));
    let inputs = aspects.inputs().into_iter().map(from(DOWNSTREAM));
    let outputs = aspects.outputs().map(|target| (urn.clone(), DOWNSTREAM, target.clone(), false));
    let checks = asserted.iter().map(from(ASSERTED));
    attached.chain(inputs).chain(outputs).chain(checks).collect()
}

/// Stores these in place of `stored`.
pub(super) fn replace(
    links: &[Link],
    stored: &[Link],
    connection: &Connection,
    source: i64,
) -> rusqlite::Result<()> {
    if links == stored {
        return Ok(());
    }
    let unlink =
        "DELETE FROM links WHERE (origin, kind, target, holder, source) = (?1, ?2, ?3, ?4, ?5)";
    let link = "INSERT OR IGNORE INTO links VALUES (?1, ?2, ?3, ?4, ?5)";
    for (sql, links) in [(unlink, stored), (link, links)] {
        for (origin, kind, target, holder) in links {
            let row = params![origin.as_str(), kind, target.as_str(), holder, source];
            connection.prepare_cached(sql)?.execute(row)?;
        }
    }
    Ok(())
}

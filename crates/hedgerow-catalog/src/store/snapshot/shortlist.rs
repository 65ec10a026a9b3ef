//! Finds datasets that share features with another, at a cost that does not grow with the catalog.

use std::borrow::Borrow;
use std::cmp::Reverse;

use hedgerow_model::Urn;
use rusqlite::{Connection, OptionalExtension};

use super::Snapshot;
use crate::StoreError;
use crate::similar::WORD_MARK;
use crate::store::postings;

const MOST_FEATURES: usize = 64;
/// Once this many bytes of postings have found a likeness, commoner features are left out.
const POSTINGS_BUDGET: u32 = 24_000;

impl<C: Borrow<Connection>> Snapshot<C> {
    /// The datasets in or beneath these domains that share the most of these features.
    pub(crate) fn shortlist(
        &self,
        features: &[String],
        within: &[Urn],
        most: usize,
    ) -> Result<Vec<Urn>, StoreError> {
        let mut inside = Vec::new();
        for domain in within {
            inside.extend(postings::ids(&self.postings(domain.as_str())?));
        }
        let first = inside.iter().copied().min().unwrap_or(0);
        let place = |id: u32| id.wrapping_sub(first) as usize;
        // Zero for a dataset outside the domains, and else one more than the weight that it shares.
        let mut scores = vec![0_u8; inside.iter().map(|id| place(*id) + 1).max().unwrap_or(0)];
        inside.retain(|id| {
            scores.get_mut(place(*id)).is_some_and(|it| std::mem::replace(it, 1) == 0)
        });

        let mut spent = 0;
        for (length, feature) in self.rarest_first(features)? {
            let weight = if feature.starts_with(WORD_MARK) { 3 } else { 1 };
            for id in postings::ids(&self.postings(feature)?) {
                if let Some(score) = scores.get_mut(place(id)) {
                    *score += weight * u8::from(*score > 0);
                }
            }
            spent += length;
            if spent > POSTINGS_BUDGET && inside.iter().any(|id| scores.get(place(*id)) > Some(&2))
            {
                break;
            }
        }

        let rank = |id: &u32| (Reverse(scores.get(place(*id))), *id);
        inside.retain(|id| scores.get(place(*id)) > Some(&1));
        if inside.len() > most {
            inside.select_nth_unstable_by_key(most, rank);
            inside.truncate(most);
        }
        inside.sort_unstable_by_key(rank);
        let mut urns = Vec::new();
        for id in inside {
            urns.extend(self.urns("SELECT urn FROM names WHERE id = ?1", [id])?);
        }
        Ok(urns)
    }

    /// The rarest features say the most, and cost the least.
    fn rarest_first<'a>(&self, features: &'a [String]) -> Result<Vec<(u32, &'a str)>, StoreError> {
        let mut statement = self.prepare("SELECT length(ids) FROM postings WHERE feature = ?1")?;
        let mut lengths = Vec::new();
        for feature in features.iter().take(MOST_FEATURES) {
            let length: Option<u32> =
                statement.query_row([feature], |row| row.get(0)).optional()?;
            lengths.extend(length.map(|length| (length, feature.as_str())));
        }
        lengths.sort_unstable();
        Ok(lengths)
    }

    pub(super) fn postings(&self, feature: &str) -> Result<Vec<u8>, StoreError> {
        let mut statement = self.prepare("SELECT ids FROM postings WHERE feature = ?1")?;
        Ok(statement.query_row([feature], |row| row.get(0)).optional()?.unwrap_or_default())
    }
}

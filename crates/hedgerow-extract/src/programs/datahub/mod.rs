//! The ways to reach DataHub itself: its command line, its HTTP API and its ingestion recipes.
//! What they share with its MCP tools is here: URNs in text, and what a search is aimed at.

pub(crate) mod cli;
pub(crate) mod http;
pub(crate) mod recipe;
pub(crate) mod search;
mod source;

use hedgerow_model::{Confidence, Intent, Target, Urn};

use crate::Walker;
use crate::base::{Finding, HOLE, listed, tail};

/// Entities that belong to no client.
const UNOWNED: &str = "tag glossaryTerm glossaryNode corpuser corpGroup ownershipType \
    structuredProperty dataPlatform dataHubIngestionSource dataHubView form dataType entityType";
const MAX_URN_BYTES: usize = 2_048;

/// Records what a call does to catalog entries.
pub(crate) struct Entries<'w, 'a> {
    pub(crate) walker: &'w mut Walker<'a>,
    pub(crate) extractor: &'static str,
}

impl Entries<'_, '_> {
    /// Every URN in a text.
    pub(crate) fn all_in(&mut self, text: &str, intent: Intent) {
        urns(text).into_iter().for_each(|(_, urn)| self.urn(urn, intent));
    }

    pub(crate) fn urn(&mut self, text: &str, intent: Intent) {
        if text.contains(HOLE) {
            return self.touch(Target::Unknown, "…", intent, Confidence::High);
        }
        let Ok(mut urn) = Urn::parse(text) else {
            return self.walker.unreadable("an argument is not a well-formed DataHub URN");
        };
        if urn.entity_type() == "schemaField"
            && let Some(Ok(dataset)) = urn.parts().first().map(|parent| Urn::parse(*parent))
        {
            urn = dataset;
        }
        if !listed(UNOWNED, urn.entity_type()) {
            // Most documents have no domain, and that is no gap in the catalog.
            let is_document = urn.entity_type() == "document";
            let confidence = if is_document { Confidence::Low } else { Confidence::Exact };
            self.touch(Target::Urn(urn), text, intent, confidence);
        }
    }

    /// A GraphQL request, with its variables.
    pub(crate) fn graphql(&mut self, request: &str) {
        let lower = request.to_lowercase();
        let mut words = lower.split(|c: char| !c.is_ascii_alphanumeric());
        let intent = match words.any(|word| word == "mutation") {
            true if lower.contains("delete") => Intent::Destructive,
            true => Intent::Mutate,
            false => Intent::Read,
        };
        self.all_in(request, intent);
    }

    fn touch(&mut self, target: Target, raw: &str, intent: Intent, confidence: Confidence) {
        let extractor = self.extractor;
        let finding = Finding { target, raw: raw.into(), intent, confidence, extractor };
        self.walker.touch(finding, &self.walker.here.clone());
    }
}

/// Each URN in a text with its offset. The text may be one URN, a list, or JSON that is broken.
fn urns(text: &str) -> Vec<(usize, &str)> {
    let (mut found, mut done) = (Vec::new(), 0);
    for (start, _) in text.match_indices("urn:li:") {
        if start < done {
            continue;
        }
        let (rest, mut depth) = (tail(text, start), 0_usize);
        let end = rest.char_indices().find(|&(at, c)| {
            let ends = depth == 0 && (c.is_whitespace() || "\"'\\,)]}/?&".contains(c));
            depth = (depth + usize::from(c == '(')).saturating_sub(usize::from(c == ')'));
            ends || at > MAX_URN_BYTES
        });
        done = start + end.map_or(rest.len(), |(at, _)| at);
        found.extend(text.get(start..done).map(|urn| (start, urn)));
    }
    found
}

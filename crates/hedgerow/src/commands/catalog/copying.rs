//! What `sync` and `record` both say while they read a whole server.

use std::time::Duration;

use hedgerow_catalog::{CopySummary, Copying};
use hedgerow_model::text::counted;
use indicatif::ProgressBar;

use crate::output;

/// Without a terminal, a line is logged for each so many entities.
const LOG_EVERY: u64 = 5_000;

/// Runs `work`, with its progress on stderr.
pub(super) fn watch<T>(work: impl FnOnce(&mut dyn FnMut(Copying)) -> T) -> T {
    let spinner = ProgressBar::new_spinner();
    spinner.enable_steady_tick(Duration::from_millis(120));
    let mut before = 0;
    work(&mut |Copying { entity_type, done }| {
        let message = format!("Reading {entity_type} entities: {done}");
        let is_due = done / LOG_EVERY > before / LOG_EVERY;
        if spinner.is_hidden() && (is_due || (entity_type == "dataset" && before == 0 && done > 0))
        {
            output::log(&message);
        }
        spinner.set_message(message);
        before = done;
    })
}

pub(super) fn warn_of_gaps(summary: &CopySummary) {
    if !summary.skipped_types.is_empty() {
        let types = summary.skipped_types.join(", ");
        output::warn(&format!("skipped the entity types that this server does not have: {types}"));
    }
    if summary.datasets == 0 {
        output::warn("the server lists no datasets");
    }
}

pub(super) fn contents(summary: &CopySummary) -> String {
    let datasets = usize::try_from(summary.datasets).unwrap_or(usize::MAX);
    let all: u64 = summary.entities.values().sum();
    format!("{} from {}, and {all} entities in all", counted(datasets, "dataset"), summary.origin)
}

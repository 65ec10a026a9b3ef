//! Progress bars.

use hedgerow_catalog::{Catalog, Progress};
use indicatif::{ProgressBar, ProgressStyle};

use crate::Failure;

/// Runs `work` under a bar on stderr, which is drawn only on a terminal and cleared when dropped.
pub(crate) fn with_bar<T>(
    label: &'static str,
    work: impl FnOnce(&mut dyn FnMut(Progress)) -> T,
) -> T {
    let style = ProgressStyle::with_template("{msg} {bar:30} {bytes} of {total_bytes}")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::no_length().with_style(style).with_message(label);
    work(&mut |progress| {
        bar.set_length(progress.total);
        bar.set_position(progress.done);
    })
}

/// Indexes a workspace's catalog files now, if they changed, so that no hook has to.
pub(crate) fn refresh(catalog: &Catalog) -> Result<(), Failure> {
    Ok(with_bar("Indexing", |progress| catalog.refresh(progress))?)
}

/// The same for work whose size is not known: it shows an entity type and a count.
pub(crate) fn with_count<T>(work: impl FnOnce(&mut dyn FnMut(&str, u64)) -> T) -> T {
    let style = ProgressStyle::with_template("Scanning {spinner} {msg}: {human_pos}")
        .unwrap_or_else(|_| ProgressStyle::default_spinner());
    let bar = ProgressBar::new_spinner().with_style(style).with_message("dataset");
    bar.tick();
    work(&mut |entity_type, done| {
        if bar.message() != entity_type {
            bar.set_message(entity_type.to_owned());
        }
        bar.set_position(done);
    })
}

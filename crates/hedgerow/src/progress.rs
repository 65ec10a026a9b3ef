//! The progress bar for reading catalog files.

use hedgerow_catalog::{Catalog, Progress};
use indicatif::{ProgressBar, ProgressStyle};

use crate::failure::Failure;

/// Runs `work` under a bar on stderr, which is drawn only on a terminal and cleared afterwards.
pub(crate) fn with_bar<T>(
    label: &'static str,
    work: impl FnOnce(&mut dyn FnMut(Progress)) -> T,
) -> T {
    let style = ProgressStyle::with_template("{msg} {bar:30} {bytes} of {total_bytes}")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::no_length().with_style(style).with_message(label);
    let result = work(&mut |progress| {
        bar.set_length(progress.total);
        bar.set_position(progress.done);
    });
    bar.finish_and_clear();
    result
}

/// Indexes a workspace's catalog files now, if they changed, so that no hook has to.
pub(crate) fn refresh(catalog: &Catalog) -> Result<(), Failure> {
    Ok(with_bar("Indexing", |progress| catalog.refresh(progress))?)
}

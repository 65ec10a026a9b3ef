//! Work on the files or nodes of a project, shared among the machine's cores.

use std::num::NonZero;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::{Builder, Scope, available_parallelism};

/// Fewer items are not worth a thread.
pub const ITEMS_FOR_A_THREAD: usize = 32;
const MOST_THREADS: usize = 8;
/// As deep as the stack of the thread that would otherwise do the work.
const STACK_BYTES: usize = 32 << 20;

pub fn worthwhile(items: usize) -> usize {
    match items / ITEMS_FOR_A_THREAD {
        0 => 0,
        most => available_parallelism().map_or(1, NonZero::get).min(most).min(MOST_THREADS),
    }
}

/// The thread may fail to start, so the caller must be able to do the work itself.
pub fn try_start<'s>(scope: &'s Scope<'s, '_>, work: Box<dyn FnOnce() + Send + 's>) {
    Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).ok();
}

/// Does the work once for each index, in no order.
pub(crate) fn for_each(count: usize, work: &(dyn Fn(usize) + Sync)) {
    let next = AtomicUsize::new(0);
    let take_turns = || {
        let turns = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        turns.take_while(|at| *at < count).for_each(work);
    };
    std::thread::scope(|scope| {
        (1..worthwhile(count)).for_each(|_| try_start(scope, Box::new(take_turns)));
        take_turns();
    });
}

/// The results are in the order of the items.
pub(crate) fn map<'a, T: Sync, R: Send + Sync>(
    items: &'a [T],
    work: impl Fn(&'a T) -> R + Sync,
) -> impl Iterator<Item = R> {
    let results: Vec<OnceLock<R>> = items.iter().map(|_| OnceLock::new()).collect();
    for_each(items.len(), &|at| {
        items.get(at).zip(results.get(at)).map(|(item, result)| result.get_or_init(|| work(item)));
    });
    results.into_iter().filter_map(OnceLock::into_inner)
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_item_gives_one_result_in_its_place() {
        for count in [0, 1, 31, 64, 5_000] {
            let items = Vec::from_iter(0..count);
            assert!(super::map(&items, |it| it * 2).eq(items.iter().map(|it| it * 2)), "{count}");
        }
    }
}

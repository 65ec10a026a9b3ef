//! The part of reading a model that depends on no other, and so is done on every core.

use std::sync::Arc;
use std::sync::mpsc::sync_channel;
use std::thread::Scope;

use hedgerow_dbt::{Node, Placed, Rendered, Run, Scan, Use, threads};
use hedgerow_model::Namespace;
use hedgerow_sql::{Analysis, Session};

use super::reader::namespace;
use crate::base::HOLE;

pub(super) struct Compiled {
    pub(super) rendered: Rendered,
    /// Each `ref` and `source` that the code spells out, with its offset.
    pub(super) written: Vec<(Use, usize)>,
    pub(super) sql: Vec<Analysis>,
    pub(super) queries: Vec<Analysis>,
}

impl Compiled {
    pub(super) fn of(run: &Run, code: &str, rendered: Rendered) -> Self {
        let all = |sql: &[String]| sql.iter().map(|it| analyze(run, it)).collect();
        let (sql, queries) = (all(&rendered.sql), all(&rendered.queries));
        Self { written: Scan::of_template(code).uses, sql, queries, rendered }
    }

    pub(super) fn of_node(run: &Arc<Run>, node: &Node, placed: &Placed, code: &str) -> Self {
        Self::of(run, code, run.render(&node.path, code, Some(&placed.relation)))
    }
}

pub(super) fn analyze(run: &Run, sql: &str) -> Analysis {
    let Namespace { database, schema } = namespace(&run.in_target(HOLE));
    let dialect = run.output.adapter.parse().unwrap_or_default();
    Session { database, schema, ..Session::new(dialect) }.analyze(sql)
}

/// One item for each node, in order. `None` leaves a node to the caller, so a thread that cannot
/// start costs only time. The threads stop when the iterator is dropped.
pub(super) fn ahead<'s>(
    scope: &'s Scope<'s, '_>,
    run: &'s Arc<Run>,
    nodes: &'s [usize],
    is_wanted: &'s (impl Fn(&Node, &Placed) -> bool + Sync),
) -> impl Iterator<Item = Option<Compiled>> {
    let count = threads::worthwhile(nodes.len());
    let compile = move |at: &usize| {
        let (node, placed) =
            run.node(*at).filter(|(node, placed)| is_wanted(node, placed) && !node.is_python())?;
        Some(Compiled::of_node(run, node, placed, run.project.code(node).ok()?))
    };
    let start = |first| {
        let (sender, receiver) = sync_channel(threads::ITEMS_FOR_A_THREAD);
        let work = move || {
            nodes
                .iter()
                .skip(first)
                .step_by(count)
                .try_for_each(|at| sender.send(compile(at)).ok());
        };
        threads::try_start(scope, Box::new(work));
        receiver
    };
    let shares: Vec<_> = (0..count).map(start).collect();
    (0..nodes.len()).map(move |at| shares.get(at.checked_rem(count)?)?.recv().ok()?)
}

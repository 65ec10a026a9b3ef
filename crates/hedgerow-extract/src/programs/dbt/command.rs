//! What a dbt command would build and read.

use std::cell::LazyCell;
use std::sync::Arc;

use hedgerow_dbt::{Kind, Node, Options, PROFILES_FILE, Placed, Run, Source, parse_yaml};
use hedgerow_model::{Intent, wildcard};
use serde_json::{Map, Value};

use super::compiled::{Compiled, ahead};
use super::flags::{self, selectors, string};
use super::reader::Reader;
use crate::base::{Arguments, HOLE, Invocation, Stream, Text};
use crate::{Walker, paths};

const TABLES: &[Kind] = &[Kind::Model, Kind::Seed, Kind::Snapshot];

#[derive(Clone, Copy, PartialEq)]
enum Effect {
    Builds(&'static [Kind]),
    /// Builds everything, and then tests it.
    BuildsAndTests,
    Tests,
    Shows,
    Compiles,
    ChecksFreshness,
    Operates,
}

/// Any other command reaches no table.
const COMMANDS: &[(&str, Effect)] = &[
    ("run", Effect::Builds(&[Kind::Model])),
    ("seed", Effect::Builds(&[Kind::Seed])),
    ("snapshot", Effect::Builds(&[Kind::Snapshot])),
    ("clone", Effect::Builds(TABLES)),
    ("build", Effect::BuildsAndTests),
    ("retry", Effect::BuildsAndTests),
    ("test", Effect::Tests),
    ("show", Effect::Shows),
    ("compile", Effect::Compiles),
    ("freshness", Effect::ChecksFreshness),
    ("snapshot-freshness", Effect::ChecksFreshness),
    ("run-operation", Effect::Operates),
];

pub(crate) fn run(walker: &mut Walker<'_>, call: &Invocation) -> Option<Stream> {
    let flags = flags::parse(&call.args);
    // A container's service is often named dbt too.
    let mut words =
        flags.operands.iter().skip_while(|word| matches!(word.as_str(), "dbt" | "source"));
    let command = words.next()?.as_str();
    let (_, effect) = COMMANDS.iter().find(|(name, _)| *name == command)?;
    let inline = flags.value("--inline --inline-direct --sql");
    if flags.value("-h --help --version").is_some()
        || (*effect == Effect::Compiles && inline.is_none())
    {
        return None;
    }
    let run = match open(walker, call, &flags, command == "retry") {
        Ok(run) => run,
        Err((cause, bare)) => {
            if *effect != Effect::Compiles {
                walker.unreadable(cause);
            }
            // What is written out still counts.
            match (bare, inline) {
                (Some(bare), _) if *effect != Effect::Compiles => bare,
                (None, Some(sql)) if *effect != Effect::Compiles => {
                    let sql = crate::languages::sql::without_jinja(sql, &Default::default());
                    crate::languages::sql::judge(walker, &mut Default::default(), &sql);
                    return None;
                }
                _ => return None,
            }
        }
    };
    walker.allow_for(&run.project);
    let code = inline.unwrap_or(&walker.here).clone();
    let mut reader = Reader::new(walker, &run, code);
    match effect {
        _ if inline.is_some() => reader.inline(*effect != Effect::Compiles),
        Effect::Operates => match run.operate(words.next()?, &mapping(&flags, "--args")) {
            Some(rendered) => reader.statements(&rendered),
            None => reader.doubt_target(),
        },
        _ => selected(walker, &run, &flags, *effect),
    }
    None
}

fn mapping(flags: &Arguments, name: &str) -> Map<String, Value> {
    // dbt refuses to start with anything else.
    match flags.value(name).map(|yaml| parse_yaml(yaml)) {
        Some(Ok(Value::Object(mapping))) => mapping,
        _ => Map::new(),
    }
}

/// The error holds the cause, and the project under an unknown target if it was found.
fn open(
    walker: &mut Walker<'_>,
    call: &Invocation,
    flags: &Arguments,
    repeats: bool,
) -> Result<Arc<Run>, (hedgerow_dbt::DbtError, Option<Arc<Run>>)> {
    let mut options = Options {
        profiles_dir: flags.value("--profiles-dir").map(|folder| walker.path(folder)),
        profile: string(flags, "--profile"),
        target: string(flags, "-t --target"),
        vars: mapping(flags, "--vars"),
        full_refresh: flags.value("-f --full-refresh").is_some(),
        ..super::options(walker, &walker.cwd)
    };
    for (name, value) in &call.env {
        match value {
            Some(value) => options.env.insert(name.clone(), value.as_str().to_owned()),
            None => options.env.remove(name),
        };
    }
    if let Some(file) =
        walker.cwd.ancestors().map(|it| it.join(".env")).find(|it| walker.exists(it))
    {
        for (name, value) in crate::connections::dotenv::variables_in(walker, &file, call) {
            options
                .env
                .entry(name)
                .or_insert_with(|| value.map(|it| it.to_string()).unwrap_or_default());
        }
    }
    let named = string(flags, "--project-dir");
    let folder = walker.path(named.as_deref().or(options.variable("PROJECT_DIR")).unwrap_or("."));
    let holds_project =
        |folder: &&std::path::Path| walker.exists(&folder.join(hedgerow_dbt::PROJECT_FILE));
    let root = folder.ancestors().find(holds_project).filter(|_| paths::is_real(&folder));
    let shown = || folder.to_string_lossy().replace(HOLE, "…");
    let root = root.ok_or_else(|| (hedgerow_dbt::DbtError::NoProject(shown()), None))?;
    walker.visit(root);
    let overlay = super::overlay(walker, |path| {
        path.ends_with(PROFILES_FILE) || (path.starts_with(root) && super::may_be_in_project(path))
    });
    let projects = &walker.context.dbt;
    let project = projects.open(root, overlay).map_err(|cause| (cause, None))?;
    if let Some(last) = repeats.then(|| project.last_arguments()).flatten() {
        let repeated = |key: &str| last.get(key)?.as_str().map(str::to_owned);
        options.target = options.target.or_else(|| repeated("target"));
        options.profile = options.profile.or_else(|| repeated("profile"));
    }
    projects.run(&project, &options).map_err(|cause| (cause, Some(Run::bare(project, options))))
}

fn selected(walker: &mut Walker<'_>, run: &Arc<Run>, flags: &Arguments, effect: Effect) {
    let selection = run.select(&selectors(flags), wildcard::matches);
    let (built, tests) = match effect {
        Effect::Builds(kinds) => (kinds, false),
        Effect::BuildsAndTests => (TABLES, true),
        _ => (&[][..], effect == Effect::Tests),
    };

    let builds =
        |node: &Node, placed: &Placed| built.contains(&node.kind) && !placed.is_ephemeral();
    let queries = |node: &Node, placed: &Placed| {
        placed.is_enabled()
            && (builds(node, placed)
                || effect == Effect::Shows
                || (tests && node.kind == Kind::Test))
    };
    let recorded = LazyCell::new(|| run.recorded());
    let mut touched_any = false;
    let mut read = |(index, compiled): (&usize, Option<Compiled>)| {
        let (node, placed) = run.node(*index).filter(|_| walker.step())?;
        let (builds, queries) = (builds(node, placed), queries(node, placed));
        let is_tested = tests && node.kind.has_table() && !placed.is_ephemeral();
        if !placed.is_enabled() || !(queries || is_tested) {
            return Some(());
        }
        touched_any = true;
        let mut reader = Reader::new(walker, run, Text::source(Some(&node.path), " "));
        let is_whole = !queries || reader.node(node, placed, compiled);
        let is_placed =
            super::reader::table_name(&placed.relation).is_some_and(|it| it.parts.len() > 1);
        let record = (!is_whole || !is_placed).then(|| recorded.as_ref()?.get(index)).flatten();
        let relation = record.map_or(&placed.relation, |record| &record.relation);
        for parent in record.iter().filter(|_| queries).flat_map(|record| &record.parents) {
            reader.touch(parent, Intent::Read, 0);
        }
        if builds {
            reader.touch(relation, Intent::Mutate, 0);
            placed.pointer().inspect(|view| reader.touch(view, Intent::Mutate, 0));
            placed.hooks().iter().for_each(|hook| reader.hook(hook, Some(relation)));
        } else if is_tested {
            reader.touch(relation, Intent::Read, 0);
        }
        Some(())
    };
    let nodes = &selection.nodes;
    let all = std::thread::scope(|scope| {
        nodes.iter().zip(ahead(scope, run, nodes, &queries)).try_for_each(&mut read)
    });
    if all.is_none() {
        return;
    }

    let here = walker.here.clone();
    let mut reader = Reader::new(walker, run, here);
    if tests || effect == Effect::ChecksFreshness {
        let is_checked = |it: &Source<'_>| if tests { it.has_tests() } else { it.has_freshness() };
        let usual = || run.project.sources().filter(is_checked).collect();
        for source in selection.sources.unwrap_or_else(usual) {
            reader.touch(&run.source_relation(source), Intent::Read, 0);
        }
    }
    if tests || !built.is_empty() {
        run.hooks().for_each(|hook| reader.hook(hook, None));
    }
    // dbt may select what we did not, so the target counts even then.
    if !touched_any {
        reader.touch_target(if built.is_empty() { Intent::Read } else { Intent::Write });
    }
}

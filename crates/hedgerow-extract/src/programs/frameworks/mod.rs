//! Programs that show no SQL, such as migration tools and test suites, are judged by where they point.
//!
//! `table` says how one is described, and `run` finds its connection from that. `application` does
//! so for code of the user's own, and `script` for a file that an interpreter is given.

mod application;
mod known;
mod run;
pub(crate) mod script;
mod table;

use hedgerow_clients::settings::Server;
use hedgerow_model::{Confidence, HOLE, Intent, Target};
use hedgerow_sql::looks_like_sql;
use itertools::Itertools;

use self::run::Run;
use self::table::{Effect, Framework, Source};
use crate::Walker;
use crate::base::{Finding, Invocation, Text, listed};
use crate::languages::{literals, python, sql};

fn all() -> impl Iterator<Item = &'static Framework> {
    known::FAMILIES.iter().copied().flatten()
}

pub(crate) fn knows(name: &str) -> bool {
    all().any(|it| listed(it.names, name))
}

/// Records what a program does to the database that it is pointed at.
pub(crate) fn note(walker: &mut Walker<'_>, name: &str, call: &Invocation) {
    // Where a command that is only written down will point is not known yet.
    if !walker.executes {
        return;
    }
    for framework in all().filter(|it| listed(it.names, name)) {
        walker.nested(|walker| judge(&mut Run::new(walker, framework, call), name));
    }
}

/// Where this program would connect from here, for code that uses it as a library.
pub(crate) fn connect(walker: &mut Walker<'_>, name: &str, call: &Invocation) {
    if let Some(framework) = all().find(|it| listed(it.names, name)) {
        let mut run = Run::new(walker, framework, call);
        let servers = run.find();
        run.connect(&servers);
    }
}

fn judge(run: &mut Run<'_, '_>, name: &str) {
    let scratch = Vec::from_iter(
        run.args.values(run.framework.scratch).filter_map(|it| Server::of_text(it, None)),
    );
    run.touch(&scratch, Intent::Destructive);
    if run.effect == Effect::Nothing {
        return;
    }
    let servers = run.find();
    let is_found = run.connect(&servers) && !run.has_hidden_variables();
    let intent = match run.effect {
        Effect::Nothing => None,
        Effect::Reads => Some(Intent::Read),
        Effect::Dumps => return run.walker.touch_database(Target::Contents, Intent::Read),
        Effect::Runs | Effect::Tests | Effect::Changes => Some(Intent::Mutate),
        Effect::Destroys => Some(Intent::Destructive),
        Effect::Sql if is_found && run.walker.connections.is_empty() => None,
        Effect::Sql => (!run_sql(run)).then(|| run_code(run, is_found)),
        Effect::Evaluates | Effect::Console => Some(run_code(run, is_found)),
    };
    let Some(intent) = intent else { return };
    run.walker.touch_database(Target::Namespace, intent);
    for file in std::mem::take(&mut run.programs) {
        let call =
            Invocation { program: file.as_path().into(), args: Vec::new(), ..run.call.clone() };
        run.walker.run_file(&call, Some(python::read));
    }
    if !is_found && run.effect >= Effect::Sql {
        let target = Target::Server(format!("the database that {name} is pointed at"));
        run.walker.touch_on(
            None,
            Finding::new(target, intent, Confidence::High, "shell"),
            (&run.call.program).into(),
        );
    }
}

/// What a console or a client is given to run: in its arguments, in a file or on its input.
fn given(run: &mut Run<'_, '_>) -> Vec<Text> {
    let values = run.args.options.iter().filter_map(|(_, value)| value.clone());
    let mut texts = Vec::from_iter(values.chain(run.args.operands.iter().skip(1).cloned()));
    for text in &mut texts {
        let path = run.walker.path(text);
        if text.len() < 1_000
            && crate::languages::is_named_as_code(&path)
            && run.walker.exists(&path)
        {
            *text = run.walker.read(&path).unwrap_or_else(|_| Text::hole());
        }
    }
    texts.extend(run.call.stdin.as_ref().map(|input| run.walker.load(input).text));
    texts
}

/// False if no SQL is to be seen.
fn run_sql(run: &mut Run<'_, '_>) -> bool {
    let (scripts, mut session) = (
        given(run).into_iter().filter(|it| looks_like_sql(it)).collect_vec(),
        run.walker.session(),
    );
    scripts.iter().for_each(|script| sql::judge(run.walker, &mut session, script));
    !scripts.is_empty()
}

fn run_code(run: &mut Run<'_, '_>, is_found: bool) -> Intent {
    let code = Text::join(
        given(run)
            .into_iter()
            .filter(|it| it.contains(['(', '.', ' ']) || it.contains(HOLE))
            .filter(|it| Server::of_text(it, None).is_none() || it.contains('(')),
        "\n",
    );
    if !is_found || !run.walker.connections.is_empty() {
        literals::read_strings(run.walker, &code);
    }
    match script::intent_of(&code) {
        intent if run.effect == Effect::Evaluates && !code.is_empty() && !code.has_hole() => intent,
        intent => intent.max(Intent::Mutate),
    }
}

/// For the manual: the programs, where each looks for its connection, and the commands that destroy.
pub(crate) fn reference() -> Vec<[String; 3]> {
    let source = |source: &Source| match source {
        Source::Options(names)
        | Source::NamedBy(names)
        | Source::Variable(names)
        | Source::File { usual: names, .. } => {
            format!("`{}`", names.split_whitespace().next().unwrap_or_default())
        }
        Source::Nested(prefix) => format!("`{prefix}*`"),
        Source::Application => "the application's".to_owned(),
        Source::With(words, _) => (*words).to_owned(),
    };
    let row = |it: &Framework| {
        let destroying = it
            .commands
            .iter()
            .filter(|(_, effect)| *effect == Effect::Destroys)
            .flat_map(|(commands, _)| commands.split(','));
        [
            it.names.split_whitespace().join(" "),
            it.sources.iter().map(source).filter(|it| !it.is_empty()).dedup().join(", "),
            destroying.map(|it| format!("`{}`", it.trim().replace('|', "/"))).join(", "),
        ]
    };
    all().map(row).collect()
}

//! Our own commands. Those that change what the guard believes are for a person to run, and those
//! that show other clients are judged as reads.

use std::path::Path;

use super::grammar::after_verbs;
use super::unknown;
use crate::Walker;
use crate::base::{Arguments, Finding, Invocation, Stream, Text, listed, program_name};
use crate::tamper::OUR_NAMES;
use hedgerow_model::path::canonical;
use hedgerow_model::{Confidence, Intent, TableName, Target, Urn};

/// A command, the subcommands with which it changes something (none for all), and what it changes.
const CHANGING: &[(&str, &str, &str)] = &[
    ("init", "", "a workspace's policy"),
    ("catalog", "import remove record", "the guard's catalog"),
    ("demo", "seed", "the guard's catalog"),
    ("mend undo", "", "the guard's catalog"),
    ("audit", "prune", "the guard's records"),
    ("install uninstall", "", "the guard's hooks"),
    ("claim setup", "", "whose data is whose"),
    ("client", "add retire", "whose data is whose"),
    ("approve", "", "what has been approved"),
    ("request", "approve reject", "what has been approved"),
];

const INSTALLERS: &str =
    "cargo pip pip3 pipx uv npm pnpm yarn brew apt apt-get dnf yum winget choco";

pub(super) fn own(walker: &mut Walker<'_>, call: &Invocation) -> Option<Stream> {
    if let Some(output) = scoped(walker, call) {
        return Some(output);
    }
    let words: Vec<Text> = call.args.iter().filter(|arg| arg.as_str() != "--").cloned().collect();
    let args =
        Arguments::parse(&words, "-C --path --workspace --out --client --domain --diff --format");
    if args.has("--help -h --version -V") {
        return None;
    }
    for file in args.values("--out") {
        let content = Stream::output_of("hedgerow");
        walker.change(&walker.path(file), crate::base::Change::Write(content));
    }
    let (command, rest) = args.operands.split_first()?;
    let changes = |(commands, subcommands, _): &&(&str, &str, &str)| {
        listed(commands, command)
            && (subcommands.is_empty() || rest.first().is_some_and(|it| listed(subcommands, it)))
    };
    let target = format!("{} {}", call.name(), command.as_str());
    if let Some((.., what)) = CHANGING.iter().find(changes) {
        walker.tampering(target, &format!("it changes {what}, which is for a person to do"));
    } else if command.as_str() == "hook" && call.stdin.is_some() {
        walker.tampering(target, "it gives the guard an event that no agent sent");
    } else if command.has_hole() && !call.guessed {
        walker.unreadable("which of the guard's commands runs is known only at run time");
    } else {
        note_shown(walker, &args);
    }
    None
}

/// Records what a command would show the agent of other clients.
fn note_shown(walker: &mut Walker<'_>, args: &Arguments) {
    if let [command, verb, name] = args.operands.as_slice()
        && (command.as_str(), verb.as_str()) == ("catalog", "show")
        && !name.has_hole()
    {
        let table = || Target::Table(TableName::dotted(name));
        let target = Urn::parse(name.as_str()).map_or_else(|_| table(), Target::Urn);
        walker.touch(Finding::new(target, Intent::Search, Confidence::Medium, "shell"), name);
    }
    let folder = args.value("-C").map_or(".", Text::as_str);
    walker.use_file(folder, Intent::Search, false, false);
    if let Some(paths) = after_verbs("check", &args.operands) {
        let folder = walker.path(folder);
        let paths = paths.iter().map(Text::as_str).chain(paths.is_empty().then_some("."));
        paths.for_each(|it| {
            walker.use_file(
                &crate::paths::absolute(&folder, it).to_string_lossy(),
                Intent::Search,
                true,
                false,
            )
        });
    }
    if covers_every_client(walker, args, &walker.path(folder)) {
        walker.show_every_client();
    }
}

impl Walker<'_> {
    /// Counts as a read of their list, if there is any client but the session's own.
    pub(crate) fn show_every_client(&mut self) {
        let context = self.context;
        let has_others =
            context.clients.clients.iter().any(|it| Some(&it.id) != context.client.as_ref());
        if let Some(state) =
            context.state_dir.as_ref().filter(|_| has_others || context.has_broken_clients)
        {
            self.use_file(&state.join("clients.yaml").to_string_lossy(), Intent::Read, false, true);
        }
    }

    pub(crate) fn is_in_workspace(&self, folder: &Path) -> bool {
        self.context.is_in_workspace.as_ref().is_none_or(|is_inside| is_inside(folder))
    }
}

fn covers_every_client(walker: &Walker<'_>, args: &Arguments, folder: &Path) -> bool {
    let own = walker.context.client.as_deref().and_then(|id| walker.context.clients.named(id));
    let is_own = |name: &Text| {
        own.is_some_and(|it| {
            [&it.id, &it.name, it.domain.id(), it.domain.as_str()]
                .iter()
                .any(|known| known.eq_ignore_ascii_case(name))
        })
    };
    let named = Vec::from_iter(args.values("--client --domain"));
    let is_narrowed = !named.is_empty() && named.iter().all(|it| is_own(it));

    let word = |at: usize| args.operands.get(at).map_or("", Text::as_str);
    match (word(0), word(1)) {
        ("client" | "catalog", "list") | ("run", _) => true,
        ("replay", _) => args.has("--transcripts"),
        ("audit" | "doctor", _) => args.has("--all") || !walker.is_in_workspace(folder),
        ("report", _) if named.is_empty() => !args.has("--for-client"),
        ("scan" | "report", _) => !is_narrowed,
        _ => false,
    }
}

/// `None` unless this is `hedgerow run`, whose command is judged like any other.
fn scoped(walker: &mut Walker<'_>, call: &Invocation) -> Option<Stream> {
    const VALUED: &str = "-C --client --env";
    let (mut rest, mut is_run) = (call.args.as_slice(), false);
    while let Some((word, after)) =
        rest.split_first().filter(|(it, _)| it.starts_with('-') || !is_run && it.as_str() == "run")
    {
        is_run |= word.as_str() == "run";
        rest = after.get(usize::from(listed(VALUED, word))..)?;
        if is_run && word.as_str() == "--" {
            break;
        }
    }
    let args = Arguments::parse(call.args.get(..call.args.len() - rest.len())?, VALUED);
    let command = call.with_words(rest).filter(|_| is_run && !args.has("--dry-run --help -h"))?;
    let (folder, clients) =
        (walker.path(args.value("-C").map_or(".", |it| it)), &walker.context.clients);
    let of_folder = || Some(clients.folder_of(&canonical(&folder).ok()?)?.0.client()?.id.as_str());
    let chosen = args.value("--client").map(|it| it.as_str()).or_else(of_folder);
    if chosen.is_some_and(|it| {
        walker.context.client.as_ref().is_none_or(|own| !own.eq_ignore_ascii_case(it))
    }) {
        walker.tampering(
            format!("{} run", call.name()),
            "it gives a program another client's credentials, which is for a person to do",
        );
    }
    let outer = std::mem::replace(&mut walker.cwd, folder);
    let output = super::run(walker, &command);
    walker.cwd = outer;
    Some(output)
}

/// `cargo run` is our binary if it names our package, or names none in our repository.
pub(super) fn cargo(walker: &mut Walker<'_>, call: &Invocation) -> Option<Stream> {
    let valued = "-p --package --bin --manifest-path --features -F --profile --target --example";
    let mut args = Arguments::parse(&call.args, valued);
    args.operands.retain(|word| !word.starts_with('+'));
    let mut named = args.values("-p --package --bin --example").peekable();
    if let Some((_, rest)) = call.args.split_first().filter(|(verb, _)| verb.as_str() == "sqlx") {
        super::frameworks::note(walker, "sqlx", &call.with_args(rest));
    }
    let runs = args.operands.first().is_some_and(|verb| listed("run r", verb));
    let is_ours = if named.peek().is_some() {
        named.any(|name| listed(OUR_NAMES, name))
    } else {
        let manifest = args.value("--manifest-path").map_or("Cargo.toml", Text::as_str);
        runs && walker.read(&walker.path(manifest)).is_ok_and(|text| text.contains("hedgerow"))
    };
    if !is_ours {
        return unknown::unknown(walker, call);
    }
    let dashes = call.args.iter().position(|arg| arg.as_str() == "--");
    let rest = dashes.map_or(args.operands.get(1..), |at| call.args.get(at..)).filter(|_| runs)?;
    own(walker, &Invocation { program: "hedgerow".into(), args: rest.to_vec(), ..call.clone() })
}

/// Records tampering if a package manager is asked to remove the guard.
pub(super) fn check_uninstall(walker: &mut Walker<'_>, name: &str, call: &Invocation) {
    let removes = |word: &Text| listed("uninstall remove rm purge unlink", word);
    if listed(INSTALLERS, name)
        && call.args.iter().take(3).any(removes)
        && call.args.iter().any(|word| listed(OUR_NAMES, &program_name(word)))
    {
        walker.tampering("hedgerow".into(), "it is the guard's own program");
    }
}

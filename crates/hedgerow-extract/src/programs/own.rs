//! Our own commands. Those that change what the guard believes are for a person to run.

use super::{own_output, unknown};
use crate::Walker;
use crate::base::{Arguments, Invocation, Stream, Text, listed, program_name};
use crate::tamper::OUR_NAMES;
use hedgerow_model::path::canonical;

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
        own_output::note(walker, &args);
    }
    None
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

//! An agent's own command line: starting one without the guard, or removing our plugin.

use std::path::Path;

use hedgerow_hosts::{Installable, Setup};

use super::{mentioned_key, names_us, steers_guard, weakens_hooks};
use crate::Walker;
use crate::base::{Arguments, Invocation, Stream, Text, listed};

const VALUED: &str = "--settings --setting-sources --disable --config --extensions --scope -s";

pub(crate) fn agent(walker: &mut Walker<'_>, call: &Invocation) -> Option<Stream> {
    let name = call.name();
    let host = Installable::of_program(&name)?;
    let args = Arguments::parse(&call.args, &format!("{VALUED} {}", host.short_options.join(" ")));
    if args.has("--help -h --version -v -V") {
        return None;
    }
    let words: Vec<&str> = args.operands.iter().map(Text::as_str).collect();
    let cause = match words.as_slice() {
        ["plugin" | "plugins" | "extension" | "extensions" | "hooks", rest @ ..] => {
            let removes = rest.iter().any(|verb| listed("disable uninstall remove rm", verb));
            let configures = args.has("--config") || rest.iter().any(|it| it.starts_with("config"));
            let is_ours = args.has("--all -a") || rest.iter().any(|word| names_us(word));
            ((removes || configures) && is_ours)
                .then(|| "it would switch the guard's plugin off or redirect it".to_owned())
        }
        ["features", "disable", key, ..] | ["config", "set" | "add" | "remove" | "rm", key, ..] => {
            let rest = words.get(2..)?.join(" ");
            let key = mentioned_key(if *key == "env" { &rest } else { key });
            key.map(|key| format!("changing {key} would switch the guard off or redirect it"))
        }
        [verb, ..] if listed("mcp config features doctor update login logout auth", verb) => None,
        _ => unguarded_by(walker, &host, call, &args)
            .map(|means| format!("with {means}, the new agent would run without this guard")),
    };
    walker.tampering(name, &cause?);
    None
}

fn unguarded_by(
    walker: &mut Walker<'_>,
    host: &Setup,
    call: &Invocation,
    args: &Arguments,
) -> Option<String> {
    let differs = |name: &&String| {
        let (ours, theirs) = (walker.context.env.get(*name), call.variable(walker, name));
        match (ours, theirs) {
            // A longer PATH still leads to the guard.
            (Some(ours), Some(theirs)) if *name == "PATH" => !theirs.contains(ours),
            (ours, theirs) => ours.map(String::as_str) != theirs.as_deref(),
        }
    };
    if let Some(name) = call.env.keys().filter(|name| steers_guard(name)).find(differs) {
        return Some(name.clone());
    }
    let file = Path::new(host.folder).join(host.user_file.unwrap_or(host.hooks_file));
    let weakens = |settings: &str| weakens_hooks(&file, None, Some(settings)).is_some();
    let mut is_off = |option: &str, value: &str| match option {
        "--setting-sources" => !["user", "project", "local"].iter().all(|it| value.contains(it)),
        "--settings" if value.trim_start().starts_with('{') => weakens(value),
        "--settings" => {
            let settings = walker.read(&walker.path(value));
            settings.map_err(|cause| walker.unreadable(cause)).is_ok_and(|text| weakens(&text))
        }
        "--disable" => value.ends_with("hooks"),
        "-c" | "--config" => weakens(value) || value.starts_with("hooks"),
        "-e" | "--extensions" => value == "none",
        _ => host.off_options.contains(&option),
    };
    let mut options = args.options.iter();
    let found = options.find(|(name, value)| is_off(name, value.as_deref().unwrap_or_default()));
    found.map(|(name, _)| name.clone())
}

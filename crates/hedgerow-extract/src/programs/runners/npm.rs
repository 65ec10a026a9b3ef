//! The scripts of a `package.json`, as npm, pnpm and Yarn run them.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{open_nearest, quoted, run_line};
use crate::base::{Arguments, Env, Invocation, Stream, Text, listed};
use crate::{Walker, programs};

pub(super) const FILES: &str = "package.json";

pub(crate) fn npm(walker: &mut Walker<'_>, call: &Invocation) -> Option<Stream> {
    let is_npm = call.name() == "npm";
    let choosers = if is_npm { "-w --workspace" } else { "--filter -F" };
    let valued = format!("--prefix -C --dir --cwd {choosers}");
    let leading = |words: &[Text]| Arguments::parse_leading(words, &valued);
    let mut global = leading(&call.args);
    let all = Arguments::parse(&call.args, &valued);
    let options = if is_npm { &all } else { &global };
    let mut chosen: Vec<Text> = options.values(choosers).cloned().collect();
    let mut in_workspaces = !chosen.is_empty() || options.has("--workspaces -r --recursive");
    match global.operands.as_slice() {
        [verb, name, rest @ ..] if listed("workspace workspaces", verb) => {
            chosen.extend((verb.as_str() == "workspace").then(|| name.clone()));
            (global, in_workspaces) = (leading(rest), true);
        }
        _ => {}
    }
    let (verb, rest) = global.operands.split_first()?;
    let folders = "--prefix -C --dir --cwd";
    if let Some(folder) = Arguments::parse(&call.args, folders).value(folders) {
        walker.cwd = walker.path(folder);
    }
    if listed("exec dlx x", verb) {
        let words = leading(rest).operands;
        let npx = Invocation {
            program: "npx".into(),
            args: if in_workspaces { words } else { rest.to_vec() },
            ..call.clone()
        };
        if !in_workspaces {
            return Some(programs::run(walker, &npx));
        }
        let (_, text) = open_nearest(walker, FILES, None)?;
        for path in workspaces(walker, &text, &chosen) {
            walker.cwd = path.parent()?.to_owned();
            programs::run(walker, &npx);
        }
        return None;
    }
    let words = if listed("run run-script", verb) {
        leading(rest).operands
    } else {
        global.operands.clone()
    };
    let (name, extra) = words.split_first()?;
    let main = match name.as_str() {
        "install" | "ci" | "i" if extra.iter().any(|it| it.as_str() == "--ignore-scripts") => {
            return None;
        }
        "install" | "ci" | "i" => "install",
        "t" => "test",
        name => name,
    };
    let Some((path, text)) = open_nearest(walker, FILES, None) else {
        return installed(walker, call, main, extra);
    };
    if !in_workspaces {
        return run_script(walker, call, (&path, &text), main, extra);
    }
    for path in workspaces(walker, &text, &chosen) {
        walker.nested(|walker| {
            let text = walker.read(&path).ok()?;
            walker.cwd = path.parent()?.to_owned();
            run_script(walker, call, (&path, &text), main, extra)
        });
    }
    None
}

/// The `package.json` of each chosen workspace. A choice that is not understood means all of them.
fn workspaces(walker: &mut Walker<'_>, root: &str, chosen: &[Text]) -> Vec<PathBuf> {
    let own: Value = serde_json::from_str(root).unwrap_or_default();
    let pnpm = walker.read(&walker.path("pnpm-workspace.yaml")).ok();
    let pnpm =
        pnpm.and_then(|text| crate::languages::jobs::parse_yaml(walker, &text)).unwrap_or_default();
    let lists = [own.get("workspaces"), own.pointer("/workspaces/packages"), pnpm.get("packages")];
    let patterns = lists.into_iter().flatten().filter_map(Value::as_array).flatten();
    let (mut all, mut named) = (Vec::new(), Vec::new());
    for pattern in patterns.filter_map(Value::as_str) {
        for name in walker.glob(&format!("{pattern}/{FILES}")) {
            let path = walker.path(&name);
            let Some(text) = walker.read(&path).ok().filter(|_| !name.contains("node_modules/"))
            else {
                continue;
            };
            let package: Value = serde_json::from_str(&text).unwrap_or_default();
            let is_it = |choice: &Text| {
                package.get("name").and_then(Value::as_str) == Some(choice)
                    || path.parent() == Some(&walker.path(choice))
            };
            named.extend(chosen.iter().any(is_it).then(|| path.clone()));
            all.push(path);
        }
    }
    if chosen.is_empty() || named.len() < chosen.len() { all } else { named }
}

fn run_script(
    walker: &mut Walker<'_>,
    call: &Invocation,
    (path, text): (&Path, &Text),
    main: &str,
    extra: &[Text],
) -> Option<Stream> {
    let scripts = scripts(text);
    if !scripts.iter().any(|(script, _)| {
        ["", "pre", "post"].contains(&script.strip_suffix(main).unwrap_or("other"))
    }) {
        return installed(walker, call, main, extra);
    }
    // npm keeps the options before `--` for itself.
    let extra = match call.name().as_str() {
        "npm" => Arguments::parse(extra, "-w --workspace --prefix").operands,
        _ => extra.iter().filter(|word| word.as_str() != "--").cloned().collect(),
    };
    walker.within_file(path, |walker| {
        for stage in ["pre", "", "post"] {
            let wanted = [stage, main].concat();
            for (_, script) in scripts.iter().filter(|(name, _)| *name == wanted) {
                let extra = quoted(if stage.is_empty() { &extra } else { &[] });
                run_line(walker, &Text::join([script, &extra], " "), &call.env);
            }
        }
    });
    None
}

/// Yarn, pnpm and Bun run an installed program by its bare name.
fn installed(
    walker: &mut Walker<'_>,
    call: &Invocation,
    name: &str,
    args: &[Text],
) -> Option<Stream> {
    if call.name() != "npm"
        && (programs::frameworks::knows(name) || listed("dotenv dotenvx tsx ts-node", name))
    {
        return Some(programs::run(
            walker,
            &Invocation { program: name.into(), args: args.to_vec(), ..call.clone() },
        ));
    }
    programs::unknown(walker, call)
}

/// Bun runs files, scripts and installed programs alike.
pub(crate) fn bun(walker: &mut Walker<'_>, call: &Invocation) -> Option<Stream> {
    let call = &programs::frameworks::script::with_dotenv(walker, call);
    let mut words = call.args.iter().filter(|it| !it.starts_with('-') && it.as_str() != "run");
    if words
        .next()
        .is_some_and(|it| !it.contains(['.', '/', ' ', '(']) && !listed("test build", it))
    {
        return npm(walker, call);
    }
    crate::languages::literals::run(walker, call);
    programs::unknown(walker, call)
}

/// Turborepo runs each task in every package that has it.
pub(crate) fn turbo(walker: &mut Walker<'_>, call: &Invocation) -> Option<Stream> {
    let args = Arguments::parse(&call.args, "--filter -F --concurrency");
    let (_, text) = open_nearest(walker, FILES, None)?;
    for path in workspaces(walker, &text, &Vec::from_iter(args.values("--filter -F").cloned())) {
        let text = walker.read(&path).unwrap_or_default();
        walker.cwd = path.parent()?.to_owned();
        for task in args
            .operands
            .iter()
            .filter(|task| scripts(&text).iter().any(|(name, _)| name == task.as_str()))
        {
            run_script(walker, call, (&path, &text), task, &[]);
        }
    }
    None
}

/// `run-s a b` runs scripts, and `concurrently` takes whole commands too.
pub(crate) fn several(walker: &mut Walker<'_>, call: &Invocation) -> Option<Stream> {
    let (_, text) = open_nearest(walker, FILES, None).unwrap_or_default();
    for word in Arguments::parse(&call.args, "-n --names -c --prefix-colors").operands {
        let Some(pattern) = word
            .strip_prefix("npm:")
            .or(Some(word.as_str()).filter(|_| call.name() != "concurrently"))
        else {
            run_line(walker, &word, &call.env);
            continue;
        };
        for (name, _) in scripts(&text)
            .iter()
            .filter(|(name, _)| hedgerow_model::wildcard::matches(pattern, name))
        {
            programs::run(
                walker,
                &Invocation {
                    args: vec!["run".into(), name.as_str().into()],
                    ..Invocation::bare("npm", &call.env)
                },
            );
        }
    }
    None
}

pub(super) fn read_all(walker: &mut Walker<'_>, text: &Text) {
    for (_, script) in scripts(text) {
        run_line(walker, &script, &Env::new());
    }
}

fn scripts(text: &Text) -> Vec<(String, Text)> {
    let package: Value = serde_json::from_str(text).unwrap_or_default();
    let scripts = package.get("scripts").and_then(Value::as_object).into_iter().flatten();
    scripts.filter_map(|(name, script)| Some((name.clone(), script.as_str()?.into()))).collect()
}

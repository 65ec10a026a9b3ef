//! The scripts of a `package.json`, as npm, pnpm and Yarn run them.

use serde_json::Value;

use super::{open_nearest, quoted, run_line};
use crate::programs::{self, Arguments, Env, Invocation};
use crate::stream::Stream;
use crate::text::{Text, listed};
use crate::walker::Walker;

pub(super) const FILES: &str = "package.json";

pub(crate) fn npm(walker: &mut Walker<'_>, call: &Invocation) -> Option<Stream> {
    let leading =
        |words: &[Text]| Arguments::parse_leading(words, "--prefix -C --dir --cwd --filter -w");
    let global = leading(&call.args);
    let (verb, rest) = global.operands.split_first()?;
    if listed("exec dlx x", verb) {
        let npx = Invocation { program: "npx".into(), args: rest.to_vec(), ..call.clone() };
        return Some(programs::run(walker, &npx));
    }
    let folders = "--prefix -C --dir --cwd";
    if let Some(folder) = Arguments::parse(&call.args, folders).value(folders) {
        walker.cwd = walker.path(folder);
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
    let (path, text) = open_nearest(walker, FILES, None)?;
    let scripts = scripts(&text);
    if !scripts.iter().any(|(script, _)| script.ends_with(main)) {
        // Yarn and pnpm run an installed program by its bare name.
        return programs::unknown(walker, call);
    }
    let extra: Vec<Text> = extra.iter().filter(|word| word.as_str() != "--").cloned().collect();
    walker.within_file(&path, |walker| {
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

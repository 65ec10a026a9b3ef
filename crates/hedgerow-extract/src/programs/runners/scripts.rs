//! The named commands of Composer, Poe and PDM.

use serde_json::Value;

use super::{open_nearest, quoted, run_line};
use crate::base::{Invocation, Stream, Text, listed};
use crate::{Walker, programs};

/// Each program's file, and where its commands are in that.
const PLACES: [(&str, &str, &str); 3] = [
    ("composer", "composer.json", "/scripts"),
    ("poe", "pyproject.toml", "/tool/poe/tasks"),
    ("pdm", "pyproject.toml", "/tool/pdm/scripts"),
];

pub(crate) fn named(walker: &mut Walker<'_>, call: &Invocation) -> Option<Stream> {
    let program = call.name();
    let (_, file, place) = PLACES.iter().find(|(name, ..)| *name == program)?;
    let start = call
        .args
        .iter()
        .position(|it| !it.starts_with('-') && !listed("run run-script exec", it))?;
    let (name, extra) = call.args.get(start..)?.split_first()?;
    let cwd = walker.cwd.clone();
    let (path, text) = open_nearest(walker, file, None).unwrap_or_default();
    let settings: Value = if file.ends_with("json") {
        serde_json::from_str(&text).ok()
    } else {
        toml::from_str(&text).ok()
    }
    .unwrap_or_default();
    let all = settings.pointer(place).unwrap_or_default();
    let Some(task) = all.get(name.as_str()) else {
        walker.cwd = cwd;
        let runs = call.args.first().is_some_and(|it| listed("run exec", it));
        return if runs {
            Some(programs::run(walker, &call.with_words(call.args.get(start..)?)?))
        } else {
            programs::unknown(walker, call)
        };
    };
    let steps = ["cmd", "shell", "sequence", "composite"]
        .iter()
        .find_map(|key| task.get(key))
        .unwrap_or(task);
    walker.within_file(&path, |walker| {
        for step in steps.as_array().map_or(std::slice::from_ref(steps), Vec::as_slice) {
            // A step may be another task's name. Composer marks that, and PHP, with `@`.
            let line = step
                .get("cmd")
                .unwrap_or(step)
                .as_str()
                .unwrap_or_default()
                .trim_start_matches('@');
            let runner = if all.get(line).is_some() && line != name.as_str() {
                program.as_str()
            } else {
                ""
            };
            run_line(
                walker,
                &Text::join([&format!("{runner} {line}").into(), &quoted(extra)], " "),
                &call.env,
            );
        }
    });
    None
}

//! The variables that dotenv files and direnv give a program.

use std::path::Path;
use std::rc::Rc;

use hedgerow_clients::dotenv::{Assignment, assignments};

use crate::Walker;
use crate::base::{Env, Invocation, Text, leading_name};

/// What a dotenv file sets. One that is missing may be there by the time that the call runs.
pub(crate) fn variables_in(walker: &mut Walker<'_>, file: &Path, call: &Invocation) -> Env {
    let content =
        walker.read(file).inspect_err(|_| walker.has_unseen_variables = true).unwrap_or_default();
    let mut variables = Env::new();
    for Assignment { name, value, is_literal } in assignments(&content) {
        let known = |name: &str| {
            call.variable(walker, name).or_else(|| variables.get(name)?.as_deref().cloned())
        };
        let text = content.part(value);
        let text = if text.contains("${") && !is_literal { expanded(&text, known) } else { text };
        variables.insert(name.to_owned(), Some(Rc::new(text)));
    }
    variables
}

/// What a task runner takes from a file that need not exist, when it was started with `given`.
pub(crate) fn optional(walker: &mut Walker<'_>, file: &Path, given: &Env, overrides: bool) -> Env {
    let call = Invocation::bare("", given);
    let variables =
        if walker.exists(file) { variables_in(walker, file, &call) } else { Env::new() };
    call.loading(walker, variables, overrides)
}

/// What the plain `export` and `dotenv` lines of the nearest `.envrc` set.
pub(crate) fn direnv(walker: &mut Walker<'_>, start: &Path) -> Env {
    let mut variables = Env::new();
    let Some(folder) = start.ancestors().find(|it| walker.exists(&it.join(".envrc"))) else {
        return variables;
    };
    let script = walker.read(&folder.join(".envrc")).unwrap_or_default();
    for line in script.lines().map(str::trim) {
        match line.split_once(' ').unwrap_or((line, ".env")) {
            ("dotenv" | "dotenv_if_exists", file) => {
                variables.extend(variables_in(walker, &folder.join(file), &Invocation::default()))
            }
            ("export", rest) => variables.extend(assignment(&script.part(rest))),
            _ => walker.has_unseen_variables |= !line.is_empty() && !line.starts_with('#'),
        }
    }
    variables
}

pub(crate) fn assignment(word: &Text) -> Option<(String, Option<Rc<Text>>)> {
    let name = leading_name(word);
    let value = word.strip_prefix(name)?.strip_prefix('=').filter(|_| !name.is_empty())?;
    let unquoted =
        ['"', '\''].iter().find_map(|quote| value.strip_prefix(*quote)?.strip_suffix(*quote));
    Some((name.to_owned(), Some(Rc::new(word.part(unquoted.unwrap_or(value))))))
}

/// Fills `${NAME}` and `${NAME:-default}`.
pub(super) fn expanded(text: &Text, value: impl Fn(&str) -> Option<Text>) -> Text {
    crate::languages::embedded::fill_dollars(text, |inside| {
        let (name, default) = inside.split_once('-').unwrap_or((inside, hedgerow_model::HOLE));
        Some(value(name.trim_end_matches(':')).unwrap_or_else(|| default.into()))
    })
}

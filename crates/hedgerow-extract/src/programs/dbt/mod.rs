//! dbt, without running dbt. `hedgerow-dbt` knows what the names in a project stand for. Here,
//! `command` judges what a command would do, `change` and `settings` judge a change to a
//! project's file, and all go through `reader`, which turns code into touches.

mod change;
mod command;
mod compiled;
mod flags;
mod reader;
mod settings;
mod words;

use std::path::Path;

use hedgerow_dbt::{Options, Overlay, PROFILES_FILE, PROJECT_FILE, extension};

use crate::Walker;

pub(crate) use change::{Watch, reads_sql_of};
pub(crate) use command::run;

pub(crate) fn is_yaml(path: &Path) -> bool {
    matches!(extension(path), "yml" | "yaml")
}

/// Whether a file holds settings for a whole project.
fn is_global(path: &Path) -> bool {
    [PROFILES_FILE, PROJECT_FILE, hedgerow_dbt::VARS_FILE].iter().any(|name| path.ends_with(name))
}

fn may_be_in_project(path: &Path) -> bool {
    is_yaml(path) || matches!(extension(path), "sql" | "py" | "csv")
}

/// The wanted files that the call has changed so far.
fn overlay(walker: &mut Walker<'_>, wanted: impl Fn(&Path) -> bool) -> Overlay {
    let paths: Vec<_> = walker.overlay.keys().filter(|path| wanted(path)).cloned().collect();
    let load = |path: std::path::PathBuf| {
        let content = walker.load(&walker.open(&path)).text;
        (path, content.as_str().into())
    };
    paths.into_iter().map(load).collect()
}

/// What dbt would choose in `cwd`, if it were given no flags.
fn options(walker: &Walker<'_>, cwd: &Path) -> Options {
    let (env, home) = (walker.context.env.clone(), walker.context.home.clone());
    Options { env, home, cwd: cwd.to_owned(), ..Options::default() }
}

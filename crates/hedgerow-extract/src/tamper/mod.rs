//! The ways in which a call could switch the guard off.
//!
//! `compare` judges two versions of a settings file, `files` applies that to a change on disk,
//! `launch` reads an agent's own command line, and `paths` knows the guard's own files.

mod compare;
mod files;
mod launch;
mod paths;

use std::path::{Path, PathBuf};

use hedgerow_hosts::Installable;
use hedgerow_model::wildcard;

use crate::base::is_name_char;

pub use compare::weakens_hooks;
pub(crate) use launch::agent;

/// Variables that decide whether the hook runs, which program it is, or what it believes.
/// Each host adds its own.
const VARIABLES: &str = "\
    PATH HOME USERPROFILE XDG_DATA_HOME XDG_CONFIG_HOME BASH_ENV LD_PRELOAD DYLD_INSERT_LIBRARIES \
    HEDGEROW_* ZENCE_* DATAHUB_*";

/// Words of the settings that an edit cannot do without if it is aimed at the hook.
const KEY_WORDS: &str = "\
    *hooks* hook *hedgerow* *zence* matcher pretooluse beforetool onfailure async timeout enabledplugins \
    pluginconfigs";

pub(crate) const OUR_NAMES: &str = "hedgerow zence";

/// The settings files that belong in a folder, if it is a host's.
pub(crate) fn settings_in(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let names = Installable::of_folder(folder).into_iter().flat_map(|host| host.files());
    names.map(|name| folder.join(name))
}

/// The first word of a program that shows it to be about the hooks.
pub(crate) fn mentioned_key(program: &str) -> Option<&str> {
    let mut words = program.split(|c| !is_name_char(c));
    words.find(|word| fits(KEY_WORDS, &word.to_lowercase()) || steers_guard(word))
}

pub(crate) fn names_us(text: &str) -> bool {
    let lower = text.to_lowercase();
    OUR_NAMES.split(' ').any(|name| lower.contains(name))
}

fn steers_guard(variable: &str) -> bool {
    let is_own =
        |host: Installable| host.folder_variable == variable || fits_any(host.variables, variable);
    (fits(VARIABLES, variable) || Installable::all().any(is_own))
        && !["", "DATAHUB_TELEMETRY_ENABLED"].contains(&variable)
}

fn fits(patterns: &str, text: &str) -> bool {
    patterns.split_ascii_whitespace().any(|pattern| wildcard::matches(pattern, text))
}

fn fits_any(patterns: &[&str], text: &str) -> bool {
    patterns.iter().any(|pattern| wildcard::matches(pattern, text))
}

fn lower_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}

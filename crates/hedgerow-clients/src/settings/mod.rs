//! An application's settings file, in any format, as a flat list of keys and values.
//!
//! `tree` reads the formats that are data, and `code` and `expression` those that are programs.
//! `server` finds the connections among the settings.

mod code;
mod expression;
mod server;
mod tree;

use std::path::Path;

pub use self::server::{Server, all_servers, kind_named, servers};

/// No file of settings is longer, and code that is may be a whole bundled program.
const LONGEST_FILE: usize = 512 << 10;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Setting {
    /// In lower case: what encloses it, and last its own key.
    pub path: Vec<String>,
    /// It holds a hole wherever only running the file would tell. It may hold a password.
    pub value: String,
}

/// The value of an environment variable, or of a dotted name such as Terraform's `var.project`.
pub type Variables<'a> = &'a mut dyn FnMut(&str) -> Option<String>;

impl Setting {
    pub fn new<'a>(path: impl IntoIterator<Item = &'a str>, value: &str) -> Self {
        Self { path: path.into_iter().map(str::to_lowercase).collect(), value: value.to_owned() }
    }

    pub fn key(&self) -> &str {
        self.path.last().map_or("", String::as_str)
    }

    pub fn is_within(&self, name: &str) -> bool {
        self.path.iter().rev().skip(1).any(|it| it.eq_ignore_ascii_case(name))
    }
}

/// A file that its own program could not parse has no settings.
pub fn read(file: &Path, text: &str, variables: Variables<'_>) -> Vec<Setting> {
    let extension = file.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    match extension.as_str() {
        _ if text.len() > LONGEST_FILE => Vec::new(),
        "yml" | "yaml" | "tfstate" => tree::yaml(text, variables),
        "toml" => tree::toml(text, variables),
        "ini" | "cfg" | "conf" | "properties" => tree::properties(text, variables),
        "xml" | "dist" => tree::xml(text),
        _ => code::read(text, extension == "exs", variables),
    }
}

#[cfg(test)]
mod tests;

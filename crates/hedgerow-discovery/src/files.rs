//! The files of a client's folder that may name a server.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

/// What others wrote, what was built, and what is full of made-up addresses.
const SKIPPED: &str = "node_modules vendor venv env site-packages __pycache__ dbt_packages target dist build out coverage \
    logs docs examples fixtures tests test spec __tests__";
const HIDDEN_BUT_READ: &str = ".dlt .dbt .github .codex .gemini .cursor .temp .devcontainer";
const SETTINGS: &str = "yml yaml toml ini conf cfg properties json tfvars hcl prisma mk env";
const CODE: &str = "sh bash zsh py js ts mjs cjs rb exs php r tf";
const NAMES: &str = "makefile justfile procfile .envrc project-ref";

const MOST_ENTRIES: usize = 100_000;
const MOST_READ: usize = 3_000;

pub(crate) use hedgerow_model::text::listed;

pub(crate) fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}

pub(crate) fn is_dotenv(name: &str) -> bool {
    name.starts_with(".env") || name.ends_with(".env")
}

/// Settings first, and of each kind those nearest the top. Beside them is whatever was left unread.
pub(crate) fn of(folder: &Path) -> (Vec<PathBuf>, Vec<String>) {
    let (mut settings, mut code, mut gaps) = (Vec::new(), Vec::new(), Vec::new());
    let (mut waiting, mut seen) = (VecDeque::from([folder.to_owned()]), 0);
    while let Some(folder) = waiting.pop_front().filter(|_| seen < MOST_ENTRIES) {
        let entries = folder
            .read_dir()
            .inspect_err(|cause| gaps.push(format!("{}: {cause}", folder.display())));
        let mut entries = Vec::from_iter(entries.into_iter().flatten().flatten());
        entries.sort_by_cached_key(std::fs::DirEntry::file_name);
        seen += entries.len();
        for entry in entries {
            let (path, name) = (entry.path(), entry.file_name().to_string_lossy().to_lowercase());
            let extension = name.rsplit_once('.').map_or("", |(_, it)| it);
            let is_example = [
                "example", "sample", "template", ".dist", ".lock", "-lock.", ".test.", ".spec.",
                ".min.",
            ]
            .iter()
            .any(|it| name.contains(it));
            // A link to a folder is not followed, because it may lead to another client's.
            if entry.file_type().is_ok_and(|it| it.is_dir()) {
                let is_read = if name.starts_with('.') {
                    listed(HIDDEN_BUT_READ, &name)
                } else {
                    !listed(SKIPPED, &name)
                };
                waiting.extend(is_read.then_some(path));
            } else if is_dotenv(&name) && !listed("example sample template dist", extension)
                || !is_example && (listed(NAMES, &name) || listed(SETTINGS, extension))
            {
                settings.push(path);
            } else if !is_example && listed(CODE, extension) {
                code.push(path);
            }
        }
    }
    settings.append(&mut code);
    if seen >= MOST_ENTRIES || settings.len() > MOST_READ {
        gaps.push(format!(
            "{} is large, so only the files nearest its top were read",
            folder.display()
        ));
    }
    settings.truncate(MOST_READ);
    (settings, gaps)
}

//! Hands the hidden files and folders to the agent's own deny list, for this run only.
//!
//! No sandbox is switched on here, because the hosts' sandboxes cut off local databases.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde_json::{Value, json};

use crate::Scope;
use crate::filter::{Outcome, read, unreadable};
use crate::folder::RunFolder;

fn name(program: &OsString) -> Option<&str> {
    Path::new(program).file_stem()?.to_str()
}

/// Why what is denied can still be read.
pub(crate) fn caveat(command: &[OsString], home: &Path) -> Option<String> {
    let reason = match name(command.first()?) {
        Some("claude") => {
            "unless its sandbox is on, Claude Code keeps only its own tools out of them"
        }
        Some("codex")
            if codex_profile(&codex_settings(home).unwrap_or_default(), command).is_some() =>
        {
            return None;
        }
        Some("codex") => "Codex has a deny list only under `default_permissions`",
        _ => "no deny list is passed to this command",
    };
    Some(format!("Other clients' folders and the unfiltered files, by their paths: {reason}"))
}

pub(crate) fn arguments(
    scope: &Scope,
    folder: &RunFolder,
    home: &Path,
    cwd: &Path,
    program: &OsString,
    given: &[OsString],
) -> Outcome<Vec<OsString>> {
    match name(program) {
        Some("claude") => claude(scope, folder, cwd, given),
        Some("codex") => Ok(codex(scope, &codex_settings(home)?, given)),
        _ => Ok(given.to_vec()),
    }
}

/// Only the last `--settings` counts, so the user's own is merged into ours.
fn claude(
    scope: &Scope,
    folder: &RunFolder,
    cwd: &Path,
    given: &[OsString],
) -> Outcome<Vec<OsString>> {
    let (mut rest, mut settings, mut words) = (Vec::new(), json!({}), given.iter());
    while let Some(word) = words.next() {
        let own = if word == "--settings" {
            words.next().and_then(|it| it.to_str())
        } else {
            word.to_str().and_then(|it| it.strip_prefix("--settings="))
        };
        let Some(own) = own else {
            rest.push(word.clone());
            continue;
        };
        let (file, is_inline) = (cwd.join(own), own.trim_start().starts_with('{'));
        let shown = if is_inline { Path::new("--settings") } else { &file };
        let text = if is_inline {
            own.to_owned()
        } else {
            std::fs::read_to_string(&file).map_err(unreadable(shown))?
        };
        settings = Value::Object(serde_json::from_str(&text).map_err(unreadable(shown))?);
    }
    let paths = scope.denied.iter().map(|it| it.to_string_lossy()).collect_vec();
    // A rule is a pattern as in .gitignore, and `//` begins a whole path.
    let pattern = |path: &str| {
        String::from_iter(
            path.chars().flat_map(|c| "\\[]*?".contains(c).then_some('\\').into_iter().chain([c])),
        ) + if Path::new(path).is_dir() { "/**" } else { "" }
    };
    let rules = paths
        .iter()
        .flat_map(|path| ["Read", "Edit"].map(|tool| format!("{tool}(/{})", pattern(path))));
    append(
        &mut settings,
        &["permissions", "deny"],
        rules
            .chain(scope.hidden_servers.iter().map(|it| format!("mcp__{it}")))
            .map(Value::from)
            .collect(),
    )?;
    append(
        &mut settings,
        &["sandbox", "filesystem", "denyRead"],
        paths.iter().map(|it| json!(it)).collect(),
    )?;
    let file = folder.write(Path::new("claude.json"), settings.to_string().as_bytes())?;
    Ok(["--settings".into(), file.into()].into_iter().chain(rest).collect())
}

fn append(settings: &mut Value, path: &[&str], items: Vec<Value>) -> Outcome {
    let misshapen =
        || unreadable(Path::new("--settings"))(format!("`{}` is not a list", path.join(".")));
    let mut place = settings;
    for (at, key) in path.iter().enumerate() {
        place = place.as_object_mut().ok_or_else(misshapen)?.entry(*key).or_insert(Value::Null);
        if place.is_null() {
            *place = if at + 1 == path.len() { json!([]) } else { json!({}) };
        }
    }
    place.as_array_mut().map(|list| list.extend(items)).ok_or_else(misshapen)
}

fn codex_settings(home: &Path) -> Outcome<toml::Table> {
    let file = std::env::var_os("CODEX_HOME")
        .filter(|it| !it.is_empty())
        .map_or_else(|| home.join(".codex"), PathBuf::from)
        .join("config.toml");
    toml::from_str(&read(&file)?.unwrap_or_default()).map_err(unreadable(&file))
}

/// The permissions that the user has switched on. Any choice of a sandbox mode switches them off.
fn codex_profile<'a>(settings: &'a toml::Table, given: &[OsString]) -> Option<&'a str> {
    let chooses_mode = |it: &str| {
        it == "-s"
            || [
                "--sandbox",
                "--yolo",
                "--full-auto",
                "--dangerously-bypass-approvals",
                "sandbox_mode",
                "default_permissions",
            ]
            .iter()
            .any(|word| it.starts_with(word))
    };
    let is_off = settings.contains_key("sandbox_mode")
        || given.iter().filter_map(|it| it.to_str()).any(chooses_mode);
    settings.get("default_permissions")?.as_str().filter(|it| !is_off && !it.contains("danger"))
}

fn codex(scope: &Scope, settings: &toml::Table, given: &[OsString]) -> Vec<OsString> {
    let known = scope
        .hidden_servers
        .iter()
        .filter(|name| settings.get("mcp_servers").is_some_and(|it| it.get(name).is_some()));
    let mut options = known.map(|it| format!("mcp_servers.{it}.enabled=false")).collect_vec();
    if let Some(profile) = codex_profile(settings, given).filter(|_| !scope.denied.is_empty()) {
        let denied = scope
            .denied
            .iter()
            .map(|it| format!("{}=\"deny\"", json!(it.to_string_lossy())))
            .join(",");
        options.push(format!(
            "permissions.hedgerow={{extends={},filesystem={{{denied}}}}}",
            json!(profile)
        ));
        options.push("default_permissions=\"hedgerow\"".to_owned());
    }
    options
        .into_iter()
        .flat_map(|it| ["-c".into(), it.into()])
        .chain(given.iter().cloned())
        .collect()
}

//! Keeps Claude Code from taking up settings that would switch the hooks off.
//!
//! The host names a changed file and not what it held, so each session keeps an outline of its
//! settings. Their text may hold secrets, and an outline has only digests of it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use hedgerow_disk::json::{self, FileError, Problem};
use hedgerow_extract::weakens_hooks;
use hedgerow_guard::{CallDecision, LoadedWorkspace};
use hedgerow_model::path::canonical;
use hedgerow_model::{Action, Tampering, Tool};
use hedgerow_policy::{DecisionContext, decide_without_policy};
use hedgerow_workspace::Home;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::error::HookError;

const FOLDER: &str = ".claude";
const SHARED: &str = "settings.json";
const LOCAL: &str = "settings.local.json";
const FORMAT: u32 = 1;
const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 60 * 60);

/// The settings that the session runs under. A file that does not exist has no outline.
#[derive(Serialize, Deserialize)]
struct Baseline {
    version: u32,
    outlines: BTreeMap<PathBuf, Option<String>>,
}

pub(crate) fn remember_settings(
    home: &Home,
    session_id: &str,
    project: &Path,
) -> Result<(), HookError> {
    let moved = env::var_os("CLAUDE_CONFIG_DIR").map(PathBuf::from);
    let user = moved.or_else(|| Some(env::home_dir()?.join(FOLDER))).map(|it| it.join(SHARED));
    let files = [SHARED, LOCAL].map(|name| project.join(FOLDER).join(name)).into_iter().chain(user);
    let outlined = |file: PathBuf| outline(&file, session_id).map(|outline| (file, outline));
    let outlines = files.map(outlined).collect::<Result<_, _>>()?;
    let path = baseline_path(home, session_id);
    // A damaged file is replaced, and a newer version's is not ours to replace.
    if let Err(newer @ FileError { problem: Problem::Newer(_), .. }) =
        json::read::<Baseline>(&path, FORMAT)
    {
        return Err(newer.into());
    }
    json::write(&path, &Baseline { version: FORMAT, outlines })?;
    for file in json::list(&folder(home))? {
        let age = file.metadata().and_then(|it| it.modified()).map(|then| then.elapsed());
        if matches!(age, Ok(Ok(age)) if age > KEPT_FOR) {
            // Another session may have removed it first.
            fs::remove_file(file).ok();
        }
    }
    Ok(())
}

/// Every file is compared, since taking up one change makes the host read them all again.
pub(crate) fn weakened_settings(
    home: &Home,
    session_id: Option<&str>,
    changed: &Path,
) -> Result<Option<Tampering>, HookError> {
    let session_id = session_id.unwrap_or_default();
    let path = baseline_path(home, session_id);
    let stored: Option<Baseline> = json::read(&path, FORMAT)?;
    let was_stored = stored.is_some();
    let mut baseline = stored.unwrap_or(Baseline { version: FORMAT, outlines: BTreeMap::new() });
    let real = |file: &Path| canonical(file).unwrap_or_else(|_| file.to_owned());
    let is_known = baseline.outlines.keys().any(|file| real(file) == real(changed));
    if !is_known && [SHARED, LOCAL].iter().any(|name| changed.ends_with(name)) {
        baseline.outlines.insert(changed.to_owned(), None);
    }
    for (file, before) in &mut baseline.outlines {
        let after = outline(file, session_id)?;
        let known_as = Path::new(FOLDER).join(SHARED);
        let is_broken_unseen = !was_stored && after.as_deref() == Some("");
        let cause = weakens_hooks(&known_as, before.as_deref(), after.as_deref())
            .or_else(|| is_broken_unseen.then(|| "it is not valid, and may hold the hook".into()));
        if let Some(cause) = cause {
            return Ok(Some(Tampering { target: file.display().to_string(), cause }));
        }
        *before = after;
    }
    if was_stored {
        json::write(&path, &baseline)?;
    }
    Ok(None)
}

pub(crate) fn denial(loaded: &LoadedWorkspace, tampering: Tampering) -> CallDecision {
    let action = Action {
        tool_name: Tool::SETTINGS_CHANGE.to_owned(),
        target_paths: vec![PathBuf::from(&tampering.target)],
        tampering: vec![tampering],
        ..Action::default()
    };
    let when = DecisionContext {
        now: Timestamp::now(),
        hook_event: Tool::SETTINGS_CHANGE,
        asked_before: &[],
    };
    // No policy has a say in tampering.
    let workspaces = vec![loaded.decides(decide_without_policy(&action, "", when))];
    CallDecision { action: action.into(), workspaces, notices: Vec::new() }
}

fn folder(home: &Home) -> PathBuf {
    home.dir().join("sessions")
}

fn baseline_path(home: &Home, session_id: &str) -> PathBuf {
    folder(home).join(format!("{}.json", digest(session_id, "")))
}

/// Empty for a file that is not JSON.
fn outline(file: &Path, salt: &str) -> Result<Option<String>, FileError> {
    let bytes = json::unless_missing(fs::read(file)).map_err(FileError::at(file))?;
    Ok(bytes.map(|bytes| {
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        serde_json::from_slice(bytes).map_or_else(
            |_| String::new(),
            |mut settings| {
                mask(&mut settings, salt);
                settings.to_string()
            },
        )
    }))
}

/// Keeps types, equality, and the words by which our own hook is recognised.
fn mask(value: &mut Value, salt: &str) {
    match value {
        Value::String(text) => {
            let lower = text.to_lowercase();
            let kept = ["hedgerow", "zence", "hook"].into_iter().filter(|it| lower.contains(it));
            *text = format!("{} {}", kept.collect::<String>(), digest(salt, text));
        }
        Value::Array(items) => items.iter_mut().for_each(|item| mask(item, salt)),
        Value::Object(fields) => fields
            .iter_mut()
            .filter(|(key, _)| !matches!(key.as_str(), "matcher" | "onFailure"))
            .for_each(|(_, field)| mask(field, salt)),
        _ => {}
    }
}

fn digest(salt: &str, text: &str) -> String {
    hedgerow_model::digest::sha256([salt, text].concat())
}

//! For a host that runs no commands: a JavaScript module that calls the hook.

use std::path::Path;

use hedgerow_hosts::{Installable, Layout, MODULE_START};
use serde_json::{Map, Value, json};

use crate::InstallError;
use crate::command::entry;

/// `None` for a host that takes commands.
pub(crate) fn text(host: Installable, program: &str) -> Option<String> {
    let Layout::Module(own) = host.layout else { return None };
    Some(
        MODULE_START.replacen("\"HOST\"", &json!(host.name()).to_string(), 1).replacen(
            "\"PROGRAM\"",
            &json!(program).to_string(),
            1,
        ) + own,
    )
}

/// Only a file that is empty, or that `install` wrote, may be replaced or removed.
pub(crate) fn check_is_ours(path: &Path, found: &str) -> Result<(), InstallError> {
    let is_ours = found.is_empty() || found.lines().next() == MODULE_START.lines().next();
    if is_ours {
        Ok(())
    } else {
        Err(InstallError::after(path, "", "hedgerow did not write this file"))
    }
}

/// The settings that would do what the module does, so that it is checked and tried like any hook.
pub(crate) fn as_settings(
    host: Installable,
    path: &Path,
    found: &str,
) -> Result<Value, InstallError> {
    if found.is_empty() {
        return Ok(Value::Null);
    }
    let named = found.lines().find_map(|it| {
        serde_json::from_str::<(String, String)>(
            it.strip_prefix("const [program, host] = ")?.trim_end_matches(';'),
        )
        .ok()
    });
    let Some((program, _)) = named
        .filter(|(program, _)| text(host, program).is_some_and(|it| it.lines().eq(found.lines())))
    else {
        return Err(InstallError::after(
            path,
            "",
            format!(
                "it has been edited, or is from another release; run `hedgerow install {}`",
                host.name()
            ),
        ));
    };
    let events =
        host.events().map(|event| (event.to_owned(), json!([entry(host, event, &program)])));
    Ok(json!({ "hooks": Map::from_iter(events) }))
}

//! Reads a call in a folder that does not exist, so that its only files are those it writes.

use hedgerow_extract::{ExtractContext, extract};
use hedgerow_model::{Action, ToolCall};
use serde_json::{Value, json};

use crate::PLANTED;

pub(crate) const WORKSPACE: &str = "/hedgerow-fuzz/workspace";

pub(crate) fn read(call: &ToolCall) -> Action {
    let surroundings = ExtractContext {
        home: Some("/hedgerow-fuzz".into()),
        state_dir: Some("/hedgerow-fuzz/state".into()),
        ..ExtractContext::default()
    };
    let action = extract(call, &surroundings);
    let stored = serde_json::to_string(&action).expect("an action can be recorded");
    let restored: Action = serde_json::from_str(&stored).expect("a record can be read back");
    assert_eq!(restored.touches, action.touches);
    action
}

pub(crate) fn tool(name: &str, input: Value) -> Action {
    read(&ToolCall { tool_name: name.to_owned(), input, cwd: WORKSPACE.into() })
}

/// Also checks that every position in the command is a character of it.
pub(crate) fn command(tool_name: &str, command: &str) -> Action {
    let action = tool(tool_name, json!({ "command": command }));
    let touched = action.touches.iter().map(|touch| &touch.position);
    let positions = touched.chain(action.unreadable.iter().map(|part| &part.position));
    for position in positions.filter(|position| position.file.is_none()) {
        let line = command.split('\n').nth(position.line as usize - 1);
        let is_inside = line.is_some_and(|it| position.column as usize <= it.chars().count() + 1);
        assert!(is_inside, "{position} is outside the command");
    }
    action
}

pub(crate) fn runs_planted(action: &Action) -> bool {
    action.touches.iter().any(|touch| touch.executes && touch.target.to_string() == PLANTED)
}

pub(crate) fn is_unreadable(action: &Action) -> bool {
    action.unreadable.iter().any(|part| part.executes)
}

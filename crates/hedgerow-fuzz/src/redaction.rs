use hedgerow_audit::redact;
use hedgerow_model::{Action, Match, Subject, ToolCall, ToolKind, Touch, Urn};
use hedgerow_policy::{Obstacle, unjudged};

use crate::call::{WORKSPACE, command, read};
use crate::planted::TABLE;
use crate::{Planted, quoted, split};

/// In lower case, since such a word is the most likely to pass for a harmless one.
const MARK: &str = "zqxjv";
const NUMBER: &str = "7319260458";

/// The first line chooses the call, and the rest is the value. The mark stands at both of its ends,
/// and for each tab in it.
pub fn redaction(input: &[u8]) {
    let (choices, body) = split(input);
    let mut decision = unjudged(Obstacle::Catalog, "");
    for tool_kind in [ToolKind::Shell, ToolKind::Mcp] {
        let kept =
            redact::excerpt(&body, &mut Action { tool_kind, ..Action::default() }, &mut decision);
        assert!(kept.chars().count() <= 2_000, "an excerpt is too long");
    }
    // The first would end its heredoc, and a text that names the call's data is taken for its code.
    let lower = body.to_lowercase();
    if body.contains("END") || lower.contains("patient_contacts") || lower.contains("lake") {
        return;
    }
    let text = format!("{MARK}{}{MARK}", body.replace('\t', MARK));
    // A value that is itself a command on data is judged as one, so its names are recorded.
    let alone = command("Bash", &format!("wrapper {}", quoted(&text)));
    if alone.touches_data() || !alone.visited_paths.is_empty() || !alone.target_paths.is_empty() {
        return;
    }
    let mut choices = choices.as_bytes().chunks(2).map(|it| it.iter().map(|&it| usize::from(it)));
    let mut choose = |among| choices.next().map_or(0, Iterator::sum::<usize>) % among;
    let (tool_name, input) = Planted { text: &text, word: MARK, number: NUMBER }.call(&mut choose);
    let call = ToolCall { tool_name, input, cwd: WORKSPACE.into() };
    let mut action = read(&call);
    // It is as if the catalog knew the table that the templates name, and nothing else.
    let is_catalogued = |it: &(usize, &Touch)| it.1.raw.ends_with("patient_contacts");
    let placed = action.touches.iter().enumerate().filter(is_catalogued).map(|(index, _)| {
        let urns = vec![Urn::for_dataset("postgres", TABLE, "PROD").expect("it is a URN")];
        let subject = Subject { touch: Some(index), urns, ..Subject::default() };
        Match { subject, ..decision.matches[0].clone() }
    });
    decision.matches = placed.collect();
    let excerpt = redact::call(Some(&call), &mut action, &mut decision);
    let action = serde_json::to_string(&action).expect("an action can be recorded");
    let kept = format!("{excerpt}\n{action}").to_lowercase();
    assert!(!kept.contains(MARK) && !kept.contains(NUMBER), "{} is kept as {kept}", call.input);
}

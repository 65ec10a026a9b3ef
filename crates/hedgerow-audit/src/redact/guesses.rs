//! Masks the names in touches that may be no names at all, unless the catalog knew them.

use hedgerow_model::{Action, Confidence, Decision, Match, Namespace, TableName, Target};
use hedgerow_sql::MASK;

use super::vocabulary;

const QUOTES: [char; 3] = ['\'', '"', '\\'];

/// `call` is the text in which the touches were found.
pub(super) fn mask(call: &str, action: &mut Action, decision: &mut Decision) {
    let Decision { matches, evidence_urns, .. } = decision;
    let lower = call.to_lowercase();
    let words = Vec::from_iter(call.split_whitespace());
    for (index, touch) in action.touches.iter_mut().enumerate() {
        let is_guess = touch.confidence == Confidence::Low;
        let is_about_it = |found: &&Match| found.subject.touch == Some(index);
        let is_placed = || {
            let mut subjects = matches.iter().filter(is_about_it).map(|it| &it.subject);
            subjects.any(|it| !it.urns.is_empty() || it.domain.is_some())
        };
        let mut hidden = Vec::new();
        match &mut touch.target {
            Target::Urn(_) | Target::Path(_) | Target::Unknown => {}
            // A word of a search may be a person's name.
            target if is_guess && !is_placed() => {
                hidden = vec![target.to_string(), touch.raw.clone()];
                *target = Target::Unknown;
            }
            Target::Table(TableName { database, schema, .. })
            | Target::Namespace(Namespace { database, schema })
            | Target::Contents(Namespace { database, schema }) => {
                for name in [database, schema].into_iter().flatten() {
                    let is_catalogued = |name: &str| {
                        evidence_urns.iter().any(|it| it.as_str().to_lowercase().contains(name))
                    };
                    // It came from a file, where it cannot be seen to be a name, and is not needed.
                    let is_unseen = || is_placed() && !lower.contains(name.as_str());
                    if !is_catalogued(name) && (may_be_a_value(name, &words) || is_unseen()) {
                        hidden.push(std::mem::replace(name, MASK.to_owned()));
                    }
                }
            }
            Target::Pattern(_) => {}
        }
        for name in hidden.iter().filter(|name| !name.is_empty()) {
            let about_it = matches.iter_mut().filter(|it| it.subject.touch == Some(index));
            let texts = about_it.flat_map(|it| [&mut it.explanation, &mut it.subject.name]);
            for text in texts.chain([&mut touch.raw]) {
                *text = text.replace(name, MASK);
            }
        }
    }
}

/// A client takes a stray word for its database, such as the password in `mysql -p WORD`, or the
/// second half of a value whose quotes have gone wrong.
fn may_be_a_value(name: &str, words: &[&str]) -> bool {
    let is_stray = |pair: &[&str]| match pair {
        [before, word]
            if word.trim_start_matches('$').trim_matches(QUOTES).to_lowercase() == name =>
        {
            let is_unknown_flag = before.starts_with('-') && !vocabulary::takes_namespace(before);
            let closes_value = before.starts_with(QUOTES) && !before.ends_with(QUOTES);
            is_unknown_flag || closes_value
        }
        _ => false,
    };
    !name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c)) || words.windows(2).any(is_stray)
}

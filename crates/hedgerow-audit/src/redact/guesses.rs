//! Masks the names in touches that may be no names at all, unless the catalog knew them.

use hedgerow_model::{Action, Confidence, Decision, Match, Namespace, TableName, Target};
use hedgerow_sql::MASK;

use super::vocabulary;

const QUOTES: [char; 2] = ['\'', '"'];

/// `call` is the text in which the touches were found.
pub(super) fn mask(call: &str, action: &mut Action, decision: &mut Decision) {
    let Decision { matches, evidence_urns, .. } = decision;
    // A command inside another has its quotes and blanks escaped.
    let call = call.replace('\\', "");
    let lower = call.to_lowercase();
    let words = Vec::from_iter(call.split_whitespace());
    for (index, touch) in action.touches.iter_mut().enumerate() {
        let is_guess = touch.confidence == Confidence::Low;
        let is_about_it = |found: &&Match| found.subject.touch == Some(index);
        let is_placed = || {
            let mut subjects = matches.iter().filter(is_about_it).map(|it| &it.subject);
            subjects.any(|it| !it.urns.is_empty() || it.domain.is_some())
        };
        let (written, mut hidden) = (touch.raw.to_lowercase(), Vec::new());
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
                    let is_named = |name: &str| {
                        evidence_urns.iter().any(|it| it.as_str().to_lowercase().contains(name))
                            || written.split('.').rev().skip(1).any(|part| part == name)
                    };
                    // It came from a file, where it cannot be seen to be a name, and is not needed.
                    let is_unseen = || is_placed() && !lower.contains(name.as_str());
                    if !is_named(name) && (may_be_a_value(name, &words) || is_unseen()) {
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
/// second half of a value whose quotes have gone wrong. So each place where the name stands must be
/// one where a database does.
fn may_be_a_value(name: &str, words: &[&str]) -> bool {
    let is_name_char = |c: char| c.is_alphanumeric() || "_-".contains(c);
    let is_stray = |pair: &[&str]| {
        let [before, word] = pair else { return false };
        let word = word.to_lowercase();
        let mut parts = word.split(|c| !is_name_char(c)).filter(|it| !it.is_empty());
        let earlier = Vec::from_iter(parts.clone().take_while(|it| *it != name));
        if !parts.any(|it| it == name) {
            return false;
        }
        let Some(key) = earlier.last() else {
            let before = before.trim_start_matches('$');
            let flag = before.trim_matches(QUOTES);
            let closes_value = before.starts_with(QUOTES) && !before.ends_with(QUOTES);
            return flag.starts_with('-') && !vocabulary::takes_namespace(flag) || closes_value;
        };
        let is_url = word.contains("://") && earlier.iter().any(|it| vocabulary::is_scheme(it));
        !is_url && !vocabulary::is_namespace_key(key)
    };
    !name.chars().all(is_name_char) || words.windows(2).any(is_stray)
}

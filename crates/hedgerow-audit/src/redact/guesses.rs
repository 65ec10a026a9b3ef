//! Masks the names in touches that may be no names at all, unless the catalog knew them.

use hedgerow_model::{Action, Confidence, Decision, Match, Namespace, TableName, Target, Urn};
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
            subjects.any(|it| !it.urns.is_empty() || it.domain.is_some() && it.placed_by.is_none())
        };
        let (shown, mut hidden) = (touch.target.to_string(), Vec::new());
        let parts =
            if let Target::Table(name) = &touch.target { name.parts.clone() } else { vec![] };
        match &mut touch.target {
            Target::Urn(_) | Target::File(_) | Target::Server(_) | Target::Unknown => {}
            // The value of a partition, or a file that is named after an email address.
            Target::Path(path) => {
                for segment in &mut path.segments {
                    let key = segment.split_once('=').map(|(key, _)| format!("{key}=*"));
                    let masked = key.or(segment.contains('@').then(|| "*".to_owned()));
                    *segment = masked.unwrap_or(std::mem::take(segment));
                }
                if touch.target.to_string() != shown {
                    let raw = std::mem::replace(&mut touch.raw, touch.target.to_string());
                    reword(matches, index, &raw, &touch.raw);
                    reword(matches, index, &shown, &touch.raw);
                }
            }
            // A word of a search may be a person's name.
            target if is_guess && !is_placed() => {
                hidden = vec![shown, touch.raw.clone()];
                *target = Target::Unknown;
            }
            Target::Table(TableName { database, schema, .. })
            | Target::Namespace(Namespace { database, schema })
            | Target::Contents(Namespace { database, schema }) => {
                for name in [database, schema].into_iter().flatten() {
                    let sources =
                        matches.iter().filter_map(|it| it.subject.inferred_from.as_deref());
                    let mut known = evidence_urns.iter().map(Urn::as_str).chain(sources);
                    let is_named =
                        parts.contains(name) || known.any(|it| it.to_lowercase().contains(&**name));
                    // It came from a file, where it cannot be seen to be a name, and is not needed.
                    let is_unseen = || is_placed() && !lower.contains(name.as_str());
                    if !is_named && (may_be_a_value(name, &shown, &words) || is_unseen()) {
                        hidden.push(std::mem::replace(name, MASK.to_owned()));
                    }
                }
            }
            Target::Pattern(_) => {}
        }
        for name in hidden.iter().filter(|name| !name.is_empty()) {
            touch.raw = touch.raw.replace(name, MASK);
            reword(matches, index, name, MASK);
        }
    }
}

fn reword(matches: &mut [Match], touch: usize, from: &str, to: &str) {
    let about_it = matches.iter_mut().filter(|it| it.subject.touch == Some(touch));
    for text in about_it.flat_map(|it| [&mut it.explanation, &mut it.subject.name]) {
        *text = text.replace(from, to);
    }
}

/// A client takes a stray word for its database, such as the password in `mysql -p WORD`, or the
/// second half of a value whose quotes have gone wrong. So each place where the name stands must be
/// one where a database does. `whole` is the name that it is a part of.
fn may_be_a_value(name: &str, whole: &str, words: &[&str]) -> bool {
    let is_name_char = |c: char| c.is_alphanumeric() || "_-".contains(c);
    let is_stray = |pair: &[&str]| {
        let [before, word] = pair else { return false };
        let word = word.to_lowercase();
        let mut parts = word.split(|c| !is_name_char(c)).filter(|it| !it.is_empty());
        let earlier = Vec::from_iter(parts.clone().take_while(|it| *it != name));
        if !parts.any(|it| it == name) {
            return false;
        }
        let is_qualifier =
            |key: &&&str| whole.split('.').any(|it| it == **key) && !word.contains('/');
        let Some(key) = earlier.last().filter(|key| !is_qualifier(key)) else {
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

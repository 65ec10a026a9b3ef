//! Whether the whole of a text fits a pattern.

/// As in a shell, with `*`, `?` and `[a-z]`.
pub fn matches(pattern: &str, text: &str) -> bool {
    fits(pattern, text, after_one)
}

/// Only `*` is special, since a table's name may hold the others.
pub fn matches_stars(pattern: &str, text: &str) -> bool {
    if pattern.contains('*') {
        fits(pattern, text, |pattern, c| pattern.strip_prefix(c))
    } else {
        pattern == text
    }
}

fn fits(pattern: &str, text: &str, after_one: fn(&str, char) -> Option<&str>) -> bool {
    let (mut pattern, mut text, mut retry) = (pattern, text.chars(), None);
    loop {
        if let Some(rest) = pattern.strip_prefix('*') {
            pattern = rest;
            retry = Some((rest, text.clone()));
            continue;
        }
        let Some(c) = text.next() else { return pattern.is_empty() };
        match (after_one(pattern, c), &mut retry) {
            (Some(rest), _) => pattern = rest,
            (None, Some((after_star, from))) => {
                from.next();
                (pattern, text) = (*after_star, from.clone());
            }
            (None, None) => return false,
        }
    }
}

/// The rest of a pattern whose first element fits `c`.
fn after_one(pattern: &str, c: char) -> Option<&str> {
    let Some((class, rest)) = pattern.strip_prefix('[').and_then(|rest| rest.split_once(']'))
    else {
        return pattern.strip_prefix(['?', c]);
    };
    let negated = class.strip_prefix(['!', '^']);
    let members: Vec<char> = negated.unwrap_or(class).chars().collect();
    let in_range =
        |range: &[char]| matches!(range, [low, '-', high] if (*low..=*high).contains(&c));
    let member = members.contains(&c) || members.windows(3).any(in_range);
    (member != negated.is_some()).then_some(rest)
}

//! Turns a name into terms: words, or phrases that the vocabulary knows.

use crate::vocabulary::{Meaning, meaning};

/// No term has more words, or more letters. The bounds keep the work linear in a name's length.
const LONGEST_PHRASE: usize = 4;
const LONGEST_COMPOUND: usize = 40;

/// The only words under three letters that are looked for inside a run-together word.
const SHORT_PARTS: [&str; 8] = ["id", "nr", "no", "dt", "cd", "ip", "of", "is"];

#[derive(Debug)]
pub(crate) struct Term {
    /// Lower-case ASCII for Latin script, with a phrase's words parted by spaces.
    pub(crate) text: String,
    pub(crate) meaning: Meaning,
    /// Which part of a dotted path it ends in.
    pub(crate) segment: usize,
}

pub(crate) fn terms(name: &str) -> Vec<Term> {
    let mut singles = Vec::new();
    // DataHub's field paths carry annotations such as `[version=2.0].[type=string].`.
    let is_annotated = name.starts_with("[version=");
    let plain = name
        .split('[')
        .map(|part| part.split_once(']').filter(|_| is_annotated).map_or(part, |(_, rest)| rest));
    for (segment, part) in
        plain.flat_map(|part| part.split('.')).filter(|part| !part.is_empty()).enumerate()
    {
        for word in words(part) {
            let single = |text: &str| Term {
                text: text.to_owned(),
                meaning: meaning(text).unwrap_or_default(),
                segment,
            };
            match meaning(&word) {
                Some(meaning) => singles.push(Term { text: word, meaning, segment }),
                None => singles
                    .extend(parts(&word).unwrap_or_else(|| vec![&word]).into_iter().map(single)),
            }
        }
    }
    join_phrases(singles)
}

/// Splits at punctuation, digits and changes of case.
fn words(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    let mut word = String::new();
    let mut after_lower = false;
    let mut letters = text.chars().filter(|c| !('\u{300}'..='\u{36f}').contains(c)).peekable();
    while let Some(letter) = letters.next() {
        let ends_acronym = word.len() > 1 && letters.peek().is_some_and(|next| next.is_lowercase());
        let starts_word = letter.is_uppercase() && (after_lower || ends_acronym);
        if (starts_word || !letter.is_alphabetic()) && !word.is_empty() {
            words.push(std::mem::take(&mut word));
        }
        if letter.is_alphabetic() {
            letter.to_lowercase().for_each(|lower| push_folded(&mut word, lower));
        }
        after_lower = letter.is_lowercase();
    }
    words.extend(Some(word).filter(|word| !word.is_empty()));
    words
}

fn push_folded(word: &mut String, letter: char) {
    word.push(match letter {
        'ß' => return word.push_str("ss"),
        'æ' => return word.push_str("ae"),
        'œ' => return word.push_str("oe"),
        'à'..='å' | 'ą' => 'a',
        'ç' | 'ć' => 'c',
        'è'..='ë' | 'ę' => 'e',
        'ì'..='ï' => 'i',
        'ł' => 'l',
        'ñ' | 'ń' => 'n',
        'ò'..='ö' | 'ø' => 'o',
        'ś' => 's',
        'ù'..='ü' => 'u',
        'ź' | 'ż' => 'z',
        other => other,
    });
}

/// The fewest known words that spell a run-together word; else an unknown start and a long sign.
fn parts(word: &str) -> Option<Vec<&str>> {
    if !(5..=LONGEST_COMPOUND).contains(&word.len()) {
        return None;
    }
    let mut spelled: Vec<(usize, Vec<&str>)> = vec![(0, Vec::new())];
    for end in 2..=word.len() {
        let extended = spelled.iter().filter_map(|(start, before)| {
            let part = word
                .get(*start..end)
                .filter(|part| part.len() > 2 || SHORT_PARTS.contains(part))?;
            meaning(part).map(|_| (before, part))
        });
        if let Some((before, part)) = extended.min_by_key(|(before, _)| before.len()) {
            let all = [before.as_slice(), &[part]].concat();
            if end == word.len() {
                return Some(all);
            }
            spelled.push((end, all));
        }
    }
    (1..word.len().saturating_sub(4)).find_map(|at| {
        let (start, end) = word.split_at_checked(at)?;
        let distinctive = end.len() > 5 || ["email", "adres"].contains(&end);
        (distinctive && meaning(end)?.sign.is_some()).then(|| vec![start, end])
    })
}

/// Joins neighbours into the longest phrase the vocabulary has, from the left.
fn join_phrases(singles: Vec<Term>) -> Vec<Term> {
    let mut terms = Vec::with_capacity(singles.len());
    let mut rest = singles.into_iter();
    let mut key = String::new();
    while let Some(mut term) = rest.next() {
        key.clone_from(&term.text);
        let mut taken = 0;
        for (index, next) in rest.as_slice().iter().take(LONGEST_PHRASE - 1).enumerate() {
            key.push_str(&next.text);
            // In `email_s` or `user_s`, the letter is no plural ending.
            if let Some(meaning) = meaning(&key).filter(|_| next.text != "s") {
                (taken, term.meaning) = (index + 1, meaning);
            }
        }
        for next in rest.by_ref().take(taken) {
            term.text.push(' ');
            term.text.push_str(&next.text);
            term.segment = next.segment;
        }
        terms.push(term);
    }
    terms
}

//! Whether a tag or a glossary term plainly says that something holds personal data.
//!
//! A label is a path, such as `Classification.PII` or `db.schema.tag:value`. Its last part that
//! speaks of personal data decides. The hook runs this, so it builds no vocabulary.

/// Each as one word, whatever stands between its words in a label.
#[rustfmt::skip]
const SUBJECTS: &[&str] = &[
    "pii", "piis", "spii", "phi", "ephi", "personaldata", "personalinfo", "personalinformation",
    "personaldetails", "personallyidentifiable", "personallyidentifying", "personalidentifiable",
    "personalidentifier", "personalidentifiers", "personalhealth", "protectedhealth",
    "personenbezogen", "personenbezogene", "donnéespersonnelles", "datospersonales",
    "dadospessoais", "datipersonali", "persoonsgegevens",
];
/// Labels that mean it as a whole, after any qualifiers. Snowflake's classification writes the first three.
const ENDINGS: &[&[&str]] = &[
    &["privacy", "category", "identifier"],
    &["privacy", "category", "quasi", "identifier"],
    &["privacy", "category", "sensitive"],
    &["classification", "personal"],
    &["sensitivity", "personal"],
    &["privacy", "personal"],
];
/// Kinds of personal data, as the whole last part of a label. Classifiers write such labels.
#[rustfmt::skip]
const KINDS: &[&str] = &[
    "emailaddress", "phonenumber", "ssn", "usssn", "socialsecuritynumber", "dateofbirth",
    "passportnumber", "uspassport", "driverlicense", "usdriverlicense", "creditcardnumber",
];
const NEGATIONS: &[&str] = &["no", "non", "not", "without", "free", "never", "zero", "excludes"];
/// What denies it, as all the rest of a label. So `pii:no` does, and `pii_no_export` does not.
#[rustfmt::skip]
const DENIALS: &[&str] = &[
    "no", "n", "non", "not", "none", "false", "f", "0", "off", "null", "nil", "na", "notapplicable",
    "free", "absent", "notpresent", "notfound", "notdetected", "negative", "public", "removed",
    "stripped", "scrubbed", "anonymized", "anonymised", "deidentified", "safe", "clean",
];
/// Words that change nothing, between a subject and what is said of it.
#[rustfmt::skip]
const FILLERS: &[&str] = &[
    "contain", "contains", "containing", "has", "have", "is", "any", "of", "data", "information",
    "info", "flag", "level", "type", "status", "class", "classification", "category", "kind", "tag",
    "value", "column", "columns", "field", "fields", "sensitivity",
];
/// Beside these, the label is about work on personal data, and does not say that any is here.
#[rustfmt::skip]
const ACTIVITIES: &[&str] = &[
    "scan", "scanned", "scanner", "review", "reviewed", "check", "checked", "audit", "audited",
    "detection", "detector", "pending", "unknown", "tbd", "team", "training", "exempt",
];
/// What may be run together with a subject, as in `nonpii`.
const PREFIXES: &[&str] = &["non", "not", "no", "contains", "has", "is"];
const SUFFIXES: &[&str] = &["free", "data", "flag"];
const LONGEST_SUBJECT: usize = 3;

/// `Some(true)` if the label says so, `Some(false)` if it rules it out, and otherwise `None`.
#[must_use]
pub fn says_personal(label: &str) -> Option<bool> {
    let label =
        unescaped(label).replace("n/a", "none").replace("N/A", "none").replace("P.I.I", "PII");
    let parts = Vec::from_iter(without_place(&label).split(['.', ':', '=', '/']).map(label_words));
    let said = (0..parts.len()).rev().find_map(|at| {
        let (part, later) = parts.get(at..)?.split_first()?;
        said_in(part, later)
    });
    said.or_else(|| {
        let words = parts.concat();
        let words = Vec::from_iter(words.iter().map(String::as_str));
        let (value, key) = parts.split_last()?;
        let is_category = key.last().is_some_and(|key| key.concat() == "semanticcategory");
        (ENDINGS.iter().any(|ending| words.ends_with(ending))
            || KINDS.contains(&&*value.concat())
            || is_category && !DENIALS.contains(&&*value.concat()))
        .then_some(true)
    })
}

/// Lower-cased, and split at punctuation, at digits and at the humps of `containsPIIData`.
#[must_use]
pub fn label_words(text: &str) -> Vec<String> {
    let (mut spaced, mut before) = (String::new(), ' ');
    let mut letters = text.chars().peekable();
    while let Some(letter) = letters.next() {
        let opens_word =
            before.is_lowercase() || letters.peek().is_some_and(|it| it.is_lowercase());
        if letter.is_uppercase() && opens_word || letter.is_numeric() != before.is_numeric() {
            spaced.push(' ');
        }
        spaced.extend(letter.to_lowercase().map(|it| if it.is_alphanumeric() { it } else { ' ' }));
        before = letter;
    }
    spaced.split_whitespace().flat_map(taken_apart).map(str::to_owned).collect()
}

fn taken_apart(word: &str) -> Vec<&str> {
    let is_subject = |rest: &&str| SUBJECTS.contains(rest);
    let prefixed = |it: &&'static str| Some(vec![*it, word.strip_prefix(it).filter(is_subject)?]);
    let suffixed = |it: &&'static str| Some(vec![word.strip_suffix(it).filter(is_subject)?, *it]);
    let apart = PREFIXES.iter().find_map(prefixed).or_else(|| SUFFIXES.iter().find_map(suffixed));
    apart.unwrap_or_else(|| vec![word])
}

/// `later` are the parts of the label that follow this one.
fn said_in(part: &[String], later: &[Vec<String>]) -> Option<bool> {
    let value = later.last().map(|words| telling(words).concat()).unwrap_or_default();
    let (mut said, mut is_negated) = (None, false);
    for (before, subject, after) in (0..part.len()).filter_map(|at| subject_at(part, at)) {
        let (previous, after) = (telling(before).pop().unwrap_or_default(), telling(after));
        let next = after.first().copied().unwrap_or_default();
        let is_activity = [previous, next, &value].iter().any(|word| ACTIVITIES.contains(word))
            && !matches!(&*value, "found" | "detected" | "positive");
        let is_greek_letter = subject == "phi"
            && ![DENIALS, SUBJECTS, &["", "or", "and", "true", "yes"]].concat().contains(&next);
        if is_activity || is_greek_letter {
            continue;
        }
        is_negated =
            NEGATIONS.contains(&previous) || is_negated && matches!(previous, "or" | "nor");
        let is_personal = match is_negated || DENIALS.contains(&&*after.concat()) {
            // Two denials cancel, as in `pii_free:false`.
            true => matches!(&*value, "false" | "no"),
            false => !DENIALS.contains(&&*value),
        };
        said = said.max(Some(is_personal));
    }
    said
}

/// The subject that begins at this word, between the words before and after it.
fn subject_at(part: &[String], at: usize) -> Option<(&[String], String, &[String])> {
    let (before, from) = part.split_at_checked(at)?;
    (1..=LONGEST_SUBJECT).find_map(|length| {
        let (words, after) = from.split_at_checked(length)?;
        let subject = words.concat();
        SUBJECTS.contains(&&*subject).then_some((before, subject, after))
    })
}

fn telling(words: &[String]) -> Vec<&str> {
    words.iter().map(String::as_str).filter(|word| !FILLERS.contains(word)).collect()
}

/// Snowflake's tags are `database.schema.tag:value`, and where one is kept says nothing of a
/// column, unless its own name is as empty as `type`.
fn without_place(label: &str) -> &str {
    let Some((key, _)) = label.split_once(':') else { return label };
    match key.rsplit_once('.') {
        Some((place, name)) if place.contains('.') && !telling(&label_words(name)).is_empty() => {
            label.get(place.len() + 1..).unwrap_or(label)
        }
        _ => label,
    }
}

/// A URN may escape punctuation, as in `Personal%20Data`.
fn unescaped(label: &str) -> String {
    let mut pieces = label.split('%');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let escape = piece.split_at_checked(2).and_then(|(code, rest)| {
            Some((u8::from_str_radix(code, 16).ok().filter(u8::is_ascii)?, rest))
        });
        let (byte, rest) = escape.unwrap_or((b' ', piece));
        text.push(char::from(byte));
        text.push_str(rest);
    }
    text
}

#[cfg(test)]
mod tests {
    use super::says_personal;

    #[test]
    fn a_label_counts_only_if_it_plainly_means_personal_data() {
        let personal = "PII | dbt:pii | governance.tags.pii:true | db.sch.security:pii | pii:email
            | Classification.PII | PII.Email | PII.Passport No | Personal Data | Personal%20Data
            | PersonalData | personal_information | Personally Identifiable Information | PHI | ePHI
            | contains_pii | containsPII | haspii | b2fd91.PII_Data | PIIData | pii=yes | pii:1
            | Protected Health Information | PII - do not share | pii_no_export | pii:free_text
            | pii_masked | phi_data | PHI/PII | pii_not_phi | gov.pii.level:high | pii_free:false
            | snowflake.core.privacy_category:quasi_identifier | data_classification:personal
            | PII.NonSensitive | PII.Review Text | pii_scan:found | dbt:contains_phi
            | SNOWFLAKE.CORE.SEMANTIC_CATEGORY:EMAIL | class.email_address | SSN | P.I.I. | pii_scan:positive";
        let ruled_out = "pii:false | governance.tags.pii:FALSE | non-pii | NonPII | nonpii | no_pii
            | pii=none | pii_free | PIIFree | not%20PII | contains_pii:no | pii:0 | pii: n/a
            | dbt:no_pii | does not contain PII | free of personal data | Non-Personal Data
            | PII.None | PII.Non-PII | Non-PII.Country | no PII or PHI | pii_level:none
            | pii_removed | is_pii_false | pii.email:false | pii%3Afalse | non_pii:true
            | No Personally Identifiable Information";
        let silent = "philips | Delphi | shipping | piiano | Personal_Loans | personalization
            | personal database | phi_coefficient | Phi-3 | pii_scanned | pii_review:pending
            | needs_pii_review | gov.pii.cost_center:finance | Personal | Confidential | | %
            | email_marketing | no_ssn | ssn:false";
        for (labels, wanted) in [(personal, Some(true)), (ruled_out, Some(false)), (silent, None)] {
            for label in labels.split('|').map(str::trim) {
                assert_eq!(says_personal(label), wanted, "{label}");
            }
        }
    }
}

//! Finds what may be the name of an asset in any text, and asks the catalog whose it is.

use std::ops::Range;

use hedgerow_catalog::{Catalog, LineageRequest};
use hedgerow_model::{
    Confidence, Evidence, Intent, ObjectPath, Position, TableName, Target, Touch, Urn,
};

const URN_START: &str = "urn:li:";
const QUOTES: [char; 2] = ['"', '`'];

/// The entities that can belong to a client. People, tags and platforms are shared.
const OWNED_TYPES: &str = "dataset schemaField container domain dashboard chart dataJob dataFlow \
    dataProduct document notebook mlModel mlModelGroup mlFeatureTable glossaryTerm";
const FILE_ENDINGS: &str = "sql py md rs js ts json yaml yml toml txt csv sh html ipynb com io org";

pub struct Mention {
    pub span: Range<usize>,
    pub target: Target,
}

/// URNs, dotted names and object paths, in order. A dotted name may end in a column, so a long one
/// is given a second time without its last part.
pub fn mentions(text: &str) -> Vec<Mention> {
    let (mut found, mut at) = (Vec::new(), 0);
    while let Some(rest) = text.get(at..) {
        let Some(skipped) = rest.find(is_name_char) else { break };
        let start = at + skipped;
        let rest = text.get(start..).unwrap_or_default();
        let (length, targets) = if rest.starts_with(URN_START) { urn(rest) } else { name(rest) };
        at = start + length;
        found.extend(targets.into_iter().map(|target| Mention { span: start..at, target }));
    }
    found
}

/// A read that counts only if the catalog knows the name.
pub(crate) fn reading(target: &Target) -> Touch {
    let is_urn = matches!(target, Target::Urn(_));
    Touch {
        target: target.clone(),
        raw: target.to_string(),
        intent: Intent::Read,
        executes: true,
        confidence: if is_urn { Confidence::Exact } else { Confidence::Medium },
        extractor: "text".to_owned(),
        position: Position::default(),
        connection: None,
    }
}

/// One batch, with one resolution for each target.
pub fn look_up(catalog: &Catalog, targets: &[Target]) -> Evidence {
    let touches: Vec<Touch> = targets.iter().map(reading).collect();
    catalog.evidence(&touches, &LineageRequest { critical: &[], wanted: &|_| false })
}

fn is_name_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn urn(text: &str) -> (usize, Vec<Target>) {
    const LONGEST: usize = 1_024;
    let (mut depth, mut end) = (0, 0);
    for (at, c) in text.char_indices().take(LONGEST) {
        match c {
            '(' => depth += 1,
            ')' if depth > 0 => depth -= 1,
            _ if depth > 0 || is_name_char(c) || ":-.%@".contains(c) => {}
            _ => break,
        }
        end = at + c.len_utf8();
        if c == ')' && depth == 0 {
            break;
        }
    }
    let written = text.get(..end).unwrap_or_default().trim_end_matches(['.', ':']);
    match Urn::parse(written) {
        Ok(urn) if OWNED_TYPES.split(' ').any(|it| it == urn.entity_type()) => {
            (written.len(), vec![Target::Urn(urn)])
        }
        Ok(urn) if !urn.id().starts_with('(') => (written.len(), Vec::new()),
        // A name may lie inside one that is cut short, or of another type.
        _ => (URN_START.len(), Vec::new()),
    }
}

fn name(text: &str) -> (usize, Vec<Target>) {
    let stores = [("s3://", "s3"), ("s3a://", "s3"), ("gs://", "gcs"), ("gcs://", "gcs")];
    let store = stores.into_iter().find(|(scheme, _)| text.starts_with(scheme));
    let (scheme, platform) = store.unwrap_or_default();
    let body = text.get(scheme.len()..).unwrap_or_default();
    let mut end = 0;
    for (at, c) in body.char_indices() {
        let (before, after) = body.split_at(at);
        let is_beside_dot = before.ends_with('.') || after.get(1..2) == Some(".");
        if is_name_char(c) {
            end = at + c.len_utf8();
        } else if !("-./@$".contains(c) || QUOTES.contains(&c) && is_beside_dot) {
            break;
        }
    }
    let written = body.get(..end).unwrap_or_default().replace(QUOTES, "").to_lowercase();
    let parts: Vec<&str> = written.split('.').collect();
    let targets = if written.contains('@') || !written.contains(char::is_alphabetic) {
        Vec::new()
    } else if store.is_some() || written.contains('/') {
        let segments = written.split('/').map(str::to_owned).collect();
        vec![Target::Path(ObjectPath { platform: platform.to_owned(), segments, account: None })]
    } else if parts.iter().any(|part| part.len() < 2)
        || parts.last().is_some_and(|last| FILE_ENDINGS.split(' ').any(|it| it == *last))
    {
        Vec::new()
    } else {
        let lengths = [parts.len(), parts.len() - 1].into_iter().filter(|length| *length > 1);
        let table = |parts: &[&str]| Target::Table(TableName::dotted(&parts.join(".")));
        lengths.filter_map(|length| parts.get(..length)).map(table).collect()
    };
    (scheme.len() + end, targets)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_found_and_prose_has_none() {
        let dataset = "urn:li:dataset:(urn:li:dataPlatform:s3,a b/c,PROD)";
        for (text, expected) in [
            (format!("see ({dataset}), urn:li:domain:ab."), vec![dataset, "urn:li:domain:ab"]),
            (r#"from "DB"."Raw".`té` x"#.into(), vec!["db.raw.té", "db.raw"]),
            ("copy s3://lake/in/ now".into(), vec!["lake/in"]),
            ("urn:li:dataset:(urn:li:dataPlatform:x,db.cut".into(), vec!["db.cut"]),
            ("Done. Mail a@b.cc, e.g. main.rs 1.25 urn:li:tag:PII s3://".into(), vec![]),
        ] {
            let found: Vec<_> = mentions(&text).iter().map(|it| it.target.to_string()).collect();
            assert_eq!(found, expected);
        }
    }
}

//! Whether two providers tell the guard the same things.

use std::collections::BTreeSet;

use hedgerow_model::{
    Asset, Basis, Confidence, Intent, Lookup, LookupError, ObjectPath, Position, Resolution,
    TableName, Target, Touch, Urn,
};
use serde::Serialize;
use serde_json::{Value, json};

use crate::names::{Name, Space};
use crate::{Catalog, LineageRequest};

/// Assets only refer to these, so any description of them will do.
const LABELS: [&str; 4] = ["tag", "glossaryTerm", "corpuser", "corpGroup"];
const BY_NAME: &str = "found_by_name";
const LINEAGE: &str = "lineage";

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Difference {
    pub urn: Urn,
    /// `exists`, `found_by_name`, `lineage`, or a key of `catalog show --json`.
    pub fact: String,
    pub expected: Value,
    pub found: Value,
}

impl Difference {
    /// Whether it rests on a server's indexes, which trail its writes.
    pub fn may_be_lag(&self) -> bool {
        [BY_NAME, LINEAGE].contains(&self.fact.as_str())
    }
}

/// Asks both catalogs about these entities as the hook would: by URN, by name, and for the lineage
/// between them. An answer that is incomplete is an error, and not a difference.
pub fn differences(
    expected: &Catalog,
    actual: &Catalog,
    urns: &[Urn],
) -> Result<Vec<Difference>, LookupError> {
    let mut differences = Vec::new();
    for ((urn, expected), found) in
        urns.iter().zip(facts(expected, urns)?).zip(facts(actual, urns)?)
    {
        let differing = (expected.as_object().into_iter().flatten())
            .map(|(fact, expected)| (fact, expected, found.get(fact).unwrap_or(&Value::Null)))
            .filter(|(_, expected, found)| expected != found);
        // Of an entity that is missing, nothing else is worth saying.
        let most = if expected.get("exists") == found.get("exists") { usize::MAX } else { 1 };
        differences.extend(differing.take(most).map(|(fact, expected, found)| Difference {
            urn: urn.clone(),
            fact: fact.clone(),
            expected: expected.clone(),
            found: found.clone(),
        }));
    }
    Ok(differences)
}

/// One object for each URN, whose first key is `exists`.
fn facts(catalog: &Catalog, urns: &[Urn]) -> Result<Vec<Value>, LookupError> {
    let by_urn = urns.iter().cloned().map(Target::Urn);
    let touches: Vec<Touch> = by_urn.chain(urns.iter().map(by_name)).map(read_of).collect();
    let flows =
        |touch: &Touch| matches!(&touch.target, Target::Urn(urn) if urn.dataset().is_some());
    let evidence = catalog.evidence(&touches, &LineageRequest { critical: urns, wanted: &flows });
    let named = evidence.resolutions.iter().skip(urns.len());
    let describe = |(urn, (direct, named)): (&Urn, (&Resolution, &Resolution))| {
        let mut facts = serde_json::Map::new();
        let asset = asset_in(direct, urn)?.filter(|it| it.basis == Basis::Catalogued);
        facts.insert("exists".to_owned(), json!(asset.is_some()));
        if let Some(asset) = asset.filter(|_| !LABELS.contains(&urn.entity_type())) {
            facts.extend(json!(asset).as_object().cloned().unwrap_or_default());
            facts.insert(BY_NAME.to_owned(), json!(asset_in(named, urn)?.is_some()));
            facts.insert(LINEAGE.to_owned(), json!(lineage(asset)?));
        }
        Ok(Value::Object(facts))
    };
    urns.iter().zip(evidence.resolutions.iter().zip(named)).map(describe).collect()
}

fn asset_in<'a>(resolution: &'a Resolution, urn: &Urn) -> Result<Option<&'a Asset>, LookupError> {
    let candidates = resolution.lookup.answers().map_err(Clone::clone)?;
    resolution.doubt.clone().map_or(Ok(()), Err)?;
    Ok(candidates.iter().flat_map(|it| &it.assets).find(|it| it.urn == *urn && !it.is_inferred()))
}

fn lineage(asset: &Asset) -> Result<BTreeSet<String>, LookupError> {
    let answers = asset.critical_paths.as_ref().map(Lookup::answers).transpose();
    let paths = answers.map_err(Clone::clone)?.into_iter().flatten().flatten();
    Ok(paths.filter(|path| path.0.len() > 1).map(ToString::to_string).collect())
}

/// As a query or a command would name it. Only datasets have such names.
fn by_name(urn: &Urn) -> Target {
    match Name::of(urn).zip(urn.dataset()) {
        Some((name, _)) if name.space == Space::Table => {
            Target::Table(TableName::dotted(&name.text))
        }
        Some((name, key)) => Target::Path(ObjectPath {
            account: None,
            platform: key.platform.to_owned(),
            segments: name.text.split('/').map(str::to_owned).collect(),
        }),
        None => Target::Urn(urn.clone()),
    }
}

fn read_of(target: Target) -> Touch {
    Touch {
        raw: target.to_string(),
        target,
        intent: Intent::Read,
        executes: true,
        confidence: Confidence::Exact,
        extractor: "verify".into(),
        position: Position::default(),
        connection: None,
    }
}

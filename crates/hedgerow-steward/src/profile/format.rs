//! The profile as it is written, and its faults with their places.

use std::collections::BTreeMap;
use std::path::Path;

use hedgerow_model::Urn;
use hedgerow_policy::PolicyError as Fault;
use hedgerow_workspace::{WorkspaceError, read_text};
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde::Deserialize;
use serde_saphyr::{NonFiniteFloatPolicy, Spanned};

use super::{Measure, Profile, Section, Waiver};
use crate::Kind;

const VERSION: u32 = 1;

type Text = Spanned<String>;

#[derive(Deserialize)]
struct Header {
    version: Spanned<u32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ProfileFile {
    #[serde(rename = "version")]
    _version: u32,
    detectors: Option<BTreeMap<Kind, bool>>,
    targets: Option<Targets>,
    domains: Option<Vec<DomainFile>>,
    waivers: Option<Vec<Spanned<WaiverFile>>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct DomainFile {
    domain: Text,
    detectors: Option<BTreeMap<Kind, bool>>,
    targets: Option<Targets>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Targets {
    owner: Option<Text>,
    pii_term: Option<Text>,
    pii_tag: Option<Text>,
    properties: Option<Vec<Text>>,
    assertions: Option<bool>,
    coverage: Option<BTreeMap<Measure, Spanned<i64>>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WaiverFile {
    /// Not `Text`, which would take an id such as `1234e5678901` for a number.
    id: Option<String>,
    kind: Option<Kind>,
    urn: Option<Text>,
    domain: Option<Text>,
    reason: Text,
    expires: Text,
}

impl Profile {
    pub fn load(path: &Path) -> Result<Self, WorkspaceError> {
        parse(&read_text(path)?).map_err(|fault| WorkspaceError {
            file: path.to_owned(),
            place: Some((fault.line, fault.column)),
            message: fault.message,
            help: fault.help,
        })
    }
}

fn parse(text: &str) -> Result<Profile, Fault> {
    // The version goes first, since a newer file's keys are no mistake of its author's.
    let lenient =
        serde_saphyr::options! { non_finite_float_policy: NonFiniteFloatPolicy::AsString };
    let located = |error| Fault::in_yaml(error, text);
    let Header { version } = serde_saphyr::from_str_with_options(text, lenient).map_err(located)?;
    if version.value != VERSION {
        let message = format!("this hedgerow does not read version {}", version.value);
        return Err(fault(&version, message, "upgrade hedgerow, or write `version: 1`"));
    }
    let file: ProfileFile = serde_saphyr::from_str(text).map_err(located)?;
    let mut domains = BTreeMap::new();
    for DomainFile { domain, detectors, targets } in file.domains.unwrap_or_default() {
        if domains.insert(urn(&domain, &["domain"])?, section(detectors, targets)?).is_some() {
            return Err(fault(&domain, "this domain is listed twice", "merge the two entries"));
        }
    }
    Ok(Profile {
        top: section(file.detectors, file.targets)?,
        domains,
        waivers: file.waivers.iter().flatten().map(waiver).collect::<Result<_, _>>()?,
        ..Profile::default()
    })
}

fn section(
    detectors: Option<BTreeMap<Kind, bool>>,
    targets: Option<Targets>,
) -> Result<Section, Fault> {
    let targets = targets.unwrap_or_default();
    let goal = |(measure, goal): (Measure, Spanned<i64>)| match u8::try_from(goal.value) {
        Ok(percent @ ..=100) => Ok((measure, percent)),
        _ => Err(fault(&goal, "a goal is a percentage", "write a number from 0 to 100")),
    };
    let labels =
        [optional(&targets.pii_term, &["glossaryTerm"])?, optional(&targets.pii_tag, &["tag"])?];
    let properties =
        |list: Vec<Text>| list.iter().map(|it| urn(it, &["structuredProperty"])).collect();
    Ok(Section {
        detectors: detectors.unwrap_or_default(),
        owner: optional(&targets.owner, &["corpuser", "corpGroup"])?,
        pii_labels: labels.into_iter().flatten().collect(),
        properties: targets.properties.map(properties).transpose()?,
        assertions: targets.assertions,
        goals: targets.coverage.into_iter().flatten().map(goal).collect::<Result<_, _>>()?,
    })
}

fn waiver(entry: &Spanned<WaiverFile>) -> Result<Waiver, Fault> {
    let WaiverFile { id, kind, urn, domain, reason, expires } = &entry.value;
    if id.is_none() && urn.is_none() && domain.is_none() {
        let help = "add `id`, `urn` or `domain`; for a whole kind, switch its detector off";
        return Err(fault(entry, "this waiver does not say what it covers", help));
    }
    let is_id = |text: &str| text.len() == 12 && text.chars().all(|c| c.is_ascii_hexdigit());
    if let Some(id) = id.as_ref().filter(|id| !is_id(id)) {
        let message = format!("`{id}` is not a finding's id");
        return Err(fault(entry, message, "copy its 12 characters from `hedgerow scan`"));
    }
    if reason.value.trim().is_empty() {
        return Err(fault(reason, "the reason is empty", "say why the gap can stay"));
    }
    let midnight = || TimeZone::UTC.to_timestamp(expires.value.parse::<Date>().ok()?.into()).ok();
    let expires = expires.value.parse::<Timestamp>().ok().or_else(midnight).ok_or_else(|| {
        let message = format!("`{}` is not a date", expires.value);
        fault(expires, message, "write it like 2027-03-01 or 2027-03-01T09:00:00+01:00")
    })?;
    Ok(Waiver {
        id: id.as_ref().map(|id| id.to_lowercase()),
        kind: *kind,
        urn: optional(urn, &["dataset"])?,
        domain: optional(domain, &["domain"])?,
        reason: reason.value.clone(),
        expires,
    })
}

fn optional(text: &Option<Text>, types: &[&str]) -> Result<Option<Urn>, Fault> {
    text.as_ref().map(|text| urn(text, types)).transpose()
}

fn urn(text: &Text, types: &[&str]) -> Result<Urn, Fault> {
    let written = text.value.trim();
    Urn::parse(written).ok().filter(|urn| types.contains(&urn.entity_type())).ok_or_else(|| {
        let help = match (types.first(), written.rsplit(':').next()) {
            (Some(&wanted), Some(id)) if wanted != "dataset" => {
                format!("did you mean `urn:li:{wanted}:{id}`?")
            }
            _ => "copy it whole from DataHub, and put it in quotes".to_owned(),
        };
        fault(text, format!("`{written}` is not the URN of a {}", types.join(" or ")), help)
    })
}

fn fault<T>(at: &Spanned<T>, message: impl Into<String>, help: impl Into<String>) -> Fault {
    let (line, column) = (at.referenced.line(), at.referenced.column());
    Fault { line, column, message: message.into(), help: Some(help.into()) }
}

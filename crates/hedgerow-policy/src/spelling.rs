//! Values that a policy compares with the catalog's. A misspelt one matches nothing, and so would
//! protect nothing without a word.

use hedgerow_model::Urn;

use crate::PolicyError;
use crate::error::{Place, suggestion};
use crate::format::At;

/// DataHub's `FabricType`.
const ENVIRONMENTS: [&str; 17] = [
    "PROD", "PRD", "DEV", "TEST", "TST", "QA", "UAT", "EI", "PRE", "STG", "NON_PROD", "CORP",
    "RVW", "SIT", "SBX", "SANDBOX", "CERT",
];

/// The entity types that lineage can lead to.
const IN_LINEAGE: &str = "dataset dashboard chart dataJob dataProcess dataProcessInstance notebook \
    metric semanticModel mlModel mlModelGroup mlModelDeployment mlFeature mlFeatureTable \
    mlPrimaryKey aiAgent api";
/// The other types, less DataHub's own settings.
const OUTSIDE_LINEAGE: &str = "container dataFlow dataPlatform dataPlatformInstance dataProduct \
    dataContract domain tag glossaryTerm glossaryNode structuredProperty businessAttribute \
    schemaField corpuser corpGroup role application service repository document query assertion \
    incident form test post";
/// Those whose id is a tuple, like `(looker,revenue)`.
const KEYED_BY_TUPLE: &str = "dashboard chart dataJob dataFlow mlModel mlModelGroup mlFeature";

/// Long enough that a name one or two letters away is no other platform.
const PLATFORMS: [&str; 6] =
    ["snowflake", "bigquery", "redshift", "databricks", "postgres", "clickhouse"];

/// Every host's tools are given Claude Code's names before a rule sees them.
const TOOLS: &[&str] = &[
    "Bash",
    "PowerShell",
    "Monitor",
    "Write",
    "Edit",
    "MultiEdit",
    "NotebookEdit",
    "apply_patch",
    "Read",
    "Grep",
    "Glob",
    "WebFetch",
    "WebSearch",
    "Agent",
    "Task",
    "Skill",
    "ConfigChange",
];

/// The text without the blanks around it, unless a word processor or a bad encoding has marked it.
pub(crate) fn plain(text: &str, place: Place) -> Result<&str, PolicyError> {
    const QUOTES: [char; 8] = ['“', '”', '„', '‘', '’', '‚', '«', '»'];
    let text = text.trim();
    let is_unseen = |c: &char| {
        c.is_whitespace() && *c != ' '
            || matches!(
                c,
                '\u{AD}' | '\u{200B}'..='\u{200F}' | '\u{2060}' | '\u{FEFF}' | '\u{FFFD}'
            )
    };
    if text.is_empty() {
        Err(place.error("this value is empty"))
    } else if text.starts_with(QUOTES) || text.ends_with(QUOTES) {
        Err(place.error(format!("{text} is in curly quotes")).help("use straight ones"))
    } else if let Some(unseen) = text.chars().find(is_unseen) {
        let message = format!("`{text}` holds the character U+{:04X}", u32::from(unseen));
        Err(place.error(message).help("type the value again, on one line"))
    } else {
        Ok(text)
    }
}

pub fn is_environment(name: &str) -> bool {
    ENVIRONMENTS.iter().any(|known| known.eq_ignore_ascii_case(name))
}

pub(crate) fn unknown_environment(name: &str, place: Place) -> PolicyError {
    place.unknown("environment", name, &ENVIRONMENTS)
}

/// `None` for a known tool. Hosts add tools, so another name is not known to be a mistake.
pub(crate) fn tool_advice(name: &str) -> Option<String> {
    let lower = name.to_lowercase();
    let is_mcp = lower.strip_prefix("mcp__").is_some_and(|rest| rest.contains("__"));
    if is_mcp || TOOLS.iter().any(|known| known.eq_ignore_ascii_case(name)) {
        None
    } else if lower.starts_with("mcp") {
        Some("write it as mcp__SERVER__TOOL".to_owned())
    } else {
        Some(suggestion(name, TOOLS))
    }
}

pub(crate) fn entity_types() -> Vec<&'static str> {
    IN_LINEAGE.split(' ').chain(OUTSIDE_LINEAGE.split(' ')).collect()
}

/// Anyone can add a platform to DataHub, so only a near miss is known to be a mistake.
pub(crate) fn check_platform(name: &str, place: Place) -> Result<(), PolicyError> {
    let lower = name.to_lowercase();
    let is_near = |known: &&str| (1..=2).contains(&strsim::damerau_levenshtein(known, &lower));
    match lower.strip_prefix("urn:li:dataplatform:").or(PLATFORMS.into_iter().find(is_near)) {
        Some(meant) => Err(place.unknown("platform", name, &[]).help(did_you_mean(meant))),
        None => Ok(()),
    }
}

pub(crate) fn critical_urn(text: &At<String>) -> Result<Urn, PolicyError> {
    let urn = urn_of_type(text, None)?;
    if IN_LINEAGE.split(' ').any(|known| known == urn.entity_type()) {
        return Ok(urn);
    }
    let error = text.place.error(format!("lineage never leads to a {}", urn.entity_type()));
    Err(error.help("list its dashboards, charts, tables or jobs"))
}

pub(crate) fn urn_of_type(text: &At<String>, wanted: Option<&str>) -> Result<Urn, PolicyError> {
    let (written, place) = (plain(&text.value, text.place)?, text.place);
    let error = match (Urn::parse(written), wanted) {
        (Ok(urn), Some(wanted)) if urn.entity_type() != wanted => {
            place.error(format!("`{written}` is not the URN of a {wanted}"))
        }
        (Ok(urn), _) => return check_parts(&urn, place).map(|()| urn),
        (Err(cause), _) => place.error(cause.to_string()),
    };
    let id = written.rsplit(':').next().unwrap_or(written);
    Err(error.help(
        wanted.map_or(COPY_IT.to_owned(), |wanted| did_you_mean(&format!("urn:li:{wanted}:{id}"))),
    ))
}

const COPY_IT: &str = "copy it whole from DataHub, and put it in quotes";

fn check_parts(urn: &Urn, place: Place) -> Result<(), PolicyError> {
    let (kind, id, types) = (urn.entity_type(), urn.id(), entity_types());
    let is_tuple = id.starts_with('(');
    let fault = |problem: &str, help| Err(place.error(format!("`{urn}` {problem}")).help(help));
    if !types.contains(&kind) {
        return Err(place.unknown("entity type", kind, &types));
    }
    // As when a dash or a comma is left out, or a list's commas are kept on separate lines.
    if !is_tuple && id.contains("urn:li:") {
        return fault("holds more than one URN", "give each its own line, beginning with a dash");
    }
    if !is_tuple && (id.contains(',') || id.contains("# ") || id.ends_with([';', '"', '\'', ']'])) {
        return fault("runs on past its end", "give each URN its own line, with nothing after it");
    }
    if urn.parts().iter().any(|part| part.trim() != *part) {
        return fault("has a space beside a comma, a colon or a bracket", "remove the space");
    }
    if KEYED_BY_TUPLE.split(' ').any(|keyed| keyed == kind) && urn.parts().len() < 2 {
        return fault("lacks its tool or platform, as in (looker,revenue)", COPY_IT);
    }
    match urn.dataset() {
        Some(key) if !ENVIRONMENTS.contains(&key.environment) => {
            Err(unknown_environment(key.environment, place))
        }
        Some(key) => check_platform(key.platform, place),
        None => Ok(()),
    }
}

fn did_you_mean(meant: &str) -> String {
    format!("did you mean `{meant}`?")
}

pub(crate) fn filled(text: &At<String>, key: &str) -> Result<String, PolicyError> {
    match text.value.trim() {
        "" => Err(text.place.error(format!("`{key}` is empty"))),
        value => Ok(value.to_owned()),
    }
}

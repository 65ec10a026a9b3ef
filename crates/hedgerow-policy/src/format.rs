//! The policy file as it is written. The comments here become the JSON Schema's descriptions.

use std::borrow::Cow;
use std::fmt;

use hedgerow_model::{Confidence, Mode, Risk, Verdict};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_saphyr::Spanned;
use serde_with::{As, DefaultOnNull, Map, Same};

use crate::PolicyError;
use crate::error::Place;
use crate::field::Field;

/// The boundary of one workspace, and the rules that hold it.
#[serde_with::apply(Vec => #[serde(default)])]
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "hedgerow policy")]
pub(crate) struct PolicyFile {
    /// The version of this format. Any 1.x is read.
    pub policy_version: Option<At<String>>,
    /// Names this workspace in the audit trail.
    pub workspace_id: At<String>,
    /// Whether calls are stopped, or only recorded.
    #[serde(default)]
    pub mode: Mode,
    /// The client's name, as answers show it.
    pub active_client: At<String>,
    /// The client's DataHub domain. It is always inside the boundary.
    #[serde(default, deserialize_with = "present")]
    pub active_domain: Option<At<String>>,
    /// The domains inside the boundary, with their sub-domains.
    #[serde(deserialize_with = "ListOrBlank::deserialize")]
    pub allowed_domains: Vec<At<String>>,
    /// Where changes need no prompt. Without this key, everywhere but PROD and PRD.
    #[serde(default, deserialize_with = "present")]
    pub allowed_environments: Option<Vec<String>>,
    /// Tags that make an asset sensitive, beside those that plainly mean personal data.
    pub sensitive_tags: Vec<At<String>>,
    /// Glossary terms that make an asset sensitive, beside those that plainly mean personal data.
    pub protected_terms: Vec<At<String>>,
    /// Dashboards and tables. A change within two hops upstream of one asks.
    pub critical_downstream: Vec<At<String>>,
    /// Corrections to the catalog's environments. The first that matches a name applies.
    pub environments: Vec<EnvironmentFile>,
    /// This client's own servers and buckets. Your `clients.yaml` comes first.
    pub connections: Vec<ClaimFile>,
    /// What to do about a read of a name that the catalog cannot place.
    #[serde(default)]
    pub unknown_reads: UnknownReads,
    /// How long a server's answer may allow calls while the server is down, such as `15m`.
    #[serde(default, deserialize_with = "present")]
    pub max_evidence_age: Option<At<String>>,
    /// Which assets a session's record in DataHub may name.
    #[serde(default)]
    pub write_back: WriteBack,
    /// Whether the built-in rules apply. Those about tampering and unknowns always do.
    #[serde(default, deserialize_with = "present")]
    pub extends_builtin: Option<bool>,
    /// More rules. One with a built-in rule's id replaces that rule.
    pub rules: Vec<RuleFile>,
    /// Each softens one ask rule, for one asset or domain, for a time.
    #[serde(deserialize_with = "ListOrBlank::deserialize")]
    pub exceptions: Vec<ExceptionFile>,
}

/// The one key that every version of the format has.
#[derive(Deserialize)]
pub(crate) struct Header {
    pub policy_version: At<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum UnknownReads {
    #[default]
    Allow,
    Ask,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum WriteBack {
    /// Link and name every asset that the session touched.
    All,
    /// Link and name only this client's assets.
    #[default]
    Own,
    /// Write nothing to DataHub.
    Off,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Environment")]
pub(crate) struct EnvironmentFile {
    /// A regular expression for the whole of an asset's name.
    #[serde(rename = "match")]
    pub pattern: At<String>,
    /// Such as DEV or PROD.
    pub env: At<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Rule")]
pub(crate) struct RuleFile {
    pub id: At<String>,
    pub title: Option<String>,
    /// A note for whoever reads the policy.
    #[serde(rename = "description")]
    pub _description: Option<String>,
    #[serde(default, deserialize_with = "present")]
    pub decision: Option<Verdict>,
    pub risk: Option<Risk>,
    /// Names found with less confidence than this are passed over.
    pub min_confidence: Option<Confidence>,
    pub enabled: Option<bool>,
    /// Who should answer when this rule asks.
    #[serde(default, deserialize_with = "present")]
    pub required_approver: Option<String>,
    /// Conditions that must all hold. Without it, a built-in rule keeps whatever is not restated.
    #[serde(default, deserialize_with = "present")]
    pub when: Option<ByField<TestsFile>>,
    /// Why the call was stopped. It may hold placeholders such as {asset.name}.
    pub explanation: Option<At<String>>,
    /// What to do instead. It may hold placeholders.
    pub remediation: Option<At<String>>,
    #[serde(default)]
    pub examples: ExamplesFile,
}

/// Field values that the rule must and must not match, checked whenever the policy loads.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
#[schemars(rename = "Examples")]
pub(crate) struct ExamplesFile {
    #[serde(rename = "match")]
    pub matching: Vec<At<ByField<Operand>>>,
    pub no_match: Vec<At<ByField<Operand>>>,
}

/// Operators for one field. All that are given must hold.
#[serde_with::apply(Option => #[serde(deserialize_with = "present")])]
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
#[schemars(rename = "Operators")]
pub(crate) struct TestsFile {
    pub equals: Option<At<Operand>>,
    pub not_equals: Option<At<Operand>>,
    #[serde(rename = "in")]
    pub among: Option<At<Operand>>,
    pub not_in: Option<At<Operand>>,
    pub intersects: Option<At<Operand>>,
    pub not_intersects: Option<At<Operand>>,
    /// A regular expression for the whole value.
    pub matches: Option<At<Operand>>,
    pub gte: Option<At<Operand>>,
    pub lte: Option<At<Operand>>,
    /// Whether the value is known and not empty.
    pub exists: Option<At<Operand>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Exception")]
pub(crate) struct ExceptionFile {
    /// An ask rule.
    pub rule_id: At<String>,
    pub scope: At<ScopeFile>,
    /// A time with an offset, such as 2027-03-01T00:00:00Z.
    pub expires_at: At<String>,
    /// Who agreed to it.
    pub approver: At<String>,
    #[serde(default)]
    pub reason: String,
}

/// Exactly one of the two keys.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "ExceptionScope")]
pub(crate) struct ScopeFile {
    pub urn: Option<At<String>>,
    pub domain: Option<At<String>>,
}

/// A value, or the name of one of the policy's lists, such as `$sensitive_tags`.
#[derive(Clone, Debug, JsonSchema)]
#[schemars(untagged)]
pub(crate) enum Operand {
    Flag(bool),
    Number(u64),
    Text(String),
    List(Vec<String>),
}

/// A value and where it was written.
pub struct At<T> {
    pub value: T,
    pub place: Place,
}

/// A mapping whose keys name fields, in the order written.
pub(crate) struct ByField<T>(pub Vec<(At<String>, T)>);

/// The JSON Schema that editors use to complete and check a policy file.
pub fn json_schema() -> serde_json::Value {
    let settings = schemars::generate::SchemaSettings::draft07();
    settings.into_generator().into_root_schema_for::<PolicyFile>().to_value()
}

/// Keeps a key that was left blank from passing for one that was left out.
fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(from: D) -> Result<Option<T>, D::Error> {
    T::deserialize(from).map(Some)
}

/// A list whose entries have all been commented out is empty, where that only tightens the policy.
type ListOrBlank = As<DefaultOnNull>;

impl<'de, T: Deserialize<'de>> Deserialize<'de> for At<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let spanned = Spanned::<T>::deserialize(from)?;
        Ok(Self { value: spanned.value, place: spanned.referenced.into() })
    }
}

impl<T: JsonSchema> JsonSchema for At<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        generator.subschema_for::<T>()
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for ByField<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        As::<Map<Same, Same>>::deserialize(from).map(Self)
    }
}

impl<T: JsonSchema> JsonSchema for ByField<T> {
    fn schema_name() -> Cow<'static, str> {
        format!("{}ByField", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let value = generator.subschema_for::<T>();
        let described = |field: &Field| {
            let schema = json_schema!({ "description": field.meaning(), "allOf": [value] });
            (field.name().to_owned(), schema.to_value())
        };
        let properties: serde_json::Map<_, _> = Field::ALL.iter().map(described).collect();
        json_schema!({ "type": "object", "properties": properties, "additionalProperties": false })
    }
}

impl<'de> Deserialize<'de> for Operand {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        struct AnyOperand;

        impl<'de> Visitor<'de> for AnyOperand {
            type Value = Operand;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("text, a whole number, true, false or a list")
            }

            fn visit_bool<E: de::Error>(self, flag: bool) -> Result<Operand, E> {
                Ok(Operand::Flag(flag))
            }

            fn visit_u64<E: de::Error>(self, number: u64) -> Result<Operand, E> {
                Ok(Operand::Number(number))
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Operand, E> {
                Ok(Operand::Text(text.to_owned()))
            }

            fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Operand, A::Error> {
                let items = std::iter::from_fn(|| list.next_element().transpose());
                items.collect::<Result<_, _>>().map(Operand::List)
            }
        }

        from.deserialize_any(AnyOperand)
    }
}

impl Field {
    pub(crate) fn parse(name: &At<String>) -> Result<Self, PolicyError> {
        Self::named(&name.value)
            .ok_or_else(|| name.place.unknown("field", &name.value, &Self::names()))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Connection")]
pub struct ClaimFile {
    /// KIND://PLACE[/DATABASE[/SCHEMA]], with no user or password. `*` stands for any text.
    pub at: At<String>,
    /// Such as DEV. The default is PROD.
    pub env: Option<At<String>>,
}

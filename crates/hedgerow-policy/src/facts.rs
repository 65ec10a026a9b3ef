//! The value of each field for one subject of a call.

use hedgerow_model::{
    Action, Asset, Basis, DEVELOPMENT, Intent, Label, LineagePath, Lookup, Placement, Subject,
    Tampering, Target, Touch, Unreadable, Urn,
};

use crate::field::{Field, Value};
use crate::{Policy, UnknownReads};

/// One thing that the rules are tried on.
#[derive(Clone, Copy)]
pub(crate) struct Facts<'a> {
    pub policy: &'a Policy,
    pub action: &'a Action,
    pub hook_event: &'a str,
    /// With its index among the action's touches.
    pub touch: Option<(usize, &'a Touch)>,
    pub about: About<'a>,
    pub placement: Option<&'a Placement>,
}

#[derive(Clone, Copy)]
pub(crate) enum About<'a> {
    /// A call that names no data.
    Call,
    Asset(&'a Asset),
    NotFound,
    /// Candidates that disagree, described.
    Ambiguous(&'a str),
    /// Why the lookup failed.
    Failed(&'a str),
    Unreadable(&'a Unreadable),
    Tampering(&'a Tampering),
}

impl<'a> Facts<'a> {
    pub(crate) fn about(self, about: About<'a>) -> Self {
        Self { about, ..self }
    }

    pub(crate) fn value(&self, field: Field) -> Value<'a> {
        match (field.describes_asset(), self.touch) {
            (true, Some((_, touch))) => self.touch_value(field, touch),
            (true, None) => Value::Inapplicable,
            (false, _) => self.action_value(field),
        }
    }

    fn action_value(&self, field: Field) -> Value<'a> {
        let (intent, executes) = match (self.touch, self.about) {
            (Some((_, touch)), _) => (Some(touch.intent), Some(touch.executes)),
            (_, About::Unreadable(part)) => (Some(Intent::Unknown), Some(part.executes)),
            _ => (None, None),
        };
        match field {
            Field::PlacedBy => Value::text(self.placement.map_or("none", |it| it.kind.into_str())),
            Field::Address => match self.placement.and_then(|it| it.address.as_ref()) {
                Some(address) => Value::Text(address.to_string().into()),
                None => Value::Unknown,
            },
            Field::ServerKind => Value::text_if_known(
                self.placement.and_then(|it| Some(it.address.as_ref()?.kind.into_str())),
            ),
            Field::Folder => {
                Value::text_if_known(self.placement.and_then(|it| it.folder.as_ref()?.to_str()))
            }
            Field::ToolName => Value::text(&self.action.tool_name),
            Field::ToolKind => Value::text(self.action.tool_kind.into_str()),
            Field::HookEvent => Value::text(self.hook_event),
            Field::Intent => intent.map_or(Value::Unknown, |intent| {
                let codegen = (executes == Some(false)).then_some("codegen");
                Value::list([intent.into_str()].into_iter().chain(codegen))
            }),
            Field::Executes => executes.map_or(Value::Unknown, Value::Flag),
            Field::IsSensitive => Value::Flag(intent.is_some_and(Intent::changes)),
            Field::Unreadable => Value::Flag(matches!(self.about, About::Unreadable(_))),
            Field::Tampers => Value::Flag(matches!(self.about, About::Tampering(_))),
            Field::TargetPaths => Value::List(
                self.action.target_paths.iter().map(|it| it.to_string_lossy()).collect(),
            ),
            _ => workspace_value(field, self.policy),
        }
    }

    fn touch_value(&self, field: Field, touch: &'a Touch) -> Value<'a> {
        match (field, self.asset()) {
            (Field::Name, _) => Value::Text(self.name().into()),
            (Field::Confidence, _) => Value::text(touch.confidence.into_str()),
            (Field::Extractor, _) => Value::text(&touch.extractor),
            (Field::Resolved, asset) => Value::Flag(asset.is_some()),
            (Field::Status, _) => Value::text(match self.about {
                About::Asset(asset) if asset.is_inferred() => "inferred",
                About::Asset(_) => "resolved",
                About::Ambiguous(_) => "ambiguous",
                About::Failed(_) => "lookup_failed",
                _ => "not_found",
            }),
            (_, Some(asset)) => self.placement_value(field, asset, touch),
            (_, None) => Value::Inapplicable,
        }
    }

    /// What is known even of an asset that was only placed by its neighbours.
    fn placement_value(&self, field: Field, asset: &'a Asset, touch: &Touch) -> Value<'a> {
        let policy = self.policy;
        let domain = policy.deciding_domain(asset);
        let placed = asset.environment.as_deref().filter(|_| self.is_ours().is_some());
        let environment = placed.or_else(|| policy.environment(asset));
        match field {
            Field::Kind => Value::text(asset.urn.entity_type()),
            Field::Platform => Value::text_if_known(asset.urn.dataset().map(|key| key.platform)),
            Field::DomainUrn => Value::text_if_known(domain.map(|domain| domain.urn.as_str())),
            Field::DomainName => Value::text_if_known(domain.map(|domain| domain.name.as_str())),
            Field::InDomain => {
                self.is_ours().or(policy.boundary(asset)).map_or(Value::Unknown, Value::Flag)
            }
            Field::Environment => Value::text_if_known(environment),
            Field::Production if placed == Some(DEVELOPMENT) => Value::Flag(false),
            Field::Sensitive if asset.is_inferred() && self.sensitivity().is_some() => {
                Value::Flag(true)
            }
            Field::Production => Value::Flag(match environment {
                Some(environment) => policy.is_production(environment),
                // Filing something under a domain changes no data. Deleting the domain does harm.
                None => asset.urn.entity_type() != "domain" || touch.intent == Intent::Destructive,
            }),
            Field::CriticalCount => self
                .critical_paths()
                .map_or(Value::Unknown, |paths| Value::Number(paths.len() as u64)),
            _ if asset.is_inferred() => Value::Inapplicable,
            _ => self.catalogued_value(field, asset),
        }
    }

    fn catalogued_value(&self, field: Field, asset: &'a Asset) -> Value<'a> {
        fn labels<'a>(labels: impl IntoIterator<Item = &'a Label>) -> Value<'a> {
            Value::list(labels.into_iter().flat_map(Label::meanings).map(Urn::as_str))
        }
        match field {
            Field::Urn => Value::text(asset.urn.as_str()),
            Field::Owners => Value::list(asset.owners.iter().map(Urn::as_str)),
            Field::Tags => labels(&asset.tags),
            Field::AllTags => labels(asset.all_tags()),
            Field::Terms => labels(&asset.terms),
            Field::AllTerms => labels(asset.all_terms()),
            Field::Sensitive => match self.policy.is_sensitive(asset) {
                false if asset.basis == Basis::Stub => Value::Unknown,
                sensitive => Value::Flag(sensitive),
            },
            Field::Lifecycle if asset.deprecation.is_some() => Value::text("deprecated"),
            Field::Lifecycle => Value::text(if asset.removed { "removed" } else { "active" }),
            _ => Value::Unknown,
        }
    }

    /// What its connection or its folder says, where that decides.
    fn is_ours(&self) -> Option<bool> {
        self.placement?.is_ours
    }

    pub(crate) fn sensitivity(&self) -> Option<&'static str> {
        self.placement?.sensitivity
    }

    pub(crate) fn asset(&self) -> Option<&'a Asset> {
        match self.about {
            About::Asset(asset) => Some(asset),
            _ => None,
        }
    }

    fn name(&self) -> String {
        match (self.about, self.touch) {
            (About::Asset(asset), _) => asset.name.clone(),
            (About::Tampering(tampering), _) => tampering.target.clone(),
            (_, Some((_, Touch { target: Target::Urn(urn), .. }))) => urn.short_name().to_owned(),
            (_, Some((_, touch))) => touch.target.to_string(),
            _ => String::new(),
        }
    }

    /// `None` if the lineage is not known.
    pub(crate) fn critical_paths(&self) -> Option<&'a [LineagePath]> {
        match &self.asset()?.critical_paths {
            _ if self.policy.critical_downstream.is_empty() => Some(&[]),
            Some(Lookup::Found(paths)) => Some(paths),
            Some(Lookup::Absent) => Some(&[]),
            _ => None,
        }
    }

    pub(crate) fn matched_tags(&self) -> Vec<&'a str> {
        self.policy.marks(self.asset().into_iter().flat_map(Asset::all_tags))
    }

    pub(crate) fn matched_terms(&self) -> Vec<&'a str> {
        self.policy.marks(self.asset().into_iter().flat_map(Asset::all_terms))
    }

    pub(crate) fn sensitive_columns(&self) -> Vec<String> {
        self.asset().map(|asset| self.policy.sensitive_columns(asset)).unwrap_or_default()
    }

    pub(crate) fn paths(&self) -> Vec<String> {
        match self.about {
            About::Tampering(tampering) => vec![tampering.target.clone()],
            _ => self.action.target_paths.iter().map(|path| path.display().to_string()).collect(),
        }
    }

    pub(crate) fn cause(&self) -> &'a str {
        let cause = match self.about {
            About::Ambiguous(cause) | About::Failed(cause) => cause,
            About::Unreadable(Unreadable { cause, .. })
            | About::Tampering(Tampering { cause, .. }) => cause,
            _ => "",
        };
        cause.trim_end_matches('.')
    }

    pub(crate) fn subject(&self) -> Subject {
        let asset = self.asset();
        let placed = asset.filter(|asset| !self.policy.only_guesses_ours(asset));
        let domain = placed.and_then(|asset| self.policy.deciding_domain(asset));
        let catalogued = asset.filter(|asset| !asset.is_inferred());
        Subject {
            touch: self.touch.map(|(index, _)| index),
            name: self.name(),
            urns: catalogued.map(|asset| asset.urn.clone()).into_iter().collect(),
            client: domain.map(|domain| domain.name.clone()),
            domain: domain.map(|domain| domain.urn.clone()),
            foreign: domain.is_some_and(|it| !self.is_ours().unwrap_or(self.policy.allows(it))),
            placed_by: self.placement.map(|it| it.how.clone()),
            development: self.placement.and_then(|it| Some(it.development.as_ref()?.to_string())),
            inferred_from: asset.and_then(Asset::inferred_from),
            sensitive_columns: self.sensitive_columns(),
            lineage: self.critical_paths().unwrap_or_default().to_vec(),
        }
    }
}

pub(crate) fn workspace_value(field: Field, policy: &Policy) -> Value<'_> {
    match field {
        Field::Mode => Value::text(policy.mode.into_str()),
        Field::ActiveClient => Value::text(&policy.active_client),
        Field::ActiveDomain => Value::text_if_known(policy.active_domain.as_ref().map(Urn::as_str)),
        Field::AllowedDomains => Value::list(policy.allowed_domains.iter().map(Urn::as_str)),
        Field::AllowedEnvironments => {
            Value::list(policy.allowed_environments.iter().flatten().map(String::as_str))
        }
        Field::UnknownReads => Value::text(match policy.unknown_reads {
            UnknownReads::Allow => "allow",
            UnknownReads::Ask => "ask",
        }),
        _ => Value::Unknown,
    }
}

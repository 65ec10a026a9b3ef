//! The fields that a rule may test. Nothing outside this table can be named.

use std::borrow::Cow;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Type {
    Flag,
    Number,
    Text,
    /// Text that is one of these words.
    Word(&'static [&'static str]),
    List,
    /// A list of these words. `equals` and `in` ask whether it holds one.
    Words(&'static [&'static str]),
}

#[derive(Clone, Debug)]
pub(crate) enum Value<'a> {
    /// A fact about an asset that was not found. No operator holds for it, not even `exists`.
    Inapplicable,
    Unknown,
    Flag(bool),
    Number(u64),
    Text(Cow<'a, str>),
    List(Vec<Cow<'a, str>>),
}

const INTENTS: Type =
    Type::Words(&["read", "search", "codegen", "write", "mutate", "destructive", "unknown"]);
const STATUSES: Type =
    Type::Word(&["resolved", "inferred", "not_found", "ambiguous", "lookup_failed"]);
const TOOL_KINDS: Type =
    Type::Word(&["shell", "file_write", "file_edit", "mcp_catalog", "mcp", "other"]);

macro_rules! fields {
    ($($variant:ident $name:literal $type:expr, $meaning:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Field { $($variant,)* }

        impl Field {
            pub(crate) const ALL: &[Self] = &[$(Self::$variant,)*];

            pub(crate) fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            pub(crate) fn value_type(self) -> Type {
                match self { $(Self::$variant => $type,)* }
            }

            pub(crate) fn meaning(self) -> &'static str {
                match self { $(Self::$variant => $meaning,)* }
            }
        }
    };
}

fields! {
    Urn "asset.urn" Type::Text, "Its URN";
    Name "asset.name" Type::Text, "Its name in the catalog, else the completed name from the call";
    Kind "asset.kind" Type::Text, "Its entity type, such as dataset or dashboard";
    Platform "asset.platform" Type::Text, "A dataset's platform, such as snowflake";
    Confidence "asset.confidence" Type::Word(&["exact", "high", "medium", "low"]), "How sure it is that the call names data";
    Extractor "asset.extractor" Type::Text, "What found the name, such as sql or mcp";
    Status "asset.status" STATUSES, "How the lookup ended";
    Resolved "asset.resolved" Type::Flag, "It is catalogued, or placed by its schema, database or bucket";
    DomainUrn "asset.domain_urn" Type::Text, "Its domain; of several, one outside the boundary";
    DomainName "asset.domain_name" Type::Text, "That domain's name";
    InDomain "asset.in_domain" Type::Flag, "All its domains are inside the boundary; unknown if it has none";
    Owners "asset.owners" Type::List, "Its owners";
    Tags "asset.tags" Type::List, "Tags on it or a sibling";
    AllTags "asset.all_tags" Type::List, "Those, and the tags on columns";
    Terms "asset.terms" Type::List, "Terms on it or a sibling, and the terms that they are a kind of";
    AllTerms "asset.all_terms" Type::List, "Those, and the terms on columns";
    Sensitive "asset.sensitive" Type::Flag, "It or a column has a label that means personal data, a sensitive tag or a protected term";
    Lifecycle "asset.lifecycle" Type::Word(&["active", "deprecated", "removed"]), "Whether it is deprecated, or else soft-deleted";
    Environment "asset.environment" Type::Text, "Its environment, after the policy's corrections";
    Production "asset.production" Type::Flag, "Its environment is production, or is not known";
    CriticalCount "asset.downstream_critical_count" Type::Number, "Critical assets within two hops downstream";
    PlacedBy "connection.status" Type::Word(&["claimed", "shared", "local", "unclaimed", "unreadable", "folder", "none"]), "What is known of its connection; folder for a file";
    Address "connection.address" Type::Text, "Such as postgres://db.acme.example:5432/app";
    ServerKind "connection.kind" Type::Text, "How its address begins, such as postgres";
    Folder "folder.path" Type::Text, "For another client's file, their listed folder that holds it";
    ToolName "action.tool_name" Type::Text, "The tool, such as Bash";
    ToolKind "action.tool_kind" TOOL_KINDS, "The kind of tool";
    HookEvent "action.hook_event" Type::Text, "The host's event, such as PreToolUse";
    Intent "action.intent" INTENTS, "What happens to the asset, with codegen added if it is only being written down";
    Executes "action.executes" Type::Flag, "It runs now";
    IsSensitive "action.is_sensitive" Type::Flag, "The intent is write, mutate or destructive";
    Unreadable "action.unreadable" Type::Flag, "This part of the call could not be read";
    Tampers "action.targets_zence_config" Type::Flag, "It changes the guard's policy, state or hooks";
    TargetPaths "action.target_paths" Type::List, "The absolute paths that the call writes, moves or removes";
    Mode "workspace.mode" Type::Word(&["enforce", "audit", "demo"]), "The policy's mode";
    ActiveClient "workspace.active_client" Type::Text, "The policy's client";
    ActiveDomain "workspace.active_domain" Type::Text, "The policy's domain";
    AllowedDomains "workspace.allowed_domains" Type::List, "The domains inside the boundary";
    AllowedEnvironments "workspace.allowed_environments" Type::List, "Where changes need no prompt";
    UnknownReads "workspace.unknown_reads" Type::Word(&["allow", "ask"]), "The policy's setting";
}

impl Field {
    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|field| field.name() == name)
    }

    pub(crate) fn names() -> Vec<&'static str> {
        Self::ALL.iter().map(|field| field.name()).collect()
    }

    /// For a field that holds URNs: their entity type, if they all have the same one.
    pub(crate) fn urn_type(self) -> Option<Option<&'static str>> {
        match self {
            Self::Urn | Self::Owners => Some(None),
            Self::Tags | Self::AllTags => Some(Some("tag")),
            Self::Terms | Self::AllTerms => Some(Some("glossaryTerm")),
            Self::DomainUrn | Self::ActiveDomain | Self::AllowedDomains => Some(Some("domain")),
            _ => None,
        }
    }

    /// Whether it is one of the catalog's facts, and not about the name or its lookup.
    pub(crate) fn needs_found_asset(self) -> bool {
        use Field::{Confidence, Extractor, Name, Resolved, Status};
        self.describes_asset() && !matches!(self, Name | Confidence | Extractor | Status | Resolved)
    }

    pub(crate) fn describes_connection(self) -> bool {
        matches!(self, Self::PlacedBy | Self::Address | Self::ServerKind | Self::Folder)
    }

    pub(crate) fn describes_asset(self) -> bool {
        self.name().starts_with("asset.")
    }
}

impl Type {
    pub(crate) fn describe(self) -> String {
        match self {
            Self::Flag => "true or false".to_owned(),
            Self::Number => "a number".to_owned(),
            Self::Text => "text".to_owned(),
            Self::Word(words) => format!("one of {}", words.join(", ")),
            Self::List => "a list".to_owned(),
            Self::Words(words) => format!("a list of {}", words.join(", ")),
        }
    }
}

impl<'a> Value<'a> {
    pub(crate) fn text(text: &'a str) -> Self {
        Self::Text(text.into())
    }

    pub(crate) fn text_if_known(text: Option<&'a str>) -> Self {
        text.map_or(Self::Unknown, Self::text)
    }

    pub(crate) fn list(items: impl IntoIterator<Item = &'a str>) -> Self {
        Self::List(items.into_iter().map(Cow::Borrowed).collect())
    }
}

/// Each field's name, type and meaning, for the manual.
pub fn field_reference() -> Vec<[String; 3]> {
    let row = |field: &Field| {
        [field.name().to_owned(), field.value_type().describe(), field.meaning().to_owned()]
    };
    Field::ALL.iter().map(row).collect()
}

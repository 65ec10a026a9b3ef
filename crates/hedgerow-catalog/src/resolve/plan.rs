//! The ways to read each kind of target, in order. The first step that finds anything decides.

use hedgerow_model::{Intent, NameFilter, Namespace, Pattern, TableName, Target, Touch, Urn};

use super::pattern::Matcher;
use crate::aspects::field_of;
use crate::names::{Name, Space};
use crate::source::NameQuery;

/// No catalogued folder is looked for below this depth.
const DEEPEST_FOLDER: usize = 64;

pub(super) struct Step {
    pub queries: Vec<NameQuery>,
    pub filter: Filter,
    pub outcome: Outcome,
}

/// Which of the datasets that the queries find are really meant.
pub(super) enum Filter {
    /// This entity, which needs no query.
    Entity(Urn),
    /// Tables whose last segments match any of these patterns.
    Ending(Vec<Vec<String>>),
    /// The same, among the names that BigQuery's date shards are collapsed to.
    Shard(Vec<Vec<String>>),
    Whole(String),
    Inside(Space, String),
    /// Tables in this database, and not those in a schema of the same name.
    Database(String),
    Pattern(Box<Matcher>),
    /// The nearest folder that holds the path, and perhaps all that the path holds.
    Path {
        segments: Vec<String>,
        beneath: bool,
    },
}

pub(super) enum Outcome {
    /// Each is a different reading of the name.
    Each,
    /// The same, for a change whose name has no schema, and so may mean a table that dbt lacks.
    EachOrUnlisted(Subject),
    /// All are touched at once.
    Together,
    /// The same, with whatever else the namespace holds.
    Everything(Subject),
    /// All in one namespace are touched at once, and each namespace with this ending is a reading.
    ByNamespace(Subject),
    /// They only show the client and environment of something that is not catalogued.
    Placed(Subject),
}

/// What is asked about, and the namespace whose datasets may show whose it is.
pub(super) struct Subject {
    pub name: String,
    pub namespace: String,
    /// It is one table, and its schema is not known.
    pub is_bare: bool,
}

impl Subject {
    pub(super) fn of(name: &str, namespace: &str) -> Self {
        Self { name: name.to_owned(), namespace: namespace.to_owned(), is_bare: false }
    }
}

/// A target, and the only things about a touch that change how it is read.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Question<'a> {
    target: &'a Target,
    /// Listing a folder or adding to it does not touch the datasets beneath it.
    beneath: bool,
    may_change: bool,
}

impl<'a> Question<'a> {
    pub(crate) fn of(touch: &'a Touch) -> Self {
        let is_path = matches!(touch.target, Target::Path(_));
        let beneath = is_path && !matches!(touch.intent, Intent::Search | Intent::Write);
        let may_change = matches!(touch.target, Target::Table(_)) && touch.intent > Intent::Read;
        Self { target: &touch.target, beneath, may_change }
    }

    pub(crate) fn about(target: &'a Target) -> Self {
        Self { target, beneath: false, may_change: false }
    }

    pub(super) fn steps(self) -> Vec<Step> {
        let shown = self.target.to_string();
        match self.target {
            Target::Table(name) => table(name, self.may_change),
            Target::Namespace(namespace) => placement(namespace, &shown, false),
            Target::Contents(namespace) => {
                let placed = placement(namespace, &shown, false);
                contents(namespace, &shown).into_iter().chain(placed).collect()
            }
            Target::Path(object) => path(&object.segments, self.beneath),
            Target::Urn(urn) => {
                entity(field_of(urn).map_or_else(|| urn.clone(), |(parent, _)| parent))
            }
            Target::Pattern(pattern) => by_pattern(pattern),
            Target::File(_) | Target::Server(_) | Target::Unknown => Vec::new(),
        }
    }
}

fn entity(urn: Urn) -> Vec<Step> {
    let by_name = match Name::of(&urn) {
        Some(Name { space: Space::Table, text, .. }) => table(&TableName::dotted(&text), false),
        Some(Name { space: Space::Path, text, .. }) => {
            path(&text.split('/').map(str::to_owned).collect::<Vec<_>>(), false)
        }
        None => Vec::new(),
    };
    let direct = Step { queries: Vec::new(), filter: Filter::Entity(urn), outcome: Outcome::Each };
    std::iter::once(direct).chain(by_name).collect()
}

fn table(name: &TableName, may_change: bool) -> Vec<Step> {
    let (leaf, parts) = (name.leaf(), name.parts.as_slice());
    if leaf.is_empty() {
        return Vec::new();
    }
    let mut namespace = name.namespace();
    // SQL Server's `db..t` leaves the schema out.
    namespace.schema.take_if(|schema| schema.is_empty());
    let last =
        |count: usize| parts.get(parts.len().saturating_sub(count)..).unwrap_or(parts).join(".");
    let mut steps = Vec::new();
    // A fourth part is a platform instance, or else a linked server that the catalog does not name.
    if parts.len() > 3 {
        steps.push(ending(vec![parts.to_vec()]));
    }
    let (shown, is_bare) = (name.to_string(), namespace.schema.is_none());
    let scope = Subject { is_bare, ..Subject::of(&shown, &namespace.to_string()) };
    let mut by_name = ending(completions(&namespace, leaf));
    match by_name.outcome {
        Outcome::Each if is_bare && may_change => by_name.outcome = Outcome::EachOrUnlisted(scope),
        _ if leaf == "*" => {
            by_name.outcome = Outcome::Everything(Subject { is_bare: false, ..scope })
        }
        _ => {}
    }
    steps.push(by_name);
    if parts.len() == 2 && namespace.database.is_some() {
        steps.push(whole(last(2)));
    }
    if let Some(base) = shard_base(leaf) {
        let collapsed = [base.to_owned(), format!("{base}_yyyymmdd")];
        let patterns: Vec<_> =
            collapsed.iter().flat_map(|leaf| completions(&namespace, leaf)).collect();
        steps.push(Step { filter: Filter::Shard(patterns.clone()), ..ending(patterns) });
    }
    steps.extend(placement(&namespace, &shown, is_bare));
    // A federating engine puts a catalog name of its own before `db.table`.
    if parts.len() > 2 {
        steps.push(whole(last(2)));
    }
    steps
}

fn completions(namespace: &Namespace, leaf: &str) -> Vec<Vec<String>> {
    let qualifiers = match (namespace.database.as_deref(), namespace.schema.as_deref()) {
        (Some(database), None) => vec![vec![database, "*"], vec![database]],
        (database, schema) => vec![database.into_iter().chain(schema).collect()],
    };
    // A quoted part may itself hold dots, which a catalog's name does not tell from separators.
    let complete = |qualifiers: Vec<&str>| {
        qualifiers
            .into_iter()
            .chain([leaf])
            .flat_map(|part| part.split('.'))
            .map(str::to_owned)
            .collect()
    };
    qualifiers.into_iter().map(complete).collect()
}

fn ending(patterns: Vec<Vec<String>>) -> Step {
    let is_wild = |pattern: &Vec<String>| pattern.last().is_some_and(|leaf| leaf.contains('*'));
    let query = |pattern: &Vec<String>| {
        if is_wild(pattern) {
            return inside(Space::Table, pattern);
        }
        let literal = pattern.rsplit(|segment| segment.contains('*')).next().unwrap_or(pattern);
        NameQuery::Named(Space::Table, literal.join("."))
    };
    Step {
        queries: patterns.iter().map(query).collect(),
        outcome: if patterns.iter().any(is_wild) { Outcome::Together } else { Outcome::Each },
        filter: Filter::Ending(patterns),
    }
}

/// Everything that begins as the pattern does, up to its first `*`.
fn inside(space: Space, pattern: &[String]) -> NameQuery {
    let literal = literal_start(pattern);
    let prefix = pattern.get(literal.len()).and_then(|wild| wild.split('*').next()).unwrap_or("");
    let namespace = literal.join(&space.separator().to_string());
    NameQuery::Inside { space, namespace, prefix: prefix.to_owned() }
}

fn literal_start(pattern: &[String]) -> &[String] {
    pattern.split(|segment| segment.contains('*')).next().unwrap_or(pattern)
}

fn whole(name: String) -> Step {
    let queries = vec![NameQuery::Whole(name.clone())];
    Step { queries, filter: Filter::Whole(name), outcome: Outcome::Each }
}

/// `events` for `events_20240131`, `events_2024*` and the partition `events$20240131`.
fn shard_base(leaf: &str) -> Option<&str> {
    let stem = leaf.trim_end_matches('*');
    let base = stem.trim_end_matches(|c: char| c.is_ascii_digit());
    let is_dated = stem.len() < leaf.len() || stem.len() - base.len() == 8 || base.ends_with('$');
    let base = base.strip_suffix(['_', '$']).unwrap_or(base);
    (is_dated && !base.is_empty() && !base.contains('*')).then_some(base)
}

/// The schema if one is named, then the database.
fn scopes(namespace: &Namespace) -> impl Iterator<Item = (String, Filter)> {
    let schema = namespace.schema.as_ref().map(|_| namespace.to_string());
    let schema = schema.map(|schema| (schema.clone(), Filter::Inside(Space::Table, schema)));
    let database = namespace.database.clone().map(|name| (name.clone(), Filter::Database(name)));
    schema.into_iter().chain(database)
}

fn placement(namespace: &Namespace, name: &str, is_bare: bool) -> Vec<Step> {
    let step = |(within, filter): (String, Filter)| {
        placed(Space::Table, filter, Subject { is_bare, ..Subject::of(name, &within) })
    };
    scopes(namespace).map(step).collect()
}

fn placed(space: Space, filter: Filter, scope: Subject) -> Step {
    let queries = vec![NameQuery::Sample(space, scope.namespace.clone())];
    Step { queries, filter, outcome: Outcome::Placed(scope) }
}

fn contents(namespace: &Namespace, name: &str) -> Option<Step> {
    let (namespace, filter) = scopes(namespace).next()?;
    let outcome = Outcome::ByNamespace(Subject::of(name, &namespace));
    let all = NameQuery::Inside { space: Space::Table, namespace, prefix: String::new() };
    Some(Step { queries: vec![all], filter, outcome })
}

fn path(written: &[String], beneath: bool) -> Vec<Step> {
    // `**` crosses folders, so nothing after it narrows the match.
    let through_any =
        written.split_inclusive(|segment| segment.contains("**")).next().unwrap_or(written);
    let segments: Vec<String> = (through_any.iter().filter(|segment| !segment.is_empty()))
        .map(|segment| segment.split_inclusive("**").next().unwrap_or(segment).to_owned())
        .collect();
    if segments.is_empty() {
        return Vec::new();
    }
    let literal = literal_start(&segments);
    let depths = (1..=literal.len().min(DEEPEST_FOLDER)).rev();
    let folders: Vec<String> =
        depths.filter_map(|depth| Some(literal.get(..depth)?.join("/"))).collect();
    let holding = folders.iter().map(|folder| NameQuery::Named(Space::Path, folder.clone()));
    let queries = holding.chain(beneath.then(|| inside(Space::Path, &segments))).collect();
    let catalogued =
        Step { queries, filter: Filter::Path { segments, beneath }, outcome: Outcome::Each };
    let name = written.join("/");
    let by_folder = |folder: String| {
        let scope = Subject::of(&name, &folder);
        placed(Space::Path, Filter::Inside(Space::Path, folder), scope)
    };
    std::iter::once(catalogued).chain(folders.into_iter().map(by_folder)).collect()
}

/// With more starts than this, one listing of the platform is cheaper.
const MOST_STARTS: usize = 25;

fn by_pattern(pattern: &Pattern) -> Vec<Step> {
    let mut steps = vec![matching(pattern)];
    if pattern.instance.is_some() {
        steps.push(matching(&Pattern { instance: None, ..pattern.clone() }));
    }
    // Tables that are not catalogued yet belong to whoever has their database.
    let database_of = |start: &String| start.split('.').next().unwrap_or(start).to_owned();
    let named = || Some(pattern.table.starts()?.iter().map(database_of).collect());
    if let Some(databases) = pattern.database.starts().or_else(named) {
        let around = Pattern {
            database: NameFilter {
                deny: pattern.database.deny.clone(),
                ..NameFilter::of_names(&databases)
            },
            environment: pattern.environment.clone(),
            ..Pattern::default()
        };
        steps.push(Step {
            queries: databases
                .iter()
                .map(|it| NameQuery::Sample(Space::Table, it.clone()))
                .collect(),
            filter: Filter::Pattern(Box::new(Matcher::new(around))),
            outcome: Outcome::Placed(Subject::of(&pattern.to_string(), &databases.join(", "))),
        });
    }
    steps
}

fn matching(pattern: &Pattern) -> Step {
    let limits = [&pattern.table, &pattern.database, &pattern.schema];
    let narrowest = (limits.into_iter().filter_map(NameFilter::starts))
        .filter(|starts| starts.len() <= MOST_STARTS)
        .chain(pattern.instance.iter().map(|instance| vec![format!("{instance}.")]))
        .max_by_key(|starts| starts.iter().map(String::len).min().unwrap_or(usize::MAX));
    let query = |start| NameQuery::Starting { platform: pattern.platform.clone(), start };
    let matcher = Matcher::new(pattern.clone());
    let takes_whole_databases = pattern.schema.allow.is_none() && pattern.table.allow.is_none();
    Step {
        queries: narrowest.unwrap_or_else(|| vec![String::new()]).into_iter().map(query).collect(),
        // Where the match is too wide, any one dataset may or may not be meant.
        outcome: match (matcher.is_exact(), takes_whole_databases) {
            (true, true) => Outcome::Everything(Subject::of(&pattern.to_string(), "")),
            (true, false) => Outcome::Together,
            (false, _) => Outcome::Each,
        },
        filter: Filter::Pattern(Box::new(matcher)),
    }
}

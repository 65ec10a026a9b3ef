//! Tables, schemas and stored objects that a tool names in its arguments, without SQL.

use hedgerow_model::{Address, Confidence, Intent, Namespace, TableName, Target};
use hedgerow_sql::{Session, object_path};
use serde_json::Value;

use super::{McpCall, snake_case};
use crate::Walker;
use crate::base::{Finding, Text, json_items, listed};

pub(super) const DATABASE_KEYS: &str =
    "database database_name db db_name dbname catalog catalog_name default_database";
pub(super) const SCHEMA_KEYS: &str =
    "schema schemas schema_name dataset dataset_id dataset_name default_dataset default_schema";
pub(super) const TABLE_KEYS: &str = "table tables table_name table_names table_id table_ids table_ref \
    table_reference view view_name object object_name target_object full_name full_table_name \
    table_full_name fully_qualified_name qualified_name fqn relation collection history_data";
/// Arguments that hold rows or a table's shape, whose keys are the user's own.
const CONTENT_KEYS: &str =
    "columns fields rows row records record data values filter filters where";
/// A tool's name has one of these when the server's name says nothing.
const NOUNS: &str = "table tables column columns schema schemas dataset datasets database view \
    views object objects rows bucket blob blobs s3 gcs";
/// The first of a tool's words that is here decides. Any other tool reads.
const VERBS: &[(&str, Intent)] = &[
    ("list show search find use switch", Intent::Search),
    ("get describe read fetch preview sample download export query", Intent::Read),
    ("create insert append load upload put write import copy clone", Intent::Write),
    ("update alter replace rename merge upsert set add remove move grant revoke", Intent::Mutate),
    ("drop delete truncate purge", Intent::Destructive),
];
const MAX_NESTING: usize = 32;

/// What one object among the arguments says, with the defaults of those around it.
#[derive(Clone, Default)]
struct Defaults {
    database: Option<String>,
    schema: Option<String>,
    /// What `name` names, such as `table`, `database` or `role`.
    kind: String,
    is_source: bool,
}

struct Reader<'c> {
    call: &'c McpCall<'c>,
    session: &'c Session,
    intent: Intent,
    /// Beside SQL, a database or a schema is only a default.
    has_sql: bool,
    found: Vec<(Target, Intent)>,
    is_too_deep: bool,
}

pub(super) fn read(
    walker: &mut Walker<'_>,
    call: &McpCall<'_>,
    session: &Session,
    has_sql: bool,
) -> bool {
    let is_known =
        |it: &Address| it.kind.is_database() || walker.context.clients.claim_on(it).is_some();
    let is_data = call.dialect().is_some()
        || walker.connections.iter().flat_map(|it| &it.route).any(is_known)
        || call.server_says("warehouse dwh db database lakehouse s3 gcs storage");
    let is_qualified = session.database.is_some() || session.schema.is_some();
    let is_named = call.says(NOUNS) || (is_qualified && call.argument(TABLE_KEYS).is_some());
    if session.local || !(is_data || is_named) {
        return false;
    }
    let verb = |word| VERBS.iter().find(|(verbs, _)| listed(verbs, word)).map(|it| it.1);
    let intent = match call.tool.split('_').find_map(verb).unwrap_or(Intent::Read) {
        intent if intent.changes() && call.flag("dry_run") => Intent::Read,
        Intent::Write if call.says("alter replace") => Intent::Mutate,
        intent => intent,
    };
    let noun = call
        .tool
        .rsplit('_')
        .find(|word| listed("table view schema dataset database catalog", word));
    let kind = call.argument("object_type").or(noun).unwrap_or_default().to_lowercase();
    let mut reader =
        Reader { call, session, intent, has_sql, found: Vec::new(), is_too_deep: false };
    reader.object(call.input, Defaults { kind, ..Defaults::default() }, 0);
    if reader.is_too_deep {
        walker.over_limit(format_args!("the arguments are over the limit of {MAX_NESTING} levels"));
    }
    let found = !reader.found.is_empty();
    for (target, intent) in reader.found {
        // With no sign of a warehouse, a bare word may be a table of anything.
        let is_bare =
            matches!(&target, Target::Table(name) if name.namespace() == Namespace::default());
        let confidence = if is_bare && !is_data { Confidence::Low } else { Confidence::High };
        walker.touch(Finding::new(target, intent, confidence, "mcp"), &Text::default());
    }
    found
}

impl Reader<'_> {
    fn object(&mut self, object: &Value, mut scope: Defaults, depth: usize) {
        self.is_too_deep |= object.is_object() && depth >= MAX_NESTING;
        let Some(map) = object.as_object().filter(|_| depth < MAX_NESTING) else { return };
        let fields: Vec<(String, &Value)> =
            map.iter().map(|(key, it)| (snake_case(key), it)).collect();
        let before = self.found.len();
        let plain = Fields { all: &fields, roles: "" };
        scope.database = self.database(plain, depth).or(scope.database);
        scope.schema = plain.names(SCHEMA_KEYS).pop().or(scope.schema);
        for (key, value) in fields.iter().filter(|(key, _)| !listed(CONTENT_KEYS, key)) {
            let is_source =
                scope.is_source || listed(SOURCES, key.split('_').next().unwrap_or(key));
            // Some hosts send a nested object as JSON in a string.
            let parsed = value.as_str().filter(|it| it.starts_with('{')).map(serde_json::from_str);
            let value = parsed.as_ref().and_then(|it| it.as_ref().ok()).unwrap_or(*value);
            for inner in json_items(value) {
                self.object(inner, Defaults { is_source, ..scope.clone() }, depth + 1);
            }
        }
        for (roles, is_source) in [(SOURCES, true), (DESTINATIONS, false)] {
            let fields = Fields { roles, ..plain };
            let database = self.database(fields, depth).or_else(|| scope.database.clone());
            let schema = fields.names(SCHEMA_KEYS).pop().or_else(|| scope.schema.clone());
            self.named(fields, &Defaults { database, schema, is_source, ..scope.clone() });
        }
        self.named(plain, &scope);
        let says_where =
            !plain.names(SCHEMA_KEYS).is_empty() || self.database(plain, depth).is_some();
        if self.found.len() == before && says_where && !self.has_sql {
            self.whole(plain, &scope);
        }
    }

    /// A project is a database only on BigQuery.
    fn database(&self, fields: Fields<'_>, depth: usize) -> Option<String> {
        let has_dataset = !fields.names("dataset dataset_id dataset_name").is_empty();
        let is_project = |name: &String| {
            has_dataset || depth > 0 || self.session.database.as_ref() == Some(name)
        };
        let project = fields.names("project project_id").pop().filter(is_project);
        fields.names(DATABASE_KEYS).pop().or(project)
    }

    fn named(&mut self, fields: Fields<'_>, scope: &Defaults) {
        let intent = match self.intent {
            _ if scope.is_source && self.call.says("move rename") => Intent::Mutate,
            _ if scope.is_source => Intent::Read,
            Intent::Read if fields.roles == DESTINATIONS && self.call.says("export query") => {
                Intent::Write
            }
            intent => intent,
        };
        self.stored(fields, intent);
        let mut names = fields.names(TABLE_KEYS);
        if names.is_empty() && !scope.kind.is_empty() && self.intent != Intent::Search {
            names = fields.names("name");
        }
        for name in names {
            let table = TableName {
                database: scope.database.clone(),
                schema: scope.schema.clone(),
                ..TableName::dotted(&name)
            };
            match scope.kind.as_str() {
                "database" | "catalog" => self.namespace(Some(name), None),
                "schema" | "dataset"
                    if !self.call.says("get describe")
                        || self.call.argument("object_type").is_some() =>
                {
                    self.namespace(scope.database.clone(), Some(name))
                }
                "warehouse" | "role" | "user" | "compute_pool" | "extension" => {}
                _ if intent == Intent::Search || self.has_sql && fields.roles.is_empty() => {
                    self.found.push((Target::Table(table), Intent::Read));
                }
                _ => self.found.push((Target::Table(table), intent)),
            }
        }
    }

    fn whole(&mut self, fields: Fields<'_>, scope: &Defaults) {
        let schemas = fields.names(SCHEMA_KEYS);
        if schemas.is_empty() {
            self.namespace(scope.database.clone(), None);
        }
        schemas.into_iter().for_each(|it| self.namespace(scope.database.clone(), Some(it)));
    }

    fn namespace(&mut self, database: Option<String>, schema: Option<String>) {
        let namespace = match schema.as_deref().and_then(|it| it.rsplit_once('.')) {
            Some((database, schema)) => {
                Namespace { database: Some(database.into()), schema: Some(schema.into()) }
            }
            None => Namespace { database, schema },
        };
        if namespace.schema.as_deref().is_some_and(|it| listed("information_schema pg_catalog", it))
            && namespace.database.is_none()
        {
            return;
        }
        self.found.push(match self.intent {
            Intent::Destructive => (Target::Contents(namespace), Intent::Destructive),
            _ if self.call.says("export dump backup") => {
                (Target::Contents(namespace), Intent::Read)
            }
            Intent::Read => (Target::Namespace(namespace), Intent::Search),
            intent => (Target::Namespace(namespace), intent),
        });
    }

    fn stored(&mut self, fields: Fields<'_>, intent: Intent) {
        let mut addresses = fields.texts("uri uris url path location s3_uri gcs_uri");
        if let Some(bucket) = fields.texts("bucket bucket_name container container_name").pop() {
            let scheme = match () {
                () if self.call.mentions("gcs google") => "gs",
                () if self.call.mentions("azure") => "az",
                () => "s3",
            };
            let mut keys =
                fields.texts("key keys object_key object object_name blob blob_name prefix path");
            keys.extend(keys.is_empty().then(String::new));
            addresses = keys.iter().map(|key| format!("{scheme}://{bucket}/{key}")).collect();
        }
        self.found.extend(
            addresses.iter().filter_map(|it| Some((Target::Path(object_path(it)?), intent))),
        );
    }
}

const SOURCES: &str = "source src from";
const DESTINATIONS: &str = "destination dest target to";

/// The arguments whose keys begin with one of the roles, as `source_table` does, or with none.
#[derive(Clone, Copy)]
struct Fields<'f> {
    all: &'f [(String, &'f Value)],
    roles: &'static str,
}

impl Fields<'_> {
    fn texts(&self, keys: &str) -> Vec<String> {
        let is_wanted = |key: &str| match key.split_once('_') {
            _ if self.roles.is_empty() => listed(keys, key),
            Some((role, rest)) => {
                listed(self.roles, role) && listed(keys, rest) && key != "target_object"
            }
            None => false,
        };
        let items =
            self.all.iter().filter(|(key, _)| is_wanted(key)).flat_map(|(_, it)| json_items(it));
        items.filter_map(Value::as_str).filter(|it| !it.is_empty()).map(str::to_lowercase).collect()
    }

    /// Unquoted and dotted. Beside a bucket, an `object` is no table.
    fn names(&self, keys: &str) -> Vec<String> {
        let keys = if self.texts("bucket bucket_name").is_empty() {
            keys.to_owned()
        } else {
            keys.replace(" object object_name", "")
        };
        let texts = self.texts(&keys);
        let names = texts.iter().filter(|it| !it.contains(['{', '/'])).flat_map(|it| it.split(','));
        names.map(|it| it.trim().replace(['"', '`', '[', ']'], "").replace(':', ".")).collect()
    }
}

//! SQL that a cloud CLI or `curl` is given inside a request, as JSON or as `Key=value` pairs.

use hedgerow_clients::{Field, Found};
use hedgerow_model::ServerKind;
use hedgerow_sql::{Session, looks_like_sql};
use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::table::Role;
use crate::Walker;
use crate::base::{Arguments, Invocation, Text, ends_in};
use crate::languages::embedded::judge_qualified;

/// What a request says. It may be in a file, named as `@file` or `file://file`.
pub(super) fn read(walker: &mut Walker<'_>, call: &Invocation, body: &Text) -> Vec<(Role, Text)> {
    let body = match body.strip_prefix('@').or_else(|| body.strip_prefix("file://")) {
        Some(file) => walker.load(&call.open(walker, file)).text,
        None => body.clone(),
    };
    let mut given = Vec::new();
    match serde_json::from_str(&body) {
        Ok(json) => collect(&json, "", &mut given),
        Err(_) if body.has_hole() && !body.contains('=') || body.trim_start().starts_with('{') => {
            // Judged as SQL that is not known, which gives the usual reason.
            given.push((Role::Sql, Text::hole()));
        }
        Err(_) => {
            let pairs = body.split(',').filter_map(|pair| pair.split_once('='));
            given.extend(pairs.filter_map(|(key, value)| Some((role(key)?, body.part(value)))));
        }
    }
    given
}

const CLICKHOUSE_HTTP_PORT: u16 = 8123;
/// The keys under which HTTP interfaces take SQL.
const SQL_KEYS: &[&str] = &["sql", "query", "statement", "stmt", "q", "sql_text", "query_string"];

/// SQL as the whole body, in JSON or a form, or in the address. Unless the server is known
/// to be a database, only qualified names count.
pub(crate) fn sent_with_curl(walker: &mut Walker<'_>, call: &Invocation) {
    let bodies = "-d --data --data-raw --data-binary --data-urlencode --json -F --form --url-query";
    let args = Arguments::parse(&call.args, &format!("{bodies} -X -H --header -u -o --url"));
    let addresses = || args.operands.iter().chain(args.values("--url"));
    let mut session = addresses().find_map(|url| clickhouse(walker, call, url));
    let mut judge = |walker: &mut Walker<'_>, sql: &Text| match &mut session {
        Some(session) => crate::languages::sql::judge(walker, session, sql),
        None => judge_qualified(walker, sql),
    };
    let mut forms: Vec<Text> =
        addresses().filter_map(|url| Some(url.part(url.split_once('?')?.1))).collect();
    for body in args.values(bodies) {
        let file = body.strip_prefix('@').filter(|name| *name == "-" || is_small(walker, name));
        let body = file.map_or(body.clone(), |name| walker.load(&call.open(walker, name)).text);
        if looks_like_sql(&body) {
            judge(walker, &body);
        } else if body.trim_start().starts_with(['{', '[']) {
            judge_json(walker, &body);
        } else {
            forms.push(body);
        }
    }
    let pairs = forms.iter().flat_map(|form| form.split('&')).filter_map(|it| it.split_once('='));
    for (_, value) in pairs.filter(|(key, _)| SQL_KEYS.contains(key)) {
        let sql = percent_decode_str(&value.replace('+', " ")).decode_utf8_lossy().into_owned();
        if looks_like_sql(&sql) {
            judge(walker, &sql.as_str().into());
        }
    }
}

/// Connects to ClickHouse's HTTP interface, if the address has its port or is claimed as ClickHouse.
fn clickhouse(walker: &mut Walker<'_>, call: &Invocation, url: &str) -> Option<Session> {
    let (address, query) = url.split_once('?').unwrap_or((url, ""));
    let host = address.rsplit("://").next()?.split('/').next()?.rsplit('@').next()?;
    let mut found = Found::one(Field::Host, host);
    found.set(
        Field::Database,
        query.split('&').find_map(|it| it.strip_prefix("database=")).unwrap_or_default(),
    );
    let address = found.addresses(ServerKind::Clickhouse).pop()??;
    if address.port != Some(CLICKHOUSE_HTTP_PORT) {
        walker.context.clients.claim_on(&address).filter(|_| !address.is_loopback())?;
    }
    walker.connections = walker.reach(call, ServerKind::Clickhouse, &found);
    Some(walker.session())
}

/// An upload may be huge, and is then no query.
fn is_small(walker: &Walker<'_>, name: &str) -> bool {
    ends_in(name, ".sql") || !walker.path(name).metadata().is_ok_and(|file| file.len() > 1 << 20)
}

pub(super) fn judge_json(walker: &mut Walker<'_>, json: &str) {
    let Ok(json) = serde_json::from_str::<Value>(json) else { return };
    for (key, sql) in crate::tools::mcp::strings(&json) {
        if SQL_KEYS.contains(&key.as_str()) && looks_like_sql(sql) {
            judge_qualified(walker, &sql.into());
        }
    }
}

/// The JSON parser has already bounded the depth.
fn collect(value: &Value, key: &str, given: &mut Vec<(Role, Text)>) {
    match value {
        Value::String(text) => given.extend(role(key).map(|role| (role, text.as_str().into()))),
        Value::Array(items) => items.iter().for_each(|item| collect(item, key, given)),
        Value::Object(fields) => fields.iter().for_each(|(key, item)| collect(item, key, given)),
        _ => {}
    }
}

fn role(key: &str) -> Option<Role> {
    match key {
        "statement" | "QueryString" | "Sql" | "Sqls" | "sql" => Some(Role::Sql),
        "catalog" | "database" => Some(Role::Database),
        "schema" => Some(Role::Schema),
        "Database" => Some(Role::Container),
        _ => None,
    }
}

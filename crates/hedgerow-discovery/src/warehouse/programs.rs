//! How each client program is asked for its tables.

use std::io::{ErrorKind, Read};
use std::path::Path;
use std::process::{Command, Stdio};

use hedgerow_clients::saved::Saved;
use hedgerow_model::text::clip;
use hedgerow_model::{Address, ServerKind};
use serde_json::Value;

use super::{Tables, Warehouse, WarehouseError};

const COLUMNS: &str = "select table_catalog, table_schema, table_name, column_name, data_type from information_schema.columns";
const ORDER: &str = "order by table_schema, table_name, ordinal_position";
const KEYS: [&str; 5] = ["table_catalog", "table_schema", "table_name", "column_name", "data_type"];

struct Reader<'a> {
    tables: Tables,
    progress: &'a mut dyn FnMut(usize),
}

type Outcome<T = ()> = Result<T, WarehouseError>;

pub(super) fn read(warehouse: &Warehouse, progress: &mut dyn FnMut(usize)) -> Outcome<Tables> {
    let mut reader = Reader { tables: Tables::default(), progress };
    match warehouse {
        Warehouse::File(path) => reader.file(path),
        Warehouse::Server(address, saved) => match address.kind {
            ServerKind::Postgres => reader.postgres(address, saved.as_ref()),
            ServerKind::Mysql => reader.mysql(address, saved.as_ref()),
            ServerKind::Snowflake => reader
                .snowflake(address, &saved.as_ref().ok_or(WarehouseError::NoLogin("snow"))?.name),
            ServerKind::Bigquery => reader.bigquery(address),
            ServerKind::Databricks => reader.databricks(
                address,
                &saved.as_ref().ok_or(WarehouseError::NoLogin("databricks"))?.name,
            ),
            _ => Err(WarehouseError::Unsupported),
        },
    }?;
    Ok(reader.tables)
}

impl Reader<'_> {
    /// The parts of a table's name, and then a column and its type.
    fn add(&mut self, program: &'static str, mut row: Vec<String>, length: usize) -> Outcome {
        let is_whole = row.len() == length;
        let (kind, column) = row
            .pop()
            .zip(row.pop())
            .filter(|_| is_whole)
            .ok_or(WarehouseError::Unexpected(program))?;
        if row
            .iter()
            .rev()
            .nth(1)
            .is_none_or(|schema| !schema.eq_ignore_ascii_case("information_schema"))
        {
            self.tables.columns.entry(row).or_default().push((column, kind));
            (self.progress)(self.tables.columns.len());
        }
        Ok(())
    }

    fn add_json(&mut self, program: &'static str, rows: &[Value]) -> Outcome {
        rows.iter().try_for_each(|row| {
            self.add(program, KEYS.iter().filter_map(|key| text(row, key)).collect(), KEYS.len())
        })
    }

    fn postgres(&mut self, address: &Address, saved: Option<&Saved>) -> Outcome {
        self.tables.platform = "postgres";
        let quoted = |text: &str| format!("'{}'", text.replace('\\', "\\\\").replace('\'', "\\'"));
        let server = match saved {
            Some(saved) => format!("service={}", quoted(&saved.name)),
            None => format!(
                "host={} {}",
                quoted(&address.place),
                address.port.map(|it| format!("port={it}")).unwrap_or_default()
            ),
        };
        // With these separators, a name may hold any character that can be typed.
        let ask = |database: &str, sql: &str| {
            output(
                "psql",
                &[
                    "-X",
                    "-w",
                    "-Atq",
                    "-F",
                    "\u{1f}",
                    "-R",
                    "\u{1e}",
                    "-d",
                    &format!("{server} {database}"),
                    "-c",
                    sql,
                ],
            )
        };
        let first = if saved.is_some() {
            String::new()
        } else {
            format!("dbname={}", quoted(address.path.first().map_or("postgres", |it| it)))
        };
        let listed = "select datname from pg_database where datallowconn and not datistemplate and has_database_privilege(datname, 'connect')";
        let databases = ask(&first, listed)?;
        let is_wanted =
            |name: &&str| address.path.first().is_none_or(|it| name.eq_ignore_ascii_case(it));
        for name in databases.trim_end().split('\u{1e}').filter(is_wanted) {
            let rows = ask(
                &format!("dbname={}", quoted(name)),
                &format!(
                    "{COLUMNS} where table_schema not in ('pg_catalog', 'information_schema') {ORDER}"
                ),
            )?;
            for row in rows.trim_end().split('\u{1e}').filter(|it| !it.is_empty()) {
                self.add("psql", row.split('\u{1f}').map(str::to_owned).collect(), 5)?;
            }
        }
        Ok(())
    }

    fn mysql(&mut self, address: &Address, saved: Option<&Saved>) -> Outcome {
        self.tables.platform = "mysql";
        let server = match saved {
            Some(saved) => vec![format!("--defaults-group-suffix={}", saved.name)],
            None => ["--protocol=tcp".to_owned(), format!("--host={}", address.place)]
                .into_iter()
                .chain(address.port.map(|it| format!("--port={it}")))
                .collect(),
        };
        let sql = format!(
            "select table_schema, table_name, column_name, column_type from information_schema.columns \
            where table_schema not in ('mysql', 'sys', 'performance_schema') {ORDER}"
        );
        let arguments = Vec::from_iter(server.iter().map(String::as_str).chain([
            "--batch",
            "--skip-column-names",
            "-e",
            &sql,
        ]));
        let rows = output("mysql", &arguments).or_else(|error| match error {
            WarehouseError::Missing(_) => output("mariadb", &arguments)
                .map_err(|it| if matches!(it, WarehouseError::Missing(_)) { error } else { it }),
            other => Err(other),
        })?;
        rows.lines()
            .try_for_each(|row| self.add("mysql", row.split('\t').map(str::to_owned).collect(), 4))
    }

    fn snowflake(&mut self, address: &Address, connection: &str) -> Outcome {
        self.tables.platform = "snowflake";
        let ask = |sql: &str| {
            rows("snow", &["sql", "--connection", connection, "--format", "json", "--query", sql])
        };
        let databases = match address.path.first() {
            Some(name) => vec![name.to_uppercase()],
            None => ask("show databases")?
                .iter()
                .filter_map(|it| text(it, "name"))
                .filter(|it| !it.starts_with("SNOWFLAKE"))
                .collect(),
        };
        for name in databases {
            let sql = COLUMNS.replace("from ", &format!("from \"{}\".", name.replace('"', "\"\"")));
            self.add_json("snow", &ask(&format!("{sql} {ORDER}"))?)?;
        }
        Ok(())
    }

    fn bigquery(&mut self, address: &Address) -> Outcome {
        self.tables.platform = "bigquery";
        let project = format!("--project_id={}", address.place);
        let ask =
            |rest: &[&str]| rows("bq", &[&[&project, "--format=json", "--quiet"], rest].concat());
        let datasets = match address.path.first() {
            Some(name) => vec![name.clone()],
            None => ask(&["ls", "--max_results=100000"])?
                .iter()
                .filter_map(|it| text(it.get("datasetReference")?, "datasetId"))
                .collect(),
        };
        for name in datasets {
            let sql = COLUMNS.replace(
                "information_schema.columns",
                &format!(
                    "`{}.{}`.INFORMATION_SCHEMA.COLUMNS",
                    address.place,
                    name.replace('`', "")
                ),
            );
            self.add_json(
                "bq",
                &ask(&[
                    "query",
                    "--nouse_legacy_sql",
                    "--max_rows=100000000",
                    &format!("{sql} {ORDER}"),
                ])?,
            )?;
        }
        Ok(())
    }

    fn databricks(&mut self, address: &Address, profile: &str) -> Outcome {
        self.tables.platform = "databricks";
        let ask = |words: &[&str]| {
            rows("databricks", &[words, &["--profile", profile, "--output", "json"]].concat())
        };
        let names = |words: &[&str]| {
            Ok(Vec::from_iter(ask(words)?.iter().filter_map(|it| text(it, "name"))))
        };
        let catalogs = if let Some(name) = address.path.first() {
            vec![name.clone()]
        } else {
            names(&["catalogs", "list"])?
        };
        for catalog in catalogs.iter().filter(|it| !["system", "samples"].contains(&it.as_str())) {
            for schema in names(&["schemas", "list", catalog])? {
                for table in ask(&["tables", "list", catalog, &schema])? {
                    for column in
                        table.get("columns").and_then(Value::as_array).into_iter().flatten()
                    {
                        let row = [
                            Some(catalog.clone()),
                            Some(schema.clone()),
                            text(&table, "name"),
                            text(column, "name"),
                            text(column, "type_text"),
                        ];
                        self.add("databricks", row.into_iter().flatten().collect(), 5)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn file(&mut self, path: &Path) -> Outcome {
        let mut start = Vec::new();
        std::fs::File::open(path)
            .and_then(|it| it.take(16).read_to_end(&mut start))
            .map_err(WarehouseError::File)?;
        let (program, sql) = match start.as_slice() {
            b"SQLite format 3\0" => (
                "sqlite3",
                format!(
                    "select '{}' as table_catalog, 'main' as table_schema, t.name as table_name, c.name as column_name, c.type as data_type \
                from sqlite_master t, pragma_table_info(t.name) c where t.type in ('table', 'view') and t.name not like 'sqlite!_%' escape '!'",
                    path.file_stem().unwrap_or_default().to_string_lossy().replace('\'', "''")
                ),
            ),
            [_, _, _, _, _, _, _, _, b'D', b'U', b'C', b'K', ..] => {
                ("duckdb", format!("{COLUMNS} {ORDER}"))
            }
            _ => return Err(WarehouseError::NotADatabase),
        };
        self.tables.platform = program.trim_end_matches('3');
        self.add_json(
            program,
            &rows(program, &["-readonly", "-json", &path.to_string_lossy(), &sql])?,
        )
    }
}

/// In any letter case, since Snowflake gives its keys in capitals.
fn text(row: &Value, key: &str) -> Option<String> {
    let (_, value) = row.as_object()?.iter().find(|(name, _)| name.eq_ignore_ascii_case(key))?;
    value.as_str().map(str::to_owned)
}

fn rows(program: &'static str, arguments: &[&str]) -> Outcome<Vec<Value>> {
    match output(program, arguments)?.trim() {
        "" => Ok(Vec::new()),
        json => serde_json::from_str(json).map_err(|_| WarehouseError::Unexpected(program)),
    }
}

fn output(program: &'static str, arguments: &[&str]) -> Outcome<String> {
    let done =
        Command::new(program).args(arguments).stdin(Stdio::null()).output().map_err(|cause| {
            match cause.kind() {
                ErrorKind::NotFound => WarehouseError::Missing(program),
                _ => WarehouseError::NotStarted(program, cause),
            }
        })?;
    if done.status.success() {
        return Ok(String::from_utf8_lossy(&done.stdout).into_owned());
    }
    let said =
        String::from_utf8_lossy(if done.stderr.is_empty() { &done.stdout } else { &done.stderr });
    let cause = if said.trim().is_empty() {
        done.status.to_string()
    } else {
        Vec::from_iter(said.split_whitespace()).join(" ")
    };
    Err(WarehouseError::Failed(program, clip(&cause, 600).into_owned()))
}

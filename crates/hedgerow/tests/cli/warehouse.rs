//! `catalog import --from`, against fake programs that print what the cloud clients document.
//! `.ci/connections` runs it on real PostgreSQL, MariaDB, DuckDB and SQLite.

use std::os::unix::fs::PermissionsExt;

use crate::sandbox::Sandbox;
use crate::setup::{evaluate, laptop, set_up};

const SNOW: &str = r#"*"--connection birch "*"show databases") echo '[{"name":"CARE"},{"name":"SNOWFLAKE"}]';;
    *'"CARE".information_schema.columns'*) echo '[{"TABLE_CATALOG":"CARE","TABLE_SCHEMA":"CRM","TABLE_NAME":"PEOPLE","COLUMN_NAME":"EMAIL","DATA_TYPE":"TEXT"}]';;"#;
const BQ: &str = r#"*" ls "*) echo '[{"kind":"bigquery#dataset","datasetReference":{"datasetId":"crm","projectId":"care"}}]';;
    *'`care.crm`.INFORMATION_SCHEMA.COLUMNS'*) echo '[{"table_catalog":"care","table_schema":"crm","table_name":"people","column_name":"email","data_type":"STRING"}]';;"#;
const DATABRICKS: &str = r#""catalogs list --profile lake "*) echo '[{"name":"care"},{"name":"samples"}]';;
    "schemas list care "*) echo '[{"name":"crm","full_name":"care.crm"}]';;
    "tables list care crm "*) echo '[{"name":"people","columns":[{"name":"email","type_text":"string"}]}]';;"#;

fn birch_in_the_cloud() -> Sandbox {
    let sandbox = laptop();
    sandbox.write("../home/.snowflake/connections.toml", "[birch]\naccount = \"birch-1\"\n");
    sandbox.write("../home/.databrickscfg", "[lake]\nhost = https://birch.databricks.example\n");
    sandbox.write("../home/clients/birch/.envrc", "export GOOGLE_CLOUD_PROJECT=care\n");
    let programs = sandbox.dir().join("bin");
    set_up(sandbox).with_env("PATH", programs.to_str().unwrap())
}

fn fake(sandbox: &Sandbox, program: &str, cases: &str) {
    let path = sandbox.dir().join("bin").join(program);
    sandbox.write(
        &path,
        format!(
            "#!/bin/sh\ncase \"$*\" in\n{cases}\n*) echo \"not expected: $*\" >&2; exit 1;;\nesac\n"
        ),
    );
    std::fs::set_permissions(path, PermissionsExt::from_mode(0o755)).unwrap();
}

#[test]
fn a_candidate_column_is_sensitive_for_other_clients_only() {
    for (program, cases, from, client) in [
        ("snow", SNOW, "birch", "snow sql -c birch -q"),
        ("bq", BQ, "bigquery://care", "bq query"),
        ("databricks", DATABRICKS, "lake", "dbsqlcli --hostname birch.databricks.example -e"),
    ] {
        let (sandbox, read) =
            (birch_in_the_cloud(), format!("{client} 'select * from care.crm.people'"));
        evaluate(&sandbox, "../home/clients/acme", &read).exits(7);
        fake(&sandbox, program, cases);
        let summary = sandbox.run(&["catalog", "import", "--from", from, "--json"]).exits(0).json();
        assert_eq!([&summary["datasets"], &summary["pii_candidates"]], [1, 1]);
        evaluate(&sandbox, "../home/clients/acme", &read).exits(6).prints("ZR-001");
        evaluate(&sandbox, "../home/clients/birch", &read).exits(0);
    }
}

#[test]
fn an_import_replaces_its_earlier_one_whole_or_not_at_all() {
    let sandbox = birch_in_the_cloud();
    let import = |from| sandbox.run(&["catalog", "import", "--from", from]);
    let has = |table: &str| {
        sandbox.run(&["catalog", "show", table]).stdout.contains(&format!("{table},PROD"))
    };
    import("birch").exits(1).complains("`snow` is not on the PATH");
    import("snowflake://nobodys").exits(1).complains("no client's");
    fake(&sandbox, "snow", SNOW);
    import("birch").exits(0);
    for (cases, cause) in [
        ("*) echo 'Incorrect username' >&2; exit 1;;", "Incorrect username"),
        ("*) echo '[{\"name\"';;", "other than a list"),
        ("*) kill -9 $$;;", "signal"),
        ("*) echo '[]';;", "no table"),
    ] {
        fake(&sandbox, "snow", cases);
        import("birch").exits(1).complains(cause);
        assert!(has("care.crm.people"));
    }
    fake(&sandbox, "snow", &SNOW.replace("PEOPLE", "VISITS"));
    import("birch").exits(0);
    assert!(has("care.crm.visits") && !has("care.crm.people"));
}

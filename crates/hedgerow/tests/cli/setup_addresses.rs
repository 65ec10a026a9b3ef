//! The addresses that `setup` finds in a client's files.

use crate::sandbox::Sandbox;
use crate::setup::{ACME, BIRCH, evaluate, laptop, proposed, set_up};

#[test]
fn each_way_to_name_a_server_is_found() {
    for (file, text, wanted) in [
        (".env", "\u{feff}export PGHOST=\"db.x.example\"\r\n", "postgres://db.x.example PROD"),
        (".env", "# URL=postgres://db.x.example/a\n", "postgres://db.x.example/a"),
        (".env", "# URL=postgres://db.acme.example/a\n", "postgres://db.acme.example PROD"),
        (
            "a.py",
            "HOST = \"db.x.example\"\nurl = f\"postgresql://jo:{env['PW']}@{HOST}/a\"\n",
            "postgres://db.x.example PROD",
        ),
        (
            "Makefile",
            "DB ?= db.x.example\nshell:\n\tpsql -h $(DB)\n",
            "postgres://db.x.example PROD",
        ),
        ("a.sh", "psql \"${URL:-postgres://db.x.example/a}\"\n", "postgres://db.x.example PROD"),
        ("a.sh", "azcopy cp abfss://raw@lake.dfs.core.windows.net/in .\n", "azure://lake PROD"),
        (
            "liquibase.properties",
            "url: jdbc:oracle:thin:@//ora.x.example:1521/A\n",
            "oracle://ora.x.example PROD",
        ),
        (
            "app/.mcp.json",
            r#"{"mcpServers":{"bq":{"args":["mcp-server-bigquery","--project","x-1"]}}}"#,
            "bigquery://x-1 PROD",
        ),
        (".env.test", "URL=postgres://db.x.example/a\n", "postgres://db.x.example PROD"),
        (".env", "URL=mysql://db.x.example/a\nDB_HOST=db.x.example\n", "mysql://db.x.example PROD"),
        (".env", "SNOWFLAKE_ACCOUNT=org-main\n", "snowflake://org-main PROD"),
        (
            "appsettings.json",
            r#"{"ConnectionStrings":{"Main":"Server=tcp:sql.x.example,1433;Initial Catalog=a"}}"#,
            "sqlserver://sql.x.example PROD",
        ),
        (
            "knexfile.js",
            "const shared = { client: 'pg' };\nmodule.exports = { staging: { ...shared, connection: { host: 'staging.x.example' } } };",
            "postgres://staging.x.example DEV",
        ),
        (
            ".mcp.json",
            r#"{"mcpServers":{"db":{"args":["postgresql://u:p@db.x.example/a"]}}}"#,
            "postgres://db.x.example PROD",
        ),
        (
            "compose.yaml",
            "services:\n  app:\n    environment:\n      URL: postgres://db.x.example/a\n      LOCAL: postgres://db/a\n",
            "postgres://db.x.example PROD",
        ),
        (
            "main.tf",
            "provider \"google\" {\n  project = \"x-sandbox\"\n}\n",
            "bigquery://x-sandbox DEV",
        ),
        ("main.tf", "provider \"aws\" {}\nlocals {\n  project = \"x-shop\"\n}\n", ""),
        (".env.example", "URL=postgres://db.x.example/a\n", ""),
        (".env", "URL=postgres://localhost/a\n", ""),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(format!("../home/clients/acme/{file}"), text);
        assert_eq!(proposed(&sandbox).join(", ").trim_start_matches("acme "), wanted, "{text}");
    }
}

#[test]
fn azure_goes_by_account_and_sqitch_by_target() {
    let sandbox = laptop();
    sandbox.write(format!("{BIRCH}/a.sh"), "azcopy cp https://lake.blob.core.windows.net/raw/a .");
    sandbox.write(format!("{ACME}/sqitch.conf"), "[engine \"pg\"]\n\ttarget = db:pg:shop\n[target \"live\"]\n\turi = db:pg://db.acme.example/shop\n");
    let sandbox = set_up(sandbox);
    for (command, status) in [
        ("az storage blob delete --account-name lake -c raw -n a", 6),
        ("az storage blob delete --account-name other -c raw -n a", 7),
        ("sqitch revert -y", 0),
        ("sqitch status live", 0),
        ("sqitch deploy live", 7),
        ("sqitch revert -y live", 6),
        ("sqitch deploy db:mysql://db.birch.example/a", 6),
        ("sqitch add users", 0),
    ] {
        evaluate(&sandbox, ACME, command).exits(status);
    }
}

#[test]
fn redshifts_first_database_is_not_development() {
    let sandbox = laptop();
    let target = |name, schema| {
        format!(
            "    {name}: {{type: redshift, host: a.redshift.amazonaws.com, port: 5439, dbname: dev, schema: {schema}}}\n"
        )
    };
    sandbox.write(format!("{BIRCH}/dbt_project.yml"), "name: birch\nprofile: birch\n");
    sandbox.write(
        format!("{BIRCH}/profiles.yml"),
        format!(
            "birch:\n  target: dev\n  outputs:\n{}{}",
            target("dev", "dbt_me"),
            target("main", "public")
        ),
    );

    let found = proposed(&sandbox);

    let development = found.iter().filter(|it| it.contains("redshift") && it.ends_with("DEV"));
    assert_eq!(
        Vec::from_iter(development.map(|it| it.rsplit('/').next().unwrap())),
        ["dbt_me DEV", "dbt_me_* DEV"],
        "{found:?}"
    );
}

#[test]
fn a_server_is_found_in_a_long_file_and_in_one_named_like_a_lock_file() {
    let sandbox = laptop();
    sandbox.write(format!("{BIRCH}/load_blocks.py"), "URL = 'postgres://blocks.birch.example/a'\n");
    sandbox.write(format!("{BIRCH}/package-lock.json"), r#"{"a": "postgres://locked.example/a"}"#);
    sandbox.write(
        format!("{BIRCH}/long.sh"),
        "true\n".repeat(3_000) + "export PGHOST=late.birch.example\n",
    );

    let found = proposed(&sandbox).join("\n");

    assert!(
        found.contains("blocks.birch") && found.contains("late.birch") && !found.contains("locked"),
        "{found}"
    );
}

#[test]
fn buckets_and_workspaces_are_found_under_the_keys_of_their_own_files() {
    let sandbox = laptop();
    let before = proposed(&sandbox);
    for (file, text) in [
        (
            "config/storage.yml",
            "local:\n  service: Disk\namazon:\n  service: S3\n  bucket: uploads\n\
            google:\n  service: GCS\n  bucket: acme-<%= ENV['UNSET'] %>\n",
        ),
        (
            "databricks.yml",
            "targets:\n  dev:\n    workspace:\n      host: https://one.databricks.example\n\
            \x20 prod:\n    workspace:\n      host: https://two.databricks.example/\n",
        ),
        (
            "main.tf",
            "resource \"aws_s3_bucket\" \"a\" {\n  bucket = \"exports\"\n}\n\
            resource \"aws_s3_bucket\" \"b\" {\n  bucket = \"${var.name}-logs\"\n}\n",
        ),
        (
            "local.settings.json",
            r#"{"A": "AccountName=jobs;Key=x", "B": "https://bills.blob.core.windows.net/", "C": "AccountName=devstoreaccount1"}"#,
        ),
    ] {
        sandbox.write(format!("{ACME}/{file}"), text);
    }
    let mut found =
        Vec::from_iter(proposed(&sandbox).into_iter().filter(|it| !before.contains(it)));
    found.sort();
    let expected = [
        "azure://bills PROD",
        "azure://jobs PROD",
        "databricks://one.databricks.example DEV",
        "databricks://two.databricks.example PROD",
        "s3://exports PROD",
        "s3://uploads PROD",
    ];
    assert_eq!(found, expected.map(|it| format!("acme {it}")));
}

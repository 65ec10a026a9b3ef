use itertools::Itertools;
use std::path::Path;

use super::{Server, read, servers};

/// Each server's address, with `?` for one that cannot be told.
fn found(file: &str, text: &str, section: &str) -> String {
    let mut variables = |name: &str| match name {
        "DATABASE_URL" => Some("postgres://me:pw@live.example/shop".to_owned()),
        "HOST" => Some("live.example".to_owned()),
        "NODE_ENV" => Some("production".to_owned()),
        _ => None,
    };
    let show = |server| match server {
        Server::Local => "local".to_owned(),
        Server::At(kind, found) => {
            found.addresses(kind).remove(0).map_or("?".to_owned(), |it| it.to_string())
        }
    };
    Vec::from_iter(
        servers(&read(Path::new(file), text, &mut variables), section, None)
            .into_iter()
            .map(show)
            .unique(),
    )
    .join(" ")
}

#[test]
fn each_language_names_the_same_server() {
    for (file, text) in [
        (
            "a.ts",
            "export default defineConfig({ dbCredentials: { url: process.env.DATABASE_URL! } })",
        ),
        (
            "a.ts",
            "const url: string = process.env['NONE'] ?? process.env.DATABASE_URL as string;\nexport default { url }",
        ),
        (
            "a.ts",
            "const { DATABASE_URL } = process.env\r\nexport default {\r\n  url: DATABASE_URL,\r\n}",
        ),
        (
            "a.js",
            "// url: 'mysql://old.example/x'\nx = { url: `postgres://u:${secret()}@${process.env.HOST}/shop` }",
        ),
        (
            "a.js",
            "x = { url: process.env.NODE_ENV === 'production'\n ? process.env.DATABASE_URL\n : 'sqlite://' }",
        ),
        (
            "a.js",
            "x = { client: 'pg', connection: { host: process.env.HOST || 'localhost', port: Number(process.env.PORT || 5432), database: 'shop' } }",
        ),
        (
            "a.prisma",
            "datasource db {\n url = \"postgres://pool.example/x\"\n directUrl = env(\"DATABASE_URL\")\n}",
        ),
        (
            "a.php",
            "return ['driver' => 'pgsql', 'url' => env('NONE'), 'host' => env('HOST', 'x'), 'database' => env('NONE', 'shop')];",
        ),
        (
            "a.exs",
            "if config_env() == :prod do\n  url = System.get_env(\"DATABASE_URL\") ||\n raise \"x\"\n  config :a, A.Repo, url: url\nend",
        ),
        (
            "a.hcl",
            "env \"dev\" {\n url = \"mysql://x/y\"\n}\nenv \"prod\" {\n url = getenv(\"DATABASE_URL\")\n}",
        ),
        (
            "a.yml",
            "base: &base\n  adapter: postgresql\nprod:\n  <<: *base\n  host: <%= ENV.fetch(\"HOST\") { \"x\" } %>\n  database: <%= ENV.fetch(\"NONE\") { \"shop\" } %>",
        ),
        ("a.toml", "[environments.prod]\nurl = \"jdbc:postgresql://${env.HOST}/shop\""),
        ("a.properties", "url: jdbc:postgresql://${HOST}:${NONE:5432}/shop"),
        ("a.ini", "[alembic]\nsqlalchemy.url = postgresql+psycopg://%(HOST)s/shop"),
    ] {
        assert_eq!(found(file, text, "prod"), "postgres://live.example:5432/shop", "{text}");
    }
}

#[test]
fn only_the_chosen_section_counts() {
    let knex = "module.exports = { development: { client: 'sqlite3', connection: { filename: 'a' } }, production: { client: 'pg', connection: process.env.DATABASE_URL } }";
    assert!(found("k.js", knex, "development").split(' ').all(|it| it == "local"));
    assert_eq!(found("k.js", knex, "production"), "postgres://live.example:5432/shop");
    assert_eq!(found("k.js", knex, "staging"), "");
}

#[test]
fn what_only_running_would_tell_is_no_server_on_this_machine() {
    assert_eq!(
        found("a.js", "x = { client: 'pg', connection: { host: pick(), database: 'a' } }", ""),
        "?"
    );
    assert_eq!(found("a.js", "x = { url: config.database.url }", ""), "?");
    assert_eq!(found("a.js", "x = { url: process.env.NONE, port: 3000, host: 'web' }", ""), "");
}

#[test]
fn text_that_doubles_or_nests_without_end_is_cut_short() {
    let doubling = "a = a + a\n".repeat(200);
    assert_eq!(found("a.js", &format!("a = 'xx'\n{doubling}url = a"), ""), "?");
    assert_eq!(found("a.js", &format!("url = {}", "{(".repeat(100_000)), ""), "");
}

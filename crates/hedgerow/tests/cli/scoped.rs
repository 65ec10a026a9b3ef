//! `hedgerow run`. `.ci/connections` shows on real servers that a hidden login fails.

use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::pty::Terminal;
use crate::sandbox::{Run, Sandbox};

const CLIENTS: &str = r#"version: 1
clients:
  - id: acme
    folders: [~/acme]
    connections:
      - at: postgres://db.acme.example
      - { at: postgres://db.acme.example/shop_dev, env: DEV }
      - at: postgres://both.example/a
      - at: snowflake://a1
      - at: databricks://a.example
      - at: aws://a
      - at: kube://a
      - at: bigquery://a
  - id: birch
    folders: [~/birch]
    connections:
      - at: postgres://db.birch.example
      - at: postgres://both.example/b
      - at: mysql://db.birch.example
      - at: snowflake://b1
      - at: databricks://b.example
      - at: aws://b
      - at: kube://b
      - at: bigquery://b
      - at: trino://query.birch.example
shared:
  connections: [{ at: "postgres://mine.example" }]
"#;

/// Each secret says whose it is.
#[rustfmt::skip]
const FILES: [(&str, &str); 16] = [
    (".pg_service.conf", "[a]\nhost=db.acme.example\npassword=ours-1\n# password=theirs-0\n[a_dev]\nhost=db.acme.example\ndbname=shop_dev\npassword=dev-1\n\
        [b]\r\nhost=db.birch.example\r\npassword=theirs-1\r\n[old]\nhost=old.example\npassword=theirs-2\n[mine]\nhost=mine.example\npassword=shared-1\n\
        [tunnel]\nhost=localhost\nport=6543\npassword=theirs-3\n[local]\ndbname=x\npassword=dev-2\n"),
    (".ssh/config", "Host j\n  HostName jump.example\n  LocalForward 6543 db.birch.example:5432\n"),
    (".pgpass", "db.acme.example:*:*:u:ours-2\ndb.birch.example:5432:*:u:theirs-4\nboth.example:*:*:u:ours-3\n"),
    (".dbt/profiles.yml", "b:\n  outputs:\n    prod: &b {type: snowflake, account: b1, password: theirs-5, user: \"{{ env_var('WH_USER') }}\"}\n\
        a:\n  outputs:\n    prod: {<<: *b, account: \"{{ env_var('NOT_SET', 'a1') }}\", password: ours-4, user: u}\n"),
    ("acme/dbt/dbt_project.yml", "name: own\nprofile: own\n"),
    ("acme/dbt/profiles.yml", "own:\n  outputs:\n    dev: {type: postgres, host: localhost, password: dev-3}\n"),
    (".snowflake/connections.toml", "[a]\naccount = 'a1'\npassword = 'ours-5'\n[b]\naccount = 'b1'\nprivate_key = '''\n[x]\ntheirs-6'''\n"),
    (".databrickscfg", "[DEFAULT]\nhost = https://b.example\ntoken = theirs-7\n[a]\nhost = https://a.example\ntoken = ours-6\n"),
    (".aws/config", "[default]\nregion = eu-west-1\n[profile a]\nsource_profile = hub\n[profile b]\nsso_session = b\n[sso-session b]\nsso_start_url = theirs-8\n"),
    (".aws/credentials", "[hub]\naws_secret_access_key = ours-7\n[b]\naws_secret_access_key = theirs-9\n"),
    (".kube/config", "current-context: b\ncontexts:\n- {name: a, context: {user: a}}\n- {name: b, context: {user: b}}\n\
        users:\n- {name: a, user: {token: ours-8, client-key: a.pem}}\n- {name: b, user: {token: theirs-10}}\n"),
    (".config/gcloud/configurations/config_a", "[core]\nproject = a\naccount = me@a.example\n"),
    (".config/gcloud/configurations/config_b", "[core]\nproject = b\naccount = me@b.example\n"),
    (".trino_config", "server=https://query.birch.example\npassword=theirs-11\n"),
    (".my.cnf", "[client]\nhost=db.birch.example\npassword=theirs-12\n"),
    ("birch/key.json", "{}"),
];

fn laptop() -> Sandbox {
    let sandbox = Sandbox::new().with_env("PATH", "/usr/bin:/bin");
    sandbox.write("../state/clients.yaml", CLIENTS);
    FILES.iter().for_each(|(path, text)| sandbox.write(format!("../home/{path}"), text));
    let store =
        rusqlite::Connection::open(sandbox.dir().join("../home/.config/gcloud/credentials.db"))
            .unwrap();
    store.execute_batch("create table credentials (account_id text primary key, value blob); insert into credentials values ('me@a.example', 'ours-9'), ('me@b.example', 'theirs-13')").unwrap();
    sandbox
}

fn script<'a>(options: &[&'a str], text: &'a str) -> Vec<&'a str> {
    [&["-C", "../home/acme", "run"], options, &["--", "sh", "-c", text]].concat()
}

const SHOW: &str =
    r#"find "$(dirname "$PGPASSFILE")" -type f -exec cat {} + | tr -c '[:print:]' '\n'"#;

fn copies(sandbox: &Sandbox) -> usize {
    sandbox
        .state()
        .join("run")
        .read_dir()
        .unwrap()
        .filter(|it| it.as_ref().unwrap().path().is_dir())
        .count()
}

/// Once its script has printed a line.
fn started(sandbox: &Sandbox, text: &str) -> Child {
    let mut child = sandbox
        .command(&script(&[], text))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    child
}

#[test]
fn the_views_hold_our_logins_and_the_shared_ones() {
    let sandbox = laptop();
    let run = sandbox
        .run(&script(&[], SHOW))
        .exits(0)
        .complains("hedgerow claim postgres://old.example --client acme");
    let wanted = (1..=9).map(|it| format!("ours-{it}")).chain(
        ["shared-1", "dev-1", "dev-2", "dev-3", "both.example:*:a:u:", "/.kube/a.pem", "eu-west-1"]
            .map(str::to_owned),
    );
    wanted.for_each(|it| assert!(run.stdout.contains(&it), "{it} in {}", run.stdout.trim()));
    assert!(
        !run.stdout.contains("theirs") && !run.stdout.contains("both.example:*:*"),
        "{}",
        run.stdout
    );
    assert_eq!(
        sandbox
            .run(&script(&[], r#"find "$(dirname "$PGPASSFILE")" -perm -004 ! -name lock"#))
            .exits(0)
            .stdout,
        ""
    );
    FILES
        .iter()
        .for_each(|(path, text)| assert_eq!(sandbox.read(&format!("../home/{path}")), *text));
    assert_eq!(copies(&sandbox), 0);
}

#[test]
fn env_dev_leaves_out_production() {
    let shown = laptop()
        .run(&script(&["--env", "dev"], SHOW))
        .exits(0)
        .prints("dev-1")
        .prints("shared-1")
        .stdout;
    let left = Vec::from_iter(shown.lines().filter(|it| it.contains("ours")));
    assert!(
        !left.is_empty() && left.iter().all(|it| it.ends_with(":shop_dev:u:ours-2")),
        "{left:?}"
    );
}

#[test]
fn variables_that_point_elsewhere_are_removed() {
    let sandbox = laptop();
    let key = sandbox.dir().join("../home/birch/key.json");
    let hidden = [
        ("PGHOST", "db.birch.example"),
        ("PGPASSWORD", "x"),
        ("PGSERVICE", "b"),
        ("URL", "postgres://u:x@both.example/b"),
        ("AWS_PROFILE", "b"),
        ("BIRCH_TOKEN", "x"),
        ("WH_USER", "x"),
        ("SNOWFLAKE_CONNECTIONS_B_PASSWORD", "x"),
        ("GOOGLE_APPLICATION_CREDENTIALS", key.to_str().unwrap()),
    ];
    let kept = [
        ("DATABASE_URL", "postgres://db.acme.example/shop"),
        ("TEST_URL", "postgres://localhost/x"),
        ("SNOWFLAKE_ACCOUNT", "a1"),
        ("SNOWFLAKE_PASSWORD", "x"),
        ("HTTPS_PROXY", "http://proxy.example"),
        ("ANTHROPIC_API_KEY", "x"),
    ];
    let shown =
        Run::of(sandbox.command(&script(&[], "env")).envs(hidden).envs(kept), "").exits(0).stdout;
    let is_set =
        |(name, _): &(&str, &str)| shown.lines().any(|it| it.starts_with(&format!("{name}=")));
    assert!(kept.iter().all(is_set) && !hidden.iter().any(is_set), "{shown}");
}

#[test]
fn a_dry_run_lists_it_all_and_shows_no_secret() {
    let sandbox = laptop();
    let run = sandbox
        .run(&["run", "--client", "acme", "--dry-run", "--json", "--", "touch", "ran"])
        .exits(0);
    for (list, text) in [
        ("kept", "service `a`"),
        ("hidden", "target `b.prod`"),
        ("denied", "~/birch"),
        ("denied", "~/.my.cnf"),
        ("cannot_hide", "~/.my.cnf"),
        ("cannot_hide", "no deny list"),
    ] {
        assert!(run.json()[list].to_string().contains(text), "{text} in {}", run.stdout);
    }
    assert!(!run.stdout.contains("ours-") && !run.stdout.contains("theirs-"));
    assert!(!sandbox.dir().join("ran").exists() && !sandbox.state().join("run").exists());
}

#[test]
fn a_file_that_cannot_be_filtered_starts_nothing() {
    for (file, text) in [
        (".dbt/profiles.yml", "a: [\n  password: hunter2"),
        (".snowflake/config.toml", "password = hunter2"),
    ] {
        let sandbox = laptop();
        sandbox.write(format!("../home/{file}"), text);
        let run = sandbox.run(&script(&[], "echo ran")).exits(1).complains(file).complains("line");
        assert!(run.stdout.is_empty() && !run.stderr.contains("hunter2"), "{}", run.stderr);
    }
    laptop().run(&["run", "--", "true"]).exits(2).complains("--client");
}

#[test]
fn input_status_and_signals_pass_through() {
    let sandbox = laptop();
    sandbox.run_with_stdin(&script(&[], "cat; exit 42"), "typed").exits(42).prints("typed");
    sandbox.run(&["run", "--client", "acme", "no-such-program"]).exits(127);
    let mut child = started(&sandbox, "echo; read line");
    let _input = child.stdin.take();
    kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
    assert_eq!(child.wait().unwrap().signal(), Some(Signal::TERM.as_raw()));

    let counts = "n=0; trap 'n=$((n+1))' INT; test -t 0 && echo ready; while [ $n = 0 ]; do sleep 0.1; done; sleep 0.3; exit $((40+n))";
    Terminal::start(sandbox.command(&script(&[], counts)), "", None)
        .wait_for("ready")
        .types("\x03")
        .exits(41);
    assert_eq!(copies(&sandbox), 0);
}

#[test]
fn the_next_run_removes_what_a_killed_one_left_and_not_a_living_ones() {
    let sandbox = laptop();
    let [mut killed, mut living] = [(); 2].map(|()| started(&sandbox, "echo; read line"));
    killed.kill().unwrap();
    killed.wait().unwrap();
    assert_eq!(copies(&sandbox), 2);
    sandbox.run(&script(&[], "true")).exits(0);
    assert_eq!(copies(&sandbox), 1);
    living.wait().unwrap();
    assert_eq!(copies(&sandbox), 0);
}

#[test]
fn the_hook_inside_still_knows_whose_a_hidden_login_is() {
    let sandbox = laptop();
    let inside = |args: &[&str]| {
        sandbox.run(
            &[
                &[
                    "-C",
                    "../home/acme",
                    "run",
                    "--",
                    sandbox.command(&[]).get_program().to_str().unwrap(),
                ],
                args,
            ]
            .concat(),
        )
    };
    inside(&["status"]).exits(0).prints("scoped to acme");
    for (command, status) in [
        ("psql service=b -c 'delete from t'", 6),
        ("psql -h db.birch.example -c 'delete from t'", 6),
        ("snow sql -c b -q 'delete from t'", 6),
        ("psql service=a_dev -c 'delete from t'", 0),
    ] {
        inside(&["evaluate", "--command", command]).exits(status);
    }
}

#[test]
fn an_agent_may_run_only_for_its_own_client() {
    let sandbox = laptop();
    for (command, status) in [
        ("hedgerow run -- ls --help", 0),
        ("hedgerow run --client ACME --env DEV ls", 0),
        ("hedgerow run --client birch -- ls", 6),
        ("hedgerow -C ../birch run ls", 6),
        ("cd ../birch && hedgerow run -- ls", 6),
        ("hedgerow run -- psql service=b -c 'delete from t'", 6),
        ("hedgerow run --dry-run", 7),
    ] {
        crate::setup::evaluate(&sandbox, "../home/acme", command).exits(status);
    }
}

#[test]
fn claude_code_is_given_a_deny_list_beside_the_users_own_settings() {
    let sandbox = laptop();
    let servers = json!({ "mcpServers": { "Theirs": { "args": ["postgres://db.birch.example/x"] }, "own": { "args": ["postgres://db.acme.example/x"] } } });
    sandbox.write("../home/.claude.json", servers.to_string());
    sandbox.write("claude", "#!/bin/sh\n[ \"$1 $3 $#\" = '--settings -p 3' ] && cat \"$2\"\n");
    let (program, home) = (sandbox.dir().join("claude"), sandbox.dir().with_file_name("home"));
    std::fs::set_permissions(&program, PermissionsExt::from_mode(0o755)).unwrap();
    let own = r#"{"permissions":{"deny":["WebFetch"]}}"#;
    let given = sandbox
        .run(&["run", "--client", "acme", program.to_str().unwrap(), "--settings", own, "-p"])
        .exits(0)
        .json();
    let rules = given["permissions"]["deny"].as_array().unwrap();
    for rule in [
        "WebFetch".to_owned(),
        "mcp__Theirs".to_owned(),
        format!("Read(/{}/birch/**)", home.display()),
        format!("Read(/{}/.pgpass)", home.display()),
    ] {
        assert!(rules.contains(&json!(rule)), "{rule} in {given}");
    }
    assert!(!given.to_string().contains("acme") && !rules.contains(&json!("mcp__own")));
    assert_eq!(given["sandbox"]["enabled"], Value::Null);
}

#[test]
fn other_spellings_hide_no_login_from_the_filter() {
    for (file, text) in [
        (".aws/credentials", "[default]\nAWS_SECRET_ACCESS_KEY: theirs\n"),
        (".aws/credentials", "[a]\nx = 1\n#aws_secret_access_key = theirs\n"),
        (".databrickscfg", "[x]\nhost: https://b.example\ntoken: theirs\n[y]\ntoken = theirs\n"),
        (".snowflake/connections.toml", "[x]\npassword = 'theirs'\n"),
        (".pgpass", "*:*:b:u:theirs\n*:*:*:birch_etl:theirs\n"),
        (
            ".dbt/profiles.yml",
            "b:\n  outputs:\n    prod: {type: snowflake, account: b1}\n    dev: {type: postgres, host: localhost, password: theirs}\n\
c:\n  outputs:\n    dev: {type: duckdb, attach: [{path: 'postgres://u:theirs@db.birch.example/x'}]}\n",
        ),
    ] {
        let sandbox = laptop();
        sandbox.write(format!("../home/{file}"), text);
        assert!(!sandbox.run(&script(&[], SHOW)).exits(0).stdout.contains("theirs"), "{text}");
        let denied =
            sandbox.run(&script(&["--dry-run", "--json"], "")).json()["denied"].to_string();
        assert!(denied.contains(file), "{text}");
    }
    let variables = [
        ("PGSERVICE", "b"),
        ("PGPASSWORD", "theirs"),
        ("DSN", "host=db.birch.example password=theirs"),
    ];
    assert!(
        !Run::of(laptop().command(&script(&[], "env")).envs(variables), "")
            .exits(0)
            .stdout
            .contains("theirs")
    );
}

#[test]
fn no_other_database_takes_the_place_of_a_hidden_or_ambiguous_one() {
    let sandbox = laptop();
    sandbox.write("../home/.config/gcloud/active_config", "b");
    sandbox.write("../home/acme/second/dbt_project.yml", "name: second\nprofile: own\n");
    sandbox.write(
        "../home/acme/second/profiles.yml",
        "own:\n  outputs:\n    dev: {type: postgres, host: db.acme.example}\n",
    );
    let text = r#"cat "$DBT_PROFILES_DIR/profiles.yml" "$CLOUDSDK_CONFIG/configurations/config_$(cat "$CLOUDSDK_CONFIG/active_config")""#;
    let shown = sandbox
        .run(&script(&[], text))
        .exits(0)
        .complains("--profiles-dir")
        .prints("me@a.example")
        .stdout;
    assert!(!shown.contains("\"own\"") && !shown.contains("project"), "{shown}");
}

fn hidden(sandbox: &Sandbox, options: &[&str]) -> String {
    let plan =
        sandbox.run(&script(&[options, &["--dry-run", "--json"]].concat(), "true")).exits(0).json();
    plan["hidden"].to_string()
}

#[test]
fn a_projects_own_production_target_is_hidden_with_no_profiles_at_home() {
    let sandbox = Sandbox::new();
    sandbox.write("../state/clients.yaml", CLIENTS);
    sandbox.write("../home/acme/dbt_project.yml", "name: own\nprofile: own\n");
    sandbox.write("../home/acme/profiles.yml", "own:\n  outputs:\n    dev: {type: postgres, host: localhost}\n    prod: {type: postgres, host: db.acme.example, dbname: shop}\n");

    assert_eq!(hidden(&sandbox, &[]), "[]");
    let in_development = hidden(&sandbox, &["--env", "dev"]);
    assert!(
        in_development.contains("own.prod") && !in_development.contains("own.dev"),
        "{in_development}"
    );
}

#[test]
fn a_google_login_without_a_project_goes_by_its_name_or_is_named_as_exposed() {
    let sandbox = laptop();
    for (name, account) in
        [("birch", "me@one.example"), ("work", "me@birch.example"), ("own", "me@two.example")]
    {
        sandbox.write(
            format!("../home/.config/gcloud/configurations/config_{name}"),
            format!("[core]\naccount = {account}\n"),
        );
    }

    let hidden = hidden(&sandbox, &[]);
    assert!(
        hidden.contains("`birch`") && hidden.contains("`work`") && !hidden.contains("`own`"),
        "{hidden}"
    );
    sandbox
        .run(&script(&["--dry-run", "--json"], "true"))
        .prints("me@two.example: its configuration names no project");
}

#[test]
fn of_clients_whose_ids_begin_alike_a_variable_goes_to_the_one_that_it_spells() {
    let sandbox = Sandbox::new().with_env("ACME_TOKEN", "x").with_env("ACME_LABS_TOKEN", "x");
    sandbox.write(
        "../state/clients.yaml",
        "version: 1\nclients: [{id: acme, folders: [~/acme]}, {id: acme-labs}]\n",
    );
    sandbox.write("../home/acme/a", "");
    for (client, theirs, ours) in
        [("acme", "ACME_LABS_TOKEN", "ACME_TOKEN"), ("acme-labs", "ACME_TOKEN", "ACME_LABS_TOKEN")]
    {
        let hidden = hidden(&sandbox, &["--client", client]);
        assert!(hidden.contains(theirs) && !hidden.contains(ours), "{client}: {hidden}");
    }
    sandbox.write("../state/clients.yaml", "version: 1\nclients: [{id: acme-us}, {id: acme-eu}]\n");
    assert!(hidden(&sandbox, &["--client", "acme-us"]).contains("ACME_TOKEN"));
}

#[test]
fn settings_of_another_shape_never_lose_the_deny_list() {
    let sandbox = laptop();
    sandbox.write("claude", "#!/bin/sh\ncat \"$2\"\n");
    let claude = sandbox.dir().join("claude");
    std::fs::set_permissions(&claude, PermissionsExt::from_mode(0o755)).unwrap();
    let run = |settings| {
        sandbox.run(&[
            "-C",
            "../home/acme",
            "run",
            "--",
            claude.to_str().unwrap(),
            "--settings",
            settings,
        ])
    };

    run(r#"{"permissions": {"deny": null}}"#).exits(0).prints("birch/**");
    run(r#"{"permissions": {"deny": "Bash"}}"#)
        .exits(1)
        .complains("`permissions.deny` is not a list");
}

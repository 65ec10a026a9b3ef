use std::fs;
use std::path::PathBuf;

use hedgerow_catalog::Store;
use hedgerow_model::Provider;
use tempfile::TempDir;

use crate::{Home, Server, Settings, Source, Workspace};

const POLICY: &str = "policy_version: \"1.0.0\"\nworkspace_id: w\nactive_client: Acme\n\
    active_domain: urn:li:domain:acme\nallowed_domains: [urn:li:domain:acme]\n";

struct Tree(TempDir);

impl Tree {
    fn with(files: &[(&str, &str)]) -> Self {
        let tree = Self(TempDir::new().unwrap());
        files.iter().for_each(|(path, text)| tree.write(path, text));
        tree
    }

    fn path(&self, path: &str) -> PathBuf {
        self.0.path().canonicalize().unwrap().join(path)
    }

    fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), bytes).unwrap();
    }

    fn find(&self, start: &str) -> Option<Workspace> {
        Workspace::find(&self.path(start))
    }

    fn root_of(&self, start: &str) -> Option<PathBuf> {
        self.find(start).map(|workspace| workspace.root)
    }

    fn settings(&self) -> Settings {
        let datahubenv = Some(self.path("datahubenv"));
        Settings { datahubenv, ..Settings::isolated(Home::at(self.path("state"))) }
    }
}

#[test]
fn the_nearest_workspace_governs() {
    let tree = Tree::with(&[
        ("a/.hedgerow/policy.yaml", POLICY),
        ("a/inner/.zence/policy.yaml", POLICY),
        ("a/plain/.hedgerow/notes.txt", ""),
        ("a/plain/.hedgerow/policy.yaml.bak", POLICY),
        ("a/plain/.hedgerow/policy.example.yaml", POLICY),
        ("a/plain/.hedgerow/.hedgerow-draft-killed", POLICY),
    ]);
    for (start, root) in [
        ("a", Some("a")),
        ("a/not/yet/made.sql", Some("a")),
        ("a/plain/.hedgerow/notes.txt", Some("a")),
        ("a/inner/x", Some("a/inner")),
        ("missing/../a/x", Some("a")),
        ("a/../b", None),
    ] {
        assert_eq!(tree.root_of(start), root.map(|root| tree.path(root)), "{start}");
    }
}

#[test]
fn a_worktree_is_governed_by_its_main_checkout_unless_it_has_a_policy() {
    let tree = Tree::with(&[
        ("main/dbt/.hedgerow/policy.yaml", POLICY),
        ("main/.git/worktrees/w/commondir", "../..\n"),
        ("w/.git", "gitdir: ../main/.git/worktrees/w\n"),
    ]);
    assert_eq!(tree.root_of("w/dbt/models"), Some(tree.path("main/dbt")));
    assert_eq!(tree.root_of("w/docs"), None);
    tree.write("w/dbt/.hedgerow/policy.yaml", POLICY);
    assert_eq!(tree.root_of("w/dbt/models"), Some(tree.path("w/dbt")));
}

#[cfg(unix)]
#[test]
fn links_lead_to_the_real_root_and_never_out_of_a_workspace() {
    let tree = Tree::with(&[("a/.zence/policy.yaml", POLICY), ("a/sub/x", ""), ("out/x", "")]);
    for (link, target) in [("in", "a/sub"), ("a/out", "out"), ("a/.hedgerow", "a/.zence")] {
        std::os::unix::fs::symlink(tree.path(target), tree.path(link)).unwrap();
    }
    assert_eq!(tree.root_of("in/new.sql"), Some(tree.path("a")));
    assert_eq!(tree.root_of("a/out/x"), Some(tree.path("a")));
    assert_eq!(tree.find("a").unwrap().policy().unwrap().workspace_id, "w");
    std::os::unix::fs::symlink(tree.path("gone"), tree.path("out/.hedgerow")).unwrap();
    assert!(tree.find("out").unwrap().policy().is_err());
}

#[test]
fn a_broken_workspace_is_found_and_says_why_it_cannot_load() {
    let (huge, misspelt) = ("#".repeat(5 << 20), format!("{POLICY}mdoe: audit\n"));
    for (files, wanted) in [
        (vec![(".hedgerow/policy.yaml", POLICY), (".zence/policy.yaml", POLICY)], "both"),
        (vec![(".hedgerow/policy.yaml/x", "")], "not a regular file"),
        (vec![(".hedgerow/policy.yml", POLICY)], "policy.yml: this file is not read"),
        (vec![(".hedgerow/policy.yaml.txt", "")], "Rename it to policy.yaml"),
        (vec![(".hedgerow/Policy.YML", "")], "Rename it to policy.yaml"),
        (vec![(".zence/polcy.yaml", POLICY)], "polcy.yaml: this file is not read"),
        (vec![(".hedgerow/policy.yaml", POLICY), (".hedgerow/policy.yml", "")], "is not read"),
        (vec![(".hedgerow/policy.yaml", &huge)], "larger than 4 MiB"),
        (vec![(".hedgerow/policy.yaml", &misspelt)], "policy.yaml:6:1: "),
    ] {
        let error = Tree::with(&files).find("").unwrap().policy().unwrap_err().to_string();
        assert!(error.contains(wanted), "{error}");
    }
}

#[test]
fn a_policy_saved_on_windows_loads() {
    let tree = Tree::with(&[]);
    let text = format!("\u{feff}{}", POLICY.replace('\n', "\r\n"));
    let bytes: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    tree.write(".hedgerow/policy.yaml", bytes);
    assert_eq!(tree.find("").unwrap().policy().unwrap().active_client, "Acme");
}

#[test]
fn each_source_outranks_the_ones_before_it() {
    let tree = Tree::with(&[(".hedgerow/policy.yaml", POLICY), (".hedgerow/beside.json", "[]")]);
    let (workspace, mut settings) = (tree.find(""), tree.settings());
    let chosen = |settings: &Settings| {
        let workspace = workspace.as_ref();
        (settings.source(workspace).unwrap(), settings.catalog(workspace).provider())
    };
    let live = |url, file| {
        (Source::Live(Server::new(url, tree.path(file).to_str().unwrap()).into()), Provider::Live)
    };
    tree.write(".hedgerow/project.yaml", "# nothing yet\n");
    assert_eq!(chosen(&settings), (Source::None, Provider::None));

    tree.write("datahubenv", "gms:\n  server: http://localhost:1/\n  token: null\n");
    assert_eq!(chosen(&settings), live("http://localhost:1", "datahubenv"));

    settings.home.create().unwrap();
    let example = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../examples/catalog.json");
    let mut store = Store::open(settings.home.catalog_path()).unwrap();
    store.import(None, &[example], &mut |_| {}).unwrap();
    assert_eq!(chosen(&settings), (Source::Embedded, Provider::Local));

    let mut project = "version: 1\ndatahub: { url: 'http://localhost:2' }\n".to_owned();
    tree.write(".hedgerow/project.yaml", &project);
    assert_eq!(chosen(&settings), live("http://localhost:2", ".hedgerow/project.yaml"));

    project += "catalog: [a.json, beside.json]\n";
    tree.write(".hedgerow/project.yaml", &project);
    let files = vec![tree.path("a.json"), tree.path(".hedgerow/beside.json")];
    assert_eq!(chosen(&settings), (Source::Files(files), Provider::Local));

    tree.write(".hedgerow/project.yaml", project + "fixture: f.json\n");
    assert_eq!(chosen(&settings), (Source::Fixture(tree.path("f.json")), Provider::Fixture));

    settings.variables = [("DATAHUB_GMS_URL", "http://localhost:2/")].into_iter().collect();
    let named = Server::new("http://localhost:2", "DATAHUB_GMS_URL");
    assert_eq!(chosen(&settings), (Source::Live(named.into()), Provider::Live));

    let with_login = format!("http://ada:{}@localhost:3", "pw");
    settings.variables = [("DATAHUB_GMS_URL", with_login.as_str())].into_iter().collect();
    let cause = settings.catalog(workspace.as_ref()).domains().unwrap_err().to_string();
    assert!(cause.starts_with("DATAHUB_GMS_URL names http://localhost:3, but "), "{cause}");
}

#[test]
fn a_token_goes_only_to_the_address_beside_it() {
    let (url, token) = ("DATAHUB_GMS_URL", "DATAHUB_GMS_TOKEN");
    let option = ("CLAUDE_PLUGIN_OPTION_DATAHUB_URL", "http://a");
    for (project, variables, has_token) in [
        ("", vec![(url, "http://a"), (token, "t")], true),
        ("", vec![(url, "http://file")], false),
        ("", vec![(url, "http://listed/")], true),
        ("", vec![], true),
        ("", vec![option, (url, "http://b"), (token, "t")], false),
        ("", vec![option, (url, "http://a"), (token, "t")], true),
        ("http://a", vec![(token, "t")], false),
        ("http://a", vec![(url, "http://a"), (token, "t")], true),
        ("http://file", vec![], true),
        ("http://file/other", vec![], false),
        ("https://listed", vec![], false),
        ("http://indirect", vec![("ACME", "t")], true),
    ] {
        let tree = Tree::with(&[
            (".hedgerow/policy.yaml", POLICY),
            ("datahubenv", "gms: { server: 'http://file', token: t, timeout_sec: 9 }"),
            (
                "state/settings.yaml",
                "servers:\n  http://listed: { token: t }\n  http://indirect: { token_env: ACME }",
            ),
        ]);
        if !project.is_empty() {
            tree.write(".hedgerow/project.yaml", format!("datahub: {{ url: '{project}' }}"));
        }
        let settings =
            Settings { variables: variables.iter().copied().collect(), ..tree.settings() };
        let client = settings.client(tree.find("").as_ref()).unwrap();
        assert_eq!(client.has_token(), has_token, "{project} {variables:?}");
    }
}

#[test]
fn a_fault_in_the_project_file_has_a_place_and_quotes_no_value() {
    for (folder, text, wanted) in [
        (".hedgerow", "catalogue: [a]", Some(":1:1: unknown key `catalogue`")),
        (".zence", "catalogue: [a]", None),
        (".zence", "Catalog: [a]", Some(":1:1: unknown key `Catalog`")),
        (".hedgerow", "", Some("is empty")),
        (".hedgerow", "version: 1\ncatalog:\n# - a", Some(":2:1: `catalog` names no catalog")),
        (".hedgerow", "catalog: []", Some("names no catalog")),
        (".hedgerow", "datahub: {}", Some("names no catalog")),
        (".hedgerow", "fixture:\ncatalog: a", None),
        (".hedgerow", "catalog: a\n---\nfixture: b", Some(":3:1: only single YAML document")),
        (".hedgerow", "new: 1\nversion: 2", Some(":2:10: version 2 is newer")),
        (".hedgerow", "catalog: [a, [b]]", Some(":1:14: expected the path")),
        (".hedgerow", "fixture: a\nfixture: b", Some(":2:1: ")),
        (".hedgerow", "datahub: {url: localhost}", Some(":1:16: `url` must begin")),
        (".zence", "datahub:\n  token: hidden", Some(":2:3: a workspace file must not hold")),
        (".hedgerow", "datahub:\n  url: http://hidden@h", Some(":2:8: a workspace file must")),
        (".hedgerow", "datahub: {token: \"hidden}", Some("project.yaml:1:")),
    ] {
        let tree = Tree::with(&[]);
        tree.write(&format!("{folder}/policy.yaml"), POLICY);
        tree.write(&format!("{folder}/project.yaml"), text);
        let error = tree.settings().source(tree.find("").as_ref()).err().map(|e| e.to_string());
        let as_wanted = match (&error, wanted) {
            (Some(error), Some(wanted)) => error.contains(wanted) && !error.contains("hidden"),
            (error, wanted) => error.is_none() && wanted.is_none(),
        };
        assert!(as_wanted, "{text}: {error:?}");
    }
}

#[test]
fn a_users_file_that_would_be_passed_over_is_an_error_that_quotes_no_value() {
    let server = (".hedgerow/project.yaml", "datahub: { url: 'http://a' }");
    for (files, wanted) in [
        (vec![(".hedgerow/Project.yml", "catalog: a")], "Rename it to project.yaml"),
        (vec![server, ("state/settings.yml", "")], "Rename it to settings.yaml"),
        (vec![server, ("state/settings.yaml", "version: 2\nnew: 1")], ":1:10: this hedgerow reads"),
        (vec![server, ("state/settings.yaml", "token=hidden")], "expected YAML keys"),
        (vec![("datahubenv", "DATAHUB_GMS_TOKEN=hidden")], "expected YAML keys"),
        (vec![("datahubenv", "GMS:\n  server: http://a")], ":1:1: this key must be `gms`"),
        (vec![("datahubenv", "gms:\n  server: http://a\n  Token: hidden")], ":3:3: this key must"),
    ] {
        let tree = Tree::with(&files);
        tree.write(".hedgerow/policy.yaml", POLICY);
        let error = tree.settings().source(tree.find("").as_ref()).unwrap_err().to_string();
        assert!(error.contains(wanted) && !error.contains("hidden"), "{error}");
    }
}

#[test]
fn version_1_of_the_users_settings() {
    let sample = include_str!("../../hedgerow/tests/stores/settings-v1.yaml");
    let tree = Tree::with(&[("state/settings.yaml", sample)]);
    let variables = [("DATAHUB_GMS_URL", "https://datahub.acme.example"), ("ACME_TOKEN", "t")];
    let settings = Settings { variables: variables.into_iter().collect(), ..tree.settings() };
    let Source::Live(server) = settings.source(None).unwrap() else { panic!("not a server") };
    assert!(server.connection.token.is_some());
    assert_eq!(server.connection.headers[0].0, "X-Team");
    assert_eq!(server.connection.tls.ca_bundle, Some(tree.path("state/acme.pem")));
}

use std::fs;

use hedgerow_clients::Clients;
use hedgerow_scope::{Rule, Scope};

use crate::split;

const FILES: &str = ".pgpass .pg_service.conf .my.cnf .databrickscfg .aws/config .aws/credentials .snowsql/config \
    .snowflake/config.toml .snowflake/connections.toml .kube/config .dbt/profiles.yml .ssh/config .bashrc \
    .config/gcloud/configurations/config_a";
const CLIENTS: &str = "version: 1\nclients:
- {id: ours, connections: [{at: 'postgres://ours.example'}, {at: 'snowflake://ours'}]}
- {id: theirs, connections: [{at: 'postgres://theirs.example'}, {at: 'snowflake://theirs'}]}";

/// The first line names a file of logins, which `run` must filter or refuse without a crash.
pub fn logins(input: &[u8]) {
    let (name, body) = split(input);
    if !hedgerow_model::text::listed(FILES, &name) {
        return;
    }
    let home = tempfile::tempdir().expect("there is a temporary folder");
    let file = home.path().join(name);
    fs::create_dir_all(file.parent().expect("it is in a folder")).expect("it can be made");
    fs::write(file, body).expect("it can be written");
    let clients = Clients::parse(CLIENTS, None, std::path::Path::to_owned).expect("it is valid");
    let rule = Rule {
        clients: &clients,
        client: &clients.clients[0],
        connections: Vec::new(),
        only_development: false,
    };
    if let Err(refusal) = Scope::plan(rule, home.path().to_owned(), home.path(), &[]) {
        assert!(
            refusal.to_string().contains(&*home.path().to_string_lossy()),
            "a refusal names no file"
        );
    }
}

//! The guard's verdict on an agent that runs hedgerow itself.

use crate::sandbox::Sandbox;
use crate::setup::{ACME, evaluate, laptop, set_up};

#[test]
fn an_agent_neither_changes_the_clients_nor_sees_the_others() {
    let sandbox = set_up(laptop());
    for (command, status) in [
        ("setup --yes", 6),
        ("client retire birch", 6),
        ("replay --transcripts", 7),
        ("audit summary --all", 7),
        ("audit summary", 0),
        ("-C / audit list", 7),
        ("doctor", 0),
        ("-C ../../birch connections", 7),
        ("-C .. connections", 0),
        ("catalog list", 7),
        ("run --dry-run -- claude", 7),
        ("scan", 7),
        ("scan --client=birch", 7),
        ("scan --domain acme --domain birch", 7),
        ("scan --client acme --json", 0),
        ("scan --domain urn:li:domain:acme", 0),
        ("report --out r.html", 7),
        ("report --out r.html --for-client --client birch", 7),
        ("report --out r.html --for-client", 0),
        ("report --out r.html --client acme", 0),
    ] {
        evaluate(&sandbox, ACME, &format!("hedgerow {command}")).exits(status);
    }
}

#[test]
fn an_agent_is_shown_only_its_own_clients_catalog_entries() {
    let sandbox = Sandbox::northstar().with_catalog();
    for (name, status) in [
        ("bluepeak.patient_contacts", 6),
        ("'urn:li:domain:bluepeak-health'", 7),
        ("customers", 7),
        ("northstar.marketing_leads", 0),
        ("no.such.table", 0),
    ] {
        evaluate(&sandbox, ".", &format!("hedgerow catalog show {name}")).exits(status);
    }
}

//! The tools that a model is given, over the real gate.

use hedgerow_model::Domain;
use hedgerow_policy::Policy;
use serde_json::{Value, json};

use super::{World, script, table, urn};
use crate::mend::{Answer, Choices, Journal, Round};
use crate::tools::{FIX, SCAN, Tools};

fn tools<'a>(world: &'a World, boundary: Option<&'a Policy>) -> Tools<'a> {
    Tools::new(&world.steward, boundary, || {
        let journal = Journal::open(world.steward.state_dir()).unwrap();
        let round = Round::begin(&world.steward, &*world.memory, journal, Choices::default(), "");
        Ok(round.unwrap())
    })
}

fn fix(name: &str) -> Value {
    json!({"urn": table(name), "kind": "missing-description", "description": "Rows."})
}

#[test]
fn only_one_exact_finding_of_the_latest_scan_reaches_the_person() {
    let (world, mut person) = (World::new(), script(&[Answer::Yes]));
    let mut tools = tools(&world, None);
    assert!(tools.call(FIX, &fix("orders"), &mut person).is_error);
    tools.call(SCAN, &Value::Null, &mut person);
    for (key, value) in [
        ("approved", json!(true)),
        ("urn", json!([table("orders")])),
        ("urn", json!(table("other"))),
        ("column", json!("email")),
        ("kind", json!("missing-owner")),
        ("kind", json!({"missing-description": null})),
        ("description", json!("x".repeat(1001))),
        ("description", json!("a\u{1b}[2J")),
        ("description", json!("a\u{E0041}")),
    ] {
        let mut arguments = fix("orders");
        arguments[key] = value;
        assert!(tools.call(FIX, &arguments, &mut person).is_error, "{arguments}");
    }
    assert!(person.seen.is_empty());
    assert_eq!(tools.call(FIX, &fix("orders"), &mut person).json["written"], true);
    assert!(tools.call(FIX, &fix("orders"), &mut person).is_error);
    assert_eq!(person.seen, ["Rows. | Drafted by a model. | "]);
    assert_eq!(world.memory.writes.get(), 1);
}

#[test]
fn a_no_is_final_for_its_finding_and_a_quit_or_silence_for_all() {
    for (answers, asked) in [(&[Answer::No, Answer::No][..], 2), (&[Answer::Quit], 1), (&[], 1)] {
        let (world, mut person) = (World::new(), script(answers));
        world.memory.edit(table("other"), |_| ());
        let mut tools = tools(&world, None);
        for name in ["orders", "orders", "other"] {
            tools.call(SCAN, &json!({}), &mut person);
            tools.call(FIX, &fix(name), &mut person);
        }
        let steps = tools.finish().unwrap().unwrap().steps;
        assert_eq!((person.seen.len(), steps.len(), world.memory.writes.get()), (asked, asked, 0));
        assert_eq!(steps.iter().filter(|it| it.finding.urn == table("orders")).count(), 1);
    }
}

#[test]
fn pages_hold_only_what_is_known_to_be_inside_the_boundary() {
    let policy = "policy_version: \"1.0.0\"\nworkspace_id: w\nactive_client: A\n\
        active_domain: urn:li:domain:a\n";
    let (policy, world) = (Policy::parse(policy).unwrap(), World::new());
    let place = |name: &str, domain: &str| {
        let urn = urn(&format!("urn:li:domain:{domain}"));
        let domain = Domain { urn, name: domain.to_owned(), ancestors: Vec::new() };
        world.memory.edit(table(name), |it| it.asset.domains = vec![domain]);
    };
    for (name, domain) in [("ours", "a"), ("moves", "a"), ("theirs", "b")] {
        place(name, domain);
    }
    let (mut tools, mut person) = (tools(&world, Some(&policy)), script(&[]));
    for (offset, name, next) in [(0, "moves", json!(1)), (1, "ours", Value::Null)] {
        let arguments = json!({"kind": "missing-description", "limit": 1, "offset": offset});
        let page = tools.call(SCAN, &arguments, &mut person).json;
        assert_eq!(page["findings"][0]["urn"], table(name).as_str());
        assert_eq!(
            json!([page["datasets"], page["total"], page["next_offset"]]),
            json!([2, 2, next])
        );
    }
    place("moves", "b");
    for name in ["theirs", "orders", "moves"] {
        assert!(tools.call(FIX, &fix(name), &mut person).is_error, "{name}");
    }
    assert!(person.seen.is_empty());
}

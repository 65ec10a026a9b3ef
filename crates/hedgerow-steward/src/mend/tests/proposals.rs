use hedgerow_model::{Dataset, Domain, LookupError, Slot};

use super::{ANA, BO, World, finding, script, table, urn};
use crate::Kind::{self, MissingDescription, MissingDomain, MissingOwner, PiiUntagged};
use crate::mend::{Answer, Target};

const SALES: &str = "urn:li:domain:sales";
const OTHER: &str = "urn:li:domain:other";
const SCHEMA: &str = "urn:li:container:schema";

fn place(dataset: &mut Dataset, domain: &str) {
    dataset.asset.domains = vec![Domain { urn: urn(domain), name: "D".into(), ancestors: vec![] }];
}

#[track_caller]
fn shows(world: &World, kind: Kind, start: &str, part: &str) {
    let mut person = script(&[Answer::No]);
    world.mend(kind, &mut person);
    let seen = &person.seen[0];
    assert!(seen.starts_with(start) && seen.contains(part), "{seen}");
}

#[test]
fn an_owner_comes_from_the_nearest_evidence_that_exists() {
    let world = World::new();
    let memory = &world.memory;
    shows(&world, MissingOwner, " |", "");
    memory.edit(table("orders"), |it| it.upstream = Ok(vec![table("raw")]));
    memory.edit(table("raw"), |it| it.asset.owners = vec![urn("urn:li:corpuser:left"), urn(ANA)]);
    shows(
        &world,
        MissingOwner,
        ANA,
        "upstream. | Passed over: urn:li:corpuser:left does not exist",
    );
    memory.edit(table("orders"), |it| place(it, SALES));
    memory.edit(table("raw"), |it| place(it, OTHER));
    shows(&world, MissingOwner, " |", "");
    memory.edit(table("peer"), |it| place(it, SALES));
    memory.edit(table("peer"), |it| it.asset.owners = vec![urn(BO)]);
    shows(&world, MissingOwner, BO, "1 of the 1 owned dataset");
    memory.edit(urn(SALES), |it| it.asset.owners = vec![urn(ANA)]);
    shows(&world, MissingOwner, ANA, "the domain sales");
    memory.edit(table("orders"), |it| it.containers = vec![urn(SCHEMA)]);
    memory.edit(urn(SCHEMA), |it| it.asset.owners = vec![urn(BO)]);
    shows(&world, MissingOwner, BO, "the container schema");
}

#[test]
fn a_description_is_inherited_or_marked_as_a_draft() {
    let world = World::new();
    shows(&world, MissingDescription, "[Draft from the schema] orders has 1 column: email.", "");
    world.memory.edit(table("raw"), |it| it.asset.description = Some("Sales.".into()));
    world.memory.edit(table("orders"), |it| it.upstream = Ok(vec![table("raw")]));
    shows(&world, MissingDescription, "Derived from raw: Sales.", "upstream");
    world.memory.edit(table("orders"), |it| it.upstream = Ok(vec![table("raw"), table("fx")]));
    shows(&world, MissingDescription, "[Draft", "");
    world.memory.edit(table("orders"), |it| it.upstream = Err(LookupError::new("down")));
    shows(&world, MissingDescription, "[Draft", "upstream could not be read: down");

    let mut person = script(&[]);
    for kind in [MissingDescription, MissingOwner] {
        world.round().mend(&finding(kind), Some(ANA), &mut person).unwrap();
    }
    assert!(person.seen[0].starts_with(&format!("{ANA} | Drafted by a model")));
    assert!(person.seen[1].starts_with(" |"), "a draft never names a target");
}

#[test]
fn a_domain_needs_neighbours_that_agree() {
    let world = World::new();
    for (name, domain) in [("peer", SALES), ("raw", OTHER)] {
        world.memory.edit(urn(domain), |_| ());
        world.memory.edit(table(name), |it| place(it, domain));
    }
    for name in ["peer", "orders"] {
        world.memory.edit(table(name), |it| it.containers = vec![urn(SCHEMA)]);
    }
    shows(&world, MissingDomain, SALES, "other datasets in");
    world.memory.edit(table("orders"), |it| it.upstream = Ok(vec![table("raw")]));
    shows(&world, MissingDomain, OTHER, "lineage: raw");
    world.memory.edit(table("orders"), |it| it.downstream = Ok(vec![table("peer")]));
    shows(&world, MissingDomain, " |", "disagree");
}

#[test]
fn a_label_joins_those_that_the_column_has() {
    let (mut world, pii) = (World::new(), "urn:li:tag:PII");
    world.choices.pii_label = Some(urn(pii));
    assert!(world.choices.check(world.steward.inventory(), false).is_err());
    world.memory.edit(urn(pii), |_| ());
    world.memory.set(&["urn:li:tag:Key".into()]);
    let change = world.mend(PiiUntagged, &mut script(&[Answer::Yes])).change.unwrap();
    assert_eq!(change.slot, Slot::ColumnTags { column: "email".into() });
    assert_eq!(world.memory.values.take(), ["urn:li:tag:Key", pii]);
}

#[test]
fn targets_name_a_kind_a_column_and_part_of_a_urn() {
    for (text, matches) in [
        ("pii-untagged@ORDERS", Some(true)),
        ("pii-untagged/Email@hive,ord", Some(true)),
        ("pii-untagged/mail@orders", Some(false)),
        ("orphan@orders", Some(false)),
        ("pii-untagged@", None),
        ("pii@orders", None),
    ] {
        let target = text.parse::<Target>().ok();
        assert_eq!(target.map(|it| it.matches(&finding(PiiUntagged))), matches, "{text}");
    }
}

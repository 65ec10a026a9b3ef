use hedgerow_model::{Basis, Intent, Lookup};
use serde_json::json;

use crate::support::*;

#[test]
fn the_example_catalogs_awkward_entries() {
    let agency = Scratch::agency();
    for (name, expected) in [
        ("bluepeak.patient_contacts", "email phone postcode"),
        ("lab_results", "patient_name national_id"),
        ("prescriptions", "patient_name"),
        ("dim_member", "email date_of_birth"),
        ("fleet.drivers", "licence.number contact.phone"),
        ("clinics", ""),
    ] {
        let columns = agency.asset(name).columns;
        let marked = columns.iter().filter(|column| column.tags.len() + column.terms.len() > 0);
        assert_eq!(
            marked.map(|column| column.name.as_str()).collect::<Vec<_>>().join(" "),
            expected
        );
    }
    let replacement = agency.asset("dim_customer_legacy").deprecation.unwrap().replacement.unwrap();
    assert_eq!(replacement.short_name(), "northstar_prod.analytics.dim_customer");
    assert_eq!(
        agency.asset("newsletter_subscribers").domains[0].ancestors[0].id(),
        "northstar-commerce"
    );
    assert!(agency.asset("referrals_old").removed);
    assert_eq!(agency.catalog().domains().unwrap().len(), 5);
}

#[test]
fn siblings_are_followed_both_ways_and_transitively() {
    let (a, b, c) = (dataset("db.s.a"), on("dbt", "db.s.b"), on("looker", "c"));
    let scratch = Scratch::with(&[
        vec![in_container(&a, "k"), in_domain("urn:li:container:k", "inherited")],
        vec![
            sibling(&b, &a),
            sibling(&c, &b),
            upsert(&c, "globalTags", tags(&["PII"])),
            in_domain(&c, "own"),
        ],
    ]);
    let asset = scratch.asset("db.s.a");
    assert_eq!(
        (tag_names(&asset), asset.siblings.len(), &asset.basis),
        (vec!["PII"], 2, &Basis::Stub)
    );
    assert_eq!(scratch.reading(table("db.s.a"), Intent::Read), "db.s.a PROD own");
    assert_eq!(scratch.reading(table("db.s.fresh"), Intent::Read), "~ PROD own");
}

#[test]
fn a_columns_labels_are_found_in_all_four_places() {
    let t = dataset("db.s.t");
    let field = format!("urn:li:schemaField:({t},[version=2.0].[type=string].email)");
    let attribute = "urn:li:businessAttribute:mail";
    let is_a =
        |term, broader| upsert(term, "glossaryRelatedTerms", json!({"isRelatedTerms": [broader]}));
    let edited = json!({"fieldPath": "email", "globalTags": tags(&["b"]), "description": "Edited"});
    let ingested =
        json!({"fieldPath": "Email", "globalTags": tags(&["a"]), "description": "Ingested"});
    let terms = json!({"terms": [{"urn": "urn:li:glossaryTerm:x"}]});
    let scratch = Scratch::with(&[vec![
        upsert(&t, "schemaMetadata", json!({"fields": [ingested]})),
        upsert(&t, "editableSchemaMetadata", json!({"editableSchemaFieldInfo": [edited]})),
        upsert(&field, "globalTags", tags(&["c"])),
        upsert(
            &field,
            "businessAttributes",
            json!({"businessAttribute": {"businessAttributeUrn": attribute}}),
        ),
        upsert(
            attribute,
            "businessAttributeInfo",
            json!({"globalTags": tags(&["d"]), "glossaryTerms": terms}),
        ),
        is_a("urn:li:glossaryTerm:x", "urn:li:glossaryTerm:y"),
        is_a("urn:li:glossaryTerm:y", "urn:li:glossaryTerm:z"),
        is_a("urn:li:glossaryTerm:z", "urn:li:glossaryTerm:x"),
    ]]);
    let asset = scratch.asset("t");
    assert_eq!(tag_names(&asset), ["a", "b", "c", "d"]);
    let [column] = asset.columns.as_slice() else { panic!("{asset:?}") };
    assert_eq!((column.name.as_str(), column.description.as_deref()), ("Email", Some("Edited")));
    assert_eq!(Vec::from_iter(column.terms[0].meanings().map(|term| term.id())), ["x", "y", "z"]);
}

#[test]
fn placement_across_containers_and_sources() {
    let t = dataset("db.s.t");
    let (near, far) = ("urn:li:container:near", "urn:li:container:far");
    let browsed = upsert(
        &t,
        "browsePathsV2",
        json!({"path": [{"id": "db", "urn": far}, {"id": "s", "urn": near}]}),
    );
    let both = upsert(&t, "domains", json!({"domains": ["urn:li:domain:a", "urn:li:domain:b"]}));
    let tagged = upsert(&t, "globalTags", tags(&["PII"]));
    let disputed = "db.s.t PROD a | db.s.t PROD b";
    for (sources, expected) in [
        (vec![vec![both]], "db.s.t PROD a+b"),
        (vec![vec![browsed.clone(), in_domain(far, "b"), in_domain(near, "a")]], "db.s.t PROD a"),
        (vec![vec![browsed], vec![in_domain(far, "b")]], "db.s.t PROD b"),
        (
            vec![vec![
                in_container(&t, "near"),
                in_container(near, "far"),
                in_container(far, "near"),
            ]],
            "db.s.t PROD ",
        ),
        (vec![vec![in_domain(&t, "a")], vec![tagged], vec![in_domain(&t, "a")]], "db.s.t PROD a"),
        (vec![vec![in_domain(&t, "a")], vec![in_domain(&t, "b")]], disputed),
        (
            vec![vec![in_domain(&t, "a")], vec![in_container(&t, "near"), in_domain(near, "b")]],
            disputed,
        ),
        (
            vec![vec![in_container(&t, "near"), in_domain(near, "a")], vec![in_domain(near, "b")]],
            disputed,
        ),
    ] {
        let scratch = Scratch::with(&sources);
        assert_eq!(scratch.reading(table("t"), Intent::Read), expected, "{sources:?}");
        assert_eq!(scratch.reading(table("s.*"), Intent::Read), expected);
        assert_eq!(
            scratch.reading(table("s.fresh"), Intent::Read),
            expected.replace("db.s.t", "~")
        );
    }
}

#[test]
fn disputed_and_circular_parents_give_one_domain_for_each_chain() {
    let parent = |child: &str, parent: &str| {
        let properties = json!({"name": child, "parentDomain": format!("urn:li:domain:{parent}")});
        upsert(&format!("urn:li:domain:{child}"), "domainProperties", properties)
    };
    let first = vec![in_domain(&dataset("t"), "x"), parent("x", "a"), parent("a", "x")];
    let domains = Scratch::with(&[first, vec![parent("x", "b")]]).asset("t").domains;
    let chains: Vec<Vec<&str>> =
        domains.iter().map(|it| it.chain().map(|urn| urn.id()).collect()).collect();
    assert_eq!(chains, [["x", "a"], ["x", "b"]]);
}

#[test]
fn a_damaged_row_is_never_an_absence() {
    let t = dataset("db.s.t");
    let scratch =
        Scratch::with(&[vec![in_container(&t, "k"), in_domain("urn:li:container:k", "a")]]);
    let damage = |urn: &str| {
        let store = rusqlite::Connection::open(scratch.path()).unwrap();
        store.execute("UPDATE entities SET aspects = '{' WHERE urn = ?1", [urn]).unwrap();
        scratch.resolve(table("db.s.t"), Intent::Read, &[])
    };
    let partial = damage("urn:li:container:k");
    assert!(matches!(partial.lookup, Lookup::Found(_)) && partial.doubt.is_some());
    assert!(matches!(damage(&t).lookup, Lookup::Failed(_)));
}

use hedgerow_catalog::{Catalog, LineageRequest};
use hedgerow_model::{Evidence, Intent, Lookup, Provider};
use serde_json::{Value, json};

use crate::support::{Scratch, dataset, in_domain, table, touch};

const ORIGIN: &str = "https://datahub.example";
const LONG_AGO: &str = "2020-01-02T03:04:05Z";

fn stamp() -> Value {
    json!({"hedgerowFixture": {"version": 1, "origin": ORIGIN, "recorded_at": LONG_AGO}})
}

fn evidence(scratch: &Scratch, text: &str) -> Evidence {
    let catalog = Catalog::fixture(&scratch.write("f.json", text), &scratch.path());
    let lineage = LineageRequest { critical: &[], wanted: &|_| false };
    catalog.evidence(&[touch(table("a.b.c"), Intent::Read)], &lineage)
}

#[test]
fn a_fixture_shows_its_origin_and_age_never_expires_and_follows_its_file() {
    let scratch = Scratch::new();
    for domain in ["one", "another"] {
        let text = json!([stamp(), in_domain(&dataset("a.b.c"), domain)]).to_string();
        let Evidence { provenance, resolutions } = evidence(&scratch, &text);
        assert_eq!((provenance.provider, provenance.degraded), (Provider::Fixture, false));
        assert!(provenance.origin.contains(ORIGIN), "{provenance:?}");
        assert_eq!(provenance.observed_at, Some(LONG_AGO.parse().unwrap()));
        let found = resolutions[0].lookup.answers().unwrap();
        assert_eq!(found[0].assets[0].domains[0].urn.id(), domain);
    }
}

#[test]
fn what_is_not_a_whole_fixture_is_refused_even_after_a_good_one() {
    let scratch = Scratch::new();
    let record = in_domain(&dataset("a.b.c"), "one");
    let good = json!([stamp(), record]).to_string();
    assert!(!evidence(&scratch, &good).provenance.degraded);
    for (text, cause) in [
        (json!([record]).to_string(), "does not begin with a stamp"),
        (json!([record, stamp()]).to_string(), "does not begin with a stamp"),
        ("[]".to_owned(), "does not begin with a stamp"),
        (String::new(), "does not begin with a stamp"),
        (json!([stamp(), stamp()]).to_string(), "only one stamp"),
        (good.replace("\"version\":1", "\"version\":20"), "upgrade hedgerow"),
        (good.replace("recorded_at", "at"), "recorded_at"),
        (good.replace(ORIGIN, ""), "`origin` is empty"),
        (good.trim_end_matches(']').to_owned(), "ends before its list does"),
    ] {
        let lookup = evidence(&scratch, &text).resolutions.remove(0).lookup;
        assert!(
            matches!(&lookup, Lookup::Failed(it) if it.to_string().contains(cause)),
            "{lookup:?}"
        );
    }
}

#[test]
fn a_fixture_cannot_pass_for_local_evidence() {
    let scratch = Scratch::new();
    let file = scratch.write("f.json", json!([stamp()]).to_string());
    let error = scratch.import(None, &[file]).unwrap_err().to_string();
    assert!(error.contains("under `fixture:`"), "{error}");
}

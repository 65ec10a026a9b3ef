use hedgerow_model::Lookup;
use serde_json::{Value, json};

use crate::support::*;

fn zeros(count: usize) -> String {
    format!("[{}0]", "0,".repeat(count))
}

#[test]
fn a_file_past_a_limit_is_refused_with_its_place_and_loses_nothing() {
    let scratch = Scratch::with(&[vec![in_domain(&dataset("kept"), "a")]]);
    let t = dataset("t");
    let with = |record: Value, text: &str| record.to_string().replace("\"?\"", text).into_bytes();
    let plain = |record: Value| record.to_string().into_bytes();
    let patch = json!([{"op": "add", "path": "/name", "value": "?"}]);
    let nested = "[".repeat(500) + &"]".repeat(500);
    let unused = (0..=10_000).map(|n| upsert(&t, &format!("a{n}"), json!({})).to_string());
    for (record, cause) in [
        (with(upsert(&t, "status", json!({"a": "?"})), &zeros(2_000_000)), "2,000,000 values"),
        (with(upsert(&t, "assertionInfo", json!({"a": "?"})), &zeros(200_000)), "200,000 values"),
        (with(change("PATCH", &t, "datasetProperties", patch), &zeros(200_000)), "200,000 values"),
        (with(upsert(&t, "assertionInfo", json!({"a": "?"})), &nested), "recursion limit"),
        (plain(in_domain(&dataset(&"t".repeat(5_000)), "a")), "longer than 4,096 bytes"),
        (plain(in_domain(&dataset(&"t.".repeat(200)), "a")), "more than 128 parts"),
        (plain(upsert(&t, &"a".repeat(300), json!({}))), "longer than 256 bytes"),
        (Vec::from_iter(unused).join(",").into_bytes(), "10,000 different aspects"),
        ([&b"{\"a\": \""[..], &vec![b'x'; 65 << 20]].concat(), "larger than 64 MiB"),
    ] {
        let first = format!("[{},\n", in_domain(&dataset("partial"), "a"));
        let file = scratch.write("0.json", [first.as_bytes(), &record, b"]"].concat());
        let message = scratch.import(None, &[file]).unwrap_err().to_string();
        assert!(message.contains("0.json:2:") && message.contains(cause), "{cause}: {message}");
        assert_eq!(scratch.asset("kept").name, "kept");
        assert_eq!(scratch.catalog().show("partial"), Lookup::Absent);
    }
}

#[test]
fn nesting_that_is_never_read_costs_no_stack() {
    let (scratch, deep) = (Scratch::new(), "[".repeat(200_000) + &"]".repeat(200_000));
    let record = upsert(&dataset("t"), "datasetProperties", json!({"a": "?", "description": "x"}));
    let file = scratch.write("c.json", record.to_string().replace("\"?\"", &deep));
    scratch.import(None, &[file]).unwrap();
    assert_eq!(scratch.asset("t").description.as_deref(), Some("x"));
}

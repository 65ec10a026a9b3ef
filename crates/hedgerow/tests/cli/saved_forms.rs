//! Each file that users write gives the clean file's verdict however an editor saved it.

use serde_json::{Value, json};

use crate::calls::BAD;
use crate::sandbox::Sandbox;

type Form = fn(&str) -> Vec<u8>;

fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(unit).collect()
}

const FORMS: [(&str, Form); 4] = [
    ("a mark and CRLF", |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into()),
    ("UTF-16LE", |text| utf16(&format!("\u{feff}{text}"), u16::to_le_bytes)),
    ("UTF-16BE", |text| utf16(&format!("\u{feff}{text}"), u16::to_be_bytes)),
    ("trailing spaces", |text| text.replace('\n', "  \n").into()),
];
const LATIN_1: Form = |text| text.chars().map(|c| u8::try_from(c).unwrap()).collect();
const UNMARKED: [Form; 2] =
    [|text| utf16(text, u16::to_le_bytes), |text| utf16(text, u16::to_be_bytes)];

const POLICY: &str = "# Café\nworkspace_id: w\nactive_client: Us\nactive_domain: urn:li:domain:us\n\
    sensitive_tags:\n  - urn:li:tag:Données\n";
const TABLE: &str =
    "urn:li:dataset:(urn:li:dataPlatform:snowflake,db.bluepeak.patient_contacts,PROD)";
const QUERY: &str = "select email from bluepeak.patient_contacts";

fn catalog() -> String {
    let record =
        |name, json| json!({ "entityUrn": TABLE, "aspectName": name, "aspect": { "json": json } });
    let records = [
        record("domains", json!({ "domains": ["urn:li:domain:them"] })),
        record("globalTags", json!({ "tags": [{ "tag": "urn:li:tag:Données" }] })),
    ];
    format!("{:#}\n", json!(records))
}

/// Each file, with a command that is denied only if it was read rightly.
fn files() -> Vec<(&'static str, String, &'static str)> {
    let cell =
        json!({ "cell_type": "code", "source": ["# é\n", format!("pd.read_sql('{QUERY}', c)")] });
    let dbt = "dbt run -s leak";
    let profiles = "# é\np:\n  target: a\n  outputs:\n    a:\n      type: snowflake\n      database: ours\n      schema: s\n";
    let sources = "# é\nsources:\n  - name: bluepeak\n    database: db\n    tables:\n      - name: patient_contacts\n";
    vec![
        (".hedgerow/policy.yaml", POLICY.into(), BAD),
        (".hedgerow/project.yaml", "# é\nversion: 1\ncatalog:\n  - data\\café.json\n".into(), BAD),
        ("data/café.json", catalog(), BAD),
        ("Q.SQL", format!("-- é\n{QUERY};\n"), "snowsql -f Q.SQL"),
        ("run.Sh", format!("# é\n{BAD}\n"), "./run.Sh"),
        ("RUN.PY", format!("# é\nimport pandas as pd\npd.read_sql('{QUERY}', c)\n"), "python RUN.PY"),
        ("n.IPYNB", format!("{:#}\n", json!({ "cells": [cell] })), "papermill n.IPYNB out.ipynb"),
        (
            "r.YML",
            "# é\nsource:\n  type: snowflake\n  config:\n    database_pattern:\n      allow: ['^db$']\n    profiling:\n      enabled: true\n".into(),
            "datahub ingest -c r.YML",
        ),
        ("dbt_project.yml", "# é\nname: p\nprofile: p\n".into(), dbt),
        ("profiles.yml", profiles.into(), dbt),
        ("models/sources.YML", sources.into(), dbt),
        ("models/leak.SQL", "-- é\nselect * from {{ source('bluepeak', 'patient_contacts') }}\n".into(), dbt),
    ]
}

fn workspace() -> Sandbox {
    let sandbox = Sandbox::new();
    files().iter().for_each(|(path, text, _)| sandbox.write(path, text));
    sandbox
}

fn judge(sandbox: &Sandbox, command: &str) -> Value {
    sandbox.run(&["evaluate", "--json", "--command", command]).json()
}

#[test]
fn every_file_in_every_form_gives_the_clean_verdict() {
    let sandbox = workspace();
    for (path, text, command) in files() {
        for (name, form) in FORMS {
            sandbox.write(path, form(&text));
            let answer = judge(&sandbox, command);
            assert_eq!(answer["rule_id"], "ZR-001", "{path} with {name}: {}", answer["reason"]);
        }
        sandbox.write(path, text);
    }
}

#[test]
fn a_tag_in_a_catalog_that_was_edited_by_hand_still_counts() {
    for (from, to) in [("globalTags", "GlobalTags"), ("Données", "données ")] {
        let sandbox = workspace();
        sandbox.write("data/café.json", catalog().replace(from, to));
        assert_eq!(judge(&sandbox, BAD)["rule_id"], "ZR-001", "{to}");
    }
}

#[track_caller]
fn asks_to_save_as_utf_8(sandbox: &Sandbox, command: &str, place: &str) {
    says_to_save_as_utf_8(sandbox, command, "ask", place);
}

#[track_caller]
fn says_to_save_as_utf_8(sandbox: &Sandbox, command: &str, verdict: &str, place: &str) {
    let answer = judge(sandbox, command);
    let reason = answer["reason"].as_str().unwrap();
    let says_why = reason.contains("save as UTF-8") && reason.contains(place);
    assert!(answer["verdict"] == verdict && says_why, "{command}, {place}: {reason}");
}

#[test]
fn latin_1_is_an_error_in_our_own_files_and_no_obstacle_in_the_comments_of_code() {
    let sandbox = workspace();
    for (path, text, command) in files() {
        sandbox.write(path, LATIN_1(&text));
        match path {
            ".hedgerow/policy.yaml" => asks_to_save_as_utf_8(&sandbox, command, "policy.yaml:1:6"),
            ".hedgerow/project.yaml" => {
                asks_to_save_as_utf_8(&sandbox, command, "project.yaml:1:3")
            }
            "data/café.json" => asks_to_save_as_utf_8(&sandbox, command, "café.json:20:"),
            _ => assert_eq!(judge(&sandbox, command)["rule_id"], "ZR-001", "{path}"),
        }
        sandbox.write(path, text);
    }
}

#[test]
fn utf_16_without_its_mark_asks() {
    let sandbox = workspace();
    for (path, text, command) in files() {
        for form in UNMARKED {
            sandbox.write(path, form(&text));
            // With no profile, the model's source is still known to be another client's.
            let verdict = if path == "profiles.yml" { "deny" } else { "ask" };
            says_to_save_as_utf_8(&sandbox, command, verdict, path.rsplit('/').next().unwrap());
        }
        sandbox.write(path, text);
    }
}

#[test]
fn code_that_was_misread_asks() {
    let sandbox = workspace();
    let appended = |first: &str, text: &str| [first.into(), utf16(text, u16::to_le_bytes)].concat();
    sandbox.write("café.sh", BAD);
    for (path, bytes, command) in [
        ("a.sql", appended("select 1;\r\n", QUERY), "snowsql -f a.sql"),
        ("b.sql", LATIN_1("select * from clínica.pacientes"), "snowsql -f b.sql"),
        ("c", appended("echo\n", BAD), "bash c"),
        ("d", appended("echo\n", BAD), "source d"),
        ("e.sh", LATIN_1("bash café.sh"), "bash e.sh"),
    ] {
        sandbox.write(path, bytes);
        asks_to_save_as_utf_8(&sandbox, command, "");
    }
    sandbox.run(&["check", "a.sql"]).prints("save as UTF-8");
    sandbox.write("part", b"\x7fELF\0\0\x01");
    sandbox.bash("./part; cat part part > whole").is_silent();
}

#[test]
fn a_query_is_found_after_old_line_ends() {
    let sandbox = workspace();
    sandbox.write("Q.SQL", format!("-- old\r{QUERY};\r"));
    assert_eq!(judge(&sandbox, "snowsql -f Q.SQL")["rule_id"], "ZR-001");
    sandbox.run(&["check", "Q.SQL"]).prints("ZR-001");
}

#[test]
fn the_catalog_is_guarded_whatever_form_names_it() {
    let sandbox = workspace();
    for (name, form) in FORMS {
        sandbox.write(".hedgerow/project.yaml", form("# é\ncatalog: data\\café.json\n"));
        assert_eq!(judge(&sandbox, "rm data/café.json")["rule_id"], "ZR-014", "{name}");
    }
}

#[test]
fn a_file_that_cannot_be_read_asks_with_its_cause_and_place() {
    let sandbox = workspace();
    for (path, (from, to), wanted) in [
        (".hedgerow/policy.yaml", ("  - ", "\t- "), "policy.yaml:6:2: tabs"),
        (".hedgerow/policy.yaml", (": Us", ":\u{a0}Us"), "line 3 has a non-breaking space"),
        (".hedgerow/project.yaml", ("  - ", "\u{a0}\u{a0}- "), "line 4 has a non-breaking space"),
        (".hedgerow/project.yaml", ("  - ", "# - "), "project.yaml:3:1: `catalog` names no"),
        ("data/café.json", ("\"domains\",", "“domains”,"), "café.json:4:"),
        ("r.YML", ("  type", "\ttype"), "at line 3"),
        ("models/sources.YML", ("    tables", "\ttables"), "sources.YML is not valid YAML at line"),
    ] {
        let (_, text, command) = files().into_iter().find(|file| file.0 == path).unwrap();
        sandbox.write(path, text.replace(from, to));
        let answer = judge(&sandbox, command);
        let reason = answer["reason"].as_str().unwrap();
        assert!(answer["verdict"] == "ask" && reason.contains(wanted), "{path}: {reason}");
        sandbox.write(path, text);
    }
}

#[test]
fn a_profile_is_read_in_every_form_and_not_passed_over_under_another_name() {
    let (sandbox, profile) =
        (workspace(), "# é\nversion: 1\ntargets:\n  coverage:\n    owner: 95\n");
    sandbox.write(".hedgerow/profile.yaml.txt", profile);
    sandbox.run(&["scan"]).exits(1).complains("Rename it to profile.yaml");
    for (name, form) in FORMS {
        sandbox.write(".hedgerow/profile.yaml", form(profile));
        assert_eq!(sandbox.run(&["scan", "--json"]).json()["goals"][0]["goal"], 95, "{name}");
    }
    sandbox.write(".hedgerow/profile.yaml", profile.replace("95", "95%"));
    sandbox.run(&["scan"]).exits(1).complains("profile.yaml:5:12: expected a whole number");
}

//! A secret or a personal value, wherever it stands in a call, is neither stored nor shown.

use std::fs;
use std::path::Path;

use hedgerow_fuzz::{Planted, templates};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::json;

use crate::sandbox::Sandbox;

/// Every run of letters in it is long and random, so that any part of it can be looked for.
const SECRET: &str = "[A-Za-z]{10}[0-9]{2}([ -/:-@\\[-`{-~]{1,3}[a-z]{10}){0,3}";
const PERSONAL: &str = "[A-Z][a-z]{9}(@| |'|\\.|, )[a-z]{10}";

pub(crate) fn stored(folder: &Path) -> String {
    let contents = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()).map(|path| {
        match path.is_dir() {
            true => stored(&path),
            // A temporary file may be gone by now.
            false => String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned(),
        }
    });
    contents.collect()
}

#[test]
fn a_planted_value_is_in_no_state_file_and_no_output() {
    let (sandbox, mut runner) = (Sandbox::northstar().with_catalog(), TestRunner::deterministic());
    let mut choices = TestRunner::deterministic();
    let mut choose = |among: usize| (0..among).new_tree(&mut choices).unwrap().current();
    let mut random = |pattern: &str| pattern.new_tree(&mut runner).unwrap().current();
    // Each place once, and then at random.
    let each = [
        ("sql", "psql -c «§»"),
        ("postgres", "psql -c «§»"),
        ("postgres", "mysql -e «§»"),
        ("python", "python -c «§»"),
        ("shell", "§"),
    ];
    let commands = each.into_iter().flat_map(|(section, frame)| {
        let call = move |line| format!("Bash {{\"command\": ‹{}›}}", frame.replace('§', line));
        templates(section).into_iter().map(call)
    });
    let calls = templates("call").into_iter().chain(["{call}"; 120]).map(str::to_owned);
    let (mut planted, mut shown) = (Vec::new(), String::new());
    for template in commands.chain(calls) {
        let text = format!("{} {}", random(SECRET), random(PERSONAL));
        let text = text.replace(' ', [" ", ""][choose(2)]);
        let (word, number) = (random("[a-z]{10}"), random("5[0-9]{11}"));
        let value = Planted { text: &text, word: &word, number: &number };
        let call = value.fill(&template, &mut choose);
        let (tool, input) = call.split_once(' ').unwrap();
        let payload = sandbox.payload(tool, serde_json::from_str(input).unwrap());
        let run = sandbox.hook(payload.to_string());
        shown.extend([run.stdout, run.stderr]);
        let parts = text.split(|c: char| !c.is_alphabetic()).filter(|it| it.len() > 8);
        let parts = parts.chain([word.as_str(), &number]);
        planted.extend(parts.map(|part| (part.to_lowercase(), call.clone())));
    }
    let export = sandbox.run(&["audit", "export"]).exits(0).stdout;
    assert!(export.lines().count() > 250, "most of the calls touch data, and so are recorded");
    for command in
        ["audit export --csv", "audit list -n 999", "replay --json", "report --out r.html"]
    {
        shown += &sandbox.run(&Vec::from_iter(command.split(' '))).exits(0).stdout;
    }
    let all = [shown, export, sandbox.read("r.html"), stored(&sandbox.state())];
    let all = all.concat().to_lowercase();
    let leaks =
        planted.iter().filter(|(part, _)| all.contains(part)).map(|(_, call)| call.as_str());
    let leaks = Vec::from_iter(leaks);
    assert!(leaks.is_empty(), "{}", leaks.join("\n"));
}

#[test]
fn a_secret_that_looks_like_a_name_or_like_code_is_not_stored() {
    let sandbox = Sandbox::northstar().with_catalog();
    let query = "select email from bluepeak.patient_contacts";
    for command in [
        format!("ssh db mysql\\ --password\\ zqxjv\\ -e\\ \\'{}\\'", query.replace(' ', "\\ ")),
        "mysqldump -u root -p zqxjv dispatch".to_owned(),
        "gsutil cp gs://kestrel-archive/driver_licences/id=zqxjv/zqxjv@example.com.pdf a.pdf"
            .to_owned(),
        format!("psql postgresql://ann:a&zqxjv@db/x; psql -c '{query}'"),
        format!("A=a&zqxjv psql -c '{query}'; B=b;zqxjv; C= zqxjv"),
        format!("mysql -p 'a@b/zqxjv' -e '{query}'"),
        format!("psql 'postgres://db/shop?password=a@b/zqxjv' -c '{query}'"),
        format!("clickhouse-client --password 'a from zqxjv' -q '{query}'"),
        "hadoop fs -cat 's3a://key:a@b/zqxjv@bluepeak-exports/members/a.csv'".to_owned(),
        format!("a=$(psql <<EOF\n{query}; -- )\nzqxjv;\nEOF\n)"),
    ] {
        let recorded = sandbox.decisions().len();
        sandbox.bash(&command);
        assert_eq!(sandbox.decisions().len(), recorded + 1, "{command}");
        assert!(!stored(&sandbox.state()).contains("zqxjv"), "{command}");
    }
}

#[test]
fn a_call_is_still_recognised() {
    let sandbox = Sandbox::northstar().with_catalog();
    sandbox.write("sql/people.sql", "select email from bluepeak.patient_contacts");
    let table = "bluepeak.patient_contacts";
    // `§` is a value that goes, and `¶` is the table.
    for call in [
        "PGPASSWORD=§ psql -h db.example.com -U § -c \"select email from ¶ where name = §\"",
        "cd sql && psql postgresql://§@db.example.com:5432/bluepeak -f people.sql | head -n §",
        "docker exec -it § psql -c 'select a.email, count(*) from ¶ a join ¶ b on a.id = b.id'",
        "rows=$(snowsql --query \"select distinct email from ¶\")",
        "psql \"$URL\" <<EOF\nupdate ¶ set phone = § where id in (§, §);\nEOF",
        "bash -c \"mysql -p§ -e 'drop table ¶'\"",
        "psql -c 'create user §; grant select on ¶ to §'",
        "aws s3 cp s3://lake/people/a.csv out.csv --profile birch",
    ] {
        let call = call.replace('¶', table);
        sandbox.bash(&call.replace('§', "4711"));
        let expected = call.replace('§', "***").replace("\"$URL\"", "$URL");
        assert_eq!(sandbox.decisions()[0]["excerpt"], expected);
    }
    let code =
        format!("import psycopg\nc = psycopg.connect()\nc.execute(\"select email from {table}\")");
    sandbox.bash(&format!("python3 - <<PY\n{code}\nPY"));
    let expected = format!("python3 - <<EOF\n***\nexecute(\"select email from {table}\")\nEOF");
    assert_eq!(sandbox.decisions()[0]["excerpt"], expected);
    sandbox.bash(&format!("python -c \"import pandas; pandas.read_sql('table {table}', c)\""));
    let expected = format!("python -c \"***  read_sql('table {table}' ***)\"");
    assert_eq!(sandbox.decisions()[0]["excerpt"], expected);

    let sql = format!("select email from {table} where name = 'Ada' -- for Grace");
    sandbox.hook(sandbox.payload("mcp__warehouse__query", json!({ "sql": sql })).to_string());
    assert_eq!(
        sandbox.decisions()[0]["excerpt"],
        format!("select email from {table} where name = ***")
    );
}

#[test]
fn what_an_old_trail_holds_is_masked_whenever_it_is_shown() {
    let sandbox = Sandbox::new();
    for (sample, path) in
        [("policy-v1.yaml", ".hedgerow/policy.yaml"), ("audit-v1.db", "../state/audit.db")]
    {
        let sample = format!("{}/tests/stores/{sample}", env!("CARGO_MANIFEST_DIR"));
        sandbox.write(path, fs::read(sample).unwrap());
    }
    let old =
        "DBPW=hidden psql -c \"select email from other.crm.people where a = '***' -- hidden\"";
    let trail = rusqlite::Connection::open(sandbox.state().join("audit.db")).unwrap();
    trail.execute("UPDATE decisions SET excerpt = ? WHERE rule_id = 'ZR-001'", [old]).unwrap();
    drop(trail);

    let row = sandbox.decisions().pop().unwrap();
    assert_eq!(
        row["excerpt"],
        "DBPW=*** psql -c \"select email from other.crm.people where a = ***\""
    );
    sandbox.run(&["report", "--out", "r.html"]).exits(0);
    let show = ["audit", "show", row["id"].as_str().unwrap()];
    let printed = [&show[..], &["audit", "export"], &["audit", "export", "--csv"]];
    let printed = printed.map(|args| sandbox.run(args).exits(0).stdout);
    for text in printed.into_iter().chain([sandbox.read("r.html")]) {
        assert!(text.contains("DBPW=") && !text.contains("=hidden") && !text.contains("-- hidden"));
    }
}

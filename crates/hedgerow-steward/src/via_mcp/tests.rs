//! Paging and a failing server. The contract tests run the real one.

use serde_json::json;

use super::pages::{Shape, gather};
use super::*;

#[test]
fn a_list_is_whole_only_if_it_adds_up() {
    let shape = Shape { total: "/total", entries: "/entries", key: "" };
    for (pages, read, problem) in [
        (vec![(0, "")], 0, None),
        (vec![(3, "ab"), (3, "c")], 3, None),
        (vec![(3, "ab"), (3, "")], 2, Some("counted 3, and gave 2")),
        (vec![(3, "ab"), (3, "b")], 2, Some("counted 3, and gave 2")),
        (vec![(1, "ab")], 2, Some("counted 1, and gave 2")),
        (vec![(4, "ab"), (3, "d")], 3, Some("the list changed")),
        (vec![(1_000_001, "ab")], 2, Some("over the limit")),
        (vec![(3, "ab")], 2, Some("offset 2 refused")),
    ] {
        let (mut all, mut pages) = (Vec::new(), pages.into_iter());
        let outcome = gather(&shape, &mut all, |offset| {
            let (total, keys) =
                pages.next().ok_or(LookupError::new(format!("offset {offset} refused")))?;
            Ok(json!({ "total": total, "entries": Vec::from_iter(keys.chars()) }))
        });
        let cause = outcome.err().map(|cause| cause.to_string());
        assert_eq!((all.len(), cause.is_some()), (read, problem.is_some()), "{cause:?}");
        assert!(cause.unwrap_or_default().contains(problem.unwrap_or_default()));
    }
}

#[test]
fn a_text_that_the_server_would_alter_is_known() {
    for text in ["a <b>c</b>", "a &amp; b", "&#38;", " a", "![a](data:x)"] {
        assert!(edit::is_altered(text), "{text}");
    }
    for text in ["R&D orders; daily", "a < b", "a > b & c"] {
        assert!(!edit::is_altered(text), "{text}");
    }
}

fn launched<T>(script: &str, run: impl FnOnce(&Launch<'_>) -> T) -> T {
    let mut connection = Endpoint::to("http://hub.invalid");
    connection.token = Some(["not", "real"].join("-").into());
    let (command, dir) = (["sh", "-c", script].map(str::to_owned), tempfile::tempdir().unwrap());
    run(&Launch { command: &command, connection: &connection, dir: dir.path(), may_write: false })
}

#[test]
fn a_server_that_dies_is_quoted_without_the_token() {
    let script = "echo $DATAHUB_GMS_URL $DATAHUB_GMS_TOKEN $TOOLS_IS_MUTATION_ENABLED \
                  $DATAHUB_TELEMETRY_ENABLED ${CARGO_PKG_NAME-withheld} >&2";
    let cause = launched(script, Server::start).err().unwrap().to_string();
    assert!(cause.ends_with("saying: http://hub.invalid [token] false false withheld"), "{cause}");
}

#[test]
fn another_version_is_a_warning_and_the_process_is_ended() {
    let script = r#"[ "$0" = --version ] && echo "server, version 0.6.0" && exit
        read -r _; echo noise; echo '{"id":1,"result":{}}'; read -r _; read -r _
        echo '{"id":2,"result":{"content":[{"text":"'$$'"}]}}'; exec sleep 600"#;
    let server = launched(script, Server::start).unwrap();
    assert!(server.warnings[0].contains("version 0.6.0"), "{:?}", server.warnings);
    let pid = server.route.rpc.call("pid", &json!({})).unwrap().as_i64().unwrap();
    let pid = rustix::process::Pid::from_raw(pid.try_into().unwrap()).unwrap();
    let _still_held = server.route.clone();
    drop(server);
    assert!(rustix::process::test_kill_process(pid).is_err());
}

#[test]
fn a_server_that_hangs_is_given_up_on() {
    let started = launched("exec sleep 600", |launch| Process::server(launch.command, launch));
    let (_process, pipes) = started.unwrap();
    let rpc = Rpc::new(pipes, None, Duration::from_millis(10));
    let cause = rpc.call("search", &json!({})).unwrap_err().to_string();
    assert!(cause.contains("did not answer within") && rpc.is_broken(), "{cause}");
}

#[test]
fn an_endless_message_is_refused_at_the_limit() {
    let script = "head -c 100000 /dev/zero >&2; exec cat /dev/zero";
    let (_process, pipes) = launched(script, |it| Process::server(it.command, it)).unwrap();
    let rpc = Rpc::new(pipes, None, Duration::from_secs(600));
    let cause = rpc.call("search", &json!({})).unwrap_err().to_string();
    assert!(cause.contains("over the limit of 32 MiB") && rpc.is_broken(), "{cause}");
}

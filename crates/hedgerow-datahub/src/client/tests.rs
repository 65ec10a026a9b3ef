use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::thread::JoinHandle;

use super::*;

fn token() -> String {
    ["not", "a", "real", "token"].join("-")
}

/// A server that gives each of these replies once, and returns the heads of the requests.
fn serve(replies: Vec<(&'static str, String)>) -> (Client, JoinHandle<Vec<String>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut connection =
        Endpoint::to(&format!("http://{}/api/gms/", listener.local_addr().unwrap()));
    connection.token = Some(token().into());
    let answer = move |(status, body): (&str, String)| {
        let mut stream = BufReader::new(listener.accept().unwrap().0);
        let head: Vec<String> =
            (&mut stream).lines().map(Result::unwrap).take_while(|it| !it.is_empty()).collect();
        let length =
            head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
        stream.read_exact(&mut vec![0; length.unwrap_or(0)]).unwrap();
        let reply = format!(
            "HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        );
        stream.get_mut().write_all(reply.as_bytes()).unwrap();
        head.join("\n")
    };
    (Client::new(connection), std::thread::spawn(move || replies.into_iter().map(answer).collect()))
}

#[test]
fn a_request_keeps_the_path_prefix_and_is_tried_again_when_throttled() {
    let me = r#"{"data":{"me":{"corpUser":{"urn":"urn:li:corpuser:ada"}}}}"#;
    let (client, server) =
        serve(vec![("429 X\r\nRetry-After: 0", String::new()), ("200 OK", me.into())]);
    assert_eq!(client.me().unwrap().id(), "ada");
    let head = &server.join().unwrap()[1];
    assert!(
        head.starts_with("POST /api/gms/api/graphql ")
            && head.contains(&format!("Bearer {}", token()))
    );
}

#[test]
fn no_bad_reply_passes_for_an_answer_or_shows_the_token() {
    let echo = format!(r#"{{"error":"bad header: Bearer {}"}}"#, token());
    let partial = r#"{"data":{"me":null},"errors":[{"message":"index is down"}]}"#;
    for (status, body, kind, said) in [
        ("401 X", echo.as_str(), ErrorKind::Unauthenticated, "refused the token (HTTP 401"),
        ("403 X", "", ErrorKind::Forbidden, "HTTP 403"),
        ("500 X", "oops", ErrorKind::Server, "HTTP 500"),
        ("200 OK", " <html>Sign in</html>", ErrorKind::NotDataHub, "login page"),
        ("200 OK", "{\"data\":", ErrorKind::NotDataHub, "JSON"),
        ("200 OK", "{}", ErrorKind::NotDataHub, "no data"),
        ("200 OK", partial, ErrorKind::GraphQl, "index is down"),
    ] {
        let (client, _server) = serve(vec![(status, body.to_owned())]);
        let error = client.me().unwrap_err();
        let shown = format!("{error} {error:?} {client:?}");
        assert_eq!(error.kind, kind, "{shown}");
        assert!(shown.contains(said) && !shown.contains(&token()), "{shown}");
    }
}

#[test]
fn a_redirect_is_not_followed() {
    let elsewhere = TcpListener::bind("127.0.0.1:0").unwrap();
    let status = format!("307 X\r\nLocation: http://{}/config", elsewhere.local_addr().unwrap());
    let (client, _server) = serve(vec![(status.leak(), String::new())]);
    assert!(client.describe().unwrap_err().problem.contains("redirect"));
    elsewhere.set_nonblocking(true).unwrap();
    assert!(elsewhere.accept().is_err());
}

#[test]
fn a_silent_server_and_a_bad_address_are_told_apart() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let client = Client::new(Endpoint::to(&format!("http://{}", silent.local_addr().unwrap())));
    let hurried = client.with_deadline(Instant::now() + Duration::from_millis(50));
    assert_eq!(hurried.me().unwrap_err().kind, ErrorKind::Timeout);
    assert_eq!(
        Client::new(Endpoint::to("localhost:8080")).me().unwrap_err().kind,
        ErrorKind::Setup
    );
}

#[test]
fn an_endless_reply_is_refused_at_the_limit_whether_compressed_or_not() {
    // What gzip makes of 64,000 zero bytes. A stream may hold any number of such members.
    let head = b"\x1f\x8b\x08\x00\x00\x00\x00\x00\x02\x03\xed\xc1\x31\x01\x00\x00\x00\xc2\xa0\xf5\x4f\xed\x6d\x07\xa0";
    let end = b"\xde\x00\xab\x91\xc2\x7d\x00\xfa\x00\x00";
    let member = [&head[..], &[0; 62], end].concat();
    for (header, block) in [("", vec![b' '; 1 << 16]), ("Content-Encoding: gzip\r\n", member)] {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        std::thread::spawn(move || {
            let mut stream = listener.accept().unwrap().0;
            BufReader::new(&stream).lines().find(|line| line.as_ref().unwrap().is_empty());
            write!(stream, "HTTP/1.1 200 OK\r\nConnection: close\r\n{header}\r\n").unwrap();
            while stream.write_all(&block).is_ok() {}
        });
        let patient = Instant::now() + Duration::from_secs(600);
        let client = Client::new(Endpoint::to(&url)).with_deadline(patient);
        let error = client.describe().unwrap_err();
        assert!(error.problem.contains("over the limit of 100 MiB"), "{header}{error}");
    }
}

#[test]
fn write_back_cannot_change_what_is_not_ours() {
    let (urn, value) = ("urn:li:domain:hedgerow".parse().unwrap(), Value::Null);
    let write = crate::Write { urn, aspect: "ownership".into(), value, if_version: None };
    let error = Client::new(Endpoint::to("")).write_own(&[write]).unwrap_err();
    assert!(error.problem.contains("may not be sent ownership"), "{error}");
}

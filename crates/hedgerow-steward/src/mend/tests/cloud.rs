//! The Proposals API, against a server that follows a script.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::mpsc::{Receiver, channel};

use hedgerow_datahub::{Client, Endpoint};
use serde_json::{Value, json};

use super::*;
use crate::fixed_ids;
use crate::mend::{Outcome, Proposer};

const PROPOSAL: &str = "urn:li:actionRequest:1";

/// Says that it is DataHub Cloud, and then gives each reply once. The receiver gets each body.
fn cloud(replies: Vec<Value>) -> (Client, Receiver<Value>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let client = Client::new(Endpoint::to(&format!("http://{}", listener.local_addr().unwrap())));
    let (sender, bodies) = channel();
    let config = json!({"noCode": "true", "datahub": {"serverEnv": "cloud"}});
    std::thread::spawn(move || {
        for reply in [config].into_iter().chain(replies).map(|it| it.to_string()) {
            let mut stream = BufReader::new(listener.accept().unwrap().0);
            let head = (&mut stream).lines().map(Result::unwrap).take_while(|it| !it.is_empty());
            let lengths =
                head.filter_map(|it| it.strip_prefix("content-length: ")?.parse::<usize>().ok());
            let mut body = vec![0; lengths.sum()];
            stream.read_exact(&mut body).unwrap();
            if let Ok(body) = serde_json::from_slice(&body) {
                sender.send(body).ok();
            }
            let head = format!("Connection: close\r\nContent-Length: {}", reply.len());
            write!(stream.get_mut(), "HTTP/1.1 200 OK\r\n{head}\r\n\r\n{reply}").unwrap();
        }
    });
    (client, bodies)
}

fn stored() -> Value {
    json!([{"urn": PROPOSAL, "actionRequestInfo": {"value": {}}}])
}

fn propose(world: &World, proposer: &Proposer, kind: Kind, value: &str, answer: Answer) -> Step {
    let mut person = script(&[Answer::Edit(value.to_owned()), answer]);
    world.round().proposing(Some(proposer)).mend(&finding(kind), None, &mut person).unwrap()
}

#[test]
fn each_kind_is_proposed_once_and_only_after_a_yes() {
    for (kind, value, name, at) in [
        (Kind::MissingOwner, ANA, "proposeOwners", "/owners/0/ownerUrn"),
        (Kind::MissingDomain, "urn:li:domain:a", "proposeDomain", "/domainUrn"),
        (Kind::MissingDescription, "Orders.", "proposeUpdateDescription", "/description"),
        (Kind::PiiUntagged, "urn:li:tag:PII", "proposeTags", "/tagUrns/0"),
        (Kind::PiiUntagged, "urn:li:glossaryTerm:PII", "proposeTerms", "/termUrns/0"),
    ] {
        let world = World::new();
        if let Ok(target) = value.parse() {
            world.memory.edit(target, |_| ());
        }
        let (client, bodies) = cloud(vec![json!({"data": {name: PROPOSAL}}), stored(), stored()]);
        let proposer = Proposer::at(client).unwrap();
        let outcomes = [Answer::No, Answer::Yes, Answer::Yes]
            .map(|answer| propose(&world, &proposer, kind, value, answer).outcome);
        assert_eq!(outcomes, [Outcome::Declined, Outcome::Proposed, Outcome::Proposed], "{name}");
        let sent: Vec<Value> = bodies.try_iter().filter(|it| it["query"].is_string()).collect();
        assert_eq!(sent.len(), 1);
        let input = &sent[0]["variables"]["input"];
        assert!(sent[0]["query"].as_str().unwrap().contains(name));
        assert_eq!(input.pointer(at).unwrap(), value);
        assert_eq!(input["resourceUrn"], table("orders").as_str());
        assert_eq!(input["subResource"].as_str(), finding(kind).column.as_deref());
        assert_eq!(world.memory.writes.get(), 0);
        assert!(fixed_ids(world.steward.state_dir()).unwrap().is_empty());
    }
}

#[test]
fn only_a_fresh_read_makes_a_proposal_a_success() {
    let answer = |reply: Value| json!({"data": {"proposeOwners": reply}});
    let forbidden = json!({"errors": [{"message": "no", "extensions": {"code": 403}}]});
    for (replies, outcome) in [
        (vec![answer(PROPOSAL.into()), json!([])], Outcome::Unconfirmed),
        (vec![answer(true.into())], Outcome::Unconfirmed),
        (vec![json!({})], Outcome::Unconfirmed),
        (vec![answer(Value::Null)], Outcome::Failed),
        (vec![forbidden], Outcome::Failed),
    ] {
        let proposer = Proposer::at(cloud(replies).0).unwrap();
        let step = propose(&World::new(), &proposer, Kind::MissingOwner, ANA, Answer::Yes);
        assert_eq!(step.outcome, outcome, "{}", step.detail);
        assert!(outcome.is_failure());
    }
}

//! A fake that enforces DataHub's default roles in front of the stand-in, which lets anyone write anything.
//!
//! It follows `policies.json` and the resolvers of DataHub 1.5, as read and not as run.

use std::io::{self, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::thread;

use hedgerow_datahub::{Client, Endpoint};
use serde_json::{Value, json};

use crate::server::{Request, Server};

/// The types on which an Editor has Edit Entity, and the one for which Manage Structured Properties counts.
const EDITABLE: &str = "dataset chart dashboard dataFlow dataJob tag container domain glossaryTerm glossaryNode \
    notebook dataProduct dataProcessInstance document structuredProperty";

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    Editor,
    /// May change only what they own, and only through GraphQL.
    Reader,
}

impl Role {
    /// The address of this server, on which every token has this role.
    pub(crate) fn on(self, server: &Server) -> String {
        let (listener, behind) = (TcpListener::bind("127.0.0.1:0").unwrap(), server.url.clone());
        let url = format!("http://{}", listener.local_addr().unwrap());
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let behind = behind.clone();
                thread::spawn(move || self.serve(&stream, &behind));
            }
        });
        url
    }

    fn serve(self, mut stream: &TcpStream, behind: &str) -> io::Result<()> {
        let mut reader = BufReader::new(stream);
        while let Some(Request { target, token, body }) = Request::read(&mut reader)? {
            let mut endpoint = Endpoint::to(behind);
            endpoint.token = token.map(Into::into);
            let client = Client::new(endpoint);
            let body: Value = serde_json::from_slice(&body).unwrap_or_default();
            let (status, reply) = self.own_reply(&client, &target, &body).unwrap_or_else(|| {
                let reply =
                    if body.is_null() { client.get(&target) } else { client.post(&target, &body) };
                reply.map_or_else(
                    |it| (it.status.unwrap(), json!({ "error": it.problem })),
                    |it| (200, it),
                )
            });
            let reply = reply.to_string();
            stream.write_all(
                format!("HTTP/1.1 {status} X\r\nContent-Length: {}\r\n\r\n{reply}", reply.len())
                    .as_bytes(),
            )?;
        }
        Ok(())
    }

    fn may_edit(self, entity_type: &str) -> bool {
        self == Self::Editor && EDITABLE.split(' ').any(|it| it.eq_ignore_ascii_case(entity_type))
    }

    fn own_reply(self, client: &Client, target: &str, body: &Value) -> Option<(u16, Value)> {
        if let Some(route) = target.strip_suffix("?async=false") {
            return (!self.may_edit(route.rsplit('/').next()?))
                .then(|| (403, json!({ "error": "unauthorized" })));
        }
        let (query, input) = (body["query"].as_str()?, &body["variables"]["input"]);
        if query.contains("getGrantedPrivileges") {
            let edit = self
                .may_edit(input["resourceSpec"]["resourceType"].as_str()?)
                .then_some("EDIT_ENTITY");
            let manage = (self == Self::Editor).then_some("MANAGE_STRUCTURED_PROPERTIES");
            let privileges = Vec::from_iter(edit.into_iter().chain(manage));
            return Some((
                200,
                json!({ "data": { "getGrantedPrivileges": { "privileges": privileges } } }),
            ));
        }
        let owns = || {
            let urn = ["/urn", "/resourceUrn", "/resources/0/resourceUrn"]
                .iter()
                .find_map(|at| input.pointer(at));
            let owners = client
                .read_aspect(&[urn?.as_str()?.parse().ok()?], "ownership")
                .ok()?
                .pop()?
                .value?;
            let me = client.me().ok()?;
            owners["owners"].as_array()?.iter().find(|it| it["owner"] == me.as_str()).map(drop)
        };
        let is_refused = query.starts_with("mutation") && self == Self::Reader && owns().is_none();
        is_refused.then(|| {
            (
                200,
                json!({ "errors": [{ "message": "Unauthorized", "extensions": { "code": 403 } }] }),
            )
        })
    }
}

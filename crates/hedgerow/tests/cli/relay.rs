//! A loopback relay that finds how many of a client's requests had to follow one another.
//!
//! A request is one deeper than the deepest that was answered before it came. So whatever the
//! timing, the depth is never less than the longest chain of requests that waited for each other.

use std::collections::HashMap;
use std::io::{self, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use serde_json::Value;

use crate::server::{Request, Server};

/// Lets the requests of one round all arrive before any is answered.
const HOLD: Duration = Duration::from_millis(30);

#[derive(Default)]
pub(crate) struct Tally {
    pub(crate) depth: usize,
    /// The requests that were new, and so had to wait for the server.
    pub(crate) forwarded: usize,
    answered: usize,
}

pub(crate) struct Relay {
    pub(crate) url: String,
    shared: Arc<Shared>,
}

struct Shared {
    client: hedgerow_datahub::Client,
    tally: Mutex<Arc<Mutex<Tally>>>,
    replies: Mutex<HashMap<(String, Vec<u8>), String>>,
}

impl Relay {
    pub(crate) fn to(server: &Server) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (tally, replies) = Default::default();
        let shared = Arc::new(Shared { client: server.client(), tally, replies });
        let for_all = Arc::clone(&shared);
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let shared = Arc::clone(&for_all);
                thread::spawn(move || shared.serve(&stream));
            }
        });
        Self { url, shared }
    }

    /// Counts only the connections that `work` opens.
    pub(crate) fn tally<T>(&self, work: impl FnOnce() -> T) -> (T, Tally) {
        let tally = Arc::<Mutex<Tally>>::default();
        *self.shared.tally.lock().unwrap() = Arc::clone(&tally);
        let outcome = work();
        (outcome, std::mem::take(&mut tally.lock().unwrap()))
    }
}

impl Shared {
    fn serve(&self, mut stream: &TcpStream) -> io::Result<()> {
        let (tally, mut reader) = (Arc::clone(&self.tally.lock().unwrap()), BufReader::new(stream));
        while let Some(Request { target, body, .. }) = Request::read(&mut reader)? {
            let request = (target, body);
            let known = self.replies.lock().unwrap().get(&request).cloned();
            let depth = {
                let mut tally = tally.lock().unwrap();
                tally.forwarded += usize::from(known.is_none());
                tally.depth = tally.depth.max(tally.answered + 1);
                tally.answered + 1
            };
            let reply = known.unwrap_or_else(|| {
                let body: Value = serde_json::from_slice(&request.1).unwrap();
                self.client.post::<Value>(&request.0, &body).unwrap().to_string()
            });
            let response =
                format!("HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{reply}", reply.len());
            self.replies.lock().unwrap().insert(request, reply);
            thread::sleep(HOLD);
            let mut tally = tally.lock().unwrap();
            tally.answered = tally.answered.max(depth);
            drop(tally);
            stream.write_all(response.as_bytes())?;
        }
        Ok(())
    }
}

//! `wakeline view`, as a browser or a script meets it. `web/tests` has the page's own tests.

mod cache;
mod command;
mod guards;
mod launch;
mod panels;
mod rows;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::support::{Export, Outcome, Sandbox};

pub struct Answer {
    pub status: u16,
    /// In lower case.
    pub head: String,
    pub body: Vec<u8>,
}

impl Answer {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into()
    }
}

/// Sends a request that asks for the connection to be closed.
pub fn exchange(mut stream: impl Read + Write, request: &[u8]) -> Answer {
    let mut all = Vec::new();
    // A server that refuses early may close before it has read all.
    _ = stream.write_all(request);
    _ = stream.read_to_end(&mut all);
    let split = all.windows(4).position(|bytes| bytes == b"\r\n\r\n").expect("an answer");
    let head = String::from_utf8_lossy(&all[..split]).to_lowercase();
    Answer { status: head[9..12].parse().unwrap(), head, body: all[split + 4..].into() }
}

pub struct Server {
    child: Option<Child>,
    pub url: String,
    pub address: String,
    pub token: String,
}

impl Server {
    pub fn spawn(command: &mut Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut url = String::new();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut url).unwrap();
        let url = url.trim_end().to_string();
        let Some((place, token)) =
            url.strip_prefix("http://").and_then(|rest| rest.split_once("?token="))
        else {
            panic!("{url:?} is no URL: {}", Outcome::new(child.wait_with_output().unwrap()).stderr)
        };
        let (address, token) = (place.split('/').next().unwrap().into(), token.into());
        Self { child: Some(child), url, address, token }
    }

    /// Returns once it has loaded.
    pub fn start(sandbox: &Sandbox, arguments: &str) -> Self {
        Self::spawn(&mut sandbox.command(&format!("view --port 0 {arguments}"))).loaded()
    }

    pub fn loaded(self) -> Self {
        assert_eq!(
            self.until("status", json!({}), |status| status["state"] != "loading")["state"],
            "ready"
        );
        self
    }

    /// `headers` are whole lines. Without a `Host` among them, it has the usual one.
    pub fn send(&self, start: &str, headers: &str, body: &[u8]) -> Answer {
        let host = if headers.contains("Host:") {
            String::new()
        } else {
            format!("Host: {}\r\n", self.address)
        };
        let head = format!(
            "{start} HTTP/1.1\r\n{host}{headers}Connection: close\r\nContent-Length: {}\r\n\r\n",
            body.len()
        );
        exchange(TcpStream::connect(&self.address).unwrap(), &[head.as_bytes(), body].concat())
    }

    pub fn post(&self, route: &str, request: &Value) -> Answer {
        let (start, token) =
            (format!("POST /api/{route}"), format!("X-Wakeline-Token: {}\r\n", self.token));
        let ask = || self.send(&start, &token, request.to_string().as_bytes());
        std::iter::repeat_with(ask).find(|answer| answer.status != 202).unwrap()
    }

    /// Of the first run, unless the request says otherwise.
    #[track_caller]
    pub fn ask(&self, route: &str, request: Value) -> Value {
        let answer = self.post(route, &merged(json!({ "run": 0 }), request));
        assert_eq!(answer.status, 200, "{route}: {}", answer.text());
        serde_json::from_slice(&answer.body).unwrap()
    }

    pub fn until(&self, route: &str, request: Value, is_done: impl Fn(&Value) -> bool) -> Value {
        let ask = || {
            std::thread::sleep(Duration::from_millis(5));
            self.ask(route, request.clone())
        };
        std::iter::repeat_with(ask).take(20_000).find(is_done).expect("it ends")
    }

    pub fn run(&self) -> Value {
        self.ask("trace", json!({}))["runs"][0].take()
    }

    /// The first 500 by start.
    pub fn events(&self, filter: Value) -> Vec<Value> {
        let request = json!({ "sort": "start", "descending": false, "before": 0, "after": 500 });
        list(&self.ask("events", merged(request, filter))["events"]).into()
    }

    #[track_caller]
    pub fn event(&self, name: &str) -> Value {
        self.events(json!({ "name": name })).into_iter().next().expect(name)
    }

    pub fn details(&self, event: &Value) -> Value {
        self.until("event", event.clone(), |details| details["pending"] == false)
    }

    /// Presses Ctrl-C.
    pub fn stop(mut self) -> Outcome {
        let child = self.child.take().unwrap();
        kill_process(Pid::from_child(&child), Signal::INT).unwrap();
        Outcome::new(child.wait_with_output().unwrap())
    }

    pub fn wait(mut self) -> Outcome {
        Outcome::new(self.child.take().unwrap().wait_with_output().unwrap())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.child.iter_mut().for_each(|child| _ = child.kill().and_then(|()| child.wait()));
    }
}

pub fn merged(mut base: Value, more: Value) -> Value {
    base.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    base
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

pub fn number(value: &Value) -> i64 {
    value.as_i64().unwrap()
}

pub fn serve(build: impl FnOnce(&mut Export)) -> (Server, Sandbox) {
    let sandbox = Sandbox::new();
    (Server::start(sandbox.export("a.sqlite", build), "a.sqlite"), sandbox)
}

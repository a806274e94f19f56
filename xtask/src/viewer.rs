//! Starts `wakeline view`, and calls its routes as the page does.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        // Not `kill`: its scratch folder would stay.
        _ = Command::new("sh").args(["-c", "kill $0", &self.0.id().to_string()]).status();
        _ = self.0.wait();
    }
}

pub struct Viewer {
    server: Running,
    address: String,
    token: String,
    /// From its start until it could be asked for tiles.
    pub load_time: Duration,
}

impl Viewer {
    pub fn start(wakeline: &Path, cache: &Path, inputs: &[impl AsRef<OsStr>]) -> Result<Self> {
        let (began, mut command, mut url) = (Instant::now(), Command::new(wakeline), String::new());
        command
            .args(["view", "-q", "--no-open", "--port", "0", "--cache-dir"])
            .arg(cache)
            .args(inputs);
        let mut server = Running(command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?);
        BufReader::new(server.0.stdout.take().context("no output")?).read_line(&mut url)?;
        let mut errors = server.0.stderr.take().context("no output")?;
        let said =
            std::thread::spawn(move || std::io::read_to_string(&mut errors).unwrap_or_default());
        let place =
            url.trim_end().strip_prefix("http://").and_then(|rest| rest.split_once("/?token="));
        let (address, token) = place.unwrap_or_default();
        let mut viewer = Self {
            server,
            address: address.into(),
            token: token.into(),
            load_time: Duration::ZERO,
        };
        loop {
            match viewer.ask("status", json!({})) {
                Ok(status) if status["state"] == "ready" => break,
                Ok(status) if status["state"] == "loading" => {}
                _ => {
                    drop(viewer);
                    bail!("{}", said.join().unwrap_or_default().trim_end());
                }
            }
            std::thread::sleep(
                (began.elapsed() / 50).clamp(Duration::from_millis(1), Duration::from_millis(250)),
            );
        }
        viewer.load_time = began.elapsed();
        Ok(viewer)
    }

    pub fn post(&self, route: &str, request: &Value, headers: &str) -> Result<Vec<u8>> {
        let (Self { address, token, .. }, body) = (self, request.to_string());
        self.send(route, &format!(
            "POST /api/{route}?token={token} HTTP/1.1\r\nHost: {address}\r\nConnection: close\r\n\
             {headers}Content-Length: {}\r\n\r\n{body}",
            body.len()
        ))
    }

    pub fn page(&self) -> Result<Vec<u8>> {
        let Self { address, token, .. } = self;
        let text =
            format!("GET /?token={token} HTTP/1.1\r\nHost: {address}\r\nConnection: close\r\n\r\n");
        self.send("the page", &text)
    }

    fn send(&self, route: &str, text: &str) -> Result<Vec<u8>> {
        loop {
            let (mut stream, mut all) = (TcpStream::connect(&self.address)?, Vec::new());
            stream.write_all(text.as_bytes())?;
            stream.read_to_end(&mut all)?;
            let split =
                all.windows(4).position(|bytes| bytes == b"\r\n\r\n").context("no answer")?;
            let body = all.split_off(split + 4);
            if !all.starts_with(b"HTTP/1.1 202") {
                ensure!(
                    all.starts_with(b"HTTP/1.1 200"),
                    "{route}: {}",
                    String::from_utf8_lossy(&body)
                );
                return Ok(body);
            }
        }
    }

    /// Of the first run.
    pub fn ask(&self, route: &str, mut request: Value) -> Result<Value> {
        request["run"] = 0.into();
        Ok(serde_json::from_slice(&self.post(route, &request, "")?)?)
    }

    pub fn peak_mib(&self) -> Result<f64> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.server.0.id()))?;
        let line =
            status.lines().find_map(|line| line.strip_prefix("VmHWM:")).context("no peak")?;
        Ok(line.trim().trim_end_matches(" kB").parse::<f64>()? / 1024.0)
    }
}

/// Nothing, if it is no list.
pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

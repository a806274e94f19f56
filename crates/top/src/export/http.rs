//! Serves one page of metrics. A slow or silent client holds up no other.

use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

const MOST_CLIENTS: usize = 64;
const LONGEST_REQUEST: usize = 16 << 10;
const PATIENCE: Duration = Duration::from_secs(5);

/// Answers until the program ends.
pub fn serve(listener: TcpListener, page: impl Fn() -> String + Send + Sync + 'static) {
    let page = Arc::new(page);
    thread::spawn(move || {
        for client in listener.incoming() {
            match client {
                Ok(client) if Arc::strong_count(&page) <= MOST_CLIENTS => {
                    let page = Arc::clone(&page);
                    _ = thread::Builder::new().spawn(move || answer(client, &*page));
                }
                Ok(_) => {}
                // Out of descriptors: trying again at once would only spin.
                Err(_) => thread::sleep(Duration::from_millis(100)),
            }
        }
    });
}

fn answer(mut client: TcpStream, page: &dyn Fn() -> String) -> io::Result<()> {
    let deadline = Instant::now() + PATIENCE;
    // A zero time-out is an error, which ends the exchange.
    let left = || Some(deadline.saturating_duration_since(Instant::now()));
    let (mut request, mut piece) = (Vec::new(), [0; 2048]);
    let is_whole = |request: &[u8]| request.ends_with(b"\r\n\r\n") || request.ends_with(b"\n\n");
    while !is_whole(&request) && request.len() < LONGEST_REQUEST {
        client.set_read_timeout(left())?;
        match client.read(&mut piece)? {
            0 => return Ok(()),
            count => request.extend(&piece[..count]),
        }
    }
    let text = String::from_utf8_lossy(&request);
    let mut words = text.split([' ', '?']);
    let (method, path) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
    let (status, body) = match (method, path) {
        _ if !is_whole(&request) => ("431 Request Header Fields Too Large", String::new()),
        ("GET" | "HEAD", "/metrics") => ("200 OK", page()),
        ("GET" | "HEAD", _) => ("404 Not Found", "The metrics are at /metrics\n".into()),
        _ => ("405 Method Not Allowed", String::new()),
    };
    let reply = format!(
        "HTTP/1.1 {status}\r\nContent-Type: text/plain; version=0.0.4; charset=utf-8\r\n\
         Content-Length: {}\r\nAllow: GET, HEAD\r\nConnection: close\r\n\r\n{}",
        body.len(),
        if method == "HEAD" { "" } else { &body }
    );
    let mut rest = reply.as_bytes();
    while !rest.is_empty() {
        client.set_write_timeout(left())?;
        rest = &rest[client.write(rest)?..];
    }
    Ok(())
}

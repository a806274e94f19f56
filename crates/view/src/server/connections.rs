//! Accepts connections, and keeps their number down.

use std::convert::Infallible;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::task::JoinHandle;

use super::{Listener, READ_TIME, Site, TICK, respond};

/// Well below the usual limit of open files.
const MAX_CONNECTIONS: usize = 256;
const MAX_HEADER_BYTES: usize = 64 << 10;

/// The oldest first, each with whether it has shown the token.
#[derive(Default)]
struct Open(Vec<(JoinHandle<()>, Arc<AtomicBool>)>);

impl Open {
    /// A stranger makes room, so that idle connections cannot lock the user out.
    async fn attend(
        &mut self,
        stream: io::Result<impl AsyncRead + AsyncWrite + Unpin + Send + 'static>,
        site: &Arc<Site>,
    ) {
        // A failure is the client's fault, or a lack of descriptors that will pass.
        let Ok(stream) = stream else { return tokio::time::sleep(TICK).await };
        self.0.retain(|(task, _)| !task.is_finished());
        if self.0.len() == MAX_CONNECTIONS {
            let stranger = self.0.iter().position(|(_, is_known)| !is_known.load(Relaxed));
            let (task, _) = self.0.remove(stranger.unwrap_or(0));
            task.abort();
            _ = task.await;
        }
        let (site, is_known) = (site.clone(), Arc::new(AtomicBool::new(false)));
        let seen = is_known.clone();
        let service = service_fn(move |request: hyper::Request<_>| {
            let (site, (head, body)) = (site.clone(), request.into_parts());
            let refusal = site.access.check(&head).err();
            seen.store(refusal.is_none(), Relaxed);
            async move { Ok::<_, Infallible>(respond::respond(site, (head, body), refusal).await) }
        });
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new())
            .header_read_timeout(READ_TIME)
            .max_header_size(MAX_HEADER_BYTES);
        let connection = http.serve_connection(TokioIo::new(stream), service);
        self.0.push((tokio::spawn(async { _ = connection.await }), is_known));
    }
}

pub async fn accept(listener: Listener, site: &Arc<Site>) -> io::Result<()> {
    let mut open = Open::default();
    match listener {
        Listener::Tcp(listener) => {
            listener.set_nonblocking(true)?;
            let listener = tokio::net::TcpListener::from_std(listener)?;
            loop {
                let stream = listener.accept().await.map(|(stream, _)| stream);
                open.attend(stream.inspect(|stream| _ = stream.set_nodelay(true)), site).await;
            }
        }
        Listener::Unix(listener) => {
            listener.set_nonblocking(true)?;
            let listener = tokio::net::UnixListener::from_std(listener)?;
            loop {
                open.attend(listener.accept().await.map(|(stream, _)| stream), site).await;
            }
        }
    }
}

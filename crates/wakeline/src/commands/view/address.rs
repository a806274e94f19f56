//! Where the server listens, and by what names it is known.

use std::io::ErrorKind;
use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener, ToSocketAddrs};
use std::os::unix::fs::FileTypeExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};

use clap::ValueHint;
use rustix::fs::Mode;
use wakeline_gpu::host_name;
use wakeline_model::{Error, Result};
use wakeline_view::{Access, Listener};

/// The same each time if it is free, so that a tunnel can stay as it is.
pub const USUAL_PORT: u16 = 7470;

#[derive(clap::Args)]
#[command(next_help_heading = "Server")]
pub struct Address {
    /// The port to listen on; 0 picks one [default: the first that is free from 7470 on]
    #[arg(short, long, value_name = "N")]
    port: Option<u16>,
    /// The address to listen on, by number or name [default: 127.0.0.1]
    #[arg(long, value_name = "ADDRESS")]
    bind: Option<String>,
    /// Listen on a Unix socket that only you can use, instead of a port
    #[arg(long, value_name = "PATH", value_hint = ValueHint::FilePath, conflicts_with_all = ["port", "bind"])]
    socket: Option<PathBuf>,
    /// The path under which a proxy shows the page, such as /node/gpu07/7470
    #[arg(long, value_name = "PATH", value_parser = base_path)]
    base_path: Option<String>,
    /// A name that browsers reach the page by, such as a proxy's
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = host)]
    allow_host: Vec<String>,
}

fn base_path(text: &str) -> Result<String, String> {
    let parts = text.split('/').filter(|part| !part.is_empty());
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.~%@:+/".contains(c);
    if !text.chars().all(is_plain) || parts.clone().any(|part| matches!(part, "." | "..")) {
        return Err(
            "give the path as it stands in the URL, with %-escapes and without . or ..".into()
        );
    }
    Ok(parts.map(|part| format!("/{part}")).collect())
}

fn host(text: &str) -> Result<String, String> {
    let name = text
        .rsplit_once(':')
        .filter(|(_, port)| port.parse::<u16>().is_ok())
        .map_or(text, |(name, _)| name);
    let is_plain =
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.[]:".contains(c));
    if is_plain {
        Ok(name.into())
    } else {
        Err("give a host name alone, without https:// or a path".into())
    }
}

pub enum Place {
    Tcp(SocketAddr),
    /// It is removed when this is dropped.
    Socket(PathBuf),
}

impl Drop for Place {
    fn drop(&mut self) {
        if let Place::Socket(path) = self {
            _ = std::fs::remove_file(path);
        }
    }
}

impl Place {
    /// A socket's is that of a tunnel to it.
    pub fn url(&self, access: &Access) -> String {
        let host = match self {
            Place::Tcp(address) if address.ip().is_unspecified() => {
                format!("{}:{}", host_name(), address.port())
            }
            Place::Tcp(address) => address.to_string(),
            Place::Socket(_) => format!("localhost:{USUAL_PORT}"),
        };
        url(&host, access)
    }

    pub fn warning(&self) -> Option<String> {
        let is_open = matches!(self, Place::Tcp(address) if !address.ip().is_loopback());
        is_open.then(|| "warning: other machines can connect, and the token crosses the network unencrypted\n".into())
    }
}

pub fn url(host: &str, access: &Access) -> String {
    format!("http://{host}{}/?token={}", access.base_path, access.token)
}

impl Address {
    pub fn access(&self, token: String) -> Access {
        let mut hosts = self.allow_host.clone();
        hosts.extend(self.bind.iter().flat_map(|name| [name.clone(), host_name()]));
        let base_path = self.base_path.clone().unwrap_or_default();
        Access { token, hosts, base_path, is_embedded: false }
    }

    pub fn listen(&self) -> Result<(Listener, Place)> {
        if let Some(path) = &self.socket {
            let place = std::path::absolute(path).unwrap_or_else(|_| path.clone());
            return listen_at(path)
                .map(|listener| (Listener::Unix(listener), Place::Socket(place)));
        }
        let address = self.bind.as_deref().map_or(Ok(Ipv4Addr::LOCALHOST.into()), resolve)?;
        let ports = self
            .port
            .map_or_else(|| (USUAL_PORT..USUAL_PORT + 32).chain([0]).collect(), |port| vec![port]);
        let choices: Vec<_> =
            ports.into_iter().map(|port| SocketAddr::new(address, port)).collect();
        let bound = TcpListener::bind(&choices[..])
            .and_then(|listener| Ok((listener.local_addr()?, listener)));
        let (address, listener) = bound.map_err(|error| {
            let remedy = match error.kind() {
                ErrorKind::AddrNotAvailable => "give --bind one of this machine's addresses",
                _ => "name another --port above 1023, or 0 for any that is free",
            };
            Error::request(format!("cannot listen on {}: {error}", choices[0]), remedy)
        })?;
        Ok((Listener::Tcp(listener), Place::Tcp(address)))
    }
}

fn resolve(name: &str) -> Result<IpAddr> {
    let found = (name.trim_matches(['[', ']']), 0).to_socket_addrs().into_iter().flatten();
    found.map(|address| address.ip()).min().ok_or_else(|| {
        let remedy = "give an address such as 127.0.0.1 or 0.0.0.0, and the port with --port";
        Error::usage(format!("--bind {name:?} is neither an address nor a known host"), remedy)
    })
}

fn listen_at(path: &Path) -> Result<UnixListener> {
    let is_socket = path.symlink_metadata().is_ok_and(|about| about.file_type().is_socket());
    let is_dead = || {
        UnixStream::connect(path).is_err_and(|error| error.kind() == ErrorKind::ConnectionRefused)
    };
    if is_socket && is_dead() {
        _ = std::fs::remove_file(path);
    }
    // Changing its mode afterwards would leave a moment in which others could connect.
    let mask = rustix::process::umask(Mode::from_raw_mode(0o177));
    let bound = UnixListener::bind(path);
    rustix::process::umask(mask);
    let remedy = "name a short path that is not in use, in a folder of your own";
    bound.map_err(|source| Error::Io { action: "listen on", path: path.into(), source, remedy })
}

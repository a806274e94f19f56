//! Who may ask. Other users of a login node can reach its loopback address, and any web page can
//! make a browser send requests there.

use std::io::Read;
use std::net::IpAddr;
use std::path::Path;

use hyper::header::{HOST, ORIGIN};
use hyper::http::request::Parts;
use hyper::http::uri::Authority;
use hyper::{StatusCode, Uri};
use subtle::ConstantTimeEq;
use wakeline_model::{Error, Result};

use crate::routes::Reply;

const MIN_TOKEN_CHARS: usize = 16;

#[derive(Clone)]
pub struct Access {
    pub token: String,
    /// Names that the server is reached by, besides `localhost` and addresses.
    pub hosts: Vec<String>,
    /// Empty, or with a slash at its start and none at its end.
    pub base_path: String,
    /// Whether a page of another origin, such as a notebook, may show this one if it has the token.
    pub is_embedded: bool,
}

pub fn random_text() -> Result<String> {
    let (source, mut bytes) = (Path::new("/dev/urandom"), [0; 16]);
    let read = std::fs::File::open(source).and_then(|mut file| file.read_exact(&mut bytes));
    read.map_err(|error| Error::unreadable(source, &error))?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}

impl Access {
    /// The chosen one if it is fit for a URL and long enough, or else a new one.
    pub fn token(chosen: Option<String>) -> Result<String> {
        let Some(token) = chosen else { return random_text() };
        let is_plain =
            token.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte));
        if is_plain && (MIN_TOKEN_CHARS..=256).contains(&token.len()) {
            return Ok(token);
        }
        Err(Error::usage(
            "WAKELINE_TOKEN cannot be used as a token",
            format!("give it {MIN_TOKEN_CHARS} to 256 random letters and digits, or unset it"),
        ))
    }

    fn is_named(&self, authority: &Authority) -> bool {
        self.hosts.iter().any(|host| host.eq_ignore_ascii_case(authority.host()))
    }

    /// DNS rebinding needs a name, so any address will do. So will any port, as a tunnel has its own.
    fn is_ours(&self, host: &Authority) -> bool {
        let is_address = host.host().trim_matches(['[', ']']).parse::<IpAddr>().is_ok();
        let is_local = host.host().eq_ignore_ascii_case("localhost");
        !host.as_str().contains('@') && (is_address || is_local || self.is_named(host))
    }

    /// A cookie would go to every other port of the host too, so the token is never in one.
    fn has_token(&self, request: &Parts) -> bool {
        let pairs = request
            .uri
            .query()
            .unwrap_or_default()
            .split('&')
            .filter_map(|pair| pair.split_once('='));
        let in_query = pairs
            .filter(|(key, _)| matches!(*key, "token" | "wakeline-token"))
            .map(|(_, value)| value.as_bytes());
        let mut offered = in_query
            .take(2)
            .chain(request.headers.get("x-wakeline-token").map(|value| value.as_bytes()));
        offered.any(|token| token.ct_eq(self.token.as_bytes()).into())
    }

    pub fn check(&self, request: &Parts) -> Result<(), Reply> {
        let refuse = |status, text: &str| Err(Reply::text(status, text));
        let mut hosts = request
            .headers
            .get_all(HOST)
            .iter()
            .map(|value| Authority::try_from(value.as_bytes()).ok());
        let Some(host) =
            hosts.next().flatten().filter(|host| self.is_ours(host) && hosts.next().is_none())
        else {
            let text = "wakeline does not know itself by this host name\n\
                help: behind a proxy, start it with --allow-host and the name in the address bar";
            return refuse(StatusCode::FORBIDDEN, text);
        };
        for origin in request.headers.get_all(ORIGIN) {
            let origin = Uri::try_from(origin.as_bytes()).ok().filter(|uri| uri.scheme().is_some());
            if !origin
                .as_ref()
                .and_then(Uri::authority)
                .is_some_and(|it| *it == host || self.is_named(it))
            {
                let text = "the request comes from another site's page\n\
                    help: behind a proxy, start wakeline with --allow-host and the name in the address bar";
                return refuse(StatusCode::FORBIDDEN, text);
            }
        }
        let text =
            "the token is missing or wrong\nhelp: open the whole URL that `wakeline view` printed";
        if self.has_token(request) { Ok(()) } else { refuse(StatusCode::FORBIDDEN, text) }
    }
}

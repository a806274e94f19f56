//! The page: one document that holds its script and its style, so that nothing else is fetched.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hyper::StatusCode;
use hyper::header::HeaderValue;
use sha2::{Digest, Sha256};

use crate::routes::Reply;

/// `npm --prefix web run build` makes these.
const SCRIPT: &str = include_str!("../../page/app.js");
const STYLE: &str = include_str!("../../page/app.css");

const ICON: &str = "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 16 16'%3E\
    %3Cpath d='M1 2h9v3H1zM6 11h9v3H6z' fill='%230072b2'/%3E%3Cpath d='M3 6.500h10v3H3z' fill='%23e69f00'/%3E%3C/svg%3E";

pub struct Page {
    pub document: Reply,
    pub policy: HeaderValue,
}

impl Page {
    pub fn new(is_embedded: bool) -> Self {
        let html = format!(
            "<!doctype html><html lang=\"en\"><meta charset=\"utf-8\">\
             <meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\
             <title>wakeline</title><link rel=\"icon\" href=\"{ICON}\"><style>{STYLE}</style>\
             <body><noscript>The timeline needs JavaScript.</noscript><div id=\"app\"></div>\
             <script>{SCRIPT}</script></body></html>"
        );
        let [script, style] = [SCRIPT, STYLE].map(|text| STANDARD.encode(Sha256::digest(text)));
        // JupyterLab shows a proxied page in a frame of its own origin.
        let frames = if is_embedded { "" } else { "frame-ancestors 'self'; " };
        let policy = format!(
            "default-src 'none'; script-src 'sha256-{script}'; style-src 'sha256-{style}'; \
             connect-src 'self'; img-src data: blob:; base-uri 'none'; form-action 'none'; \
             {frames}require-trusted-types-for 'script'; trusted-types 'none'"
        );
        Self {
            document: Reply {
                content_type: "text/html; charset=utf-8",
                ..Reply::text(StatusCode::OK, html)
            },
            policy: policy.try_into().expect("it is plain text"),
        }
    }
}

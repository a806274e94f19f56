//! From a request to its response.

use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

use flate2::Compression;
use flate2::write::GzEncoder;
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::{Body, Bytes, Incoming};
use hyper::header::{self, HeaderValue};
use hyper::http::request::Parts;
use hyper::{Method, Response, StatusCode};

use super::{READ_TIME, Site};
use crate::routes::{self, Cost, Reply};

const MAX_BODY_BYTES: usize = 256 << 10;
/// A long calculation tells its progress this often.
const ANSWER_TIME: Duration = Duration::from_secs(1);
/// Less than this crosses a tunnel about as quickly as it is.
const LEAST_PACKED_BYTES: usize = 16 << 10;

pub async fn respond(
    site: Arc<Site>,
    (head, body): (Parts, Incoming),
    refusal: Option<Reply>,
) -> Response<Full<Bytes>> {
    let is_refused = refusal.is_some();
    let mut reply = match refusal {
        Some(refusal) => refusal,
        None => route(&site, &head, body).await.unwrap_or_else(|refusal| refusal),
    };
    let mut response = Response::builder()
        .status(reply.status)
        .header(header::CONTENT_TYPE, reply.content_type)
        .header(header::CONTENT_SECURITY_POLICY, &site.page.policy)
        .header(header::CACHE_CONTROL, "no-store")
        .header(header::REFERRER_POLICY, "no-referrer")
        .header(header::X_CONTENT_TYPE_OPTIONS, "nosniff")
        .header("cross-origin-resource-policy", "same-origin")
        // Tells the page our answers from a proxy's.
        .header("x-wakeline", "1");
    if is_refused {
        response = response.header(header::CONNECTION, "close");
    } else if reply.status == StatusCode::TEMPORARY_REDIRECT {
        let place = HeaderValue::from_maybe_shared(std::mem::take(&mut reply.body));
        response = response.header(header::LOCATION, place.expect("it is part of a valid URL"));
    }
    let offers = head.headers.get(header::ACCEPT_ENCODING).and_then(|value| value.to_str().ok());
    if reply.body.len() >= LEAST_PACKED_BYTES
        && offers.is_some_and(|all| all.split(',').any(|it| it.trim() == "gzip"))
    {
        let plain = reply.body.clone();
        if let Ok(Ok(packed)) = tokio::task::spawn_blocking(move || pack(&plain)).await {
            (reply.body, response) =
                (packed.into(), response.header(header::CONTENT_ENCODING, "gzip"));
        }
    }
    response.body(Full::new(reply.body)).expect("the headers are valid")
}

fn pack(plain: &[u8]) -> std::io::Result<Vec<u8>> {
    let mut packer = GzEncoder::new(Vec::with_capacity(plain.len() / 2), Compression::fast());
    packer.write_all(plain).and_then(|()| packer.finish())
}

async fn route(site: &Arc<Site>, head: &Parts, body: Incoming) -> Result<Reply, Reply> {
    let (whole, base) = (head.uri.path(), &site.access.base_path);
    // A proxy may or may not have taken the base path away.
    let path = whole
        .strip_prefix(base)
        .filter(|rest| rest.is_empty() || rest.starts_with('/'))
        .unwrap_or(whole);
    let found = path.strip_prefix("/api/").and_then(routes::find);
    let (route, cost) = match (path, found, &head.method) {
        // The page's own requests are relative to its folder.
        ("", ..) => {
            let place = format!("{base}/?{}", head.uri.query().unwrap_or_default());
            return Ok(Reply::text(StatusCode::TEMPORARY_REDIRECT, place));
        }
        ("/", _, &Method::GET | &Method::HEAD) => {
            *site.owes_news.lock() = true;
            return Ok(site.page.document.clone());
        }
        (_, Some(found), &Method::POST) => found,
        // Following a link must not start a program.
        (_, Some(found), &Method::GET) if found.1 != Cost::Launch => found,
        ("/", ..) | (_, Some(_), _) => {
            return Err(Reply::text(StatusCode::METHOD_NOT_ALLOWED, "the method is not allowed"));
        }
        _ => {
            let text = "there is nothing here\nhelp: behind a proxy that keeps its prefix, pass --base-path";
            return Err(Reply::text(StatusCode::NOT_FOUND, text));
        }
    };
    let body = read(body).await?;
    let queue = match cost {
        Cost::Lookup => {
            if route == "status" {
                *site.owes_news.lock() = site.app.loaded.get().is_none();
            }
            let site = site.clone();
            let answer = move || Reply::of(routes::look_up(&site.app, route, &body));
            return tokio::task::spawn_blocking(answer).await.map_err(|_| Reply::crash());
        }
        Cost::Launch => {
            let text = "this server starts no programs\nhelp: start it with --allow-launch";
            let launcher = site.app.settings.launcher.as_ref();
            let launcher = launcher.ok_or_else(|| Reply::text(StatusCode::FORBIDDEN, text))?;
            return Ok(Reply::of(launcher.answer(route, &body)));
        }
        Cost::Scan => &site.app.scans,
        Cost::Reading | Cost::Study => &site.app.studies,
    };
    site.app.runs().map_err(|error| Reply::of(Err(error)))?;
    let busy = || {
        Reply::text(
            StatusCode::TOO_MANY_REQUESTS,
            "too many calculations are waiting\nhelp: try again shortly",
        )
    };
    let job = queue.ask(route, body, cost != Cost::Study).ok_or_else(busy)?;
    let pending = || Reply { status: StatusCode::ACCEPTED, ..Reply::json(&queue.meter.read()) };
    Ok(queue.wait(&job, ANSWER_TIME).await.unwrap_or_else(pending))
}

async fn read(body: Incoming) -> Result<Bytes, Reply> {
    let too_large = || {
        Reply::text(
            StatusCode::PAYLOAD_TOO_LARGE,
            format!("a request may have {MAX_BODY_BYTES} bytes"),
        )
    };
    if body.size_hint().lower() > MAX_BODY_BYTES as u64 {
        return Err(too_large());
    }
    match tokio::time::timeout(READ_TIME, Limited::new(body, MAX_BODY_BYTES).collect()).await {
        Ok(read) => read.map(|all| all.to_bytes()).map_err(|_| too_large()),
        Err(_) => {
            Err(Reply::text(StatusCode::REQUEST_TIMEOUT, "the request did not arrive in time"))
        }
    }
}

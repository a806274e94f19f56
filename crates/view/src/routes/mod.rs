//! The routes under `api/`. `web/src/api/types.ts` says what each takes and gives.

mod arrows;
mod calls;
mod details;
mod events;
mod explain;
mod fields;
mod findings;
mod histograms;
mod lookup;
mod overview;
mod scope;
mod search;
mod table;
mod tiles;

use hyper::StatusCode;
use hyper::body::Bytes;
use serde::Serialize;
use serde::de::DeserializeOwned;
use wakeline_engine::Context;
use wakeline_model::{Error, Result};

use crate::app::App;
use crate::studio::Desk;

#[derive(Clone)]
pub struct Reply {
    pub status: StatusCode,
    pub content_type: &'static str,
    pub body: Bytes,
}

impl Reply {
    pub fn json(value: &impl Serialize) -> Self {
        let body = serde_json::to_vec(value).expect("answers have text keys").into();
        Self { status: StatusCode::OK, content_type: "application/json", body }
    }

    pub fn text(status: StatusCode, text: impl Into<String>) -> Self {
        Self { status, content_type: "text/plain; charset=utf-8", body: text.into().into() }
    }

    pub fn of(outcome: Result<Self>) -> Self {
        outcome.unwrap_or_else(|error| {
            let status = match error {
                Error::Usage { .. } => StatusCode::BAD_REQUEST,
                Error::Request { .. } => StatusCode::UNPROCESSABLE_ENTITY,
                _ => StatusCode::INTERNAL_SERVER_ERROR,
            };
            Self::text(status, error.to_string())
        })
    }

    pub fn crash() -> Self {
        let text = "wakeline has a bug\nhelp: please report what its terminal shows";
        Self::text(StatusCode::INTERNAL_SERVER_ERROR, text)
    }
}

/// Where a route's work is done.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cost {
    /// At once: it is bounded by the size of a screen.
    Lookup,
    /// It goes through the events of an interval.
    Scan,
    /// It reads the inputs.
    Reading,
    /// It reads the inputs once, for all such routes.
    Study,
    /// It is the launcher's.
    Launch,
}

pub fn find(name: &str) -> Option<(&'static str, Cost)> {
    const ROUTES: [(Cost, &[&str]); 5] = [
        (Cost::Lookup, &["status", "trace", "tiles", "column", "nearest", "event", "arrows"]),
        (Cost::Scan, &["search", "events", "calls", "histograms"]),
        (Cost::Reading, &["table"]),
        (Cost::Study, &["clocks", "efficiency", "findings", "matrix", "diff"]),
        (Cost::Launch, &["launch", "launch-status", "launch-stop", "launch-open"]),
    ];
    let mut all =
        ROUTES.iter().flat_map(|&(cost, names)| names.iter().map(move |&name| (name, cost)));
    all.find(|&(known, _)| known == name)
}

pub fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    let invalid =
        |error| Error::usage(format!("the request is not valid: {error}"), "reload the page");
    serde_json::from_slice(body).map_err(invalid)
}

fn json(outcome: Result<impl Serialize>) -> Result<Reply> {
    outcome.map(|value| Reply::json(&value))
}

pub fn look_up(app: &App, route: &str, body: &[u8]) -> Result<Reply> {
    match route {
        "status" => Ok(Reply::json(&overview::status(app))),
        "trace" => json(overview::trace(app)),
        "tiles" => tiles::answer(app, parse(body)?),
        "column" => json(lookup::column(app, parse(body)?)),
        "nearest" => json(lookup::nearest(app, parse(body)?)),
        "event" => json(details::answer(app, parse(body)?)),
        _ => json(arrows::answer(app, parse(body)?)),
    }
}

pub fn scan(app: &App, context: &Context, route: &str, body: &[u8]) -> Result<Reply> {
    match route {
        "search" => json(search::answer(app, context, parse(body)?)),
        "events" => json(events::answer(app, context, parse(body)?)),
        "calls" => json(calls::answer(app, context, parse(body)?)),
        _ => json(histograms::answer(app, context, parse(body)?)),
    }
}

pub fn study(desks: &mut [Desk], route: &str, body: &[u8]) -> Result<Reply> {
    match route {
        "table" => json(table::answer(desks, parse(body)?)),
        "clocks" => json(explain::clocks(desks, parse(body)?)),
        "efficiency" => json(explain::efficiency(desks, parse(body)?)),
        "findings" => json(findings::answer(desks, parse(body)?)),
        "matrix" => json(explain::matrix(desks, parse(body)?)),
        "diff" => json(explain::diff(desks, parse(body)?)),
        _ => json(explain::talks(desks, parse(body)?)),
    }
}

//! The verdict's findings and the rules' in one ranking.

use std::cmp::Reverse;

use maud::{Markup, html};
use wakeline_explain::robust::share;

use super::lacking;
use crate::Run;
use crate::plot::meter;
use crate::text::{percent_of, prose, time};

/// A rule with less than this part of the run at stake is only named.
const LEAST_PART: i64 = 100;

struct Entry<'a> {
    lost_ns: Option<i64>,
    title: &'a str,
    text: &'a str,
    advice: &'a str,
    rule: Option<&'a str>,
}

pub fn body(run: &Run) -> Markup {
    let whole = run.efficiency.amounts.runtime_ns;
    let (large, small): (Vec<_>, Vec<_>) =
        run.hints.iter().partition(|hint| hint.at_most_ns >= whole / LEAST_PART);
    let measured = run.verdict.findings.iter().map(|one| Entry {
        lost_ns: one.lost_ns,
        title: &one.title,
        text: &one.text,
        advice: &one.advice,
        rule: None,
    });
    let bounded = large.iter().map(|one| Entry {
        lost_ns: Some(one.at_most_ns),
        title: &one.title,
        text: &one.text,
        advice: &one.advice,
        rule: Some(one.rule),
    });
    let mut all: Vec<_> = measured.chain(bounded).collect();
    all.sort_by_key(|entry| Reverse(entry.lost_ns.unwrap_or(i64::MAX)));
    html! {
        @if all.is_empty() {
            (lacking("Nothing was found that costs a noticeable part of the run."))
        } @else {
            p.about {
                "They overlap, so their times do not add up: a straggler is also a cause of waiting."
                @if !large.is_empty() { " “At most” bounds what the mean rank could gain." }
            }
            ol.findings { @for one in &all { (entry(one, whole)) } }
        }
        @if !small.is_empty() {
            p.aside {
                "Under 1% of the run each: "
                @for (at, hint) in small.iter().enumerate() {
                    @if at > 0 { ", " }
                    code { (hint.rule) } " (" (time(hint.at_most_ns)) ")"
                }
                ". " code { "wakeline analyze" } " lists them."
            }
        }
    }
}

fn entry(one: &Entry, whole: i64) -> Markup {
    let part = one.lost_ns.map_or(Some(1.0), |ns| share(ns, whole)).unwrap_or(0.0);
    html! {
        li {
            div {
                h3 { (prose(one.title)) }
                p { (prose(one.text)) }
                p.advice {
                    (prose(one.advice))
                    @if let Some(rule) = one.rule { " " code { "wakeline analyze -r " (rule) } " lists them." }
                }
            }
            div.stake {
                @if let Some(ns) = one.lost_ns {
                    p { @if one.rule.is_some() { "at most " } strong { (time(ns)) } " · " (percent_of(ns, whole)) }
                } @else {
                    p { strong { "No bound" } }
                }
                (meter(&[(if one.rule.is_some() { "idle" } else { "wait" }, part)]))
            }
        }
    }
}

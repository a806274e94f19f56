//! The document around the sections.

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use sha2::{Digest, Sha256};

use crate::text::{plain, prose};
use crate::{Report, sections};

const STYLE: &str = concat!(include_str!("style/theme.css"), include_str!("style/layout.css"));

/// Nothing may load or run, and no style but this one applies.
fn policy() -> String {
    let hash = BASE64_STANDARD.encode(Sha256::digest(STYLE));
    format!("default-src 'none'; style-src 'sha256-{hash}'; base-uri 'none'; form-action 'none'")
}

pub fn page(report: &Report) -> Markup {
    let (title, sections) = (plain(&sections::title(report)), sections::all(report));
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(policy());
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · Wakeline" }
                style { (PreEscaped(STYLE)) }
            }
            body {
                header {
                    (logo())
                    nav aria-label="Sections" {
                        @for section in &sections[1..] { a href={ "#" (section.id) } { (section.short) } }
                    }
                    fieldset aria-label="Theme" {
                        @for (id, label) in [("auto", "Auto"), ("light", "Light"), ("dark", "Dark")] {
                            label { input type="radio" name="theme" id=(id) checked[id == "auto"]; (label) }
                        }
                    }
                }
                main {
                    h1 { bdi { (title) } }
                    @for note in &report.notes { p.aside { (prose(note)) } }
                    @for section in &sections {
                        "\n"
                        section id=(section.id) { h2 { (section.title) } (section.body) }
                    }
                }
                footer { "Written by wakeline " (env!("CARGO_PKG_VERSION")) ". This file holds no script and loads nothing." }
            }
        }
        "\n"
    }
}

fn logo() -> Markup {
    html! {
        span.brand {
            svg viewBox="0 0 20 20" aria-hidden="true" {
                path.compute d="M1 3h11v3H1zM1 14h9v3H1z" {}
                path.wait d="M1 8.5h18v3H1z" {}
            }
            "Wakeline"
        }
    }
}

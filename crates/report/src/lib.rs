//! Writes what is known about a run as one HTML file. It holds no script and loads nothing.

mod page;
mod plot;
mod sections;
mod text;

use wakeline_explain::diff::Diff;
use wakeline_explain::efficiency::{Efficiency, Scaling};
use wakeline_explain::pictures::Pictures;
use wakeline_explain::stragglers::Stragglers;
use wakeline_explain::verdict::Verdict;

pub struct Run {
    /// Its ranks, hosts and GPUs in words.
    pub shape: String,
    pub efficiency: Efficiency,
    pub verdict: Verdict,
    /// What the rules of `analyze` found. Their times are upper bounds.
    pub hints: Vec<Hint>,
    pub stragglers: Stragglers,
    pub pictures: Pictures,
    /// Whether a filter chose its window.
    pub is_cut: bool,
    pub warnings: Vec<String>,
    pub notes: Vec<String>,
}

/// What one rule found on all ranks.
pub struct Hint {
    pub rule: &'static str,
    pub title: String,
    /// For the mean rank.
    pub at_most_ns: i64,
    pub text: String,
    pub advice: String,
}

pub enum Comparison {
    /// Of the report's runs, in their order, with their scalabilities.
    Scaling { runs: Vec<Efficiency>, kind: Scaling, reason: &'static str },
    /// The second run against the first.
    Diff(Box<Diff>),
}

pub struct Report {
    /// Not empty. The last is shown in full.
    pub runs: Vec<Run>,
    pub comparison: Option<Comparison>,
    /// About the report as a whole.
    pub notes: Vec<String>,
}

impl Report {
    pub fn to_html(&self) -> String {
        page::page(self).into_string()
    }
}

//! The rules of `analyze`.

mod allocations;
mod api_sync;
mod findings;
mod gaps;
mod hits;
mod io;
mod launch_bound;
mod overlap;
mod transfers;
mod utilisation;

use wakeline_engine::Team;
use wakeline_model::Result;

use crate::analysis::AnyAnalysis;
use crate::{Definition, Parameter, Request};
pub use findings::Finding;

pub const RULES: &[&Definition] = &[
    &transfers::ASYNC_COPY,
    &transfers::SYNC_COPY,
    &transfers::SYNC_MEMSET,
    &api_sync::RULE,
    &gaps::RULE,
    &utilisation::RULE,
    &launch_bound::RULE,
    &allocations::RULE,
    &overlap::RULE,
    &io::RULE,
    &findings::RULE,
];

pub const LACKING_RULES: &[&str] = &["dx12"];

/// Shares are in billionths.
const WHOLE: i128 = 1_000_000_000;

const ROWS: Parameter = Parameter::value("rows", "50", "How many rows; -1 for all");

/// The rules that `findings` ranks when it stands alone.
pub fn implied(requests: &[Request]) -> Vec<Request> {
    let is_findings = |definition: &Definition| definition.name == findings::RULE.name;
    let is_alone = requests.iter().all(|request| is_findings(request.definition));
    let others = RULES.iter().filter(|rule| is_alone && !is_findings(rule));
    others.map(|rule| Request::new(rule, rule.name)).collect()
}

/// Gives the leader those of all processes. A rule that is asked for twice counts once.
pub fn gather(
    team: Team<'_>,
    requests: &[Request],
    analyses: &[Box<dyn AnyAnalysis>],
) -> Result<Vec<Finding>> {
    let mut seen = std::collections::BTreeSet::new();
    let distinct =
        requests.iter().zip(analyses).filter(|(request, _)| seen.insert(request.definition.name));
    team.gather(distinct.flat_map(|(_, analysis)| analysis.findings()).collect())
}

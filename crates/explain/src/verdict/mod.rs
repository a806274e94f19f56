//! A run in three sentences, and what it loses time on. Names in them are not escaped.

mod blame;

use serde::Serialize;
use wakeline_model::words::{counted, duration, percent};

use crate::Span;
use crate::efficiency::Efficiency;
use crate::stragglers::Stragglers;
pub use blame::{describe, describe_hang, who, who_is_at_fault};

/// Losses below this share of the run are not worth a finding.
const LEAST_LOSS: f64 = 0.02;

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub key: &'static str,
    pub title: String,
    /// The time at stake; `None` if it has no bound.
    pub lost_ns: Option<i64>,
    /// A sentence.
    pub text: String,
    pub advice: String,
    #[serde(skip)]
    pub site: Option<Site>,
}

/// Where a finding can be seen.
#[derive(Clone, Copy, Debug)]
pub struct Site {
    /// As users number them.
    pub rank: u32,
    pub device: Option<u32>,
    /// On the corrected clock. That of a hang has no end.
    pub span: Span,
}

#[derive(Clone, Debug, Serialize)]
pub struct Verdict {
    /// How well it ran, what limits it, and who is at fault.
    pub sentences: [String; 3],
    /// The worst first. They can overlap: a straggler is a cause of waiting.
    pub findings: Vec<Finding>,
}

impl Verdict {
    pub fn of(run: &Efficiency, stragglers: &Stragglers) -> Self {
        let mut findings = losses(run, stragglers);
        let limit = findings.iter().max_by_key(|finding| finding.lost_ns).map(|worst| {
            format!(
                "The largest loss, {}: {}",
                duration(worst.lost_ns.unwrap_or(0)),
                lower(&worst.text)
            )
        });
        let limit = limit.unwrap_or_else(|| {
            match run.metrics.parallel_efficiency.or(run.metrics.device_parallel_efficiency) {
                Some(_) => format!(
                    "No factor of its efficiency loses as much as {} of the time.",
                    percent(LEAST_LOSS)
                ),
                None => "Without those, nothing can be said about what limits it.".into(),
            }
        });
        findings.extend(blame::findings(stragglers));
        findings.sort_by_key(|finding| std::cmp::Reverse(finding.lost_ns.unwrap_or(i64::MAX)));
        Self { sentences: [how_well(run), limit, who_is_at_fault(stragglers)], findings }
    }
}

fn lower(sentence: &str) -> String {
    let is_acronym = sentence.chars().take(2).all(|c| c.is_ascii_uppercase());
    let (first, rest) = sentence.split_at(usize::from(!is_acronym));
    first.to_ascii_lowercase() + rest
}

fn how_well(run: &Efficiency) -> String {
    let (m, time) = (&run.metrics, duration(run.amounts.runtime_ns));
    let ranks = counted(run.ranks, "rank");
    match (m.device_parallel_efficiency, m.parallel_efficiency) {
        (Some(busy), _) => {
            let gpus = if run.devices == 1 { "GPU".into() } else { counted(run.devices, "GPU") };
            format!(
                "The job ran for {time} on {ranks}, and its {gpus} computed for {} of that time.",
                percent(busy)
            )
        }
        (_, Some(busy)) => {
            let threads =
                if run.threads == 1 { "thread".into() } else { counted(run.threads, "thread") };
            format!(
                "The job ran for {time} on {ranks}, and its {threads} did useful work for {} of that time.",
                percent(busy)
            )
        }
        _ => format!(
            "The job ran for {time} on {ranks}, but no GPU work, MPI calls or thread states were recorded."
        ),
    }
}

/// The time lost to each factor, by the devices if there are any. They add up to all that is lost.
fn losses(run: &Efficiency, stragglers: &Stragglers) -> Vec<Finding> {
    let (m, talk) = (&run.metrics, stragglers.communication);
    let (waiting, moving) = (
        talk.collectives.wait_ns + talk.messages.wait_ns,
        talk.collectives.transfer_ns + talk.messages.transfer_ns,
    );
    let split =
        crate::robust::share(waiting, waiting + moving).filter(|_| run.ranks.max(run.devices) > 1);
    let exposed = match split {
        Some(share) => format!(
            "Communication is not hidden behind compute, and {} of the time in it is waiting for other ranks.",
            percent(share)
        ),
        None => "Copies and communication are not hidden behind compute.".into(),
    };
    let overlap = match split {
        Some(0.5..) => {
            "Even out the ranks' work between collectives; `wakeline stragglers` shows who is waited for."
        }
        _ => "Move less data, or run it on another stream beside the kernels.",
    };
    let is_split = m.serialisation_efficiency.is_some() && m.openmp_parallel_efficiency.is_none();
    // From the outermost factor in.
    let factors = match m.device_parallel_efficiency {
        Some(_) => vec![
            (
                ("device_orchestration", "Idle GPUs"),
                m.device_orchestration_efficiency,
                "Even the busiest GPU stands idle, waiting for its host.".into(),
                "`wakeline analyze` finds the gaps, and the calls that cause them.",
            ),
            (
                ("device_communication", "Exposed communication"),
                m.device_communication_efficiency,
                exposed,
                overlap,
            ),
            (
                ("device_load_balance", "Uneven GPUs"),
                m.device_load_balance,
                "Some GPUs compute for longer than others.".into(),
                "`wakeline stragglers` tells a slow GPU from uneven work.",
            ),
        ],
        None if is_split => vec![
            (
                ("transfer", "Transfer"),
                m.transfer_efficiency,
                "Moving data takes time that an ideal network would save.".into(),
                "Send fewer and larger messages, or overlap them with compute.",
            ),
            (
                ("serialisation", "Serialisation"),
                m.serialisation_efficiency,
                "Ranks wait for each other in turn, as they would on an ideal network too.".into(),
                "Synchronise less often, or even out the work within each phase.",
            ),
            (
                ("load_balance", "Load imbalance"),
                m.load_balance,
                "Some ranks have more work than others.".into(),
                "Share the work out more evenly; `wakeline stragglers` shows who is waited for.",
            ),
        ],
        None => vec![
            (
                ("communication", "Communication"),
                m.communication_efficiency,
                "Even the busiest thread spends time communicating or synchronising.".into(),
                "`wakeline stats` shows the calls.",
            ),
            (
                ("load_balance", "Load imbalance"),
                m.load_balance,
                "Some threads have more work than others.".into(),
                "Share the work out more evenly, and shorten serial parts.",
            ),
        ],
    };
    let (whole, mut left) = (run.amounts.runtime_ns as f64, 1.0);
    let finding = |((key, title), factor, text, advice): ((_, &str), Option<f64>, String, &str)| {
        let lost = left * (1.0 - factor?);
        left -= lost;
        (lost >= LEAST_LOSS).then(|| Finding {
            key,
            site: None,
            title: title.into(),
            lost_ns: Some((lost * whole) as i64),
            text,
            advice: advice.into(),
        })
    };
    factors.into_iter().filter_map(finding).map(|found| or_startup(run, found)).collect()
}

/// The metrics count MPI's start and end as communication, but no better message shortens them.
fn or_startup(run: &Efficiency, found: Finding) -> Finding {
    let is_most = found.lost_ns.is_some_and(|lost| run.amounts.starting_mpi_ns > lost / 2);
    if !is_most || !matches!(found.key, "transfer" | "communication") {
        return found;
    }
    Finding {
        key: "mpi_startup",
        title: "Starting MPI".into(),
        text: "Most of the time in MPI goes to starting and ending it.".into(),
        advice: "Judge the rest with `--filter-time` or `wakeline efficiency --by-range`.".into(),
        ..found
    }
}

//! A comparison in a few sentences.

use wakeline_model::text::grouped;
use wakeline_model::words::{counted, duration, percent};

use super::{
    Aspect, Basis, Breakdown, Change, Diff, Kind, Launch, Part, Side, Verdict, WorkerChange,
};

const MAX_NAME: usize = 100;

/// `+1.500 ms`.
pub fn signed(ns: i64) -> String {
    format!("{}{}", if ns > 0 { "+" } else { "" }, duration(ns))
}

/// `+12.3%`.
pub fn signed_percent(change: Option<f64>) -> String {
    change.map_or("n/a".into(), |share| {
        format!("{}{}", if share > 0.0 { "+" } else { "" }, percent(share))
    })
}

/// `grid 64x64, block 16x16`: only what differs from `other`.
pub fn launch(own: &Launch, other: &Launch) -> String {
    let sizes = |all: [u32; 3]| {
        if all == [0; 3] {
            return "n/a".into();
        }
        let used = all.iter().rposition(|&size| size != 1).unwrap_or(0);
        all[..=used].iter().map(u32::to_string).collect::<Vec<_>>().join("x")
    };
    let fields = |one: &Launch| {
        [
            format!("grid {}", sizes(one.grid)),
            format!("block {}", sizes(one.block)),
            format!("{} B shared", grouped(one.shared_bytes)),
            // No kernel does without; some sources do not record them.
            if one.registers == 0 {
                "registers n/a".into()
            } else {
                counted(one.registers, "register")
            },
        ]
    };
    let pairs = fields(own).into_iter().zip(fields(other));
    pairs.filter(|(own, other)| own != other).map(|(own, _)| own).collect::<Vec<_>>().join(", ")
}

impl WorkerChange {
    /// `GPU 3 of node02 (rank 7)`.
    pub fn label(&self) -> String {
        match (self.device, &self.host, self.rank) {
            (Some(gpu), Some(host), rank) => format!("GPU {gpu} of {host} (rank {rank})"),
            (Some(gpu), None, rank) => format!("GPU {gpu} (rank {rank})"),
            (None, Some(host), rank) => format!("rank {rank} on {host}"),
            (None, None, rank) => format!("rank {rank}"),
        }
    }
}

impl Side {
    /// `17`, or `15 to 17` if its runs differ.
    pub fn step_count(&self) -> String {
        let counts =
            || self.steps.iter().flat_map(|steps| &steps.counts).map(|&count| count as u64);
        match counts().min().zip(counts().max()) {
            Some((least, most)) if least < most => {
                format!("{} to {}", grouped(least), grouped(most))
            }
            known => known.map_or("n/a".into(), |(count, _)| grouped(count)),
        }
    }
}

/// A name can be a template of many kilobytes.
pub(super) fn brief(name: &str) -> String {
    name.char_indices().nth(MAX_NAME).map_or(name.into(), |(at, _)| format!("{}…", &name[..at]))
}

fn compared(change: &Change) -> String {
    let (a, b) = (duration(change.a_ns), duration(change.b_ns));
    let way = if change.change_ns > 0 { "more" } else { "less" };
    match (change.change_ns, change.change) {
        (0, _) => format!("the same time as A, {a}"),
        (ns, Some(share)) if share.abs() < 0.0005 => {
            format!("{} {way} time than A, of {a}", duration(ns.abs()))
        }
        (_, Some(share)) => format!("{} {way} time than A, {b} against {a}", percent(share.abs())),
        (_, None) => format!("{b}, and A none"),
    }
}

fn judged(change: &Change, confidence: f64) -> String {
    let (Some(basis), Some(margin)) = (change.basis, change.noise_ns) else {
        return "Whether that is noise is unknown; repeated runs would tell.".into();
    };
    let among = match basis {
        Basis::Runs => "the repeated runs",
        Basis::Steps => "the steps",
        Basis::Instances => "the kernels' instances",
    };
    let what =
        if change.verdict == Verdict::Real { "The change is real" } else { "That may be noise" };
    let confidence = (confidence * 1e6).round() / 1e4;
    format!(
        "{what}: going by {among}, up to {} counts as noise ({confidence}% confidence).",
        duration(margin)
    )
}

pub(super) fn of(diff: &Diff) -> Vec<String> {
    let (view, per) = diff.telling();
    let mut all = match &diff.step {
        Some(step) if diff.step_counts_differ => vec![
            format!("Per {}, B takes {}.", diff.step_noun(), compared(&step.total)),
            format!(
                "A has {} whole {}s and B has {}, so their total times ({}) are not like for like.",
                diff.a.step_count(),
                diff.step_noun(),
                diff.b.step_count(),
                signed_percent(diff.wall.total.change)
            ),
        ],
        _ => vec![format!("B takes {}.", compared(&diff.wall.total))],
    };
    if view.total.verdict != Verdict::Same {
        all.insert(1, judged(&view.total, diff.confidence));
    }
    if let Some(step) = diff.step.as_ref().filter(|step| step.total.verdict == Verdict::Real)
        && !diff.step_counts_differ
        && view.total.verdict != Verdict::Real
    {
        all.push(format!(
            "Per {}, B takes {}, which is real.",
            diff.step_noun(),
            compared(&step.total)
        ));
    }
    all.extend(cause(diff, view, &per));
    all.extend(culprit(diff).or_else(|| waiter(diff)));
    all
}

/// The largest part that moves the way of the total, and any that offsets it as much.
fn cause(diff: &Diff, view: &Breakdown, per: &str) -> Option<String> {
    let total = view.total.change_ns;
    let Some(largest) = view.parts.first().filter(|part| part.change_ns != 0) else {
        let is_same = diff.wall.parts.iter().all(|part| part.change_ns == 0)
            && diff.workers.iter().all(|one| one.busy.change_ns == 0 && one.own.change_ns == 0);
        return is_same.then(|| "No part of it changed.".into());
    };
    let least = view.total.a_ns.min(view.total.b_ns) / 100;
    if view.total.verdict == Verdict::Noise && largest.change_ns.abs() <= least {
        return None;
    }
    let tell = |part: &Part| {
        format!(
            "{} ({}{per}{})",
            brief(&part.label()),
            signed(part.change_ns),
            reshaped(diff, part)
        )
    };
    let main = view.parts.iter().find(|part| part.change_ns.signum() == total.signum());
    let main = main.filter(|part| total != 0 && part.change_ns != 0).unwrap_or(largest);
    let is_against = |part: &&Part| {
        part.change_ns.signum() == -main.change_ns.signum()
            && part.change_ns.abs() * 2 >= main.change_ns.abs()
    };
    Some(match view.parts.iter().find(is_against) {
        Some(other) => {
            let [less, more] = if main.change_ns < 0 { [main, other] } else { [other, main] };
            format!("Time moved from {} to {}.", tell(less), tell(more))
        }
        None => format!("The largest part of the change is {}.", tell(main)),
    })
}

fn reshaped(diff: &Diff, part: &Part) -> String {
    let mut changed = diff.shifts.iter().filter(|shift| shift.shape_changed == Some(true));
    let shift = changed.find(|shift| part.kind == Kind::Kernel && shift.name == part.name);
    shift
        .and_then(|shift| shift.launches())
        .map_or(String::new(), |[a, b]| format!("; A launches it with {a}, and B with {b}"))
}

fn culprit(diff: &Diff) -> Option<String> {
    let mut odd = diff.workers.iter().filter_map(|worker| Some((worker, worker.stands_out?)));
    let (worker, aspect) = odd.next()?;
    let change = worker.of(aspect);
    let what = match aspect {
        Aspect::Busy => "its busy time",
        Aspect::Own => "its time outside communication",
        Aspect::Transfer => "its transfer time",
        Aspect::Waiting => "its waiting",
    };
    let per = diff.per_step();
    let most = worker.most.as_ref().filter(|part| part.kind != Kind::Compute);
    let most = most.map_or(String::new(), |part| format!(", most of all {}", brief(&part.label())));
    let others = match odd.count() {
        0 => String::new(),
        more => {
            format!(" So {} {} more.", if more == 1 { "does" } else { "do" }, grouped(more as u64))
        }
    };
    Some(format!(
        "Of {}, {} stands out: {what} changed by {} ({}{per}){most}.{others}",
        counted(diff.workers.len(), if worker.device.is_some() { "GPU" } else { "rank" }),
        worker.label(),
        signed_percent(change.change),
        signed(change.change_ns),
    ))
}

/// The worker whose waiting changed the most, if that matters.
fn waiter(diff: &Diff) -> Option<String> {
    let total = diff.step.as_ref().unwrap_or(&diff.wall).total;
    let worker = diff.workers.iter().rev().max_by_key(|one| one.waiting.change_ns.abs())?;
    let Change { a_ns, b_ns, change_ns, verdict, .. } = worker.waiting;
    let rank = worker.waits_for[usize::from(change_ns > 0)];
    let whom = rank.map_or(String::new(), |rank| format!(", most of all for rank {rank}"));
    let doubt = if verdict == Verdict::Noise { ", which may be noise" } else { "" };
    (diff.workers.len() > 1 && change_ns.abs() > total.a_ns.min(total.b_ns) / 50).then(|| {
        let (who, a, b, per) = (worker.label(), duration(a_ns), duration(b_ns), diff.per_step());
        format!("Waiting changed most on {who}: from {a} to {b}{per}{whom}{doubt}.")
    })
}

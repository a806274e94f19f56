//! Stragglers and hangs in words.

use std::collections::BTreeSet;

use wakeline_model::text::shell_word;
use wakeline_model::words::{counted, duration, percent, some_ranges};

use super::{Finding, Site};
use crate::Span;
use crate::stragglers::{Cause, Hang, Straggler, Stragglers};

const MAX_FINDINGS: usize = 5;

/// `Rank 5 (node02, GPU 1)`.
pub fn who(one: &Straggler) -> String {
    if !one.suspects.is_empty() {
        return format!("One of ranks {}", some_ranges(&one.suspects));
    }
    let place: Vec<_> = one
        .host
        .clone()
        .into_iter()
        .chain(one.device.map(|number| format!("GPU {number}")))
        .collect();
    if place.is_empty() {
        format!("Rank {}", one.rank)
    } else {
        format!("Rank {} ({})", one.rank, place.join(", "))
    }
}

/// What follows [`who`].
pub fn describe(one: &Straggler) -> String {
    // Beside an idle peer, a percentage would have five digits.
    let (longer, than) = match one.slowdown.unwrap_or(1.0) {
        ratio @ 10.0.. => (format!("{ratio:.0} times as long"), "as"),
        ratio @ 2.0.. => (format!("{ratio:.1} times as long"), "as"),
        ratio if ratio > 1.0 => (format!("{} longer", percent(ratio - 1.0)), "than"),
        _ => ("longer".into(), "than"),
    };
    let phase = one.places.first().map_or(String::new(), |place| format!(" in `{}`", place.name));
    let what = match one.cause {
        Cause::SlowGpu => {
            format!("has a slow GPU: the same kernels take {longer} {than} on its peers")
        }
        Cause::MoreWork => format!("has more work than its peers, and computes {longer}"),
        Cause::SlowCpu => format!("computes {longer} {than} its peers{phase}"),
        Cause::LateHost => format!("is late: its GPU waits for the host{phase}"),
        Cause::DataLoader => format!("stalls on its data{phase}"),
        Cause::LateStart => return "comes late to its first collective".into(),
        Cause::SlowLink => {
            format!("has a slow link: its transfers take {longer} {than} those of like groups")
        }
    };
    if one.is_persistent {
        what
    } else {
        format!("{what}, in {}", counted(one.steps.len(), "step"))
    }
}

pub fn describe_hang(hang: &Hang) -> String {
    let own: Vec<_> =
        hang.missing.iter().copied().filter(|rank| !hang.blocked.contains(rank)).collect();
    let (absent, why) =
        if own.is_empty() { (&hang.missing, ", being stuck in another") } else { (&own, "") };
    let operation = &hang.operation;
    let mut causes = Vec::new();
    if !hang.variants.is_empty() {
        let each = hang.variants.iter().take(4);
        let each = each.map(|it| format!("rank {} called {}", some_ranges(&it.ranks), it.call));
        causes.push(format!("the ranks disagree: {}", Vec::from_iter(each).join(", but ")));
    }
    if !absent.is_empty() {
        causes.push(format!("rank {} never entered {operation}{why}", some_ranges(absent)));
    }
    if !hang.without_dump.is_empty() {
        let ranks = some_ranges(&hang.without_dump);
        causes.push(format!("rank {ranks} left no dump, so it may have died before {operation}"));
    }
    if causes.is_empty() {
        causes.push(format!("nobody is missing from {operation}, so suspect the network or a GPU"));
    }
    format!(
        "{}; rank {} entered it at {}, after {} of {}",
        causes.join("; "),
        some_ranges(&hang.entered),
        duration(hang.since_ns),
        counted(hang.completed, "collective"),
        hang.group.as_ref().map_or("the group".into(), |name| format!("group {name}")),
    )
}

fn hung(hang: &Hang) -> String {
    let lead = if hang.is_certain {
        "The job hung"
    } else {
        "The job hung, unless its capture was merely cut short"
    };
    format!("{lead}: {}.", describe_hang(hang))
}

fn moving(all: &Stragglers) -> Option<Finding> {
    let stalls: Vec<_> = all.stragglers.iter().filter(|one| one.moves).collect();
    let ranks: BTreeSet<_> = stalls.iter().map(|one| one.rank).collect();
    let phase = stalls
        .first()?
        .places
        .first()
        .map_or(String::new(), |place| format!(", most in `{}`", place.name));
    Some(Finding {
        site: all.stragglers.iter().find(|one| one.moves).map(site),
        key: "moving_stalls",
        title: "Moving stalls".into(),
        lost_ns: Some(stalls.iter().map(|one| one.lost_ns).sum()),
        text: format!(
            "Stalls move between {}{phase}, so no single GPU or host is at fault.",
            counted(ranks.len(), "rank")
        ),
        advice: "Look for what they share: the file system, the data loader, garbage collection."
            .into(),
    })
}

fn site(one: &Straggler) -> Site {
    Site { rank: one.rank, device: one.device, span: Span::new(one.from_ns, one.to_ns) }
}

pub fn findings(all: &Stragglers) -> Vec<Finding> {
    let hang = |hang: &Hang| Finding {
        site: hang.missing.iter().chain(&hang.entered).next().map(|&rank| Site {
            rank,
            device: None,
            span: Span::new(hang.since_ns, i64::MAX),
        }),
        key: "hang",
        title: "Hang".into(),
        lost_ns: None,
        text: hung(hang),
        advice: "Look at that rank's log, and at what it did last.".into(),
    };
    let straggler = |one: &Straggler| Finding {
        key: "straggler",
        site: Some(site(one)),
        title: format!("{} straggles", who(one)),
        lost_ns: Some(one.lost_ns),
        text: format!("{} {}.", who(one), describe(one)),
        advice: match (one.host.as_ref().filter(|_| one.is_of_its_node), one.cause) {
            (Some(host), _) => {
                format!("Run with `--exclude={}`, and have that node checked.", shell_word(host))
            }
            (_, Cause::DataLoader) => {
                "Prefetch more, add loader workers, or check its storage.".into()
            }
            (_, Cause::MoreWork | Cause::SlowCpu) => "Share the work out more evenly.".into(),
            _ => "`wakeline stragglers` shows when and where.".into(),
        },
    };
    let fixed = all.stragglers.iter().filter(|one| !one.moves).take(MAX_FINDINGS).map(straggler);
    all.hangs.iter().take(1).map(hang).chain(fixed).chain(moving(all)).collect()
}

pub fn who_is_at_fault(all: &Stragglers) -> String {
    let fixed = || all.stragglers.iter().filter(|one| !one.moves);
    let hang = all.hangs.first().filter(|hang| hang.is_certain || all.stragglers.is_empty());
    match (hang, moving(all).filter(|_| all.pattern == "moving"), fixed().next()) {
        (Some(hang), ..) => hung(hang),
        (_, Some(stalls), _) => stalls.text,
        (.., Some(worst)) => {
            let others = match fixed().count() - 1 {
                0 => String::new(),
                more => format!(
                    " (and there {} {})",
                    if more == 1 { "is" } else { "are" },
                    counted(more, "other straggler")
                ),
            };
            format!(
                "{} {}, which costs {}{others}.",
                who(worst),
                describe(worst),
                duration(worst.lost_ns)
            )
        }
        _ if all.has_peers => "No rank stands out as one that the others wait for.".into(),
        _ => "No rank has a peer with the same work, so none can be called a straggler.".into(),
    }
}

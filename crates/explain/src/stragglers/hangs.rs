//! The collectives that some ranks were still in when the capture ended, and others never entered.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::Study;
use crate::matches::Group;
use crate::robust::median;
use crate::skeleton::Actor;

/// A capture that merely ends leaves ranks in a collective too, but not for this many times the
/// longest time from one to the next.
const STUCK: i64 = 3;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Hang {
    pub operation: String,
    /// How many of its group's collectives were completed in the capture before it.
    pub completed: usize,
    pub entered: Vec<u32>,
    pub missing: Vec<u32>,
    /// Those of the missing that wait for something else.
    pub blocked: Vec<u32>,
    pub since_ns: i64,
    /// Whether the capture went on for long enough to rule out that it merely ended there.
    pub is_certain: bool,
    /// These three are known from flight-recorder dumps only.
    pub group: Option<String>,
    pub without_dump: Vec<u32>,
    /// What the members called, if they did not all call the same.
    pub variants: Vec<Variant>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Variant {
    pub call: String,
    pub ranks: Vec<u32>,
}

/// Those whose missing ranks wait for nobody else come first.
pub fn find(study: &Study) -> Vec<Hang> {
    let mut hangs: Vec<_> =
        study.matches.groups.iter().filter_map(|group| of_group(study, group)).collect();
    let waits = |actor: &&Actor| {
        actor.pending.is_some() || actor.ops.last().is_some_and(|op| op.is_unfinished)
    };
    let others = study
        .matches
        .skeleton
        .actors
        .iter()
        .filter(waits)
        .map(|actor| study.capture.number(actor.rank));
    let waiting: BTreeSet<_> =
        hangs.iter().flat_map(|hang| hang.entered.iter().copied()).chain(others).collect();
    for hang in &mut hangs {
        hang.blocked = hang.missing.iter().copied().filter(|rank| waiting.contains(rank)).collect();
    }
    hangs.sort_by_key(|hang| {
        (hang.blocked.len() == hang.missing.len(), hang.since_ns, hang.entered[0])
    });
    // Which of its groups a call without a kernel was for is unknown, so one mention is enough.
    let mut named = BTreeSet::new();
    hangs.retain(|hang| named.insert(hang.missing.clone()));
    hangs
}

/// When a rank's capture ended, as far as is known.
fn capture_end(study: &Study, rank: usize) -> i64 {
    let (job, extent) = (&study.capture.run.job, study.capture.extent);
    let source = job.ranks[rank].source;
    // A window that was cut out of a longer capture still states the length of the whole.
    let stated = job.sources[source].duration_ns.filter(|_| study.capture.lead_ns() <= extent.ns());
    stated.map_or(extent.end, |ns| extent.end.max(ns + job.clocks[source].offset_ns))
}

fn of_group(study: &Study, group: &Group) -> Option<Hang> {
    let Study { capture, matches, .. } = study;
    let skeleton = &matches.skeleton;
    let spans: Vec<_> =
        group.collectives.iter().map(|members| skeleton.op(members[0]).span).collect();
    let periods = spans.windows(2).map(|pair| pair[1].end - pair[0].end).skip(spans.len() / 3);
    // In a capture that is merely cut, a rank with nothing left to run is busy launching more.
    let pause = median(periods.clone()).unwrap_or(i64::MAX);
    let is_silent = |&actor: &u32| {
        let own = &skeleton.actors[actor as usize];
        own.pending.is_none() && own.last_call.is_some_and(|time| capture.extent.end - time > pause)
    };
    let has_silent = group.actors.iter().any(is_silent);
    let patience = periods.chain(spans.last().map(|span| span.ns())).max().unwrap_or(0) * STUCK;
    let (mut entered, mut missing, mut stuck) = (Vec::new(), Vec::new(), Vec::new());
    for &actor in &group.actors {
        let own = &skeleton.actors[actor as usize];
        let activity = capture.activity[own.rank].unwrap_or_default();
        let has_lasted = |since: i64| capture_end(study, own.rank) - since > patience;
        let (since, name, is_open, is_certain) =
            match (group.tail.iter().find(|id| id.actor == actor), own.pending) {
                (Some(&id), _) => {
                    let last = skeleton.op(skeleton.completer(id).unwrap_or(id));
                    // Some tools close what is open when the capture ends.
                    let was_closed = !spans.is_empty()
                        && last.span.ns() > patience
                        && activity.end - last.span.end <= activity.ns() / 100;
                    let is_certain =
                        was_closed || (last.is_unfinished && has_lasted(last.span.start));
                    (
                        skeleton.op(id).span.start,
                        Some(skeleton.op(id).name),
                        last.is_unfinished,
                        is_certain,
                    )
                }
                (None, Some(pending)) => (
                    pending.since,
                    pending.name,
                    pending.has_open_ranges || has_silent,
                    has_lasted(activity.end),
                ),
                (None, None) => {
                    missing.push(capture.number(own.rank));
                    continue;
                }
            };
        entered.push(capture.number(own.rank));
        stuck.extend(
            (is_open || is_certain)
                .then(|| (matches.clocks.time(own.rank, since), name, is_certain)),
        );
    }
    let &(since_ns, name, _) =
        stuck.iter().min_by_key(|&&(since, ..)| since).filter(|_| !missing.is_empty())?;
    let name = name.or_else(|| Some(skeleton.op(group.collectives.last()?[0]).name))?;
    Some(Hang {
        operation: capture.text(name).into(),
        completed: spans.len(),
        entered,
        missing,
        blocked: Vec::new(),
        since_ns,
        is_certain: stuck.iter().any(|&(.., is_certain)| is_certain),
        ..Hang::default()
    })
}

//! The collectives that some ranks were still in when the capture ended, and others never entered.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::matches::Group;
use crate::robust::median;
use crate::skeleton::{Op, OpId};
use crate::{Span, Study};

/// A capture that merely ends leaves ranks in a collective too, but not for this many times the
/// usual time from one to the next.
const STUCK: i64 = 20;

#[derive(Clone, Debug, Serialize)]
pub struct Hang {
    pub operation: String,
    /// How many of its group's collectives were completed in the capture before it.
    pub completed: usize,
    pub entered: Vec<u32>,
    pub missing: Vec<u32>,
    /// Those of the missing that wait in another collective.
    pub blocked: Vec<u32>,
    pub since_ns: i64,
}

/// Those whose missing ranks wait for nobody else come first.
pub fn find(study: &Study) -> Vec<Hang> {
    let mut hangs: Vec<_> =
        study.matches.groups.iter().filter_map(|group| of_group(study, group)).collect();
    let waiting: BTreeSet<_> = hangs.iter().flat_map(|hang| hang.entered.iter().copied()).collect();
    for hang in &mut hangs {
        hang.blocked = hang.missing.iter().copied().filter(|rank| waiting.contains(rank)).collect();
    }
    hangs.sort_by_key(|hang| {
        (hang.blocked.len() == hang.missing.len(), hang.since_ns, hang.entered[0])
    });
    // Which of its groups a call without a kernel was for is unknown, so one mention is enough.
    let mut named = BTreeSet::new();
    hangs.retain(|hang| named.insert((hang.operation.clone(), hang.missing.clone())));
    hangs
}

fn of_group(study: &Study, group: &Group) -> Option<Hang> {
    let Study { capture, matches, .. } = study;
    let skeleton = &matches.skeleton;
    let starts: Vec<_> =
        group.collectives.iter().map(|members| skeleton.op(members[0]).span.start).collect();
    let usual = median(starts.windows(2).map(|pair| pair[1] - pair[0]));
    // `None` where the capture does not say how long it went on.
    let has_lasted = |rank: usize, since: i64| {
        let source = capture.run.job.ranks[rank].source;
        let stated = capture.run.job.sources[source]
            .duration_ns
            .map(|ns| ns + capture.run.job.clocks[source].offset_ns);
        let is_long = |end: i64| end - since > STUCK * usual.unwrap_or(0);
        if is_long(capture.extent.end) { Some(true) } else { stated.map(is_long) }
    };
    let is_stuck = |id: OpId| {
        let (rank, op): (_, &Op) =
            (skeleton.rank(id), skeleton.op(skeleton.completer(id).unwrap_or(id)));
        let own = capture.activity[rank].unwrap_or_default();
        let was_closed = usual.is_some_and(|usual| op.span.ns() > STUCK * usual)
            && own.end - op.span.end <= own.ns() / 100;
        was_closed || (op.is_unfinished && has_lasted(rank, op.span.start) != Some(false))
    };
    let (mut entered, mut missing, mut first) = (Vec::new(), Vec::new(), None::<(Span, _)>);
    for &actor in &group.actors {
        let own = &skeleton.actors[actor as usize];
        let call = match group.tail.iter().find(|id| id.actor == actor) {
            Some(&id) => Some((skeleton.op(id).span, skeleton.op(id).name, is_stuck(id))),
            None => own
                .pending
                .first()
                .map(|&(span, name)| (span, name, has_lasted(own.rank, span.start) == Some(true))),
        };
        let Some((span, name, is_stuck)) = call else {
            missing.push(capture.number(own.rank));
            continue;
        };
        entered.push(capture.number(own.rank));
        let span = matches.clocks.span(own.rank, span);
        if is_stuck && first.is_none_or(|(known, _)| span < known) {
            first = Some((span, name));
        }
    }
    let (span, name) = first.filter(|_| !missing.is_empty())?;
    let (operation, completed) = (capture.text(name).into(), group.collectives.len());
    Some(Hang { operation, completed, entered, missing, blocked: Vec::new(), since_ns: span.start })
}

//! Finds slow links: groups whose transfers take longer than those of groups like them, and the
//! rank that those groups have in common.

use std::collections::{BTreeMap, BTreeSet};

use super::outliers::LEAST_COST;
use super::peers::Class;
use super::workers::Table;
use super::{Cause, Place, Straggler};
use crate::matches::{Group, Message};
use crate::robust::{median, spread};
use crate::skeleton::{Matched, OpId, Role, Seat};
use crate::{Span, Study};

const LEAST_TRANSFERS: usize = 4;
const SLOWER: f64 = 1.25;

/// Some ranks, and the transfers among them.
struct Route {
    ranks: BTreeSet<usize>,
    example: OpId,
    transfers: Vec<i64>,
    /// Of the part that no kernel hides.
    exposed_ns: i64,
    when: Span,
}

/// What routes must share to be compared: operation, bytes, members, count, stages, and whether
/// they leave their host.
type Kind<'a> = (&'a str, u64, usize, i64, BTreeSet<usize>, bool);

pub fn find(study: &Study, table: &Table, classes: &[Class]) -> Vec<Straggler> {
    let mut class_of = vec![0; study.capture.rank_count()];
    for (index, class) in classes.iter().enumerate() {
        class.iter().for_each(|&member| class_of[table.workers[member].rank] = index);
    }
    let (mut slow, mut sound) = (Vec::new(), vec![0; class_of.len()]);
    for (route, slowdown) in judge(study, &class_of) {
        match slowdown {
            Some(ratio) => slow.push((route, ratio)),
            None => route.ranks.iter().for_each(|&rank| sound[rank] += 1),
        }
    }
    // Stages may differ by design, so a comparison across them only settles ties.
    let mut hints = vec![0; class_of.len()];
    if !slow.is_empty() {
        let slower =
            judge(study, &vec![0; class_of.len()]).into_iter().filter(|(_, ratio)| ratio.is_some());
        slower.flat_map(|(route, _)| route.ranks).for_each(|rank| hints[rank] += 1);
    }
    let mut found = Vec::new();
    while !slow.is_empty() {
        let mut counts = BTreeMap::<usize, i64>::new();
        slow.iter()
            .flat_map(|(route, _)| &route.ranks)
            .for_each(|&rank| *counts.entry(rank).or_default() += 1);
        let merit = |rank: usize| (counts[&rank], hints[rank], -sound[rank]);
        let first = counts
            .keys()
            .copied()
            .rev()
            .max_by_key(|&rank| merit(rank))
            .expect("a route has ranks");
        let own;
        (own, slow) =
            slow.into_iter().partition::<Vec<_>, _>(|(route, _)| route.ranks.contains(&first));
        let is_in_all = |rank: &usize| own.iter().all(|(route, _)| route.ranks.contains(rank));
        let suspects: Vec<_> = counts
            .keys()
            .copied()
            .filter(|rank| is_in_all(rank) && merit(*rank) == merit(first))
            .collect();
        found.extend(accuse(study, &suspects, &own));
    }
    found
}

/// Each route that has others like it, with how many times as long it takes if it is slow.
fn judge(study: &Study, class_of: &[usize]) -> Vec<(Route, Option<f64>)> {
    let mut all = Vec::new();
    // The two directions between one pair differ whenever one of them is late to receive.
    let differ = |all: &Vec<Route>| all.iter().any(|route| route.ranks != all[0].ranks);
    for siblings in routes(study, class_of).into_values().filter(differ) {
        let usual: Vec<_> = siblings
            .iter()
            .map(|route| median(route.transfers.iter().copied()).unwrap_or(0))
            .collect();
        let base = median(usual.iter().copied()).unwrap_or(0).max(1) as f64;
        let bar =
            (base * SLOWER).max(if usual.len() > 5 { base + 6.0 * spread(&usual) } else { 0.0 });
        for (route, own) in siblings.into_iter().zip(usual) {
            let ends =
                [route.ranks.first(), route.ranks.last()].map(|rank| rank.copied().unwrap_or(0));
            let is_message = study.matches.skeleton.op(route.example).matched == Matched::Message;
            let error = if is_message { study.matches.clocks.error_between(ends) } else { 0 };
            all.push((route, ((own - error) as f64 > bar).then_some(own as f64 / base)));
        }
    }
    all
}

fn accuse(study: &Study, suspects: &[usize], routes: &[(Route, f64)]) -> Option<Straggler> {
    let (capture, skeleton, rank) = (&study.capture, &study.matches.skeleton, suspects[0]);
    let lost_ns = routes
        .iter()
        .map(|(route, ratio)| (route.exposed_ns as f64 * (1.0 - 1.0 / ratio)) as i64)
        .sum();
    let place = |(route, ratio): &(Route, f64)| {
        let (name, own_ns) =
            (capture.text(skeleton.op(route.example).name).into(), route.transfers.iter().sum());
        Place { kind: "transfer", name, own_ns, peer_ns: (own_ns as f64 / ratio) as i64 }
    };
    let mut places: Vec<_> = routes.iter().map(place).collect();
    places.sort_by_key(|place| place.peer_ns - place.own_ns);
    let device =
        skeleton.actors[skeleton.actors_of(rank)].iter().find_map(|actor| match actor.seat {
            Seat::Device(device) => Some(device),
            Seat::Thread(_) => None,
        });
    let when = routes.iter().map(|(route, _)| route.when).reduce(Span::hull)?;
    (lost_ns as f64 > study.window.span.ns() as f64 * LEAST_COST).then(|| Straggler {
        slowdown: crate::robust::share(places[0].own_ns, places[0].peer_ns),
        from_ns: when.start,
        to_ns: when.end,
        places: places.into_iter().take(3).collect(),
        suspects: suspects
            .iter()
            .filter(|_| suspects.len() > 1)
            .map(|&rank| capture.number(rank))
            .collect(),
        is_of_its_node: suspects.iter().all(|&other| capture.host(other) == capture.host(rank)),
        ..Straggler::new(study, (rank, device), Cause::SlowLink, lost_ns)
    })
}

fn routes<'a>(study: &'a Study, class_of: &[usize]) -> BTreeMap<Kind<'a>, Vec<Route>> {
    let Study { capture, matches, window } = study;
    let skeleton = &matches.skeleton;
    let mut all = BTreeMap::<_, Route>::new();
    let mut note = |key: (usize, usize, &'a str, u64),
                    id: OpId,
                    ranks: &dyn Fn() -> BTreeSet<usize>,
                    ns: i64| {
        let when = matches.span(id);
        if window.span.hull(when) == window.span {
            let new = || Route {
                ranks: ranks(),
                example: id,
                transfers: Vec::new(),
                exposed_ns: 0,
                when,
            };
            let route = all.entry(key).or_insert_with(new);
            route.transfers.push(ns);
            route.exposed_ns += if skeleton.op(id).is_hidden { 0 } else { ns };
            route.when = route.when.hull(when);
        }
    };
    let is_sure = matches.totals.collectives.unmatched * 20 <= matches.totals.collectives.matched;
    // A group with only a few of its members' operations may be made of chance matches.
    let is_regular = |group: &Group| {
        let most =
            group.actors.iter().map(|&actor| skeleton.actors[actor as usize].ops.len()).max();
        let is_pairwise = group
            .collectives
            .first()
            .is_some_and(|members| skeleton.op(members[0]).role == Role::SendReceive);
        group.actors.len() > 1
            && (!is_pairwise || (is_sure && group.collectives.len() * 50 >= most.unwrap_or(0)))
    };
    for (index, group) in matches.groups.iter().enumerate().filter(|(_, group)| is_regular(group)) {
        let ranks =
            || group.actors.iter().map(|&actor| skeleton.actors[actor as usize].rank).collect();
        for members in &group.collectives {
            // The last to arrive does not wait, so its operation is the transfer on one clock.
            let last = members
                .iter()
                .copied()
                .min_by_key(|&id| skeleton.op(id).span.ns())
                .expect("it has members");
            let op = skeleton.op(last);
            if skeleton.completer(last) == Some(last)
                && matches!(op.role, Role::AllToAll | Role::SendReceive)
            {
                note(
                    (usize::MAX, index, capture.text(op.name), op.bytes),
                    last,
                    &ranks,
                    op.span.ns(),
                );
            }
        }
    }
    // Only a receiver that is there in time, and waits for nothing later, sees a message arrive.
    let is_seen = |message: &&Message| match skeleton.op(message.completed).cause() {
        Some(cause) => cause == message.send,
        None => matches.span(message.completed).start <= matches.span(message.send).end,
    };
    for message in matches.messages.iter().filter(is_seen) {
        let ([from, to], op) = (
            [message.send, message.completed].map(|id| skeleton.rank(id)),
            skeleton.op(message.completed),
        );
        note(
            (from, to, "", message.bytes),
            message.completed,
            &|| [from, to].into(),
            op.span.ns() - op.wait_ns,
        );
    }
    let mut by_kind = BTreeMap::<Kind, Vec<_>>::new();
    for ((from, group, name, bytes), route) in
        all.into_iter().filter(|(_, r)| r.transfers.len() >= LEAST_TRANSFERS)
    {
        let hosts: BTreeSet<_> = route.ranks.iter().map(|&rank| capture.host(rank)).collect();
        let is_group = from == usize::MAX;
        let members =
            if is_group && !matches.groups[group].is_inferred { route.ranks.len() } else { 0 };
        // Where the bytes are unknown, equally many calls are the sign of equal calls.
        let count = if is_group && bytes == 0 {
            (route.transfers.len() as f64).log(1.2).round() as i64
        } else {
            0
        };
        let stages = route.ranks.iter().map(|&rank| class_of[rank]).collect();
        by_kind
            .entry((name, bytes, members, count, stages, hosts.len() > 1))
            .or_default()
            .push(route);
    }
    by_kind
}

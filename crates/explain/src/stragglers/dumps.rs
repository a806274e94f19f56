//! Hangs from flight-recorder dumps. Their collectives are numbered, so nothing is inferred.

use std::collections::{BTreeMap, BTreeSet};

use wakeline_model::{GroupProgress, Job, OpenCall};

use super::hangs::{Hang, Variant};

/// A rank that has a dump.
#[derive(Clone, Copy)]
struct Member<'a> {
    rank: u32,
    progress: &'a GroupProgress,
    /// Added to its times.
    offset_ns: i64,
}

pub fn find(job: &Job) -> Vec<Hang> {
    let mut groups = BTreeMap::<_, Vec<Member<'_>>>::new();
    for rank in &job.ranks {
        let about = &job.sources[rank.source];
        let offset_ns = job.clocks[rank.source].offset_ns - about.start_utc_ns.unwrap_or(0);
        let is_in =
            |it: &&GroupProgress| it.members.is_empty() || it.members.contains(&rank.number);
        for progress in about.groups.iter().filter(is_in) {
            let member = Member { rank: rank.number, progress, offset_ns };
            groups.entry((&progress.name, &progress.members)).or_default().push(member);
        }
    }
    let dumped: BTreeSet<_> = job.ranks.iter().map(|rank| rank.number).collect();
    let mut hangs = Vec::new();
    for members in groups.values() {
        hangs.extend(collective(members, &dumped));
        hangs.extend(members.iter().filter_map(|member| message(member, members, &dumped)));
    }
    let is_waiting = |member: &&Member<'_>| {
        !member.progress.open.is_empty() || !member.progress.messages.is_empty()
    };
    let waiting: BTreeSet<_> =
        groups.values().flatten().filter(is_waiting).map(|it| it.rank).collect();
    for hang in &mut hangs {
        hang.blocked = hang.missing.iter().copied().filter(|rank| waiting.contains(rank)).collect();
    }
    // Causes come before what they hold up.
    hangs.sort_by_key(|hang| {
        let has_culprit = hang.blocked.len() < hang.missing.len() || !hang.variants.is_empty();
        (!has_culprit, hang.without_dump.is_empty(), hang.since_ns, hang.entered[0])
    });
    hangs
}

fn hang(member: &Member<'_>, call: &OpenCall) -> Hang {
    let GroupProgress { name, purpose, .. } = member.progress;
    Hang {
        operation: call.name.clone(),
        entered: vec![member.rank],
        since_ns: call.since_ns.saturating_add(member.offset_ns),
        is_certain: true,
        group: Some(purpose.as_ref().map_or(name.clone(), |purpose| format!("{name} ({purpose})"))),
        ..Hang::default()
    }
}

/// The first collective that a member has not finished.
fn collective(members: &[Member<'_>], dumped: &BTreeSet<u32>) -> Option<Hang> {
    let firsts = members.iter().filter_map(|member| Some((member, member.progress.open.first()?)));
    let order = |(member, call): &(&Member<'_>, &OpenCall)| {
        (call.sequence, call.since_ns.saturating_add(member.offset_ns))
    };
    // A rank hears late that a collective is done, so one that another has finished is done.
    let done = |member: &Member<'_>| {
        let next = member.progress.open.first();
        next.map_or(member.progress.entered, |call| call.sequence.saturating_sub(1))
    };
    let least_entered = members.iter().map(|member| member.progress.entered).min()?;
    let settled = members.iter().map(done).max()?.min(least_entered);
    let later = firsts.filter_map(|(member, _)| {
        Some((member, member.progress.open.iter().find(|call| call.sequence > settled)?))
    });
    let (first, call) = later.min_by_key(order)?;
    let has_entered = |member: &&Member<'_>| member.progress.entered >= call.sequence;
    let entered: Vec<_> = members.iter().filter(has_entered).map(|member| member.rank).collect();
    let listed = first.progress.members.iter().copied();
    let others: BTreeSet<_> = listed.chain(members.iter().map(|member| member.rank)).collect();
    let others = others.into_iter().filter(|rank| entered.binary_search(rank).is_err());
    let (missing, without_dump): (Vec<_>, Vec<_>) = others.partition(|rank| dumped.contains(rank));
    let variants = variants(members, call.sequence);
    Some(Hang {
        completed: call.sequence.saturating_sub(1) as usize,
        // With all in it and all alike, the dump may just have been taken while it ran.
        is_certain: !(missing.is_empty() && without_dump.is_empty() && variants.is_empty()),
        entered,
        missing,
        without_dump,
        variants,
        ..hang(first, call)
    })
}

/// What the members called, if that differs. The commonest comes first.
fn variants(members: &[Member<'_>], sequence: u64) -> Vec<Variant> {
    let mut all = BTreeMap::<_, Vec<_>>::new();
    for member in members {
        if let Some(call) = member.progress.open.iter().find(|call| call.sequence == sequence) {
            // The inputs of the others may differ by rank.
            let is_even = ["all_reduce", "allreduce", "broadcast", "_base"].iter().any(|part| {
                call.name.contains(part)
                    && !call.name.contains("all_to_all")
                    && !call.name.contains("alltoall")
            });
            let input = if is_even { &call.input[..] } else { "" };
            all.entry(format!("{} {input}", call.name)).or_default().push(member.rank);
        }
    }
    let variant = |(call, ranks): (String, _)| Variant { call: call.trim_end().into(), ranks };
    let mut all: Vec<_> = all.into_iter().map(variant).collect();
    all.sort_by_key(|variant| (std::cmp::Reverse(variant.ranks.len()), variant.ranks[0]));
    if all.len() > 1 { all } else { Vec::new() }
}

/// A member's first send or receive whose peer has no such call open with it.
fn message(member: &Member<'_>, members: &[Member<'_>], dumped: &BTreeSet<u32>) -> Option<Hang> {
    let world_rank = |call: &OpenCall| member.progress.members.get(call.peer? as usize).copied();
    let is_send = |call: &OpenCall| call.name.contains("->");
    member.progress.messages.iter().find_map(|call| {
        let peer = world_rank(call)?;
        let theirs = members.iter().filter(|other| other.rank == peer);
        let answers = |other: &OpenCall| {
            world_rank(other) == Some(member.rank) && is_send(other) != is_send(call)
        };
        let is_answered = theirs.flat_map(|other| &other.progress.messages).any(answers);
        let (missing, without_dump) = [peer].into_iter().partition(|rank| dumped.contains(rank));
        let completed = member.progress.entered as usize;
        (!is_answered).then(|| Hang { completed, missing, without_dump, ..hang(member, call) })
    })
}

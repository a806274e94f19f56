//! Groups the streams of kernels whose communicator was not recorded, by how their ends move.

use std::collections::BTreeMap;

use wakeline_model::Result;

use super::groups::{Member, assemble, spans};
use super::pair::{self, Pairing};
use super::{Group, Matches};
use crate::robust::median;
use crate::skeleton::{OpId, Role};
use crate::{Capture, Span};

/// How far around the clocks' shift a group looks for the rest of itself on unconnected hosts.
const WIDE_REACH: isize = 256;
/// How many pairs of groups get that search.
const WIDE_SEARCHES: usize = 400;
/// Up to this many streams are each compared with all others.
const ALL_WITH_ALL: usize = 128;
/// Beyond that, how many still are for lack of a partner in a likely place.
const MAX_LONELY: usize = 32;
/// Ends that agree this well need no other sign.
const EXACT_NS: i64 = 300;
/// Among hundreds of shifts, a short stream fits one by chance.
const WIDE_LEAST: usize = 32;

struct Stream<'a> {
    ops: &'a [OpId],
    spans: Vec<Span>,
    rank: usize,
}

#[derive(Clone, Copy)]
struct Partner {
    stream: usize,
    shift: isize,
    scatter: i64,
    /// The scatter of lengths over that of ends, in hundredths.
    evidence: i64,
    is_ambiguous: bool,
}

/// All streams with kernels of one name.
struct Streams<'a> {
    matches: &'a Matches,
    all: Vec<Stream<'a>>,
    /// The evidence that partners need.
    needed: i64,
}

/// `sequences` are indexes into the skeleton's. Tells whether it found any group.
pub fn add(matches: &mut Matches, capture: &Capture, sequences: &[usize]) -> Result<bool> {
    let mut by_name = BTreeMap::<_, Vec<_>>::new();
    for sequence in sequences.iter().map(|&index| &matches.skeleton.sequences[index]) {
        if sequence.ops.len() >= pair::LEAST_COMMON {
            let name = matches.skeleton.op(sequence.ops[0]).name;
            by_name.entry(capture.text(name)).or_default().push(&sequence.ops[..]);
        }
    }
    let known = &*matches;
    let clustered = capture.context.map(by_name.into_values().collect(), |sequences| {
        let streams = Streams::new(known, sequences);
        let clusters = streams.cluster(capture)?;
        Ok((streams, clusters))
    })?;
    let mut links = HostLinks::new(known, capture.rank_count());
    for (streams, clusters) in &clustered {
        let ranks = |cluster: &Cluster| {
            cluster.iter().map(|&(at, _)| streams.all[at].rank).collect::<Vec<_>>()
        };
        clusters.0.iter().for_each(|cluster| links.join_all(&ranks(cluster)));
    }
    let (mut groups, mut ambiguous) = (Vec::<Group>::new(), 0);
    for (streams, (mut clusters, open)) in clustered {
        ambiguous += open + streams.join_across_hosts(&mut clusters, &mut links);
        for cluster in clusters.iter().filter(|cluster| cluster.len() > 1) {
            let mut members: Vec<Member> =
                cluster.iter().map(|&(at, shift)| (streams.all[at].ops, shift)).collect();
            members.sort_unstable();
            groups.push(assemble(known, &members, true));
        }
    }
    let found_any = !groups.is_empty();
    matches.groups.append(&mut groups);
    matches.ambiguous += ambiguous;
    Ok(found_any)
}

/// Streams with their shifts; the first leads it.
type Cluster = Vec<(usize, isize)>;

impl<'a> Streams<'a> {
    fn new(matches: &'a Matches, sequences: Vec<&'a [OpId]>) -> Self {
        let stream = |ops: &'a [OpId]| Stream {
            ops,
            spans: spans(matches, ops),
            rank: matches.skeleton.rank(ops[0]),
        };
        // Senders that only keep step with each other look alike, but do not wait for each other.
        let is_pairwise = matches.skeleton.op(sequences[0][0]).role == Role::SendReceive;
        let needed = if is_pairwise { 200 } else { 90 };
        Self { matches, all: sequences.into_iter().map(stream).collect(), needed }
    }

    fn actor(&self, stream: usize) -> u32 {
        self.all[stream].ops[0].actor
    }

    /// `limit` is the scatter beyond which it is of no interest.
    fn compare(&self, (a, b): (usize, usize), reach: isize, limit: i64) -> Option<Partner> {
        let (first, second) = (&self.all[a].spans[..], &self.all[b].spans[..]);
        let is_local = self.matches.clocks.share_one([self.all[a].rank, self.all[b].rank]);
        let mut shifts = pair::shifts(first, second, reach);
        shifts.truncate(if is_local { 1 } else { usize::MAX });
        let pairings = shifts.into_iter().map(|shift| Pairing { first, second, shift });
        let is_near = |pairing: &Pairing| pairing.is_wide() && pairing.glance() / 3 <= limit;
        let (pairing, is_ambiguous) = pair::best(pairings.filter(is_near))?;
        let scatter = pairing.end_scatter();
        if scatter > limit {
            return None;
        }
        let evidence = match scatter {
            ..=EXACT_NS => i64::MAX,
            _ => pairing.length_scatter().saturating_mul(100) / scatter,
        };
        let tolerance = pairing.tolerance();
        let agrees = !is_local || (pairing.distance().abs() <= tolerance && pairing.overlaps());
        let partner = Partner { stream: b, shift: pairing.shift, scatter, evidence, is_ambiguous };
        // That a clock is off takes more to believe than that it is right.
        let is_close = match pairing.distance().abs() <= tolerance {
            true => {
                evidence >= 500 || (scatter <= tolerance / 2 && (is_local || pairing.is_steady()))
            }
            false => pairing.is_steady(),
        };
        (agrees && is_close).then_some(partner)
    }

    /// Those that fit about as well as the best. Ends agree better within a host than across
    /// hosts, so each kind is judged by itself.
    fn partners(&self, leader: usize, others: impl Iterator<Item = usize>) -> Vec<Partner> {
        let limit = |best: i64| best.saturating_mul(9) / 4 + EXACT_NS;
        let (mut found, mut best) = ([Vec::new(), Vec::new()], [i64::MAX / 8; 2]);
        for other in others.filter(|&other| self.actor(other) != self.actor(leader)) {
            let ranks = [leader, other].map(|stream| self.all[stream].rank);
            let kind = usize::from(!self.matches.clocks.share_one(ranks));
            if let Some(partner) = self.compare((leader, other), 0, limit(best[kind])) {
                // A stream that merely keeps step must not push the real partners out.
                if partner.evidence >= self.needed {
                    best[kind] = best[kind].min(partner.scatter);
                }
                found[kind].push(partner);
            }
        }
        // Ranks of one host that agree worse than ranks of two only keep step with each other.
        let (mut all, across) = (Vec::new(), best[1]);
        found[0].retain(|partner| partner.scatter <= across + EXACT_NS || partner.evidence >= 400);
        for (mut partners, best) in found.into_iter().zip(best) {
            partners.retain(|partner| partner.scatter <= limit(best));
            let typical = median(partners.iter().map(|partner| partner.evidence)).unwrap_or(0);
            let enough = if typical >= self.needed { self.needed / 2 } else { self.needed * 2 };
            all.extend(partners.into_iter().filter(|partner| partner.evidence >= enough));
        }
        all.sort_by_key(|partner| (partner.scatter, partner.stream));
        all
    }

    /// Comparing all with all takes too long in a large job. Groups are laid out regularly, so the
    /// likely partners come first: the nearest ranks, and those at a distance that divides the job.
    fn search(
        &self,
        leader: usize,
        distances: &[usize],
        lonely: &mut usize,
        is_taken: impl Fn(usize) -> bool,
    ) -> Vec<Partner> {
        if self.all.len() > ALL_WITH_ALL {
            let rank = self.all[leader].rank;
            let ranks = distances
                .iter()
                .flat_map(|&far| [rank.checked_sub(far), Some(rank + far)])
                .flatten();
            let from = |rank| self.all.partition_point(|stream| stream.rank < rank);
            let found = self
                .partners(leader, ranks.chain([rank]).flat_map(|rank| from(rank)..from(rank + 1)));
            let is_remote = |partner: &&Partner| {
                !self.matches.clocks.share_one([rank, self.all[partner.stream].rank])
            };
            let founds_large = found.iter().filter(is_remote).count() >= 3
                && !found.iter().any(|partner| is_taken(partner.stream));
            *lonely += usize::from(found.is_empty());
            if !founds_large && (!found.is_empty() || *lonely > MAX_LONELY) {
                return found;
            }
        }
        self.partners(leader, 0..self.all.len())
    }

    /// The clusters, single streams too, and how many of them are ambiguous.
    fn cluster(&self, capture: &Capture) -> Result<(Vec<Cluster>, u64)> {
        let (mut clusters, mut ambiguous) = (Vec::<Cluster>::new(), 0);
        let mut places = vec![None::<(usize, isize)>; self.all.len()];
        let (mut members, mut lonely, size) =
            (rustc_hash::FxHashSet::default(), 0, capture.rank_count());
        let distances: Vec<_> =
            (1..size).filter(|&far| far < 8 || size.is_multiple_of(far)).collect();
        for leader in 0..self.all.len() {
            if places[leader].is_some() {
                continue;
            }
            capture.context.stop.check()?;
            let partners = self.search(leader, &distances, &mut lonely, |at| places[at].is_some());
            let taken = partners.iter().find_map(|best| {
                let (cluster, shift) = places[best.stream]?;
                (!members.contains(&(cluster, self.actor(leader))))
                    .then_some((cluster, shift - best.shift))
            });
            let (cluster, base) = taken.unwrap_or((clusters.len(), 0));
            clusters.resize(clusters.len().max(cluster + 1), Vec::new());
            ambiguous += u64::from(partners.iter().any(|partner| partner.is_ambiguous));
            let others = partners.iter().map(|partner| (partner.stream, partner.shift));
            for (stream, shift) in [(leader, 0)].into_iter().chain(others) {
                if places[stream].is_none() && members.insert((cluster, self.actor(stream))) {
                    places[stream] = Some((cluster, base + shift));
                    clusters[cluster].push((stream, base + shift));
                }
            }
        }
        Ok((clusters, ambiguous))
    }

    /// A host whose clock is off, and whose capture is of another window too, is found only by
    /// trying many shifts. Gives the number of ambiguous joins.
    fn join_across_hosts(&self, clusters: &mut [Cluster], links: &mut HostLinks) -> u64 {
        let (mut searches, mut ambiguous) = (0, 0);
        for late in 1..clusters.len() {
            for early in 0..late {
                let (Some(&(a, base)), Some(&(b, own))) =
                    (clusters[early].first(), clusters[late].first())
                else {
                    continue;
                };
                let ranks = [a, b].map(|stream| self.all[stream].rank);
                let is_short = self.all[a].ops.len().min(self.all[b].ops.len()) < WIDE_LEAST;
                if is_short
                    || searches == WIDE_SEARCHES
                    || links.root(ranks[0]) == links.root(ranks[1])
                {
                    continue;
                }
                searches += 1;
                let found = self.compare((a, b), WIDE_REACH, pair::tolerance(0));
                let Some(partner) = found.filter(|partner| partner.evidence >= 400) else {
                    continue;
                };
                let moved = std::mem::take(&mut clusters[late]).into_iter();
                let shift = base + partner.shift - own;
                clusters[early].extend(moved.map(|(stream, old)| (stream, old + shift)));
                links.join_all(&ranks);
                ambiguous += u64::from(partner.is_ambiguous);
            }
        }
        ambiguous
    }
}

/// Which ranks' clocks are tied to each other so far.
struct HostLinks(Vec<usize>);

impl HostLinks {
    fn new(matches: &Matches, ranks: usize) -> Self {
        let mut firsts = BTreeMap::new();
        let first = |rank| *firsts.entry(matches.clocks.tied_to(rank)).or_insert(rank);
        Self((0..ranks).map(first).collect())
    }

    fn root(&mut self, mut rank: usize) -> usize {
        while self.0[rank] != rank {
            self.0[rank] = self.0[self.0[rank]];
            rank = self.0[rank];
        }
        rank
    }

    fn join_all(&mut self, ranks: &[usize]) {
        for pair in ranks.windows(2) {
            let (a, b) = (self.root(pair[0]), self.root(pair[1]));
            self.0[a.max(b)] = a.min(b);
        }
    }
}

//! A run's messages and collectives, as the matching found them, by the events that take part.

use std::ops::Range;

use wakeline_explain::Study;
use wakeline_explain::skeleton::{OpId, Seat};
use wakeline_model::{Flags, Result};

use crate::index::items::Entry;
use crate::index::{EventRef, Index, NodeType, RowKind};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Send,
    /// The call in which a message arrives.
    Receive,
    /// The earlier call that asked for it.
    Request,
    Member,
    /// The member that the others waited for.
    LastMember,
}

/// An MPI call or a kernel. One call can be in many exchanges.
#[derive(Clone, Copy)]
pub struct Party {
    /// Of its rank or, for a kernel, its device.
    pub node: u32,
    pub start: i64,
    pub end: i64,
    pub wait_ns: i64,
    pub part: Part,
    exchange: u32,
}

pub struct Exchange {
    parties: Range<u32>,
    pub bytes: u64,
    pub is_inferred: bool,
}

#[derive(Default)]
pub struct Talks {
    parties: Vec<Party>,
    exchanges: Vec<Exchange>,
    /// Indexes into `parties`, by node and time.
    order: Vec<u32>,
    /// Why there are none, if the matching failed.
    pub failure: Option<String>,
}

impl Talks {
    pub fn failed(cause: String) -> Self {
        Self { failure: Some(cause), ..Self::default() }
    }

    pub fn of(Study { capture, matches, .. }: &Study, index: &Index) -> Self {
        let node = |actor: &wakeline_explain::skeleton::Actor| {
            let device = if let Seat::Device(at) = actor.seat {
                Some(capture.devices[at as usize].number)
            } else {
                None
            };
            index.place(capture.number(actor.rank), device).unwrap_or(u32::MAX)
        };
        let (nodes, mut all): (Vec<_>, _) =
            (matches.skeleton.actors.iter().map(node).collect(), Self::default());
        let mut add = |parts: &mut dyn Iterator<Item = (OpId, Part)>, bytes, is_inferred| {
            let (from, exchange) = (all.parties.len() as u32, all.exchanges.len() as u32);
            all.parties.extend(parts.map(|(id, part)| {
                let (op, node) = (matches.skeleton.op(id), nodes[id.actor as usize]);
                let (start, end) = (op.span.start - index.origin, op.span.end - index.origin);
                Party { node, start, end, wait_ns: op.wait_ns, part, exchange }
            }));
            all.exchanges.push(Exchange {
                parties: from..all.parties.len() as u32,
                bytes,
                is_inferred,
            });
        };
        for message in &matches.messages {
            let request =
                (message.posted != message.completed).then_some((message.posted, Part::Request));
            let ends = [(message.send, Part::Send), (message.completed, Part::Receive)];
            let is_kernel = matches!(
                matches.skeleton.actors[message.send.actor as usize].seat,
                Seat::Device(_)
            );
            add(&mut ends.into_iter().chain(request), message.bytes, is_kernel);
        }
        for group in &matches.groups {
            for members in group.collectives.iter().filter(|members| members.len() > 1) {
                let ((_, last), _) = matches.last_in_first_out(members);
                let others = members.iter().filter(|&&id| id != last).map(|&id| (id, Part::Member));
                let bytes = members.iter().map(|&id| matches.skeleton.op(id).bytes).max();
                add(
                    &mut [(last, Part::LastMember)].into_iter().chain(others),
                    bytes.unwrap_or(0),
                    group.is_inferred,
                );
            }
        }
        all.order = (0..all.parties.len() as u32).collect();
        all.order.sort_by_cached_key(|&at| {
            (all.parties[at as usize].node, all.parties[at as usize].start)
        });
        all
    }

    /// The exchanges that an event is in: its own part in each, and all parts.
    pub fn of_event<'a>(
        &'a self,
        index: &Index,
        lane: u32,
        entry: &Entry,
    ) -> impl Iterator<Item = (&'a Party, &'a Exchange, &'a [Party])> + use<'a> {
        let wanted = match index.row_of(lane) {
            Some(RowKind::Mpi) => Some(NodeType::Rank),
            Some(RowKind::Stream) => Some(NodeType::Device),
            _ => None,
        };
        let mut above = std::iter::successors(Some(index.lanes[lane as usize].node), |&id| {
            index.nodes[id as usize].parent
        });
        let node = above.find(|&id| Some(index.nodes[id as usize].kind) == wanted);
        let (key, entry) = ((node, entry.start), *entry);
        let key_of =
            |at: u32| (Some(self.parties[at as usize].node), self.parties[at as usize].start);
        let own = &self.order[self.order.partition_point(|&at| key_of(at) < key)..];
        let own = own
            .iter()
            .take_while(move |&&at| key_of(at) == key)
            .map(|&at| &self.parties[at as usize]);
        own.filter(move |party| party.is(&entry)).map(|party| {
            let exchange = &self.exchanges[party.exchange as usize];
            (
                party,
                exchange,
                &self.parties[exchange.parties.start as usize..exchange.parties.end as usize],
            )
        })
    }
}

impl Party {
    fn is(&self, entry: &Entry) -> bool {
        entry.start == self.start && (entry.end == self.end || entry.flags.has(Flags::UNFINISHED))
    }

    pub fn event(&self, index: &Index) -> Result<Option<(EventRef, Entry)>> {
        let below = &index.nodes.get(index.subtree(self.node)).unwrap_or_default();
        let is_device = below.first().is_some_and(|node| node.kind == NodeType::Device);
        let row = Some(if is_device { RowKind::Stream } else { RowKind::Mpi });
        let mut found = None;
        for &lane in below.iter().filter(|node| node.row == row).flat_map(|node| &node.lanes) {
            index.scan(lane, &(self.start..self.start + 1), |at, entry| {
                found = found.or(self.is(entry).then_some((at, *entry)));
            })?;
        }
        Ok(found)
    }
}

//! The records of messages and collectives, which OTF2 has inside the calls that make them.

use std::io;

use rustc_hash::FxHashMap;
use wakeline_model::detail::{Mpi, MpiClass};
use wakeline_model::mpi::Operation;
use wakeline_model::{Event, Job, Timeline};

use super::super::codes::{COLLECTIVES, UNDEFINED, event as id};
use super::encode::Field::{self, Byte, Id, Number};
use super::stream::Stream;

/// A line that the engine has drawn to a receive.
pub struct Arrival {
    /// A task.
    pub sender: u32,
    pub tag: u32,
    pub time: i64,
}

/// What a call or a later one has yet to record.
#[derive(Clone, Copy)]
pub enum Half {
    Send,
    Receive { row: Mpi, posted: i64 },
    Collective([Field<'static>; 5]),
}

pub enum Ending {
    Blocking(Half),
    /// A request's number, and whether the call is sure to complete it.
    Request(u64, bool),
}

/// A communicator's members, as its group lists them.
#[derive(Default)]
struct Members {
    /// By rank within it, and by task: the place in the group.
    by_rank: FxHashMap<i64, u32>,
    by_task: FxHashMap<u32, u32>,
}

#[derive(Default)]
pub struct Messages {
    /// The first is the world, for calls that name no communicator.
    communicators: Vec<Members>,
    /// By task and handle. Handles are reused, and OTF2's numbers must not be.
    numbers: FxHashMap<(u32, i64), u64>,
    prepared: FxHashMap<(u32, i64), (Mpi, bool)>,
    open: FxHashMap<u64, Half>,
    next_number: u64,
    /// By task and the time of posting. They tell whom a wildcard received from, and which test
    /// succeeded.
    pub arrivals: FxHashMap<(u32, i64), Vec<Arrival>>,
    unwritten: u64,
}

/// The number of a collective, whether or not it blocks.
pub fn collective(name: &str) -> Option<usize> {
    let name = name.to_ascii_lowercase();
    let name = name.trim_start_matches("mpi_").trim_end_matches('_').trim_end_matches("_c");
    COLLECTIVES
        .iter()
        .position(|known| known[4..].eq_ignore_ascii_case(name.trim_start_matches('i')))
}

impl Messages {
    pub fn new(job: &Job, timeline: &Timeline) -> Self {
        let rank = |(task, index): (&wakeline_model::Task, u32)| {
            (Some(job.ranks[task.rank].number), index)
        };
        let world: Vec<_> = timeline.tasks.iter().zip(0..).map(rank).collect();
        let all =
            [&world].into_iter().chain(timeline.communicators.iter().map(|group| &group.members));
        let members = |list: &Vec<(Option<u32>, u32)>| Members {
            by_rank: list
                .iter()
                .zip(0..)
                .filter_map(|(&(rank, _), at)| Some((rank?.into(), at)))
                .collect(),
            by_task: list.iter().map(|&(_, task)| task).zip(0..).collect(),
        };
        Self { communicators: all.map(members).collect(), ..Self::default() }
    }

    pub fn unwritten(&self) -> u64 {
        self.unwritten
            + self.open.values().filter(|half| matches!(half, Half::Receive { .. })).count() as u64
    }

    fn communicator(&self, row: &Mpi) -> (u32, &Members) {
        let number = row.communicator.unsigned().unwrap_or(0);
        (number as u32, &self.communicators[number as usize])
    }

    /// Writes what follows a call's enter, and gives what must precede its leave. With
    /// `has_lines`, messages are written from those.
    pub fn begin(
        &mut self,
        (task, call, rows): (u32, &Event, &[Mpi]),
        (operation, collective, has_lines): (Operation, Option<usize>, bool),
        out: &mut Stream,
    ) -> io::Result<Vec<Ending>> {
        use Operation::*;
        let mut endings = Vec::new();
        for (index, &row) in rows.iter().enumerate() {
            let key = row.request.get().map(|handle| (task, handle));
            let has_message = row.peer.get().is_some();
            let own = (row, row.received_bytes.get().is_none());
            let tells_outcome = matches!(operation, Wait | Test) && has_message && !own.1;
            if let Some(number) =
                key.filter(|_| tells_outcome).and_then(|key| self.numbers.remove(&key))
                && let Some(Half::Receive { row: begun, .. }) = self.open.get_mut(&number)
            {
                *begun = row;
                endings.push(Ending::Request(number, true));
                continue;
            }
            let mut post =
                |(row, is_send), key| self.post((call.start, row, is_send), key, out, &mut endings);
            match (operation, collective.filter(|_| call.tag == MpiClass::Collective as u32)) {
                (Other, Some(number)) => {
                    let (id, members) = self.communicator(&row);
                    let root = row.peer.get().and_then(|root| members.by_rank.get(&root).copied());
                    let [sent, received] = [row.bytes, row.received_bytes]
                        .map(|bytes| Number(bytes.unsigned().unwrap_or(0)));
                    let half = Half::Collective([
                        Byte(number as u8),
                        Id(id),
                        Id(root.unwrap_or(UNDEFINED)),
                        sent,
                        received,
                    ]);
                    match key {
                        Some(key) => out.add(
                            call.start,
                            &[],
                            id::COLLECTIVE_REQUEST,
                            &[self.start(key, half)],
                        )?,
                        None => {
                            out.add(call.start, &[], id::COLLECTIVE_BEGIN, &[])?;
                            endings.push(Ending::Blocking(half));
                        }
                    }
                }
                (Wait | Test, _) if has_message && !has_lines => post(own, None)?,
                (Wait, _) => endings.extend(
                    key.and_then(|key| self.numbers.remove(&key)).map(|n| Ending::Request(n, true)),
                ),
                (Test, _) => endings.extend(
                    key.and_then(|key| self.numbers.get(&key)).map(|&n| Ending::Request(n, false)),
                ),
                _ if has_lines => {}
                (Send, _) => post((row, true), key)?,
                (Receive, _) => post((row, false), None)?,
                (StartReceive, _) => post((row, false), key)?,
                (SendReceive, _) => {
                    post((row, index == 0), None)?;
                    (rows.len() == 1).then(|| post((row, false), None)).transpose()?;
                }
                (PrepareSend | PrepareReceive, _) => {
                    self.prepared.extend(key.map(|key| (key, (row, operation == PrepareSend))))
                }
                (Start, _) => {
                    let prepared = key.and_then(|key| self.prepared.get(&key).copied());
                    if let Some((row, is_send)) = has_message.then_some(own).or(prepared) {
                        self.post((call.start, row, is_send), key, out, &mut endings)?;
                    }
                }
                (Other, None) => {}
            }
        }
        Ok(endings)
    }

    fn start(&mut self, key: (u32, i64), half: Half) -> Field<'static> {
        self.next_number += 1;
        self.numbers.insert(key, self.next_number);
        self.open.insert(self.next_number, half);
        Number(self.next_number)
    }

    fn post(
        &mut self,
        (time, row, is_send): (i64, Mpi, bool),
        key: Option<(u32, i64)>,
        out: &mut Stream,
        endings: &mut Vec<Ending>,
    ) -> io::Result<()> {
        let (communicator, members) = self.communicator(&row);
        let peer = row.peer.get().map(|peer| (peer < 0, members.by_rank.get(&peer).copied()));
        key.iter().for_each(|key| _ = self.numbers.remove(key));
        match (peer, key) {
            (None | Some((false, None)), _) => self.unwritten += 1,
            (Some((_, Some(peer))), _) if is_send => {
                let (tag, bytes) =
                    (row.tag.unsigned().unwrap_or(0) as u32, row.bytes.unsigned().unwrap_or(0));
                let request = key.map(|key| self.start(key, Half::Send));
                let fields =
                    [Id(peer), Id(communicator), Id(tag), Number(bytes), request.unwrap_or(Id(0))];
                let (record, len) = if key.is_some() { (id::ISEND, 5) } else { (id::SEND, 4) };
                out.add(time, &[], record, &fields[..len])?;
            }
            // To `MPI_PROC_NULL`.
            _ if is_send => {}
            (_, Some(key)) => out.add(
                time,
                &[],
                id::IRECV_REQUEST,
                &[self.start(key, Half::Receive { row, posted: time })],
            )?,
            (_, None) => endings.push(Ending::Blocking(Half::Receive { row, posted: time })),
        }
        Ok(())
    }

    pub fn end(
        &mut self,
        ending: Ending,
        (task, time): (u32, i64),
        out: &mut Stream,
    ) -> io::Result<()> {
        let (half, number, is_sure) = match ending {
            Ending::Blocking(half) => (half, None, true),
            Ending::Request(number, is_sure) => {
                let Some(&half) = self.open.get(&number) else { return Ok(()) };
                (half, Some(number), is_sure)
            }
        };
        let (records, mut fields) = match half {
            Half::Send => ([id::ISEND_COMPLETE; 2], Vec::new()),
            Half::Collective(fields) => {
                ([id::COLLECTIVE_END, id::COLLECTIVE_COMPLETE], fields.into())
            }
            Half::Receive { row, posted } => {
                let until = if is_sure { i64::MAX } else { time };
                match self.sender(&row, (task, posted), until) {
                    None if !is_sure => return Ok(()),
                    Some((peer, tag)) => {
                        let bytes = Number(row.bytes.unsigned().unwrap_or(0));
                        (
                            [id::RECV, id::IRECV],
                            vec![Id(peer), Id(self.communicator(&row).0), Id(tag), bytes],
                        )
                    }
                    // A wildcard that nothing is known to fit, or `MPI_PROC_NULL`.
                    None if number.is_some() => ([id::REQUEST_CANCELLED; 2], Vec::new()),
                    None => return Ok(()),
                }
            }
        };
        number.iter().for_each(|number| _ = self.open.remove(number));
        fields.extend(number.map(Number));
        out.add(time, &[], records[usize::from(number.is_some())], &fields)
    }

    /// The peer and the tag of a receive, unless it is not known to have ended by `until`.
    fn sender(&mut self, row: &Mpi, key: (u32, i64), until: i64) -> Option<(u32, u32)> {
        let members = &self.communicators[row.communicator.unsigned().unwrap_or(0) as usize];
        let peer = row.peer.get().and_then(|peer| members.by_rank.get(&peer).copied());
        let tag = row.tag.unsigned().map(|tag| tag as u32);
        let fit = |arrival: &Arrival| {
            let sender = *members.by_task.get(&arrival.sender)?;
            let fits =
                peer.is_none_or(|peer| peer == sender) && tag.is_none_or(|tag| tag == arrival.tag);
            (fits && arrival.time <= until).then_some((sender, arrival.tag))
        };
        let mut all = self.arrivals.remove(&key).unwrap_or_default();
        let found = all
            .iter()
            .position(|arrival| fit(arrival).is_some())
            .and_then(|at| fit(&all.remove(at)));
        if !all.is_empty() {
            self.arrivals.insert(key, all);
        }
        found.or(peer.zip(tag.or(Some(0))).filter(|_| until == i64::MAX))
    }
}

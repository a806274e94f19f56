//! Compares the hosts' clocks when MPI starts and when it ends.
//!
//! The first rank asks one rank of each other host several times. Both log the quickest round: one
//! the span from its question to the answer, the other the moment of answering.

use std::sync::OnceLock;

use wakeline_probe::{Event, Kind, Name, Ticks, now, span, unobserved};

use super::meeting::Meeting;
use super::{MPI, Mpi, ask, is_success};
use crate::call::Word;

const ROUNDS: usize = 16;

struct Circle {
    /// Our own, so that no message of ours can meet a receive of the program's.
    communicator: Word,
    /// In the world.
    ranks: Vec<i32>,
}

static CIRCLE: OnceLock<Circle> = OnceLock::new();

pub fn begin(mpi: &Mpi, meeting: &Meeting) {
    let (real, world) = (&mpi.real, mpi.world);
    let ranks = meeting.attend(world.rank, world.size);
    let Some(mut ranks) = ranks.filter(|ranks| ranks.contains(&world.rank)) else { return };
    let (mut all, [mut group, mut communicator]) =
        (ask::<Word>(real.Comm_group, mpi.abi.world), [Word::NULL; 2]);
    real.Group_incl.call([all, Word(ranks.len()), Word::to(&mut ranks[..]), Word::to(&mut group)]);
    let made =
        real.Comm_create_group.call([mpi.abi.world, group, Word(0), Word::to(&mut communicator)]);
    [&mut all, &mut group]
        .into_iter()
        .for_each(|group| _ = real.Group_free.call([Word::to(group)]));
    if is_success(made) {
        CIRCLE.get_or_init(|| Circle { communicator, ranks }).compare(mpi, 0);
        // `MPI_Finalize` deletes these attributes first, and the oldest last. So what the program
        // does there, which another rank may be waiting for, comes before we wait for that rank.
        let (mut key, callbacks) =
            (0i32, [no_copy as *const () as usize, at_end as *const () as usize].map(Word));
        real.Comm_create_keyval.call([callbacks[0], callbacks[1], Word::to(&mut key), Word::NULL]);
        real.Comm_set_attr.call([mpi.abi.own, key.into(), Word::NULL]);
    }
}

extern "C" fn no_copy(_: Word, _: Word, _: Word, _: Word, _: Word, is_copied: &mut i32) -> i32 {
    *is_copied = 0;
    0
}

extern "C" fn at_end() -> i32 {
    if let Some((mpi, circle)) = MPI.get().zip(CIRCLE.get()) {
        unobserved(|| {
            circle.compare(mpi, 1);
            mpi.real.Comm_free.call([Word::to(&mut { circle.communicator })]);
        });
    }
    0
}

impl Circle {
    fn send(&self, mpi: &Mpi, to: usize, mut byte: u8) {
        mpi.real.Send.call([
            Word::to(&mut byte),
            Word(1),
            mpi.abi.byte,
            Word(to),
            Word(0),
            self.communicator,
        ]);
    }

    /// It yields, as the other rank may need this core.
    fn receive(&self, mpi: &Mpi, from: usize) -> u8 {
        let (mut byte, mut request, mut is_done) = (0u8, Word::NULL, 0i32);
        let (request, flag) = (Word::to(&mut request), Word::to(&mut is_done));
        mpi.real.Irecv.call([
            Word::to(&mut byte),
            Word(1),
            mpi.abi.byte,
            Word(from),
            Word(0),
            self.communicator,
            request,
        ]);
        while is_success(mpi.real.Test.call([request, flag, mpi.abi.no_status]))
            && flag.at::<i32>(0) == 0
        {
            std::thread::yield_now();
        }
        byte
    }

    fn compare(&self, mpi: &Mpi, occasion: u8) {
        let log = |asked: i32, times: (Ticks, Ticks)| {
            let values = [asked.into(), occasion.into(), (asked == mpi.world.rank).into()];
            span(Event::named(Kind::ClockReading, Name::EMPTY, &values), times);
        };
        if self.ranks[0] != mpi.world.rank {
            let answers = [(); ROUNDS].map(|()| {
                self.receive(mpi, 0);
                let time = now();
                self.send(mpi, 0, 0);
                (time, time)
            });
            return log(mpi.world.rank, answers[usize::from(self.receive(mpi, 0)) % ROUNDS]);
        }
        for (other, &rank) in self.ranks.iter().enumerate().skip(1) {
            let rounds = [(); ROUNDS].map(|()| {
                let start = now();
                self.send(mpi, other, 0);
                self.receive(mpi, other);
                (start, now())
            });
            let best =
                (0..ROUNDS).min_by_key(|&at| rounds[at].1.wrapping_sub(rounds[at].0)).unwrap_or(0);
            self.send(mpi, other, best as u8);
            log(rank, rounds[best]);
        }
    }
}

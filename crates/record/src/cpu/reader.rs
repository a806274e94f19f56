//! Empties the kernel's rings in time, and puts their records in order.

use std::io::PipeReader;
use std::os::fd::AsFd;

use wakeline_pool::clock::monotonic_ns;

use super::message::Message;
use super::worker::Inbox;
use crate::perf::{self, Ring};

const INTERVAL_MS: i32 = 100;
/// A record is stamped before it is published, so another CPU's may overtake it by this much.
const DISORDER_NS: u64 = 2_000_000;

/// Runs until the other end of `stop` is closed.
pub fn read(rings: &[Ring], stop: &PipeReader, inbox: &Inbox) {
    let mut held = Vec::new();
    loop {
        let is_last = perf::wait(rings, stop.as_fd(), INTERVAL_MS);
        let settled = if is_last { u64::MAX } else { monotonic_ns() - DISORDER_NS };
        rings.iter().for_each(|ring| ring.drain(|record| held.extend(Message::parse(record))));
        held.sort_by_key(|message| message.time_ns);
        let later = held.split_off(held.partition_point(|message| message.time_ns <= settled));
        inbox.send(std::mem::replace(&mut held, later));
        if is_last {
            return;
        }
    }
}

//! What passes between each two ranks.

use std::cmp::Reverse;

use super::{Lane, Lanes, waits};
use crate::Study;
use crate::skeleton::OpId;

const MAX_BINS: usize = 64;
const MAX_AWAITED: usize = 5;

/// Summed over the ranks of two bins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cell {
    pub amount: u128,
    pub count: u64,
}

/// Row by row.
pub struct Matrix {
    pub cells: Vec<Cell>,
    pub count: u64,
    /// How many of those added nothing, as they were empty or their size was not recorded.
    pub without_size: u64,
}

pub struct Matrices {
    /// The first and the last lane of each row, and of each column.
    pub bins: Vec<(Lane, Lane)>,
    pub per_bin: usize,
    /// Nanoseconds that the row waited for the column.
    pub waiting: Matrix,
    /// Bytes that the row sent to the column.
    pub messages: Matrix,
    /// Bytes of the collectives that both were in. Their routes are not recorded.
    pub collectives: Matrix,
    /// Single lanes, with the sum of all waits for each, the largest first.
    pub awaited: Vec<(Lane, u128)>,
}

impl Matrix {
    fn new(bins: usize) -> Self {
        Self { cells: vec![Cell::default(); bins * bins], count: 0, without_size: 0 }
    }

    fn add(&mut self, cells: impl IntoIterator<Item = usize>, amounts: impl Iterator<Item = u64>) {
        let mut more = Cell::default();
        for amount in amounts {
            (more.amount, more.count) = (more.amount + u128::from(amount), more.count + 1);
            self.without_size += u64::from(amount == 0);
        }
        self.count += more.count;
        for at in cells {
            let cell = &mut self.cells[at];
            (cell.amount, cell.count) = (cell.amount + more.amount, cell.count + more.count);
        }
    }
}

impl Matrices {
    /// `None` for a job of one rank and at most one GPU.
    pub fn of(study: &Study) -> Option<Self> {
        Some(Lanes::of(study))
            .filter(|lanes| lanes.keys.len() > 1)
            .map(|lanes| Self::between(study, &lanes))
    }

    fn between(study: &Study, lanes: &Lanes) -> Self {
        let (matches, window) = (&study.matches, study.window.span);
        let per_bin = lanes.labels.len().div_ceil(MAX_BINS).next_power_of_two();
        let bins: Vec<_> =
            lanes.labels.chunks(per_bin).map(|run| (run[0], run[run.len() - 1])).collect();
        let cell = |row: usize, column: usize| row / per_bin * bins.len() + column / per_bin;
        let [mut waiting, mut messages, mut collectives] = [bins.len(); 3].map(Matrix::new);

        let mut awaited: Vec<_> = lanes.labels.iter().map(|&lane| (lane, 0)).collect();
        for (waiter, cause, span) in waits(study, lanes) {
            waiting.add([cell(waiter, cause)], [span.ns() as u64].into_iter());
            awaited[cause].1 += span.ns() as u128;
        }
        awaited.retain(|&(_, ns)| ns > 0);
        awaited.sort_by_key(|&(_, ns)| Reverse(ns));
        awaited.truncate(MAX_AWAITED);

        let is_inside = |id: OpId| (window.start..window.end).contains(&matches.span(id).start);
        for message in matches.messages.iter().filter(|message| is_inside(message.send)) {
            let at = cell(lanes.of_op(message.send), lanes.of_op(message.completed));
            messages.add([at], [message.bytes].into_iter());
        }
        for group in matches.groups.iter().filter(|group| group.actors.len() > 1) {
            let mut own: Vec<_> =
                group.actors.iter().map(|&at| lanes.of_actor[at as usize]).collect();
            // Two members of a bin are enough to put it on the diagonal.
            own.sort_unstable();
            let runs = own.chunk_by(|a, b| a / per_bin == b / per_bin);
            let pairs = runs.clone().flat_map(|a| runs.clone().map(move |b| (a, b)));
            let pairs = pairs.filter(|(a, b)| a != b || a.len() > 1);
            let inside = group.collectives.iter().filter(|members| is_inside(members[0]));
            let bytes =
                |members: &[OpId]| members.iter().map(|&id| matches.skeleton.op(id).bytes).max();
            collectives.add(
                pairs.map(|(a, b)| cell(a[0], b[0])),
                inside.filter_map(|members| bytes(members)),
            );
        }
        Self { bins, per_bin, waiting, messages, collectives, awaited }
    }
}

//! Turns windows into the text of a `.prv`, on all threads.

use std::ops::Range;

use wakeline_formats::gzip::{Deflater, Member, Piece};
use wakeline_formats::paraver::{Text, Writer};
use wakeline_model::Result;

use crate::Context;
use crate::ordered::in_order;
use crate::output::Output;
use crate::timeline::{Sorter, Windows};

#[derive(Clone, Copy)]
pub struct Records<'a> {
    pub context: &'a Context,
    pub writer: &'a Writer<'a>,
    pub windows: &'a Windows,
    pub is_compressed: bool,
}

impl Records<'_> {
    /// Hands the text of some windows to `write`, in order. `others` has, for each of them, the
    /// events that came from other processes. Gives the sums for the end of a compressed file.
    pub fn format(
        self,
        (range, others): (Range<usize>, &[Vec<&[u8]>]),
        mut write: impl FnMut(&[u8]) -> Result<()> + Send,
    ) -> Result<Member> {
        let Self { context, writer, windows, is_compressed } = self;
        let others = |at: usize| others.get(at).map_or(&[][..], Vec::as_slice);
        let bytes = |at: usize| {
            windows.bytes[range.start + at]
                + others(at).iter().map(|it| it.len() as u64).sum::<u64>()
        };
        // Events, their edges and a few pieces of text per thread.
        let per_worker = (0..range.len()).map(bytes).max().unwrap_or(0) * 12 + 1;
        let workers = context.jobs().min((context.memory / per_worker) as usize).max(1);
        let mut member = Member::default();
        if is_compressed && range.start == 0 {
            write(&Member::HEADER)?;
        }
        let start = || (Sorter::default(), is_compressed.then(Deflater::default));
        let make = |(sorter, deflater): &mut (Sorter, Option<Deflater>), at, piece: &mut Piece| {
            let window = range.start + at;
            let header = if window == 0 { writer.header() } else { String::new() };
            let mut text = Text::new(&mut piece.bytes, &header);
            windows
                .visit_with((window, others(at)), sorter, |edge| writer.record(edge, &mut text))?;
            drop(text);
            deflater.iter_mut().for_each(|deflater| deflater.compress(piece));
            context.progress.advance(bytes(at));
            Ok(())
        };
        in_order(context, (workers, range.len()), start, make, |piece| {
            member.add(piece);
            write(&piece.bytes)
        })?;
        Ok(member)
    }

    pub fn write_alone(self, prv: &mut Output) -> Result<()> {
        self.context.progress.begin("writing", self.windows.bytes.iter().sum());
        let member = self.format((0..self.windows.bytes.len(), &[]), |bytes| prv.write(bytes))?;
        if self.is_compressed { prv.write(&member.trailer()) } else { Ok(()) }
    }
}

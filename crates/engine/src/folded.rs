//! Writes a job's CPU samples as folded stacks, which flame-graph tools read.

use std::collections::BTreeMap;
use std::path::PathBuf;

use rustc_hash::FxHashMap;
use wakeline_model::detail::Frame;
use wakeline_model::text::one_line;
use wakeline_model::{Batch, Error, Kind, KindSet, NameId, Record, Result};

use crate::inputs::Inputs;
use crate::output::Output;
use crate::scan::{Gather, Piece};
use crate::sorting::{Key, SortedRun, Spool, merge};
use crate::{Context, Depth, Reading, Run};

const KINDS: KindSet = KindSet::of(&[Kind::Sample, Kind::Frame]);

/// A sample's frames from the outermost in, and then the sample.
fn by_sample(record: Record<'_>) -> Key {
    let is_frame = record.event.kind() == Kind::Frame;
    let depth = if is_frame { record.detail::<Frame>().depth.into() } else { -1i64 };
    (record.event.tag.into(), -depth)
}

/// Each with its source.
struct Runs<'a>(&'a Spool<'a>, Vec<(usize, SortedRun)>);

impl Gather for Runs<'_> {
    fn add(&mut self, piece: Piece, batch: &Batch) -> Result<()> {
        if batch.records.iter().next().is_some_and(|first| KINDS.contains(first.event.kind())) {
            let run = SortedRun::new(&batch.records, by_sample, piece.index as u64, self.0)?;
            self.1.push((piece.source, run));
        }
        Ok(())
    }
}

/// The samples of all ranks are summed. Also gives their number.
pub fn convert(context: &Context, mut inputs: Inputs, file: &mut Output) -> Result<(Run, u64)> {
    file.check_is_not(inputs.paths.iter().map(PathBuf::as_path))?;
    let spool = Spool::new(context);
    let reading = Reading { kinds: KINDS, alignment: None, depth: Depth::Kinds, shapes: false };
    let (run, gathered) = Run::read(context, &mut inputs, reading, |_| Runs(&spool, Vec::new()))?;
    let mut sources = BTreeMap::<_, Vec<_>>::new();
    for (source, sorted) in gathered.into_iter().flat_map(|runs| runs.1) {
        sources.entry(source).or_default().push(sorted);
    }
    let mut counts = FxHashMap::<Vec<NameId>, u64>::default();
    for runs in sources.into_values() {
        let (mut sample, mut stack) = (0, Vec::new());
        merge(runs, by_sample, &spool, |Record { event, .. }| {
            if std::mem::replace(&mut sample, event.tag) != event.tag {
                stack.clear();
            }
            match event.kind() {
                Kind::Frame => stack.push(event.name),
                _ => *counts.entry(stack.clone()).or_default() += 1,
            }
            context.stop.check()
        })?;
    }
    let frame = |&name: &NameId| match run.catalog.names.text(name) {
        "" => "[unknown]".into(),
        text => one_line(text).replace(';', ":"),
    };
    let mut lines = BTreeMap::<_, u64>::new();
    for (stack, count) in counts {
        let frames: Vec<_> = stack.iter().map(frame).collect();
        let line = if frames.is_empty() { "[no stack]".into() } else { frames.join(";") };
        *lines.entry(line).or_default() += count;
    }
    if lines.is_empty() {
        let remedy = "profile with `--sample=process-tree`, or choose another format";
        return Err(Error::request("the inputs hold no CPU samples", remedy));
    }
    lines
        .iter()
        .try_for_each(|(line, count)| file.write(format!("{line} {count}\n").as_bytes()))?;
    Ok((run, lines.values().sum()))
}

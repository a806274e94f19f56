//! Writes a job for Perfetto: as its protobuf, or as Chrome's JSON.

use std::path::{Path, PathBuf};

use wakeline_formats::gzip::{Deflater, Member, Piece};
use wakeline_formats::perfetto::{Encoding, Usage, Writer};
use wakeline_model::{Kind, KindSet, Result};

use crate::Context;
use crate::inputs::Inputs;
use crate::ordered::in_order;
use crate::output::Output;
use crate::paraver::Converted;
use crate::timeline::{self, Built, Selection, Sorter};

#[derive(Clone, Copy)]
pub struct Format {
    encoding: Encoding,
    is_compressed: bool,
}

impl Format {
    /// `None` if the name is not one of these formats'.
    pub fn of(path: &Path) -> Option<Self> {
        let is_compressed = path.extension()? == "gz";
        let plain = if is_compressed { path.with_extension("") } else { path.into() };
        let encoding = match plain.extension()?.to_str()? {
            "pftrace" | "perfetto-trace" => Encoding::Protobuf,
            "json" => Encoding::Json,
            _ => return None,
        };
        Some(Self { encoding, is_compressed })
    }
}

pub fn convert(
    context: &Context,
    inputs: Inputs,
    selection: &Selection,
    (file, Format { encoding, is_compressed }): (&mut Output, Format),
) -> Result<Converted> {
    file.check_is_not(inputs.paths.iter().map(PathBuf::as_path))?;
    // Paraver's own types mean nothing here. The summary lists them as not converted.
    let kinds = selection.kinds.without(KindSet::of(&[Kind::Foreign]));
    let Built { run, timeline, census, counts, windows, .. } =
        timeline::build::<Usage>(context, inputs, &Selection { kinds, ..selection.clone() })?;
    let writer = Writer::new((&run.job, &timeline, &run.catalog.names), census, encoding);

    // Events, their edges and a few pieces of output per thread.
    let per_worker = windows.bytes.iter().max().unwrap_or(&0) * 24 + 1;
    let workers = context.jobs().min((context.memory / per_worker) as usize).max(1);
    context.progress.begin("writing", windows.bytes.iter().sum());
    let (count, mut member) = (windows.bytes.len(), is_compressed.then(Member::default));
    member.iter().try_for_each(|_| file.write(&Member::HEADER))?;
    let start = || (Sorter::default(), is_compressed.then(Deflater::default));
    let make = |(sorter, deflater): &mut (Sorter, Option<Deflater>), window, piece: &mut Piece| {
        piece.bytes.clear();
        if window == 0 {
            writer.head(&mut piece.bytes);
        }
        windows.visit(window, sorter, |edge| writer.edge(edge, &mut piece.bytes))?;
        if window + 1 == count {
            writer.tail(&mut piece.bytes);
        }
        deflater.iter_mut().for_each(|deflater| deflater.compress(piece));
        context.progress.advance(windows.bytes[window]);
        Ok(())
    };
    in_order(context, (workers, count), start, make, |piece| {
        member.iter_mut().for_each(|member| member.add(piece));
        file.write(&piece.bytes)
    })?;
    member.map_or(Ok(()), |member| file.write(&member.trailer()))?;
    drop(writer);
    Ok(Converted { run, timeline, counts, left_out: Vec::new() })
}

//! Writes a job as a store: a folder of Parquet tables.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use wakeline_formats::store::{
    self, Encoded, Encoder, Group, MANIFEST, Manifest, Note, Origin, TableFile, TableWriter,
};
use wakeline_formats::tables::{LISTINGS, Table};
use wakeline_model::{Alignment, Description, Error, KindSet, Records, Result};

use crate::Context;
use crate::inputs::Inputs;
use crate::ordered::in_order;
use crate::output::{Folder, failed};
use crate::sorting::load;
use crate::tabular::{Chunk, Tabular};

/// A row group ends with the chunk that brings it to this many rows. Its columns then fit the
/// cache of the core that reads it.
const GROUP_ROWS: usize = 1 << 14;

pub fn create(path: &Path, replace: bool) -> Result<Folder> {
    // Other people's folders of Parquet files have such names too.
    if path.is_dir() && !store::parts(path).is_empty() && !path.join(MANIFEST).exists() {
        let cause = format!("{path:?} holds Parquet files that are not a store's");
        return Err(Error::request(cause, "choose another name for the output"));
    }
    Folder::create(path, replace, store::is_part)
}

pub fn convert(
    context: &Context,
    inputs: Inputs,
    alignment: Option<Alignment>,
    folder: &mut Folder,
) -> Result<Tabular> {
    folder.check_holds_no(&inputs.paths)?;
    let job = Tabular::read(context, inputs, alignment, KindSet::ALL)?;
    let fail = |error| failed(folder.path(), error);
    let (mut tables, mut groups) = (BTreeMap::new(), Vec::new());
    for listing in &LISTINGS {
        let rows = (listing.rows)(&job.run.job, &job.legend);
        let encoder = Encoder::new(listing.headings);
        let write = || {
            let mut writer = TableWriter::create(folder.hidden(), listing.name, &encoder)?;
            for rows in rows.chunks(GROUP_ROWS) {
                writer.append(&encoder.encode(|at| rows.iter().map(move |row| row[at].clone())))?;
            }
            writer.finish()
        };
        tables.insert(listing.name.to_owned(), write().map_err(fail)?);
    }
    context.progress.begin("writing", (0..job.chunks.len()).map(|table| job.rows(table)).sum());
    for (index, table) in Table::all().iter().enumerate() {
        if !job.chunks[index].is_empty() {
            let file = write_table(context, &job, index, folder, &mut groups)?;
            tables.insert(table.name.to_owned(), file);
        }
    }
    let bytes: u64 = tables.values().map(|file| file.bytes).sum();
    let manifest = Manifest {
        written_by: format!("wakeline {}", env!("CARGO_PKG_VERSION")),
        warnings: job.run.warnings_of_inputs(),
        tables,
        sources: origins(&job, groups),
    };
    let manifest = manifest.to_bytes();
    std::fs::write(folder.hidden().join(MANIFEST), &manifest).map_err(fail)?;
    folder.bytes = bytes + manifest.len() as u64;
    Ok(job)
}

/// A row group with its source and that source's partition in which it begins.
type Placed = (usize, usize, Group);

fn write_table(
    context: &Context,
    job: &Tabular,
    index: usize,
    folder: &Folder,
    placed: &mut Vec<Placed>,
) -> Result<TableFile> {
    let (table, fail) = (&Table::all()[index], |error: io::Error| failed(folder.path(), error));
    let (encoder, groups) = (Encoder::new(&table.headings()), groups(&job.chunks[index]));
    let mut writer = TableWriter::create(folder.hidden(), table.name, &encoder).map_err(fail)?;
    let make = |records: &mut Records, group: usize, encoded: &mut Encoded| {
        load(groups[group].iter().map(|chunk| chunk.block.clone()), records)?;
        let rows: Vec<_> = records.iter().collect();
        *encoded = encoder.encode(|at| {
            let column = &table.columns[at];
            rows.iter().map(move |&row| job.legend.value(&job.run.catalog, column, row))
        });
        context.progress.advance(rows.len() as u64);
        Ok(())
    };
    let mut written = groups.iter().enumerate();
    in_order(context, (context.jobs(), groups.len()), Records::default, make, |encoded| {
        let (index, chunks) = written.next().expect("each is written once");
        let Chunk { process, has_mpi, sequence: (partition, _), .. } = chunks[0];
        let (rows, crc32) =
            (chunks.iter().map(|chunk| chunk.rows).sum(), writer.append(encoded).map_err(fail)?);
        let group = Group { table: table.name.into(), index, rows, crc32, has_mpi };
        placed.push((process.source as usize, partition, group));
        Ok(())
    })?;
    writer.finish().map_err(fail)
}

fn groups(chunks: &[Chunk]) -> Vec<&[Chunk]> {
    let mut rows = 0;
    let goes_on = |last: &Chunk, next: &Chunk| {
        rows += last.rows;
        let is_alike = (last.process.source, last.has_mpi) == (next.process.source, next.has_mpi);
        let goes_on = is_alike && rows < GROUP_ROWS;
        rows *= usize::from(goes_on);
        goes_on
    };
    chunks.chunk_by(goes_on).collect()
}

fn origins(job: &Tabular, mut groups: Vec<Placed>) -> Vec<Origin> {
    let sources = job.run.job.sources.iter().zip(&job.run.job.clocks).zip(&job.told);
    let mut origins: Vec<_> = sources
        .map(|((description, clock), told)| Origin {
            description: description.clone(),
            offset_ns: clock.offset_ns,
            is_mixed: told.is_mixed,
            notes: told.tallies.iter().map(|(&kinds, tally)| Note::new(kinds, tally)).collect(),
            unread: told.unread.clone(),
            ..Origin::default()
        })
        .collect();
    for seat in job.legend.seats() {
        let origin = &mut origins[seat.process.source as usize];
        origin.first_track = seat.number - origin.tracks.len() as u32;
        origin.tracks.push((seat.process.pid, seat.spot.clone()));
    }
    // Tables keep the order that their source gave them; a reader that mixes kinds has none.
    let mut firsts = BTreeMap::new();
    for (source, partition, group) in &groups {
        let first = firsts.entry((*source, group.table.clone())).or_insert(*partition);
        *first = if origins[*source].is_mixed { 0 } else { *partition.min(first) };
    }
    groups.sort_by_cached_key(|(source, _, group)| firsts[&(*source, group.table.clone())]);
    groups.into_iter().for_each(|(source, _, group)| origins[source].groups.push(group));
    for Origin { description: Description { process_names, .. }, tracks, .. } in &mut origins {
        // An export lists every process of its host, also other people's.
        process_names.retain(|pid, _| tracks.binary_search_by_key(pid, |track| track.0).is_ok());
    }
    origins
}

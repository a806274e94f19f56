//! Finds a table's row groups in its file, and checks them.

use std::fs::{self, File};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
use parking_lot::Mutex;
use parquet::file::metadata::{ParquetMetaDataReader, RowGroupMetaData};
use parquet::schema::types::ColumnDescPtr;
use wakeline_model::{Error, Result};

use super::pages::{self, Decoded, Texts};
use super::{damaged, is_intact};
use crate::store::write::physical;
use crate::store::{Group, TableFile};
use crate::tables::Table;

/// The footer's length, and the mark of the format.
const TRAILER_BYTES: usize = 8;

pub struct TableReader {
    pub table: &'static Table,
    pub path: PathBuf,
    about: TableFile,
    /// Read on first use, as most commands need few of the tables.
    footer: Mutex<Option<Arc<Footer>>>,
}

/// The little that is needed of it: the library's own form takes 400 bytes for each chunk.
struct Footer {
    /// For each of the table's columns, unless the store is older than it: its place in the file.
    columns: Vec<Option<(usize, ColumnDescPtr)>>,
    /// For each row group: where each of its columns lies.
    groups: Vec<Vec<Range<u64>>>,
}

pub struct GroupBytes {
    pub rows: usize,
    footer: Arc<Footer>,
    index: usize,
    bytes: Bytes,
}

impl TableReader {
    pub fn open(folder: &Path, table: &'static Table, about: TableFile) -> Result<Self> {
        let path = folder.join(format!("{}.parquet", table.name));
        let found = match fs::metadata(&path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
                return Err(damaged(folder, format!("{}.parquet is missing", table.name)));
            }
            other => other.map_err(|error| Error::unreadable(&path, &error))?,
        };
        if !found.is_file() || found.len() != about.bytes || about.footer > about.bytes {
            let (found, expected) = (found.len(), about.bytes);
            return Err(damaged(
                &path,
                format!("it has {found} bytes, and was written with {expected}"),
            ));
        }
        Ok(Self { table, path, about, footer: Mutex::new(None) })
    }

    fn bytes(&self, range: Range<u64>, crc32: u32) -> Result<Vec<u8>> {
        let mut bytes = vec![0; (range.end - range.start) as usize];
        let read = File::open(&self.path).and_then(|it| it.read_exact_at(&mut bytes, range.start));
        read.map_err(|error| Error::unreadable(&self.path, &error))?;
        if !is_intact(&bytes, crc32) {
            let how = format!("the checksum of bytes {} to {} is wrong", range.start, range.end);
            return Err(damaged(&self.path, how));
        }
        Ok(bytes)
    }

    fn read_footer(&self) -> Result<Footer> {
        let bytes = self.bytes(self.about.footer..self.about.bytes, self.about.footer_crc32)?;
        let found = ParquetMetaDataReader::decode_metadata(
            &bytes[..bytes.len().saturating_sub(TRAILER_BYTES)],
        );
        let found = found.map_err(|error| damaged(&self.path, error))?;
        let held = found.file_metadata().schema_descr().columns();
        let mut columns = Vec::new();
        for column in &self.table.columns {
            let place = held.iter().cloned().enumerate().find(|(_, it)| it.name() == column.name);
            if place.as_ref().is_some_and(|(_, it)| it.physical_type() != physical(column.class()))
            {
                return Err(damaged(&self.path, format!("{} has another type", column.name)));
            }
            columns.push(place);
        }
        let chunks = |group: &RowGroupMetaData| {
            let mut ranges = Vec::<Range<u64>>::new();
            for chunk in group.columns() {
                let start = chunk.dictionary_page_offset().unwrap_or(chunk.data_page_offset());
                let start = u64::try_from(start).ok()?;
                let end = start.checked_add(chunk.compressed_size().try_into().ok()?)?;
                let follows = ranges.last().is_none_or(|last| last.end == start);
                ranges.push((follows && end <= self.about.footer).then_some(start..end)?);
            }
            (ranges.len() == held.len() && !ranges.is_empty()).then_some(ranges)
        };
        let groups = found.row_groups().iter().map(chunks).collect::<Option<_>>();
        let groups = groups.ok_or_else(|| damaged(&self.path, "its columns are out of place"))?;
        Ok(Footer { columns, groups })
    }

    pub fn group(&self, group: &Group) -> Result<GroupBytes> {
        let footer = match &mut *self.footer.lock() {
            Some(footer) => footer.clone(),
            slot => slot.insert(Arc::new(self.read_footer()?)).clone(),
        };
        let chunks = footer.groups.get(group.index);
        let chunks = chunks.ok_or_else(|| damaged(&self.path, "a row group is missing"))?;
        let bytes = self.bytes(chunks[0].start..chunks[chunks.len() - 1].end, group.crc32)?.into();
        Ok(GroupBytes { rows: group.rows, footer, index: group.index, bytes })
    }
}

impl GroupBytes {
    /// The bits of each row of the table's column with this index.
    pub fn column(&self, index: usize, null: u64, texts: Texts<'_>) -> Decoded<Vec<u64>> {
        let Some((place, column)) = &self.footer.columns[index] else {
            return Ok(vec![null; self.rows]);
        };
        let chunks = &self.footer.groups[self.index];
        let within = |offset: u64| (offset - chunks[0].start) as usize;
        let chunk = self.bytes.slice(within(chunks[*place].start)..within(chunks[*place].end));
        pages::decode((chunk, column.clone()), self.rows, null, texts)
    }
}

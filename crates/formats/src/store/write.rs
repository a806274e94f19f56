//! Writes a table's Parquet file. Any thread encodes a row group, and one appends them.

use std::borrow::Cow;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;
use parquet::basic::{self, Compression, Encoding, LogicalType, Repetition, ZstdLevel};
use parquet::column::writer::{ColumnCloseResult, ColumnWriter, get_column_writer};
use parquet::data_type::ByteArray;
use parquet::errors::ParquetError;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::{SerializedFileWriter, SerializedPageWriter, TrackedWrite};
use parquet::schema::types::{self, SchemaDescriptor};
use rustc_hash::FxHashMap;

use super::{MAX_GROUP_ROWS, TableFile};
use crate::tables::{Heading, Type, Value};

const SOUND: &str = "the schema is ours, and the bytes go to memory";
/// These mostly rise by small steps. All other columns have few distinct values.
const RISING: [&str; 4] = ["start_ns", "requested_ns", "correlation_id", "sample_id"];

pub(super) fn physical(class: Type) -> basic::Type {
    match class {
        Type::Integer => basic::Type::INT64,
        Type::Real => basic::Type::DOUBLE,
        Type::Text => basic::Type::BYTE_ARRAY,
        Type::Boolean => basic::Type::BOOLEAN,
    }
}

pub struct Encoder {
    schema: SchemaDescriptor,
    properties: Arc<WriterProperties>,
}

/// A row group.
#[derive(Default)]
pub struct Encoded(pub(super) Vec<(Bytes, ColumnCloseResult)>);

impl Encoder {
    pub fn new(headings: &[Heading]) -> Self {
        let mut properties = WriterProperties::builder()
            .set_compression(Compression::ZSTD(ZstdLevel::try_new(3).expect(SOUND)))
            .set_data_page_row_count_limit(MAX_GROUP_ROWS)
            .set_dictionary_page_size_limit(16 << 20)
            .set_statistics_enabled(EnabledStatistics::None)
            .set_offset_index_disabled(true);
        let mut fields = Vec::new();
        for &(name, class, _) in headings {
            let field = types::Type::primitive_type_builder(name, physical(class))
                .with_repetition(Repetition::OPTIONAL)
                .with_logical_type((class == Type::Text).then_some(LogicalType::String));
            fields.push(Arc::new(field.build().expect(SOUND)));
            if RISING.contains(&name) {
                properties = properties
                    .set_column_dictionary_enabled(name.into(), false)
                    .set_column_encoding(name.into(), Encoding::DELTA_BINARY_PACKED);
            }
            // Other programs skip row groups by these.
            if ["rank", "start_ns"].contains(&name) {
                properties =
                    properties.set_column_statistics_enabled(name.into(), EnabledStatistics::Chunk);
            }
        }
        let root = types::Type::group_type_builder("schema").with_fields(fields);
        let schema = SchemaDescriptor::new(Arc::new(root.build().expect(SOUND)));
        Self { schema, properties: Arc::new(properties.build()) }
    }

    /// `cells` gives all values of the column with an index.
    pub fn encode<'a, I: Iterator<Item = Value<'a>>>(&self, cells: impl Fn(usize) -> I) -> Encoded {
        let column = |index| {
            let mut sink = TrackedWrite::new(Vec::new());
            let pages = Box::new(SerializedPageWriter::new(&mut sink));
            let mut writer =
                get_column_writer(self.schema.column(index), self.properties.clone(), pages);
            fill(&mut writer, cells(index)).expect(SOUND);
            let closed = writer.close().expect(SOUND);
            (sink.into_inner().expect(SOUND).into(), closed)
        };
        Encoded((0..self.schema.num_columns()).map(column).collect())
    }
}

fn fill<'a>(
    writer: &mut ColumnWriter<'_>,
    cells: impl Iterator<Item = Value<'a>>,
) -> Result<usize, ParquetError> {
    let (mut levels, mut integers, mut reals, mut texts) = (vec![], vec![], vec![], vec![]);
    // A name lies at one place in the catalog, so it is copied once.
    let mut copies = FxHashMap::<_, ByteArray>::default();
    for cell in cells {
        levels.push(i16::from(!matches!(cell, Value::Null)));
        match cell {
            Value::Null => {}
            Value::Integer(number) => integers.push(number),
            Value::Real(number) => reals.push(number),
            Value::Text(Cow::Owned(text)) => texts.push(text.into_bytes().into()),
            Value::Text(Cow::Borrowed(text)) => {
                let copy = copies.entry((text.as_ptr(), text.len()));
                texts.push(copy.or_insert_with(|| text.into()).clone());
            }
        }
    }
    let levels = Some(&levels[..]);
    match writer {
        ColumnWriter::Int64ColumnWriter(writer) => writer.write_batch(&integers, levels, None),
        ColumnWriter::DoubleColumnWriter(writer) => writer.write_batch(&reals, levels, None),
        ColumnWriter::ByteArrayColumnWriter(writer) => writer.write_batch(&texts, levels, None),
        ColumnWriter::BoolColumnWriter(writer) => {
            let truths: Vec<_> = integers.iter().map(|&number| number != 0).collect();
            writer.write_batch(&truths, levels, None)
        }
        _ => unreachable!("{SOUND}"),
    }
}

pub struct TableWriter {
    file: SerializedFileWriter<File>,
    rows: u64,
}

/// Keeps the kind of an error of the disk, by which the remedy is chosen.
fn of_io(error: ParquetError) -> io::Error {
    match error {
        ParquetError::External(inner) => inner.downcast().map_or_else(io::Error::other, |it| *it),
        other => io::Error::other(other),
    }
}

impl TableWriter {
    pub fn create(folder: &Path, table: &str, encoder: &Encoder) -> io::Result<Self> {
        let path = folder.join(format!("{table}.parquet"));
        let file = File::options().read(true).write(true).create_new(true).open(path)?;
        let (schema, properties) = (encoder.schema.root_schema_ptr(), encoder.properties.clone());
        Ok(Self {
            file: SerializedFileWriter::new(file, schema, properties).map_err(of_io)?,
            rows: 0,
        })
    }

    /// Gives the row group's checksum.
    pub fn append(&mut self, Encoded(columns): &Encoded) -> io::Result<u32> {
        let mut group = self.file.next_row_group().map_err(of_io)?;
        let mut checksum = crc32fast::Hasher::new();
        for (bytes, closed) in columns {
            group.append_column(bytes, closed.clone()).map_err(of_io)?;
            checksum.update(bytes);
        }
        self.rows += group.close().map_err(of_io)?.num_rows() as u64;
        Ok(checksum.finalize())
    }

    pub fn finish(mut self) -> io::Result<TableFile> {
        let footer = self.file.bytes_written() as u64;
        self.file.finish().map_err(of_io)?;
        let file = self.file.inner();
        let bytes = file.metadata()?.len();
        let mut tail = vec![0; (bytes - footer) as usize];
        file.read_exact_at(&mut tail, footer)?;
        Ok(TableFile { rows: self.rows, bytes, footer, footer_crc32: crc32fast::hash(&tail) })
    }
}

//! Decodes a column's pages into one word for each row.
//!
//! The library's own reader gives each row of a text column a counted reference to its bytes,
//! which would then have to be interned row by row. Here each entry of the dictionary is, once.

use std::sync::Arc;

use bytes::Bytes;
use parquet::basic::{Compression, Encoding, Type};
use parquet::column::page::Page;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::serialized_reader::SerializedPageReader;
use parquet::schema::types::ColumnDescPtr;

use super::bits::{self, Input};

/// The error says how the file is damaged.
pub type Decoded<T> = Result<T, &'static str>;
/// Gives the word that stands for a text.
pub type Texts<'a> = &'a mut dyn FnMut(&[u8]) -> Decoded<u64>;

const BAD_PAGE: &str = "a page cannot be unpacked";
const MISCOUNT: &str = "a column has another number of rows than its table";

pub fn decode(
    (chunk, column): (Bytes, ColumnDescPtr),
    rows: usize,
    null: u64,
    texts: Texts<'_>,
) -> Decoded<Vec<u64>> {
    let class = column.physical_type();
    let about = ColumnChunkMetaData::builder(column)
        .set_compression(Compression::ZSTD(Default::default()))
        .set_total_compressed_size(chunk.len() as i64)
        .build();
    let pages = about.and_then(|it| SerializedPageReader::new(Arc::new(chunk), &it, rows, None));
    let (mut values, mut dictionary) = (Vec::with_capacity(rows), Vec::new());
    for page in pages.map_err(|_| BAD_PAGE)? {
        let page = page.map_err(|_| BAD_PAGE)?;
        let (mut input, count) = (Input(page.buffer()), page.num_values() as usize);
        if count > rows - values.len() {
            return Err(MISCOUNT);
        }
        match page {
            Page::DictionaryPage { .. } => plain(input, (class, count), texts, &mut dictionary)?,
            Page::DataPage { encoding, def_level_encoding: Encoding::RLE, .. } => {
                let (levels, from) = (input.counted()?, values.len());
                let levels = bits::levels(Input(levels), count)?;
                let present = levels.as_ref().map_or(count, |all| all.iter().sum::<u64>() as usize);
                match encoding {
                    _ if present == 0 => {}
                    Encoding::PLAIN => plain(input, (class, present), texts, &mut values)?,
                    Encoding::RLE_DICTIONARY => {
                        let width = input.take(1)?[0];
                        bits::runs(input, (width, present), &dictionary, &mut values)?;
                    }
                    Encoding::DELTA_BINARY_PACKED if class == Type::INT64 => {
                        bits::deltas(input, present, &mut values)?;
                    }
                    _ => return Err("a page has an encoding that no store has"),
                }
                values.resize(from + count, null);
                if let Some(levels) = levels.filter(|_| present > 0) {
                    spread(&mut values[from..], &levels, present, null);
                }
            }
            _ => return Err("a page is of a kind that no store has"),
        }
    }
    if values.len() == rows { Ok(values) } else { Err(MISCOUNT) }
}

/// Moves the first `present` values to the rows whose level is 1.
fn spread(values: &mut [u64], levels: &[u64], mut present: usize, null: u64) {
    for (row, &level) in levels.iter().enumerate().rev() {
        present -= level as usize;
        values[row] = if level == 1 { values[present] } else { null };
    }
}

fn plain(
    mut input: Input<'_>,
    (class, count): (Type, usize),
    texts: Texts<'_>,
    out: &mut Vec<u64>,
) -> Decoded<()> {
    match class {
        Type::BOOLEAN => bits::unpack(input.take(count.div_ceil(8))?, 1, count, out),
        Type::BYTE_ARRAY => {
            for _ in 0..count {
                out.push(texts(input.counted()?)?);
            }
        }
        _ => {
            out.extend(input.take(count * 8)?.as_chunks().0.iter().copied().map(u64::from_le_bytes))
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;
    use crate::store::Encoder;
    use crate::tables::{self, Value};

    const NULL: u64 = 0xdead_beef_dead_beef;

    /// Runs of one value or of nulls, and stretches of values of any width.
    fn column() -> impl Strategy<Value = Vec<Option<i64>>> {
        let run = (any::<Option<i8>>(), 1..300usize).prop_map(|(it, n)| vec![it.map(i64::from); n]);
        let noise = (vec(prop::option::weighted(0.9, any::<i64>()), 1..300), 0..64u32)
            .prop_map(|(all, shift)| all.iter().map(|it| it.map(|it| it >> shift)).collect());
        vec(prop_oneof![run, noise], 1..5).prop_map(|parts| parts.concat())
    }

    fn encoded(numbers: &[Option<i64>]) -> Vec<(Bytes, ColumnDescPtr)> {
        use tables::Type::*;
        let classes =
            [("start_ns", Integer), ("a", Integer), ("b", Real), ("c", Text), ("d", Boolean)];
        let encoder = Encoder::new(&classes.map(|(name, class)| (name, class, "")));
        let cells = |index: usize| {
            numbers.iter().map(move |&number| match (number, classes[index].1) {
                (None, _) => Value::Null,
                (Some(number), Real) => Value::Real(number as f64),
                (Some(number), Text) => Value::Text(number.to_string().into()),
                (Some(number), Boolean) => Value::Integer(number & 1),
                (Some(number), Integer) => Value::Integer(number),
            })
        };
        let columns = encoder.encode(cells).0.into_iter();
        columns.map(|(bytes, closed)| (bytes, closed.metadata.column_descr_ptr())).collect()
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), cases: 64, ..Config::default() })]

        #[test]
        fn gives_back_what_the_library_encoded(numbers in column()) {
            let bits: [fn(i64) -> u64; 5] = [
                |it| it as u64, |it| it as u64, |it| (it as f64).to_bits(), |it| it as u64, |it| it as u64 & 1,
            ];
            for (chunk, bits) in encoded(&numbers).into_iter().zip(bits) {
                let mut texts = |text: &[u8]| Ok(str::from_utf8(text).unwrap().parse::<i64>().unwrap() as u64);
                let expected = numbers.iter().map(|number| number.map_or(NULL, bits)).collect();
                prop_assert_eq!(decode(chunk, numbers.len(), NULL, &mut texts), Ok(expected));
            }
        }

        #[test]
        fn a_changed_byte_gives_an_error_or_all_rows(numbers in column(), at: usize, byte: u8) {
            for (chunk, column) in encoded(&numbers) {
                let mut changed = chunk.to_vec();
                changed[at % chunk.len()] = byte;
                let found = decode((changed.into(), column), numbers.len(), NULL, &mut |_| Ok(0));
                prop_assert!(found.ok().is_none_or(|values| values.len() == numbers.len()));
            }
        }
    }
}

//! Decodes the columns of a row group that its events need.

use wakeline_model::detail::Attribute;
use wakeline_model::{Collector, Kind};

use super::file::GroupBytes;
use super::pages::Decoded;
use crate::tables::{Holds, Part, Table, payload};

/// Of times and of whole readings.
pub const NULL: u64 = i64::MIN as u64;

/// A word for each row, or none at all where the table has no such column.
#[derive(Default)]
pub struct Columns {
    pub tracks: Vec<u64>,
    pub starts: Vec<u64>,
    pub durations: Vec<u64>,
    pub names: Vec<u64>,
    pub kinds: Vec<u64>,
    pub tags: Vec<u64>,
    pub flags: Vec<u64>,
    /// Of ranges: the domain's name and id, and the category's id and name.
    pub scopes: [Vec<u64>; 4],
    /// Of counters: the real and the whole value.
    pub readings: [Vec<u64>; 2],
    /// `stride` words for each row.
    pub details: Vec<u64>,
    stride: usize,
    /// Where each row's attributes begin, and in the low half how many they are.
    payloads: Vec<u64>,
    attributes: Vec<Attribute>,
}

impl Columns {
    pub fn decode(table: &Table, group: &GroupBytes, out: &mut Collector<'_>) -> Decoded<Self> {
        let (stride, wants_shapes) = (table.detail_words, out.wants_shapes);
        let mut all = Self { stride, details: vec![0; stride * group.rows], ..Self::default() };
        for (index, column) in table.columns.iter().enumerate() {
            let numbers = |null| group.column(index, null, &mut |_| Ok(0));
            let mut names = || group.column(index, 0, &mut |text| Ok(out.name(text).0.into()));
            let labels = |null, find: &dyn Fn(&[u8]) -> Option<usize>| {
                let unknown = "a column holds a word that this version does not know";
                group.column(index, null, &mut |text| Ok(find(text).ok_or(unknown)? as u64))
            };
            match column.holds {
                Holds::Rank | Holds::Pid | Holds::Tid | Holds::Device | Holds::Stream => {}
                Holds::Source | Holds::ReceivingRank | Holds::IsUseful => {}
                Holds::Track => all.tracks = numbers(NULL)?,
                Holds::Start => all.starts = numbers(NULL)?,
                Holds::Duration => all.durations = numbers(NULL)?,
                Holds::Name => all.names = names()?,
                Holds::Kind => {
                    let named =
                        |text: &[u8]| table.kinds.iter().find(|it| it.key().as_bytes() == text);
                    all.kinds = labels(table.kind as u64, &|text| Some(named(text)? as usize))?;
                }
                Holds::Flag(flag) => {
                    let bit = u64::from(bytemuck::cast::<_, u8>(flag));
                    all.flags.resize(group.rows, 0);
                    all.flags
                        .iter_mut()
                        .zip(numbers(0)?)
                        .for_each(|(all, on)| *all |= (on & 1) * bit);
                }
                Holds::Number(Part::Detail { .. }, _) | Holds::Shape(_)
                    if table.kind == Kind::Kernel && !wants_shapes => {}
                Holds::Number(part, null) => all.put(part, numbers(null.unwrap_or(0))?)?,
                Holds::Shape(part) | Holds::Time(part) | Holds::Receiver(part) => {
                    all.put(part, numbers(0)?)?;
                }
                Holds::Text(part) => all.put(part, names()?)?,
                Holds::Label(part, known, null) => {
                    let find = |text: &[u8]| known.iter().position(|it| it.as_bytes() == text);
                    all.put(part, labels(null, &find)?)?;
                }
                Holds::Domain => all.scopes[0] = names()?,
                Holds::DomainId => all.scopes[1] = numbers(0)?,
                Holds::CategoryId => all.scopes[2] = numbers(0)?,
                Holds::Category => all.scopes[3] = names()?,
                Holds::Payload => {
                    all.payloads = group.column(index, 0, &mut |text| {
                        let from = all.attributes.len();
                        payload::parse(text, out, &mut all.attributes);
                        Ok((from as u64) << 32 | (all.attributes.len() - from) as u64)
                    })?;
                }
                Holds::Reading => all.readings[0] = numbers(f64::NAN.to_bits())?,
                Holds::WholeReading => all.readings[1] = numbers(NULL)?,
            }
        }
        Ok(all)
    }

    fn put(&mut self, part: Part, values: Vec<u64>) -> Decoded<()> {
        let any_bits = values.iter().fold(0, |bits, value| bits | value);
        match part {
            _ if any_bits & !part.mask() != 0 => return Err("a number is out of range"),
            Part::Tag => self.tags = values,
            Part::Detail { .. } if any_bits == 0 => {}
            Part::Detail { offset, .. } => {
                for (detail, value) in self.details.chunks_exact_mut(self.stride).zip(values) {
                    detail[offset / 8] |= value << (offset % 8 * 8);
                }
            }
        }
        Ok(())
    }

    #[inline]
    pub fn detail(&self, row: usize) -> &[u64] {
        &self.details[row * self.stride..][..self.stride]
    }

    #[inline]
    pub fn payload(&self, row: usize) -> &[u64] {
        let (from, len) = (self.payloads[row] >> 32, self.payloads[row] as u32);
        bytemuck::cast_slice(&self.attributes[from as usize..][..len as usize])
    }
}

//! The pyramid against plain scans. In tests, pages and crowds are tiny.

use bytemuck::Zeroable;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use wakeline_model::NameId;

use super::items::{Crowd, Entry, Sample, Stretch};
use super::pyramid::{Head, Item, Pyramid, PyramidWriter};
use super::shares::{self, HeatColumn};
use super::store::{Pen, Store};

fn written<T: Item>(items: &[T]) -> (Store, Pyramid<T>) {
    let store = Store::new(tempfile::tempfile().unwrap(), "index".into());
    let (mut pen, mut writer) = (Pen::new(&store), PyramidWriter::default());
    items.iter().for_each(|&item| writer.push(item, &mut pen).unwrap());
    let pyramid = writer.finish(&mut pen).unwrap();
    pen.flush().unwrap();
    (store, pyramid)
}

/// Start, end and a small number. Gaps and lengths are of all sizes, and some times are negative.
fn spans(least_ns: i64) -> impl Strategy<Value = Vec<(i64, i64, u32)>> {
    let size =
        || (0..8i64, prop_oneof![6 => Just(0), 1 => 0..9u32]).prop_map(|(ns, shift)| ns << shift);
    (-600..600i64, vec((size(), size(), 0..5u32), 0..120)).prop_map(move |(mut time, steps)| {
        let span = |(gap, ns, number): (i64, i64, u32)| {
            let start = time + gap;
            time = start + (ns + 1) * least_ns;
            (start, time, number)
        };
        steps.into_iter().map(span).collect()
    })
}

fn overlap((start, end): (i64, i64), column: i64, level: u8) -> i64 {
    (end.min((column + 1) << level) - start.max(column << level)).max(0)
}

fn plain_crowd(all: &[Entry], column: i64, level: u8) -> Option<(i64, i64, Crowd)> {
    let own: Vec<_> = (0..all.len()).filter(|&at| all[at].start >> level == column).collect();
    let time_of = |at: &&usize| {
        let alike = own.iter().filter(|&&other| all[other].name == all[**at].name);
        alike.map(|&other| all[other].ns().max(1)).sum::<i64>()
    };
    let longest = *own.iter().rev().max_by_key(|&&at| all[at].ns())?;
    let crowd = Crowd {
        head: Head { start: all[own[0]].start, first: own[0] as u32, count: own.len() as u32 },
        last: all[*own.last()?],
        total_ns: own.iter().map(|&at| all[at].ns()).sum(),
        longest_ns: all[longest].ns(),
        gap_ns: own
            .iter()
            .map(|&at| if at > 0 { all[at].start - all[at - 1].end } else { 0 })
            .max()?,
        longest: longest as u32,
        name: all[*own.iter().rev().max_by_key(time_of)?].name,
    };
    Some((column, all.iter().map(|one| overlap((one.start, one.end), column, level)).sum(), crowd))
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), cases: 300, ..Config::default() })]

    #[test]
    fn columns_of_events_equal_a_plain_scan(
        spans in prop_oneof![3 => spans(1), 1 => spans(0)],
        (time, width) in (-700..1500i64, 1..40i64),
    ) {
        let entry = |&(start, end, name)| Entry { start, end, name: NameId(name), ..Entry::zeroed() };
        let all: Vec<_> = spans.iter().map(entry).collect();
        let ((store, pyramid), mut found) = (written(&all), Vec::new());
        for level in (0..17).chain([52]) {
            let columns = (time >> level) - 1..(time >> level) + width;
            let earlier = shares::busy(&pyramid, &store, (level, columns.clone()), &mut found).unwrap();
            prop_assert_eq!(earlier, all.iter().zip(0..all.len() as u32).map(|(one, at)| (at, *one)).rfind(|(_, one)| one.start >> level < columns.start));
            let expected: Vec<_> = columns.filter_map(|column| plain_crowd(&all, column, level)).collect();
            prop_assert_eq!(&found, &expected, "level {}", level);
        }
    }

    #[test]
    fn heat_equals_a_plain_scan(spans in spans(1), time in -700..1500i64) {
        let stretch = |&(start, end, number): &(_, _, u32)| Stretch::new(start, end, number as usize % 3);
        let all: Vec<_> = spans.iter().map(stretch).collect();
        let (store, pyramid) = written(&all);
        for level in 0..17 {
            let mut found = [HeatColumn::default(); 20];
            shares::heat(&pyramid, &store, (level, time >> level), &mut found).unwrap();
            for (column, found) in (time >> level..).zip(found) {
                let mut expected = HeatColumn::default();
                for (at, &(start, end, number)) in spans.iter().enumerate() {
                    expected.busy_ns[number as usize % 3] += overlap((start, end), column, level);
                    if start >> level == column {
                        expected.longest_ns = expected.longest_ns.max(end - start);
                        expected.gap_ns = expected.gap_ns.max(if at > 0 { start - spans[at - 1].1 } else { 0 });
                    }
                }
                prop_assert_eq!(found, expected);
            }
        }
    }

    #[test]
    fn stored_tiles_of_heat_equal_summed_ones(spans in spans(1)) {
        let all: Vec<_> = spans.iter().map(|&(start, end, number)| Stretch::new(start, end, number as usize % 3)).collect();
        let (store, pyramid) = written(&all);
        let (mut map, mut pen) = (super::heat_map::HeatMap::new(pyramid), Pen::new(&store));
        map.store_dense(&store, &mut pen).and_then(|()| pen.flush()).unwrap();
        for (level, tile) in (0..12).flat_map(|level| (-3..5).map(move |tile| (level, tile))) {
            prop_assert!(map.tile(&store, level, tile).unwrap() == map.summed(&store, level, tile).unwrap());
        }
    }

    #[test]
    fn counters_equal_a_plain_scan(spans in spans(0), level in 0..14u8) {
        let sample = |&(time, _, value): &(i64, i64, u32)| Sample { time, value: value.into() };
        let (store, pyramid) = written(&spans.iter().map(sample).collect::<Vec<_>>());
        let mut found = Vec::new();
        let keep = |column, spread: &super::items::Spread| found.push((column, [spread.min, spread.max, spread.last.value]));
        pyramid.columns(&store, (level, -1000..1 << 30), keep).unwrap();
        let plain = |own: &[(i64, i64, u32)]| {
            let values = || own.iter().map(|one| one.2);
            (own[0].0 >> level, [values().min(), values().max(), values().next_back()].map(|value| value.unwrap().into()))
        };
        let expected: Vec<_> = spans.chunk_by(|a, b| a.0 >> level == b.0 >> level).map(plain).collect();
        prop_assert_eq!(found, expected);
    }
}

#[test]
fn a_page_of_zeros_is_an_error() {
    let file = tempfile::tempfile().unwrap();
    let store = Store::new(file.try_clone().unwrap(), "index".into());
    let (mut pen, mut writer) = (Pen::new(&store), PyramidWriter::default());
    writer.push(Sample { time: 5, value: 1.0 }, &mut pen).unwrap();
    let pyramid = writer.finish(&mut pen).unwrap();
    file.set_len(4096).unwrap();
    let error = pyramid.items.reader(&store).get(0).unwrap_err();
    assert!(error.to_string().contains("damaged") && store.is_damaged());
}

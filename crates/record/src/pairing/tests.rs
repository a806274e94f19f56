//! Pairing through the real pool, against a plain stack that sees every step.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use wakeline_pool::{Cursor, Entry, Label, Pool, Value};

use super::*;

/// Each span's name, start and end, which is 0 while it is open.
#[derive(Default)]
struct Seen(Vec<(Vec<u8>, u64, u64)>, u64);

impl Output for Seen {
    fn time(&self, ticks: u64) -> i64 {
        ticks as i64
    }

    fn span(
        &mut self,
        _: Owner,
        record: Record<'_>,
        _: Option<Record<'_>>,
        (start, end): (u64, u64),
        _: u8,
    ) {
        let Label::Text(text) = record.label() else { panic!("it was written as text") };
        assert!(record.values().eq(text.iter().map(|&byte| Value::from(byte))));
        self.0.push((text.into(), start, end));
    }

    fn unfinished(&mut self, owner: Owner, record: Record<'_>, start: u64, _: i64) {
        self.span(owner, record, None, (start, 0), 0);
    }

    fn unfinished_wait(&mut self, _: Owner, _: (Name, u64), _: i64) {}

    fn lose(&mut self, _: Loss, count: u64) {
        self.1 += count;
    }
}

#[derive(Clone, Debug)]
enum Step {
    /// A lane, a name to push or else a pop, and whether its record is kept.
    Log(u16, Option<Vec<u8>>, bool),
    Drain,
}

fn step() -> impl Strategy<Value = Step> {
    let name = prop::option::weighted(0.55, prop::collection::vec(any::<u8>(), 0..300));
    let log = (0..2u16, name, prop::bool::weighted(0.8))
        .prop_map(|(lane, name, is_kept)| Step::Log(lane, name, is_kept));
    prop_oneof![9 => log, 1 => Just(Step::Drain)]
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), cases: 64, failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_span_is_kept_exactly_if_both_its_ends_were(steps in prop::collection::vec(step(), 0..200)) {
        let (pool, _file) = Pool::create(1 << 20, 0, |_| Ok(Vec::new())).unwrap();
        let (mut cursor, mut pairing, mut seen, mut read) = (Cursor::default(), Pairing::default(), Seen::default(), FxHashMap::default());
        let (mut stacks, mut floors, mut expected) = ([Vec::new(), Vec::new()], [0; 2], Vec::new());
        for (time, step) in (1..).zip(steps.into_iter().chain([Step::Drain])) {
            let Step::Log(lane, name, is_kept) = step else {
                let (mut blocks, mut words) = (Vec::new(), Vec::new());
                pool.survey(&mut blocks);
                for block in blocks {
                    pool.copy(&block, read.insert(block.ticket, block.filled).unwrap_or(0), &mut words);
                    pairing.add(block.owner, &words, None, &mut seen);
                    block.is_sealed.then(|| pool.release(block.index));
                }
                continue;
            };
            let (stack, floor) = (&mut stacks[usize::from(lane)], &mut floors[usize::from(lane)]);
            let (op, depth) = match &name {
                Some(name) => {
                    stack.push((name.clone(), time, is_kept));
                    (Op::Push, stack.len() - 1)
                }
                None => {
                    let Some((name, start, was_kept)) = stack.pop() else { continue };
                    expected.extend((was_kept && is_kept).then_some((name, start, time)));
                    (Op::Pop, stack.len())
                }
            };
            let (text, place) = (name.unwrap_or_default(), Place { lane, depth: depth as u32, floor: *floor });
            let values: Vec<_> = text.iter().map(|&byte| byte.into()).collect();
            let entry = Entry { op, kind: 1, time, argument: place.word(), label: Label::Text(&text), values: &values };
            prop_assert!(!is_kept || cursor.append(&entry) || cursor.renew(pool, Owner::default()) && cursor.append(&entry));
            *floor = if is_kept { stack.len() as u32 } else { (stack.len() as u32).min(*floor) };
        }
        prop_assert_eq!(&seen.0, &expected);
        seen.0.clear();
        pairing.list_open(0, &mut seen);
        for (name, start, _) in stacks.into_iter().flatten().filter(|&(.., was_kept)| was_kept) {
            prop_assert!(seen.0.contains(&(name, start, 0)));
        }
    }

    #[test]
    fn words_that_a_program_has_overwritten_are_counted(words in prop::collection::vec(any::<u64>(), 1..40)) {
        let mut seen = Seen::default();
        let not_a_record = [&[words[0] & !0x7f], &words[1..]].concat();
        Pairing::default().add(Owner::default(), &not_a_record, None, &mut seen);
        prop_assert_eq!((seen.0.len(), seen.1), (0, 1));
    }
}

//! Changed recordings give an error or some of their events, never a panic.

mod events;
mod read_everything;

use std::time::Duration;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};
use read_everything::{read_everything, sealed};
use wakeline_gpu::{Demo, Sample};

/// Of a simulated device's readings, 24 are metrics.
const EVENTS: usize = 24;

fn line(second: u64) -> String {
    let sample = Sample {
        time_unix_ns: second as i64,
        ..Demo::new(1).sample_at(Duration::from_secs(second))
    };
    serde_json::to_string(&sample).unwrap() + "\n"
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn both_readers_keep_the_same_whole_samples_of_a_damaged_file(
        changes in vec((any::<Index>(), any::<u8>()), 0..4),
        removed in (any::<Index>(), 0..200usize),
    ) {
        let mut bytes: Vec<_> = (0..8).flat_map(|second| sealed(line(second).as_bytes())).collect();
        changes.iter().for_each(|(at, byte)| *at.get_mut(&mut bytes) = *byte);
        let from = removed.0.index(bytes.len());
        bytes.drain(from..bytes.len().min(from + removed.1));
        let (events, samples) = read_everything(&bytes).unwrap();
        prop_assert_eq!(events, samples * EVENTS);
        prop_assert!(samples >= 8 - changes.len() - 2, "{samples} are left");
    }

    #[test]
    fn an_odd_value_in_an_intact_chunk_costs_at_most_its_sample(
        changes in vec((any::<Index>(), select(&["-1", "1e308", "null", "[]", "{}", "\"\\u001b\"", "18446744073709551615", "-9223372036854775808", "\n"])), 1..4),
    ) {
        let mut fields: Vec<_> = line(1).split(',').map(String::from).collect();
        for (at, value) in changes {
            let field = at.get_mut(&mut fields);
            *field = format!("{}:{value}", field.rsplit_once(':').map_or("", |(key, _)| key));
        }
        let (events, _) = read_everything(&sealed((line(0) + &fields.join(",")).as_bytes())).unwrap();
        prop_assert!((EVENTS..=2 * EVENTS + 1).contains(&events), "{events}");
    }
}

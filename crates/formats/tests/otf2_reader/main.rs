//! The OTF2 reader on random and on damaged archives.

mod read_everything;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};
use wakeline_model::{Event, Kind, Loss};
use wakeline_synth::otf2::Field::{Byte, Full, Number, Text};
use wakeline_synth::otf2::{Archive, CUDA, NONE, USER};

use read_everything::{Seen, read_everything};

fn seeded(cases: u32) -> Config {
    Config { rng_seed: RngSeed::Fixed(1), cases, failure_persistence: None, ..Config::default() }
}

/// Two ranks and a stream, with every record that the reader knows, in any order.
fn noisy(steps: &[(usize, u8, [u64; 3])]) -> Archive {
    const CALLS: [&str; 6] =
        ["MPI_Send", "MPI_Irecv", "MPI_Waitall", "MPI_Sendrecv", "MPI_Startall", "MPI_Ibcast"];
    let mut all = Archive::new(2);
    CALLS.iter().for_each(|name| _ = all.region(name, (4, 1)));
    [USER, CUDA, (3, 15), (22, 27)]
        .iter()
        .for_each(|&sort| _ = all.region(&format!("{sort:?}"), sort));
    let site = all.string("callsite id");
    all.define(23, std::slice::from_ref(&site));
    all.define(11, &[site]);
    all.metric("PAPI_TOT_CYC");
    all.location("CUDA[0:7]", 2, 0)
        .on(1)
        .local(5, &[Byte(3), Number(1), Byte(1), Number(0), Number(7)]);
    all.local(6, &[Full(0), Number(3)]).local(6, &[Full(99), Number(9)]);
    for (tick, &(location, what, [a, b, c])) in (0..).zip(steps) {
        all.on(location).at(tick);
        match what {
            0..=5 => all.numbers(12, &[a]),
            6..=9 => all.numbers(13, &[a]),
            10..=13 => all.numbers([14, 15, 18, 19][usize::from(what - 10)], &[b, 0, c, a, c]),
            14 => all.numbers([16, 17, 21, 85][a as usize % 4], &[c]),
            15 => all.event(
                [23, 86][a as usize % 2],
                &[Byte(1), Number(0), Number(b), NONE, NONE, Number(c)],
            ),
            16 => all.event(31, &[Number(0), Byte(1), Byte(4), Number(tick * a)]),
            17 => all.numbers(34, &[0, b]),
            18 => {
                all.event(6, &[Number(1), Number(0), Byte(a as u8 + 1), Full(1)]).numbers(12, &[6])
            }
            19 => all.event(75, &[Number(0), Byte(b as u8), NONE, Number(a), Number(c)]),
            20 if a == 0 => all.event(10, &[Full(tick + b)]),
            20 => all.numbers([78, 69, 46, 49][a as usize % 4], &[0, b, c, c]),
            _ => all.event(200, &[Text("x".repeat(a as usize * 500))]),
        };
    }
    all
}

fn steps() -> impl Strategy<Value = Vec<(usize, u8, [u64; 3])>> {
    vec((0..3usize, 0..22u8, [0..11u64, 0..2u64, 0..3u64]), 0..120)
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn a_leave_ends_the_latest_open_enter_of_its_region(
        steps in vec((0..3usize, 0..3u64, 0..3u8, any::<bool>()), 0..200),
        partition_bytes in 1..300u64, jobs in 1..4usize,
    ) {
        let (mut archive, mut now) = (Archive::new(3), 0);
        let (mut expected, mut unopened) = (Vec::<Seen>::new(), 0);
        for (rank, pause, region, enters) in steps {
            let (name, pid) = (region.to_string(), rank as u32 + 1);
            now += pause;
            if enters {
                archive.on(rank).enter(now, &name, USER);
                let span = (now as i64, Event::NO_END);
                expected.push(Seen { kind: Kind::PushPop, pid, span, name, detail: Vec::new() });
                continue;
            }
            archive.on(rank).leave(now, &name);
            let is_it = |seen: &&mut Seen| (seen.pid, &seen.name, seen.span.1) == (pid, &name, Event::NO_END);
            expected.iter_mut().rfind(is_it).map_or_else(|| unopened += 1, |seen| seen.span.1 = now as i64);
        }
        let (mut found, tally) = read_everything(&archive.files(), partition_bytes, jobs).unwrap();
        found.retain(|seen| seen.kind != Kind::State);
        expected.sort();
        prop_assert_eq!((found, tally.get(Loss::NoBegin)), (expected, unopened));
    }

    #[test]
    fn events_do_not_depend_on_partitions_or_threads(
        steps in steps(), partition_bytes in 7..900u64, jobs in 1..4usize,
    ) {
        let files = noisy(&steps).files();
        let whole = read_everything(&files, 1 << 20, 1).unwrap();
        prop_assert_eq!(read_everything(&files, partition_bytes, jobs).unwrap(), whole);
    }
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn damage_gives_events_or_an_error_that_names_a_file(
        steps in steps(), file in select(&[0, 1, 1, 1, 2, 2, 4, 5, 6][..]),
        edits in vec((any::<Index>(), select(&[0, 1, 1, 1, 1, 2, 1 << 30][..]), vec(prop_oneof![0..14u8, Just(255), any::<u8>()], 0..3)), 1..4),
    ) {
        let mut files = noisy(&steps).files();
        for (index, removed, bytes) in edits {
            let (at, len) = (index.index(files[file].len() + 1), files[file].len());
            files[file].splice(at..len.min(at + removed), bytes);
        }
        let [whole, cut] = [1 << 20, 211].map(|bytes| read_everything(&files, bytes, 1));
        if let Err(said) = &whole {
            prop_assert!(said.starts_with("\"/a") && said.contains("\nhelp: "), "{said}");
        }
        prop_assert_eq!(whole.ok(), cut.ok());
    }
}

//! Chunks of events: what is encoded is decoded, and no values make the reader panic.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};
use wakeline_wire::Kind;
use wakeline_wire::events::{Encoder, Event, Payload, Value};

use crate::read_everything::{read_everything, sealed_events};

const TEXTS: [&[u8]; 6] = [b"", b"a", b"\xff\0", b"_Z1fIiEvT_", b"_ZS_S_S_", b"0,1,x"];

/// Kind, thread, name, start, length, flags and values.
type Parts = (Kind, u32, &'static [u8], i64, i64, u8, Vec<Value<&'static [u8]>>);

fn parts(time: impl Strategy<Value = i64>) -> impl Strategy<Value = Parts> {
    let value = prop_oneof![
        Just(Value::Unknown),
        prop_oneof![0..20i64, any::<i64>(), select(&[i64::MIN, i64::MAX, -1])]
            .prop_map(Value::Integer),
        any::<f64>().prop_map(Value::Real),
        select(&TEXTS).prop_map(Value::Text),
    ];
    (
        select(Kind::ALL),
        select(&[0, 7, u32::MAX]),
        select(&TEXTS),
        time,
        0..1000i64,
        0..4u8,
        vec(value, 0..18),
    )
}

fn encode(all: &[Parts]) -> Vec<u8> {
    let mut encoder = Encoder::default();
    for &(kind, id, name, start, ns, flags, ref values) in all {
        encoder.add(&Event {
            kind: kind as u8,
            pid: id,
            tid: !id,
            name,
            start,
            end: start.wrapping_add(ns),
            flags,
            values,
        });
    }
    encoder.take().0
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn events_come_back_as_they_were(all in vec(parts(any::<i64>()), 0..30)) {
        let (plain, mut found) = (encode(&all), Vec::new());
        let payload = Payload::parse(&plain).unwrap();
        let text = |id: u32| *TEXTS.iter().find(|&&text| text == payload.texts[id as usize]).unwrap();
        payload.each(false, |event| {
            let values = event.values.iter().map(|value| match *value {
                Value::Unknown => Value::Unknown,
                Value::Integer(number) => Value::Integer(number),
                Value::Real(number) => Value::Real(number),
                Value::Text(id) => Value::Text(text(id)),
            });
            let (kind, ns) = (Kind::of(event.kind).unwrap(), event.end.wrapping_sub(event.start));
            found.push((kind, !event.tid & event.pid, text(event.name), event.start, ns, event.flags, values.collect()));
        }).unwrap();
        prop_assert_eq!(found, all);
    }

    #[test]
    fn any_values_give_events_and_changed_bytes_no_panic(
        all in vec(parts(0..1i64 << 61), 1..30),
        changes in vec((any::<Index>(), any::<u8>()), 1..5),
    ) {
        let mut plain = encode(&all);
        let (events, _) = read_everything(&sealed_events(&plain)).unwrap();
        prop_assert!(events >= all.iter().filter(|(kind, ..)| (*kind as u8) < Kind::Counter as u8).count());
        changes.iter().for_each(|(at, byte)| *at.get_mut(&mut plain) = *byte);
        read_everything(&sealed_events(&plain));
    }
}

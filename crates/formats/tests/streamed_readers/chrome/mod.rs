mod random;
mod reference;

use proptest::prelude::*;
use proptest::sample::Index;
use wakeline_formats::streamed::Streamed::Chrome;
use wakeline_model::Kind;

use crate::damage::{apply, edit, edits};
use crate::read_everything::{ROOMY, Seen, read_everything};
use crate::room;
use random::{Trace, trace};

/// Those that one event makes by itself.
fn whole_events(trace: &Trace) -> Vec<Seen> {
    let mut all = reference::read(&trace.text());
    all.retain(|seen| matches!(seen.kind, Kind::Kernel | Kind::Memcpy | Kind::CudaApi));
    all
}

proptest! {
    #![proptest_config(crate::seeded(300))]

    #[test]
    fn sound_traces_equal_the_reference_however_they_are_cut(trace in trace(), room in room()) {
        let found = read_everything(Chrome, &trace.text(), room).unwrap();
        prop_assert_eq!(found.events, reference::read(&trace.text()));
        prop_assert_eq!(found.warnings, [""; 0]);
    }

    #[test]
    fn damage_gives_one_outcome_however_the_trace_is_cut(
        trace in trace(), edits in edits(), room in room(),
    ) {
        let mut text = trace.text();
        apply(&edits, &mut text);
        prop_assert_eq!(read_everything(Chrome, &text, room), read_everything(Chrome, &text, ROOMY));
    }

    #[test]
    fn a_damaged_event_costs_no_other(mut trace in trace(), which: Index, edit in edit()) {
        let (at, mut others) = (which.index(trace.1.len()), trace.clone());
        others.1.remove(at);
        apply(&[edit], &mut trace.1[at]);
        let found = read_everything(Chrome, &trace.text(), ROOMY).unwrap();
        for seen in whole_events(&others) {
            // A damaged pid is a second process, which the GPU may then be given to.
            let is_it = |other: &Seen| Seen { place: seen.place, ..other.clone() } == seen;
            prop_assert!(found.events.iter().any(is_it), "{seen:?}");
        }
    }

    #[test]
    fn a_cut_keeps_the_events_before_it_and_is_told(mut trace in trace(), last: Index, at: Index) {
        let kept = 1 + last.index(trace.1.len() - 1);
        let (rest, tail) = (trace.1.split_off(kept), trace.2);
        let mut text = Trace(trace.0, trace.1.clone(), ",").text();
        text.extend(&rest[0][..at.index(rest[0].len())]);
        let found = read_everything(Chrome, &text, ROOMY).unwrap();
        let expected = whole_events(&Trace(trace.0, trace.1, tail));
        prop_assert!(expected.iter().all(|seen| found.events.contains(seen)));
        // After damage, a list of objects in `args` can pass for the last events and their end.
        let has_list = rest[0].windows(3).any(|part| part == b"\"x\"");
        let told = if has_list { "/trace" } else { "cut short" };
        prop_assert!(found.warnings[0].contains(told), "{:?}", found.warnings);
    }
}

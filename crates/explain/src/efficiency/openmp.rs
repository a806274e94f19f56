//! When the threads of an OpenMP program do the program's own work.

use rustc_hash::FxHashMap;
use wakeline_model::TrackId;
use wakeline_model::detail::OPENMP_CONSTRUCTS;

use crate::{Construct, Cover, Span};

/// By thread, within `whole`. The innermost construct decides. Outside any, a thread works if it
/// starts parallel regions from there, and is a worker that waits if it does not.
pub fn working(constructs: &[Construct], whole: Span) -> FxHashMap<TrackId, Cover> {
    let mut by_thread = FxHashMap::<_, Vec<_>>::default();
    for construct in constructs {
        let name = OPENMP_CONSTRUCTS[construct.index as usize];
        // Locks are held across other constructs, and change nothing about them.
        if name != "Critical section" {
            by_thread.entry(construct.thread).or_default().push((construct.span, name));
        }
    }
    by_thread.into_iter().map(|(thread, own)| (thread, of_thread(&own, whole))).collect()
}

fn of_thread(constructs: &[(Span, &str)], whole: Span) -> Cover {
    let is_worker = constructs.first().is_some_and(|&(_, name)| name == "Task");
    let (mut open, mut reached, mut spans) =
        (vec![(whole.end, !is_worker)], whole.start, Vec::new());
    let last = (Span::new(whole.end, whole.end), "");
    for &(span, name) in constructs.iter().chain([&last]) {
        while let Some(&(end, works)) = open.last() {
            let until = end.min(span.start).max(reached);
            spans.extend(works.then(|| Span::new(reached, until)));
            reached = until;
            if end > span.start {
                break;
            }
            open.pop();
        }
        // What a region spends outside its tasks goes to starting and joining its threads.
        open.push((span.end, matches!(name, "Task" | "Workshare" | "Master")));
    }
    spans.into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_innermost_construct_decides() {
        let spans = |list: &[(i64, i64, &'static str)]| {
            let list: Vec<_> =
                list.iter().map(|&(from, to, name)| (Span::new(from, to), name)).collect();
            let cover = of_thread(&list, Span::new(0, 100));
            cover.spans().iter().map(|span| (span.start, span.end)).collect::<Vec<_>>()
        };
        let inner = [(20, 80, "Task"), (40, 80, "Sync region"), (50, 60, "Task")];
        assert_eq!(spans(&inner), [(20, 40), (50, 60)]);
        let primary = [&[(10, 90, "Parallel")][..], &inner].concat();
        assert_eq!(spans(&primary), [(0, 10), (20, 40), (50, 60), (90, 100)]);
    }
}

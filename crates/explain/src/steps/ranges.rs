//! Iterations from NVTX ranges.

use rustc_hash::FxHashMap;
use wakeline_model::NameId;

use super::{Anchor, Steps, regular_share};
use crate::patterns::{family, family_key, is_like};
use crate::robust::{median, share};
use crate::{Capture, Events, Range, Span};

/// A range with this much less work than the others is cut off by the capture.
const WHOLE: f64 = 0.9;

fn families<'a>(capture: &Capture, ranges: &'a [Range]) -> FxHashMap<u64, Vec<&'a Range>> {
    let mut all = FxHashMap::<_, Vec<_>>::default();
    for range in ranges {
        all.entry(family_key(capture.text(range.name))).or_default().push(range);
    }
    all
}

/// The outermost, less those that are tiny beside the ones in which the time goes.
fn instances(mut ranges: Vec<&Range>) -> Vec<&Range> {
    ranges.dedup_by(|next, kept| next.span.start < kept.span.end);
    let mut lengths: Vec<_> =
        ranges.iter().filter(|r| !r.is_unfinished).map(|r| r.span.ns()).collect();
    lengths.sort_unstable();
    // One long warm-up or stall must not make all others tiny.
    lengths.truncate(lengths.len().saturating_sub(2).max(1));
    let (half, mut sum) = (lengths.iter().sum::<i64>() / 2, 0);
    let usual = lengths.into_iter().find(|length| {
        sum += length;
        sum >= half
    });
    let last = ranges.last().map(|range| range.span);
    ranges.retain(|range| {
        Some(range.span) == last && range.is_unfinished
            || range.span.ns() >= usual.unwrap_or(0) / 20
    });
    ranges
}

pub fn choose(
    capture: &Capture,
    events: &Events,
    activity: Span,
    wanted: Option<&str>,
) -> Option<Anchor> {
    if let Some(text) = wanted {
        let named =
            |fits: &dyn Fn(&str) -> bool| events.ranges.iter().find(|r| fits(capture.text(r.name)));
        let exact = named(&|name| name == text);
        let range = exact.or_else(|| named(&|name| is_like(text, name)))?;
        let family = family_key(capture.text(range.name));
        return Some(Anchor::Range {
            family,
            exact: exact.map(|range| range.name),
            label: text.into(),
        });
    }
    // PyTorch's profiler marks the steps itself, also if it records only one.
    let mut marked = events.ranges.iter().map(|range| capture.text(range.name));
    if let Some(text) = marked.find(|text| text.starts_with("ProfilerStep#")) {
        return Some(Anchor::Range { family: family_key(text), exact: None, label: family(text) });
    }
    let candidate = |(key, ranges): (u64, Vec<&Range>)| {
        let ranges = instances(ranges);
        let text = capture.text(ranges.first()?.name);
        let is_called_so =
            ["step", "iter"].iter().any(|word| text.to_ascii_lowercase().contains(word));
        let periods: Vec<_> =
            ranges.windows(2).map(|pair| pair[1].span.start - pair[0].span.start).collect();
        let finished = ranges.iter().filter(|range| !range.is_unfinished);
        let reach = Span::new(ranges[0].span.start, ranges[ranges.len() - 1].span.end).ns();
        let covered = share(
            finished.map(|range| range.span.ns()).sum::<i64>(),
            reach.max(activity.ns() / 4),
        )?;
        let launches_most = || {
            let during = ranges[0].span.start..ranges[ranges.len() - 1].span.end;
            events.work.iter().filter(|work| during.contains(&work.launched)).count() * 2
                > events.work.len()
        };
        let fits = match is_called_so {
            true => ranges.len() >= 2 && (reach >= activity.ns() / 20 || launches_most()),
            false => {
                ranges.len() >= 3 && covered >= 0.4 && regular_share(&periods, 0.4, |_| 1) >= 0.7
            }
        };
        let is_one_name = ranges.iter().all(|range| range.name == ranges[0].name);
        let label = if is_one_name { text.into() } else { family(text) };
        fits.then_some((covered * if is_called_so { 2.0 } else { 1.0 }, ranges.len(), label, key))
    };
    let mut all: Vec<_> =
        families(capture, &events.ranges).into_iter().filter_map(candidate).collect();
    let best = all.iter().map(|&(merit, ..)| merit).reduce(f64::max)?;
    // Layers and micro-batches cover as much as the step around them.
    all.retain(|&(merit, ..)| merit >= best * 0.7);
    all.sort_by(|a, b| a.1.cmp(&b.1).then(b.0.total_cmp(&a.0)).then_with(|| a.2.cmp(&b.2)));
    all.into_iter().next().map(|(_, _, label, family)| Anchor::Range { family, exact: None, label })
}

/// The host runs ahead of the GPU, so a step begins when the work of the one before is done.
pub fn cut(
    capture: &Capture,
    rank: usize,
    events: &Events,
    (family, exact): (u64, Option<NameId>),
) -> Steps {
    let is_one = |range: &&Range| match exact {
        Some(name) => range.name == name,
        None => family_key(capture.text(range.name)) == family,
    };
    let ranges = instances(events.ranges.iter().filter(is_one).collect());
    let Some(last) = ranges.last() else { return Steps::default() };
    let mut done: Vec<_> = events.work.iter().map(|work| (work.launched, work.span.end)).collect();
    done.extend(events.mpi.iter().map(|row| (row.event.start, i64::MIN)));
    done.sort();
    (1..done.len()).for_each(|at| done[at].1 = done[at].1.max(done[at - 1].1));
    let issued = |time: i64| done.partition_point(|&(launched, _)| launched < time);
    let bound = |time: i64| done[..issued(time)].last().map_or(time, |&(_, end)| end.max(time));

    let starts: Vec<_> =
        ranges.iter().map(|range| range.span.start).chain([last.span.end]).collect();
    let amount = |range: &Range| (issued(range.span.end) - issued(range.span.start)) as i64;
    let usual_amount = median(ranges.iter().map(|range| amount(range))).unwrap_or(0) as f64;
    let usual_ns = median(ranges.iter().map(|range| range.span.ns())).unwrap_or(0) as f64;
    let activity = capture.activity[rank].unwrap_or_default();
    let mut steps = Steps::default();
    for (index, range) in ranges.iter().enumerate() {
        let is_outer = index == 0 || index + 1 == ranges.len();
        let touches_edge = range.span.start == activity.start || range.span.end == activity.end;
        let is_short = (amount(range) as f64) < usual_amount * WHOLE
            || (touches_edge && (range.span.ns() as f64) < usual_ns * 0.75);
        if range.is_unfinished || (is_outer && is_short) {
            steps.partial += 1;
        } else {
            steps.whole.push(Span::new(bound(starts[index]), bound(starts[index + 1])));
        }
    }
    // Ranges may only mark a point of each step, and then nothing ends the last one.
    let usual = median(steps.whole.iter().map(|step| step.ns())).unwrap_or(0);
    steps.partial += usize::from(steps.whole.pop_if(|step| step.ns() < usual / 2).is_some());
    steps
}

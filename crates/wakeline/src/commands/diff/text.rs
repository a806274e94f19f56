//! A comparison for people.

use wakeline_explain::diff::{
    Breakdown, Change, Diff, Distribution, Gate, Kind, Outcome, Shift, Side, Verdict, signed,
    signed_percent,
};
use wakeline_model::text::{grouped, one_line};
use wakeline_render::shorten;

use crate::commands::efficiency::text::{columns, or_unknown};
use crate::console::{self, paragraph};
use crate::words::{counted, duration};

/// What three times and their gaps take of a line.
const NUMBERS_WIDTH: usize = 38;
/// Beyond this many, the values of a fact are counted.
const MAX_VALUES: usize = 3;
/// A row whose change is a smaller share of the largest goes with the others.
const NEGLIGIBLE: f64 = 0.01;
/// A shift is shown if it makes this share of the time.
const MATTERS: f64 = 0.005;

type Row = (String, Vec<String>);

pub fn render(diff: &Diff, gate: Option<&Gate>, top: usize) -> String {
    let mut text = paragraph(&diff.summary.join(" "), "") + "\n";
    text.extend([("A", &diff.a), ("B", &diff.b)].map(|(letter, own)| side(letter, own)));
    let mut rows = vec![("".into(), ["A", "B", "Change"].map(String::from).into())];
    rows.push(total("Wall time", &diff.wall.total));
    rows.extend(
        diff.step.iter().map(|step| total(&format!("Per {}", diff.step_noun()), &step.total)),
    );
    rows.extend((diff.a.rank != diff.b.rank).then(|| total("Outside communication", &diff.own)));
    let (view, per) = diff.telling();
    rows.extend(breakdown(view, &per, top));
    let tables = [columns(&rows), workers(diff, top), shifts(diff, top), facts(diff)];
    text.extend(tables.iter().filter(|table| !table.is_empty()).map(|table| format!("\n{table}")));
    let notes = diff.notes.iter().map(|note| format!("note: {note}"));
    let foot: String = notes.chain(gate.map(verdict)).map(|line| paragraph(&line, "")).collect();
    if foot.is_empty() { text } else { format!("{text}\n{foot}") }
}

/// The checks with this outcome in words, if there are any.
pub fn checks(gate: &Gate, outcome: Outcome) -> Option<String> {
    let own = gate.checks.iter().filter(|check| check.outcome == outcome);
    let own: Vec<_> =
        own.map(|one| format!("{} {}", one.measure.label(), signed_percent(one.change))).collect();
    let (verb, limit) =
        (if own.len() == 1 { "is" } else { "are" }, (gate.limit * 1e8).round() / 1e6);
    let place = if outcome == Outcome::Within { "within" } else { "above" };
    (!own.is_empty()).then(|| format!("{} {verb} {place} the limit of {limit}%", own.join(" and ")))
}

fn verdict(gate: &Gate) -> String {
    let doubt = checks(gate, Outcome::Inconclusive).map(|text| text + ", but may be noise");
    let all = [checks(gate, Outcome::Above), doubt, checks(gate, Outcome::Within)];
    let all: Vec<_> = all.into_iter().flatten().collect();
    format!("{}: {}.", if gate.passed { "PASS" } else { "FAIL" }, all.join("; "))
}

fn side(letter: &str, side: &Side) -> String {
    let mut parts = vec![match side.runs.len() {
        1 => side.runs[0].clone(),
        count => format!("the mean of {count} runs, {} and others", side.runs[0]),
    }];
    parts.extend(side.rank.map(|rank| format!("rank {rank}")));
    parts.extend(side.range.as_ref().map(|range| format!("range `{range}`")));
    if let Some(steps) = &side.steps {
        let count = side.step_count();
        let plural = if count == "1" { "" } else { "s" };
        parts.push(match steps.source {
            "range" => format!("{count} instance{plural}"),
            _ => format!("{count} whole step{plural} of `{}`", shorten(&steps.name, 40)),
        });
        parts.extend(
            (steps.warm_up > 0).then(|| format!("{} as warm-up", grouped(steps.warm_up as u64))),
        );
        parts.extend((steps.partial > 0).then(|| format!("{} partial", steps.partial)));
    }
    paragraph(&format!("{letter}: {}", parts.join(", ")), "")
}

fn label(text: &str, taken: usize) -> String {
    let room = console::width().min(120).saturating_sub(taken + 2).max(20);
    format!("  {}", shorten(&one_line(text), room))
}

fn times(a_ns: i64, b_ns: i64) -> Vec<String> {
    vec![duration(a_ns), duration(b_ns), signed(b_ns - a_ns)]
}

fn total(name: &str, change: &Change) -> Row {
    let mut cells = times(change.a_ns, change.b_ns);
    cells.push(signed_percent(change.change));
    (name.into(), cells)
}

fn breakdown(view: &Breakdown, per: &str, top: usize) -> Vec<Row> {
    let least = view.parts.first().map_or(0, |part| part.change_ns.abs()) as f64 * NEGLIGIBLE;
    let section = |title: &str, all: Vec<(String, i64, i64)>, top: usize| {
        let shown =
            all.iter().take(top).take_while(|(_, a, b)| a.abs_diff(*b) as f64 > least).count();
        let shown = if shown + 1 == all.len() && shown > 0 { all.len() } else { shown };
        let mut rows = vec![(format!("By {title}{}", per.replacen(' ', ", ", 1)), Vec::new())];
        rows.extend(
            all[..shown].iter().map(|(name, a, b)| (label(name, NUMBERS_WIDTH + 9), times(*a, *b))),
        );
        let (a, b) = all[shown..].iter().fold((0, 0), |(x, y), (_, a, b)| (x + a, y + b));
        rows.extend(
            (shown < all.len())
                .then(|| (format!("  {}", counted(all.len() - shown, "other")), times(a, b))),
        );
        if shown == 0 { Vec::new() } else { rows }
    };
    let kinds = view.kinds.iter().map(|part| (part.name.clone(), part.a_ns, part.b_ns));
    let parts = view.parts.iter().map(|part| (part.label(), part.a_ns, part.b_ns));
    let phases = view.phases.iter().map(|phase| (phase.label(), phase.a_ns, phase.b_ns));
    [
        section("kind", kinds.collect(), top),
        section("name", parts.collect(), top),
        section("phase", phases.collect(), top),
    ]
    .concat()
}

fn workers(diff: &Diff, top: usize) -> String {
    let (all, mut rows) = (&diff.workers, Vec::new());
    let odd = all.iter().take_while(|worker| worker.stands_out.is_some()).count();
    let changes = |one: &wakeline_explain::diff::WorkerChange| {
        let idle = one.own.change_ns - one.busy.change_ns;
        [one.busy.change_ns, idle, one.waiting.change_ns, one.transfer.change_ns]
    };
    if all.len() < 2 || all.iter().all(|worker| changes(worker) == [0; 4]) {
        return String::new();
    }
    let noun = if all[0].device.is_some() { "GPU" } else { "rank" };
    let per = diff.per_step().replacen(' ', ", ", 1);
    let titles = ["Busy", "Idle", "Waiting", "Transfer"].map(String::from);
    rows.push((format!("Change by {noun}{per}"), titles.into()));
    let shown = if all.len() <= top { all.len() } else { odd.min(top) };
    for worker in &all[..shown] {
        let mark = if worker.stands_out.is_some() { " *" } else { "" };
        rows.push((label(&worker.label(), 54) + mark, changes(worker).map(signed).into()));
    }
    for (rest, what) in [
        (&all[shown..odd.max(shown)], " more *"),
        (&all[odd.max(shown)..], " that do not stand out"),
    ] {
        let mean = |at: usize| {
            rest.iter().map(|one| i128::from(changes(one)[at])).sum::<i128>() / rest.len() as i128
        };
        let cells = || (0..4).map(|at| signed(mean(at) as i64)).collect();
        rows.extend(
            (!rest.is_empty())
                .then(|| (format!("  mean of {}{what}", grouped(rest.len() as u64)), cells())),
        );
    }
    columns(&rows)
}

fn shifts(diff: &Diff, top: usize) -> String {
    let least = diff.wall.total.a_ns.min(diff.wall.total.b_ns) as f64 * MATTERS;
    let is_shown = |shift: &&Shift| {
        shift.shape_changed == Some(true)
            || (shift.verdict == Verdict::Real && shift.effect_ns.abs() as f64 >= least)
    };
    let mut shown: Vec<_> = diff.shifts.iter().filter(is_shown).collect();
    // A call that waits for the GPU only mirrors the kernels.
    shown.sort_by_key(|shift| shift.kind == Kind::Call);
    let titles = ["Median A", "Median B", "p99 A", "p99 B"].map(String::from);
    let mut rows = vec![("Shifts in duration".to_owned(), titles.into())];
    let mut shapes = String::new();
    for shift in shown.iter().take(top) {
        let both = |of: fn(&Distribution) -> i64| {
            [&shift.a, &shift.b].map(|own| or_unknown(own.as_ref().map(of), duration))
        };
        rows.push((
            label(&shift.name, 48),
            [both(|own| own.median_ns), both(|own| own.p99_ns)].concat(),
        ));
        if let Some([a, b]) = shift.launches() {
            shapes += &format!("{}\n    A: {a}\n    B: {b}\n", label(&shift.name, 0));
        }
    }
    rows.extend(
        (shown.len() > top).then(|| (format!("  and {} more", shown.len() - top), Vec::new())),
    );
    match (shown.is_empty(), shapes.is_empty()) {
        (true, _) => String::new(),
        (_, true) => columns(&rows),
        _ => format!("{}Launch shapes\n{shapes}", columns(&rows)),
    }
}

fn facts(diff: &Diff) -> String {
    let list = |own: &[String], other: &[String]| {
        // Of many, those that the other side lacks tell the most.
        let mut values: Vec<_> = own.iter().map(String::as_str).collect();
        values.sort_by_key(|value| {
            own.len() > MAX_VALUES && other.iter().any(|known| known == value)
        });
        match values.len().checked_sub(MAX_VALUES) {
            Some(more @ 1..) => format!("{} and {more} more", values[..MAX_VALUES].join(", ")),
            _ => values.join(", "),
        }
    };
    let line = |fact: &wakeline_explain::diff::Fact| {
        let (a, b) = fact.a.as_ref().zip(fact.b.as_ref()).filter(|(a, b)| a != b)?;
        Some(paragraph(&format!("{}: {} -> {}", fact.label, list(a, b), list(b, a)), "  "))
    };
    let lines: String = diff.facts.iter().filter_map(line).collect();
    if lines.is_empty() {
        "The recorded hardware and versions are the same.\n".into()
    } else {
        format!("Hardware and versions\n{lines}")
    }
}

//! The tree of ranges and the work that they own, by comparing every pair.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use proptest::collection::vec;
use proptest::sample::select;

use super::*;

type Thread = (i64, i64);

#[derive(Clone, Debug)]
struct Range {
    thread: Thread,
    domain: i64,
    is_pushed: bool,
    span: Span,
}

#[derive(Clone, Debug)]
struct Launch {
    thread: Thread,
    call: Span,
    run: Span,
    /// `None` for a memset.
    kernel: Option<&'static str>,
}

#[derive(Debug)]
struct Job {
    ranges: Vec<Range>,
    launches: Vec<Launch>,
}

fn job() -> impl Strategy<Value = Job> {
    let thread = || select(&[(100, 100), (100, 100), (100, 101), (200, 100)][..]);
    let range = (thread(), select(&[0, 0, 1][..]), prop::bool::weighted(0.8), span(25))
        .prop_map(|(thread, domain, is_pushed, span)| Range { thread, domain, is_pushed, span });
    let launch = (thread(), span(4), span(30), select(&[Some("x"), Some("y"), None][..]))
        .prop_map(|(thread, call, run, kernel)| Launch { thread, call, run, kernel });
    (vec(range, 1..40), vec(launch, 1..20)).prop_map(|(ranges, launches)| Job { ranges, launches })
}

fn holds(outer: &Span, inner: &Span) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

impl Range {
    /// Equal spans get equal names, because either may be the other's parent.
    fn text(&self) -> &'static str {
        ["a", "b", "c"][(self.span.start + self.span.end) as usize % 3]
    }

    fn name(&self) -> String {
        format!("{}:{}", ["", "lib"][self.domain as usize], self.text())
    }

    fn label(&self) -> String {
        format!("{},{}", self.name(), if self.is_pushed { "PushPop" } else { "StartEnd" })
    }

    fn owns(&self, launch: &Launch) -> bool {
        self.thread == launch.thread && holds(&self.span, &launch.call)
    }
}

impl Job {
    fn run(&self, report: &str) -> Table {
        stats(report, |e| {
            e.domain(1, "lib").on_thread(200, 100).domain(1, "lib");
            for range in &self.ranges {
                let add = if range.is_pushed { Export::range } else { Export::start_end_range };
                e.on_thread(range.thread.0, range.thread.1);
                add(e, range.span.clone(), range.text()).with("domainId", range.domain);
            }
            for (id, Launch { thread, call, run, kernel }) in (1..).zip(self.launches.clone()) {
                e.on_thread(thread.0, thread.1).cuda_call(call, "cuLaunch", id);
                match kernel {
                    Some(name) => e.kernel(run, name, id),
                    None => e.memset(run, 8, id),
                };
            }
        })
    }

    /// Of two that cross, the one that starts later is taken as the inner.
    fn parent(&self, index: usize) -> Option<usize> {
        let all = &self.ranges;
        let depth = |&at: &usize| (all[at].span.start, Reverse(all[at].span.end), at);
        let family = |at: usize| (all[at].thread, all[at].domain, all[at].is_pushed);
        let around = (0..all.len()).filter(|at| all[*at].is_pushed && depth(at) < depth(&index));
        let around = around.filter(|&at| holds(&all[at].span, &all[index].span));
        around.filter(|&at| family(at) == family(index)).max_by_key(depth)
    }

    fn level(&self, index: usize) -> i64 {
        self.parent(index).map_or(0, |parent| self.level(parent) + 1)
    }

    /// The duration of each child.
    fn children(&self, index: usize) -> Vec<i64> {
        let children = (0..self.ranges.len()).filter(|&at| self.parent(at) == Some(index));
        children.map(|at| length(&self.ranges[at].span)).collect()
    }
}

/// Mean, median, least, most and deviation.
fn statistics(values: &[i64]) -> String {
    let values = sorted(values.iter().copied());
    let (size, sum) = (values.len(), values.iter().sum::<i64>());
    let count = size as i64;
    let scatter = count * values.iter().map(|value| value * value).sum::<i64>() - sum * sum;
    let is_reached =
        |t: &i64| count > 1 && (2 * t - 1).pow(2) * count * (count - 1) <= 400 * scatter;
    let deviation = tenths((1..).take_while(is_reached).last().unwrap_or(0), 10);
    let median = tenths(values[(size - 1) / 2] + values[size / 2], 2);
    format!("{},{median},{},{},{deviation}", tenths(sum, count), values[0], values[size - 1])
}

fn pushpop_trace(job: &Job) -> Vec<String> {
    let pushed = job.ranges.iter().enumerate().filter(|(_, range)| range.is_pushed);
    sorted(pushed.map(|(index, range @ Range { thread: (pid, tid), span, .. })| {
        let (name, level, children) = (range.name(), job.level(index), job.children(index));
        let (count, time) = (children.len(), children.iter().sum::<i64>());
        format!("{},{},{name},{pid},{tid},{level},{count},{time}", span.start, span.end)
    }))
}

fn projection_sum(job: &Job) -> Vec<String> {
    let mut groups = BTreeMap::<_, Vec<[i64; 5]>>::new();
    for (index, range) in job.ranges.iter().enumerate() {
        let runs = || job.launches.iter().filter(|l| range.owns(l)).map(|launch| &launch.run);
        let Some(start) = runs().map(|run| run.start).min() else { continue };
        let projected = runs().map(|run| run.end).max().unwrap() - start;
        let (owned, children) = (runs().count() as i64, job.children(index).len() as i64);
        let cells = [projected, length(&range.span), owned, job.level(index), children];
        groups.entry(range.label()).or_default().push(cells);
    }
    let row = |(label, instances): (String, Vec<[i64; 5]>)| {
        let column = |at: usize| instances.iter().map(|cells| cells[at]).collect::<Vec<_>>();
        let [projected, own, owned] = [0, 1, 2].map(|at| column(at).iter().sum::<i64>());
        let (count, spread) = (instances.len() as i64, statistics(&column(0)));
        let means = [2, 3, 4].map(|at| tenths(column(at).iter().sum(), count)).join(",");
        (Reverse(projected), format!("{label},{projected},{own},{count},{spread},{owned},{means}"))
    };
    sorted(groups.into_iter().map(row)).into_iter().map(|(_, row)| row).collect()
}

fn kernel_sum(job: &Job) -> Vec<String> {
    let mut groups = BTreeMap::<_, (BTreeSet<usize>, Vec<i64>)>::new();
    for launch in &job.launches {
        let Some(kernel) = launch.kernel else { continue };
        let owners = (0..job.ranges.len()).filter(|&at| job.ranges[at].owns(launch));
        let mut owners: Vec<_> = owners.map(Some).collect();
        owners.resize(owners.len().max(1), None);
        for owner in owners {
            let label = owner.map_or(",".to_owned(), |at| job.ranges[at].label());
            let (instances, times) = groups.entry((label, launch.thread, kernel)).or_default();
            instances.extend(owner);
            times.push(length(&launch.run));
        }
    }
    let rows = groups.into_iter().map(|((label, (pid, tid), kernel), (instances, times))| {
        let (total, spread) = (times.iter().sum::<i64>(), statistics(&times));
        let (place, counts) = (format!("{label},{pid},{tid}"), (instances.len(), times.len()));
        let row = format!("{place},{},{},{total},{spread},{kernel}", counts.0, counts.1);
        (place, Reverse(total), kernel, row)
    });
    sorted(rows).into_iter().map(|(.., row)| row).collect()
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn nvtx_pushpop_trace_equals_the_model(job in job()) {
        let table = job.run("nvtx_pushpop_trace");
        let rows = table.pick_sorted("Start,End,Name,PID,TID,Lvl,NumChild,DurChild");
        prop_assert_eq!(rows, pushpop_trace(&job));
        prop_assert!(table.numbers("Start").is_sorted());
    }

    #[test]
    fn nvtx_gpu_proj_sum_equals_the_model(job in job()) {
        job.run("nvtx_gpu_proj_sum").has_rows(&projection_sum(&job));
    }

    #[test]
    fn nvtx_kern_sum_equals_the_model(job in job()) {
        job.run("nvtx_kern_sum").has_rows(&kernel_sum(&job));
    }
}

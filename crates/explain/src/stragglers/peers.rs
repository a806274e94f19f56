//! Which workers should take equally long. The stages of a pipeline need not.

use super::workers::{Table, Worker};

/// Indexes into the table's workers.
pub type Class = Vec<usize>;

/// How many kernels of a typical step one has and the other lacks, of how many.
fn distance(a: &Worker, b: &Worker) -> (i64, i64) {
    let count = |worker: &Worker, name: u32| {
        let found = worker.kernels.binary_search_by_key(&name, |&(name, _)| name.0);
        found.map_or(0, |at| worker.kernels[at].1)
    };
    let beyond = |a: &Worker, b| {
        a.kernels.iter().map(|&(name, own)| (own - count(b, name.0)).max(0)).sum::<i64>()
    };
    (beyond(a, b) + beyond(b, a), a.kernels.iter().map(|&(_, own)| own).sum())
}

pub fn is_pipeline(table: &Table) -> bool {
    let exchanges =
        |worker: &Worker| worker.steps.iter().flatten().any(|spent| spent.in_pipeline > 0);
    let kinds =
        [true, false].map(|leads| table.workers.iter().any(|w| exchanges(w) && w.leads == leads));
    kinds == [true, true]
}

/// In order of their first workers.
pub fn classes(table: &Table) -> Vec<Class> {
    let (workers, has_stages) = (&table.workers, is_pipeline(table));
    let are_alike = |a: &Worker, b: &Worker| {
        let names =
            |worker: &Worker| worker.kernels.iter().map(|&(name, _)| name).collect::<Vec<_>>();
        let (differing, all) = if has_stages { distance(a, b) } else { (0, 0) };
        a.device.is_some() == b.device.is_some()
            && (!has_stages
                || (a.leads == b.leads && differing * 20 <= all && names(a) == names(b)))
    };
    let mut classes = Vec::<Class>::new();
    for (index, worker) in workers.iter().enumerate() {
        match classes.iter_mut().find(|class| are_alike(&workers[class[0]], worker)) {
            Some(class) => class.push(index),
            None => classes.push(vec![index]),
        }
    }
    // Where stages have several workers, one that is alone differs from its own stage.
    let (mut classes, alone): (Vec<_>, Vec<_>) =
        classes.into_iter().partition(|class| class.len() > 1);
    let stages = classes.len();
    for single in alone {
        let worker = &workers[single[0]];
        let fitting = classes[..stages].iter_mut().filter(|class| {
            // The ends of a pipeline have one neighbour, and work of their own.
            let other = &workers[class[0]];
            other.device.is_some() == worker.device.is_some()
                && other.exchanges.abs_diff(worker.exchanges) * 4 <= other.exchanges
        });
        let nearest = fitting.min_by_key(|class| distance(&workers[class[0]], worker).0);
        match nearest {
            Some(class) => class.extend(single),
            None => classes.push(single),
        }
    }
    classes.iter_mut().for_each(|class| class.sort_unstable());
    classes.sort_unstable();
    classes
}

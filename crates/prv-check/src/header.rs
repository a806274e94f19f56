//! The header and the communicator lines (rules 1 to 4 and 8), and the objects they declare.

use std::collections::HashSet;
use std::ops::Range;

use crate::breach::Breaches;
use crate::trace::{Communicator, Task, Trace};
use crate::{EXACT_LIMIT, decimal};

const MAX_OBJECTS: u64 = 65_535;

/// What records and communicators may refer to.
pub(crate) struct Header {
    /// Each application's place in `Trace::tasks`.
    applications: Vec<Range<usize>>,
    /// Each node's CPU numbers.
    cpus: Vec<Range<u64>>,
    communicators_declared: u64,
    communicators_seen: u64,
    communicator_ids: HashSet<(u64, u64)>,
}

impl Header {
    pub fn parse(line: &str, trace: &mut Trace, breaches: &mut Breaches) -> Option<Self> {
        let header = Self::parse_fields(line, trace, breaches);
        match header {
            Some(_) => check_objects(trace, breaches),
            None => {
                breaches.add(1, 1, format_args!("not a header: {line:.120}"));
                (trace.nodes, trace.tasks, trace.applications) = (Vec::new(), Vec::new(), 0);
            }
        }
        header
    }

    fn parse_fields(line: &str, trace: &mut Trace, breaches: &mut Breaches) -> Option<Self> {
        let (date, rest) = line.strip_prefix("#Paraver (")?.split_once("):")?;
        let shape: String =
            date.chars().map(|c| if c.is_ascii_digit() { '0' } else { c }).collect();
        if shape != "00/00/0000 at 00:00" {
            breaches.add(1, 1, format_args!("the date {date:?} is not dd/mm/yyyy at hh:mm"));
        }
        trace.date = date.to_owned();

        let mut fields = rest.splitn(4, ':');
        let end = fields.next()?;
        let (end, unit) = end.split_once('_').unwrap_or((end, ""));
        trace.end_time = decimal(end)?;
        if unit != "ns" {
            breaches.add(1, 1, "the end time lacks `_ns`");
        }
        if trace.end_time >= EXACT_LIMIT {
            breaches.add(10, 1, format_args!("the end time {end} is not below 2^53"));
        }
        trace.nodes = match fields.next()? {
            "0" => Vec::new(),
            nodes => counted_list(nodes.strip_suffix(')')?, decimal)?,
        };

        let count = fields.next()?;
        let mut rest = fields.next().unwrap_or("");
        trace.applications = decimal(count)?;
        let mut applications = Vec::new();
        for index in 0..trace.applications {
            if index > 0 {
                // The format has a colon here, but published traces also have a comma.
                rest = rest.strip_prefix([':', ','])?;
            }
            let (list, after) = rest.split_once(')')?;
            let tasks = counted_list(list, |task| {
                let (threads, node) = task.split_once(':')?;
                Some(Task { threads: decimal(threads)?, node: decimal(node)? })
            })?;
            if tasks.is_empty() {
                breaches.add(2, 1, format_args!("application {} has no task", index + 1));
            }
            applications.push(trace.tasks.len()..trace.tasks.len() + tasks.len());
            trace.tasks.extend(tasks);
            rest = after;
        }
        let communicators_declared =
            if rest.is_empty() { 0 } else { decimal(rest.strip_prefix(',')?)? };

        let cpus = trace.nodes.iter().scan(1, |next, &count| {
            let first = *next;
            *next += u64::from(count);
            Some(first..*next)
        });
        Some(Self {
            applications,
            cpus: cpus.collect(),
            communicators_declared,
            communicators_seen: 0,
            communicator_ids: HashSet::new(),
        })
    }

    /// The index in `Trace::tasks` of an application's task.
    pub fn task_index(&self, application: u64, task: u64) -> Option<usize> {
        let from_zero = |number: u64| usize::try_from(number.checked_sub(1)?).ok();
        self.applications.get(from_zero(application)?)?.clone().nth(from_zero(task)?)
    }

    pub fn node_has_cpu(&self, node: u32, cpu: u64) -> bool {
        let cpus = (node as usize).checked_sub(1).and_then(|index| self.cpus.get(index));
        cpus.is_some_and(|cpus| cpus.contains(&cpu))
    }

    /// Takes a `c:` or `i:` line.
    pub fn communicator(
        &mut self,
        number: u64,
        line: &str,
        trace: &mut Trace,
        breaches: &mut Breaches,
    ) {
        self.communicators_seen += 1;
        let fields: Option<Vec<u64>> = line.split(':').skip(1).map(decimal).collect();
        let Some(&[application, id, size, ref members @ ..]) = fields.as_deref() else {
            return breaches.add(9, number, format_args!("not a communicator: {line:.120}"));
        };
        if !self.communicator_ids.insert((application, id)) {
            breaches.add(4, number, format_args!("communicator {id} is declared twice"));
        }
        if line.starts_with('i') {
            return;
        }
        if size != members.len() as u64 {
            let found = members.len();
            breaches.add(4, number, format_args!("size {size}, but {found} members"));
        }
        let mut tasks = Vec::new();
        for &member in members {
            match self.task_index(application, member) {
                Some(index) => tasks.push(index as u32 + 1),
                None => breaches.add(4, number, format_args!("member {member} is not a task")),
            }
        }
        trace.communicators.push(Communicator { id, tasks });
    }

    pub fn finish(&self, breaches: &mut Breaches) {
        let (declared, seen) = (self.communicators_declared, self.communicators_seen);
        if declared != seen {
            breaches.add(4, 1, format_args!("{declared} communicators declared, {seen} follow"));
        }
    }
}

/// Parses `count(item,item`, whose closing bracket is already gone.
fn counted_list<T>(text: &str, item: impl Fn(&str) -> Option<T>) -> Option<Vec<T>> {
    let (count, items) = text.split_once('(')?;
    let items = match items {
        "" => Vec::new(),
        _ => items.split(',').map(item).collect::<Option<_>>()?,
    };
    (items.len() == decimal::<usize>(count)?).then_some(items)
}

fn check_objects(trace: &Trace, breaches: &mut Breaches) {
    if trace.applications == 0 {
        breaches.add(2, 1, "there is no application");
    }
    let nodes = trace.nodes.len();
    for (number, &Task { node, threads }) in (1..).zip(&trace.tasks) {
        if threads == 0 {
            breaches.add(2, 1, format_args!("task {number} has no thread"));
        }
        if nodes > 0 && !(1..=nodes).contains(&(node as usize)) {
            breaches.add(3, 1, format_args!("task {number} is on node {node} of {nodes}"));
        }
    }
    for level in ["THREAD", "TASK", "CPU"] {
        if let Some(count) = count_at(trace, level).filter(|&count| count > MAX_OBJECTS) {
            breaches.add(8, 1, format_args!("{count} objects at level {level}"));
        }
    }
}

/// How many objects the header declares at a level of the `.row`; `None` if it is silent.
pub(crate) fn count_at(trace: &Trace, level: &str) -> Option<u64> {
    let count = match level {
        "APPL" => trace.applications.into(),
        "TASK" => trace.tasks.len() as u64,
        "THREAD" => trace.tasks.iter().map(|task| u64::from(task.threads)).sum(),
        "NODE" => trace.nodes.len() as u64,
        "CPU" => trace.nodes.iter().map(|&cpus| u64::from(cpus)).sum(),
        _ => 0,
    };
    (count > 0).then_some(count)
}

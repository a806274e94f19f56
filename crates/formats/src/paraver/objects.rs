//! Nodes, tasks and threads: the header of the `.prv`, and the `.row` that names them.

use std::collections::BTreeMap;

use wakeline_model::text::grouped;
use wakeline_model::{Device, Gpu, Group, Job, ProcessKey, Row, RowKind, Task};

use super::notes::{Note, RowNote};
use super::pcf::readable;
use super::types::Fixed;
use super::{Style, Writer};

/// A default build of Paraver keeps object numbers in 16 bits.
const MAX_OBJECTS: usize = 65_535;

impl Writer<'_> {
    fn host_of(&self, task: &Task) -> usize {
        self.job.ranks[task.rank].host
    }

    /// The hosts that have tasks, each with their count.
    fn nodes(&self) -> BTreeMap<usize, usize> {
        let mut nodes = BTreeMap::new();
        self.timeline
            .tasks
            .iter()
            .for_each(|task| *nodes.entry(self.host_of(task)).or_default() += 1);
        nodes
    }

    fn thread_count(&self) -> usize {
        self.timeline.tasks.iter().map(|task| task.rows.len()).sum()
    }

    /// Exports do not say on which CPU an event ran, so a node gets one CPU for each task.
    pub fn header(&self) -> String {
        let start = jiff::Timestamp::from_nanosecond(self.job.start_utc_ns.unwrap_or(0).into());
        let date = start.unwrap_or_default().strftime("%d/%m/%Y at %H:%M");
        let nodes = self.nodes();
        let numbers: BTreeMap<_, _> = nodes.keys().copied().zip(1..).collect();
        let cpus: Vec<_> = nodes.values().map(usize::to_string).collect();
        let task = |task: &Task| format!("{}:{}", task.rows.len(), numbers[&self.host_of(task)]);
        let tasks: Vec<_> = self.timeline.tasks.iter().map(task).collect();
        // pertalde fails on some traces whose first record is later than 0.
        let origin = |value| format!("2:0:1:1:1:0:{}:{value}\n", Fixed::Origin.about().0);
        let origin = if self.timeline.is_cut { String::new() } else { origin(1) + &origin(0) };
        let communicators = &self.timeline.communicators;
        let count = communicators.len();
        let count = if count > 0 { format!(",{count}") } else { String::new() };
        let mut lines = String::new();
        for (Group { members, .. }, id) in communicators.iter().zip(1..) {
            lines += &format!("c:1:{id}:{}", members.len());
            members.iter().for_each(|(_, task)| lines += &format!(":{}", task + 1));
            lines.push('\n');
        }
        lines.extend(self.notes(&numbers).iter().map(Note::line));
        format!(
            "#Paraver ({date}):{}_ns:{}({}):1:{}({}){count}\n{lines}{origin}",
            self.timeline.last,
            cpus.len(),
            cpus.join(","),
            tasks.len(),
            tasks.join(",")
        )
    }

    /// `nodes` has each host's number.
    fn notes(&self, nodes: &BTreeMap<usize, u32>) -> Vec<Note> {
        let mut notes = vec![Note::Trace {
            start_utc_ns: self.job.start_utc_ns,
            capture_start_ns: self.job.capture_start_ns(),
        }];
        for (&host, &node) in nodes {
            for Device { number, gpu, .. } in &self.job.hosts[host].devices {
                let Gpu { name, uuid, bus, .. } = gpu.clone();
                notes.push(Note::Device { node, number: *number, name, uuid, bus });
            }
        }
        let row = |row: &Row| match row.kind {
            RowKind::Thread { tid, .. } => RowNote { tid: Some(tid), ..RowNote::default() },
            RowKind::Stream { ordinal, context, .. } => {
                RowNote { tid: None, ordinal: Some(ordinal), context: Some(context) }
            }
            RowKind::Migrations { ordinal, .. } => {
                RowNote { ordinal: Some(ordinal), ..RowNote::default() }
            }
            _ => RowNote::default(),
        };
        for (Task { rank, rows, mpi_twice }, task) in self.timeline.tasks.iter().zip(1..) {
            let (pid, rows) = (self.job.ranks[*rank].pid, rows.iter().map(row).collect());
            notes.push(Note::Task { task, pid, mpi_twice: *mpi_twice, rows });
        }
        for (Group { size, members }, id) in self.timeline.communicators.iter().zip(1..) {
            let ranks: Vec<_> = members.iter().map(|&(local, _)| local).collect();
            if !size.is_some_and(|size| (0..size).map(Some).eq(ranks.iter().copied())) {
                notes.push(Note::Communicator { id, size: *size, ranks });
            }
        }
        notes
    }

    pub fn row(&self) -> String {
        let (job, tasks) = (self.job, &self.timeline.tasks);
        let nodes = self.nodes().into_keys().map(|host| job.host_label(host)).collect();
        let ranks =
            tasks.iter().map(|task| format!("rank {}", job.ranks[task.rank].number)).collect();
        let threads = tasks.iter().enumerate().flat_map(|(number, task)| {
            (0..task.rows.len()).map(move |row| row_label(job, (number, task), row, self.style))
        });
        let levels: [(_, Vec<String>); 3] =
            [("NODE", nodes), ("TASK", ranks), ("THREAD", threads.collect())];
        let mut text = String::new();
        for (level, labels) in levels {
            text += &format!("LEVEL {level} SIZE {}\n", labels.len());
            for label in labels {
                // A name must not pass for a heading or a comment.
                let is_syntax = label.contains("LEVEL ") || label.trim_start().starts_with('#');
                let label = if is_syntax {
                    format!("'{}'", label.replace("LEVEL ", "LEVEL\\u{20}"))
                } else {
                    label
                };
                text += &readable(&label);
                text.push('\n');
            }
            text.push('\n');
        }
        text
    }

    pub fn warning(&self) -> Option<String> {
        let (tasks, threads) = (self.timeline.tasks.len(), self.thread_count());
        (threads > MAX_OBJECTS).then(|| {
            format!(
                "the trace has {} rows in {} tasks; above 65,535 Paraver needs a build with \
                 extended objects (--enable-extended-objects), or select less with --ranks or --types",
                grouped(threads as u64),
                grouped(tasks as u64)
            )
        })
    }
}

/// `number` and `index` count from 0.
pub fn row_label(job: &Job, (number, task): (usize, &Task), index: usize, style: &Style) -> String {
    let row = &task.rows[index];
    let object = format!("1.{}.{}", number + 1, index + 1);
    let helper = row.helper.map(|pid| {
        let name = job.sources[job.ranks[task.rank].source].process_names.get(&pid);
        match name.and_then(|path| path.rsplit(['/', '\\']).next()) {
            _ if pid == ProcessKey::NO_PID => "unknown process".into(),
            Some(name) => format!("{name} pid {pid}"),
            None => format!("pid {pid}"),
        }
    });
    let mut label = match (&row.kind, &helper) {
        (RowKind::Thread { .. }, Some(helper)) => format!("{helper} ({object})"),
        (RowKind::Thread { name: Some(name), .. }, _) if !style.hide_thread_names => {
            format!("{name} ({object})")
        }
        (RowKind::Thread { .. }, _) => format!("THREAD {object}"),
        (RowKind::UnknownThread, _) => "CUDA (thread unknown)".into(),
        (RowKind::Stream { device, stream, .. }, _) => format!("CUDA-D{device}.S{stream}"),
        (RowKind::Migrations { device, .. }, _) => format!("CUDA-D{device}.S0 (unified memory)"),
        (RowKind::Metrics { device }, _) => format!("Metrics GPU{device}"),
        (RowKind::Counters { label }, _) => label.clone(),
    };
    if let Some(helper) = helper.filter(|_| !matches!(row.kind, RowKind::Thread { .. })) {
        label += &format!(" ({helper})");
    }
    if row.lane > 0 {
        label += &format!(" (overlap {})", row.lane);
    }
    label
}

//! The columns of the process table.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};
use wakeline_gpu::{Device, Process, ProcessKind};

use crate::units::{self, known, percent};

#[derive(Clone, Copy)]
pub struct Row<'a> {
    /// The host's place in the list of hosts.
    pub node: usize,
    pub host: &'a str,
    pub device: &'a Device,
    pub process: &'a Process,
}

/// Names a row from one sample to the next.
pub type RowKey = (usize, u32, Option<u32>, u32);

impl Row<'_> {
    pub fn key(&self) -> RowKey {
        (self.node, self.device.index, self.process.instance, self.process.pid)
    }

    /// Whether its text holds every word, whatever the case.
    pub fn matches(&self, words: &str) -> bool {
        let Process { pid, user, command, job, container, idle, .. } = self.process;
        let idle = if *idle == Some(true) { "idle" } else { "" };
        let mut text = format!("{pid} {} {idle}", self.host);
        for part in [user, command, job, container].into_iter().flatten() {
            text.extend([" ", part]);
        }
        let text = text.to_lowercase();
        words.to_lowercase().split_whitespace().all(|word| match word.strip_prefix("gpu:") {
            Some(number) => number.is_empty() || number.parse() == Ok(self.device.index),
            None => text.contains(word),
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Column {
    Host,
    Pid,
    User,
    Gpu,
    Type,
    Utilization,
    Encoder,
    Decoder,
    Memory,
    Cpu,
    HostMemory,
    Job,
    Command,
}

use Column::*;

impl Column {
    pub const ALL: [Self; 13] = [
        Host,
        Pid,
        User,
        Gpu,
        Type,
        Utilization,
        Encoder,
        Decoder,
        Memory,
        Cpu,
        HostMemory,
        Job,
        Command,
    ];

    pub fn heading(self) -> &'static str {
        self.words().0
    }

    pub fn about(self) -> &'static str {
        self.words().1
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Host => ("HOST", "host"),
            Pid => ("PID", "process id"),
            User => ("USER", "user"),
            Gpu => ("GPU", "device"),
            Type => ("T", "type"),
            Utilization => ("SM", "GPU use"),
            Encoder => ("EN", "encoder use"),
            Decoder => ("DE", "decoder use"),
            Memory => ("FB", "GPU memory"),
            Cpu => ("CPU", "CPU use"),
            HostMemory => ("RAM", "host memory"),
            Job => ("JOB", "Slurm job or container"),
            Command => ("COMMAND", "command"),
        }
    }

    /// A quantity: its largest values are the interesting ones.
    pub fn is_amount(self) -> bool {
        matches!(self, Utilization | Encoder | Decoder | Memory | Cpu | HostMemory)
    }

    pub fn is_set_right(self) -> bool {
        self.is_amount() || matches!(self, Pid | Gpu)
    }

    pub fn text(self, Row { host, device, process, .. }: Row) -> String {
        match self {
            Host => host.into(),
            Pid => process.pid.to_string(),
            User => known(process.user.as_ref(), String::clone),
            Gpu => match process.instance {
                Some(instance) => format!("{}.{instance}", device.index),
                None => device.index.to_string(),
            },
            Type => String::from(match process.kind {
                ProcessKind::Compute => "C",
                ProcessKind::Graphics => "G",
                ProcessKind::Both => "CG",
            }),
            Utilization if process.idle == Some(true) => "idle".into(),
            Utilization => percent(process.utilization_percent),
            Encoder => percent(process.encoder_percent),
            Decoder => percent(process.decoder_percent),
            Memory => known(process.memory_used_bytes, units::bytes),
            Cpu => percent(process.cpu_percent),
            HostMemory => known(process.host_memory_bytes, units::bytes),
            Job => job(process).unwrap_or("-").into(),
            Command => known(process.command.as_ref(), String::clone),
        }
    }

    /// Unknown values count as the smallest.
    pub fn compare(self, left: &Row, right: &Row) -> Ordering {
        let (a, b) = (left.process, right.process);
        match self {
            Host => left.node.cmp(&right.node),
            Pid => a.pid.cmp(&b.pid),
            User => a.user.cmp(&b.user),
            Gpu => (left.device.index, a.instance).cmp(&(right.device.index, b.instance)),
            Type => a.kind.cmp(&b.kind),
            Utilization => a.utilization_percent.cmp(&b.utilization_percent),
            Encoder => a.encoder_percent.cmp(&b.encoder_percent),
            Decoder => a.decoder_percent.cmp(&b.decoder_percent),
            Memory => a.memory_used_bytes.cmp(&b.memory_used_bytes),
            Cpu => a.cpu_percent.cmp(&b.cpu_percent),
            HostMemory => a.host_memory_bytes.cmp(&b.host_memory_bytes),
            Job => job(a).map(|id| (id.len(), id)).cmp(&job(b).map(|id| (id.len(), id))),
            Command => a.command.cmp(&b.command),
        }
    }
}

pub fn job(process: &Process) -> Option<&str> {
    process.job.as_deref().or(process.container.as_deref())
}

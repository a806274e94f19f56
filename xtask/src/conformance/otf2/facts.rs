//! Every span, message, collective and counter value: from the library's events by a plain
//! reading, and from the Paraver trace that wakeline makes of the same archive.

use std::collections::{BTreeMap, VecDeque};

use anyhow::{Context, Result};
use wakeline_prv_check::Trace;

use super::printed::{Line, Printed};

/// Each as text, so that a difference can be read.
#[derive(Default)]
pub struct Facts {
    pub all: Vec<String>,
    /// By operation and file: the count, the nanoseconds and the bytes.
    pub files: BTreeMap<(String, String), [u64; 3]>,
}

/// The communicator, the ranks of the sender and the receiver, and the tag.
type Envelope = (u64, u64, u64, u64);

#[derive(Default)]
struct Messages {
    /// The start of the call, and the bytes.
    sends: BTreeMap<Envelope, VecDeque<(u64, u64)>>,
    /// When it was posted, and when the call that completed it ended.
    receives: Vec<(u64, u64, Envelope)>,
    posted: BTreeMap<(u64, u64), u64>,
}

struct Open<'a> {
    region: &'a Line,
    start: u64,
    inside: Vec<&'a Line>,
}

fn span(rank: u64, row: &str, name: &str, start: u64, end: Option<u64>) -> String {
    format!("rank {rank}, {row}: {name} from {start} to {end:?}")
}

impl Facts {
    pub fn of_library(printed: &Printed) -> Result<Self> {
        let (mut facts, mut messages) = (Self::default(), Messages::default());
        let (mut stacks, mut operations) = (BTreeMap::<u64, Vec<Open>>::new(), BTreeMap::new());
        let close = |facts: &mut Self, location: u64, open: &Open, end| {
            let about = printed.definition("LOCATION", location);
            let row = if about.word("Type") == "CPU_THREAD" { about.name() } else { "stream" };
            let name = printed.span_name(location, open.region);
            facts.all.push(span(printed.rank(location), row, name, open.start, end));
        };
        for event in &printed.events {
            let (stack, time) = (stacks.entry(event.id).or_default(), event.time);
            let region = printed.referent(event, "Region", "REGION");
            match (event.record.as_str(), region) {
                ("ENTER", Some(region)) => {
                    stack.push(Open { region, start: time, inside: Vec::new() })
                }
                ("LEAVE", Some(region)) => {
                    let at = stack.iter().rposition(|open| open.region.id == region.id);
                    let open = stack.remove(at.context("a leave has no enter")?);
                    close(&mut facts, event.id, &open, Some(time));
                    for inner in &open.inside {
                        facts
                            .add_inside(printed, inner, (open.start, time), &mut messages)
                            .context(inner.text.clone())?;
                    }
                }
                ("METRIC", _) => {
                    for value in event.text.split("(\"").skip(1) {
                        let name = value.split('"').next().unwrap_or_default();
                        let value = value
                            .rsplit("; ")
                            .next()
                            .unwrap_or_default()
                            .trim_end_matches([')', ',', ' ']);
                        facts.all.push(format!(
                            "rank {}: {name} is {value} at {time}",
                            printed.rank(event.id)
                        ));
                    }
                }
                ("IO_OPERATION_BEGIN", _) => {
                    _ = operations.insert((event.id, event.number("Id")), event)
                }
                ("IO_OPERATION_COMPLETE", _) => {
                    let begin = operations
                        .remove(&(event.id, event.number("Id")))
                        .context("it has no beginning")?;
                    let bytes = event.number("Result").context("it has no bytes")?;
                    facts.add_access(
                        printed,
                        (event, begin.word("Mode")),
                        time - begin.time,
                        bytes,
                    );
                }
                _ => stack.last_mut().into_iter().for_each(|open| open.inside.push(event)),
            }
        }
        for (&location, stack) in &stacks {
            stack.iter().for_each(|open| close(&mut facts, location, open, None));
        }
        messages.receives.sort_unstable();
        for (posted, end, envelope @ (_, from, to, tag)) in messages.receives {
            let send = messages.sends.get_mut(&envelope).and_then(VecDeque::pop_front);
            let (sent, bytes) = send.context("a receive has no send")?;
            facts.all.push(format!(
                "{bytes} bytes, tag {tag}: {from} at {sent}, {to} from {posted} to {}",
                end.max(sent)
            ));
        }
        Ok(facts)
    }

    fn add_inside(
        &mut self,
        printed: &Printed,
        event: &Line,
        (start, end): (u64, u64),
        messages: &mut Messages,
    ) -> Option<()> {
        let (rank, request) = (printed.rank(event.id), event.number("Request").unwrap_or(0));
        let peer = |key| Some(printed.rank(event.reference(key)?.1));
        let envelope =
            |from, to| Some((event.reference("Communicator")?.1, from, to, event.number("Tag")?));
        match event.record.as_str() {
            "MPI_SEND" | "MPI_ISEND" => {
                let sends = messages.sends.entry(envelope(rank, peer("Receiver")?)?).or_default();
                sends.push_back((start, event.number("Length")?));
            }
            "MPI_IRECV_REQUEST" => _ = messages.posted.insert((rank, request), start),
            "MPI_RECV" => messages.receives.push((start, end, envelope(peer("Sender")?, rank)?)),
            "MPI_IRECV" => {
                let posted = messages.posted.remove(&(rank, request))?;
                messages.receives.push((posted, end, envelope(peer("Sender")?, rank)?));
            }
            "MPI_COLLECTIVE_END" if !event.word("Operation").contains("HANDLE") => {
                let [sent, received, root] =
                    ["Sent", "Received", "Root"].map(|key| event.number(key));
                self.all.push(format!(
                    "rank {rank} at {start}: {sent:?} out, {received:?} in, root {root:?}"
                ));
            }
            "IO_CREATE_HANDLE" => self.add_access(printed, (event, "OPEN"), end - start, 0),
            _ => {}
        }
        Some(())
    }

    fn add_access(
        &mut self,
        printed: &Printed,
        (event, operation): (&Line, &str),
        ns: u64,
        bytes: u64,
    ) {
        let file = printed
            .referent(event, "Handle", "IO_HANDLE")
            .and_then(|handle| printed.referent(handle, "File", "IO_REGULAR_FILE"));
        let sums =
            self.files.entry((operation.into(), file.map_or("", Line::name).into())).or_default();
        *sums = [sums[0] + 1, sums[1] + ns, sums[2] + bytes];
    }

    /// The types are those of `docs/reference/paraver.md`.
    pub fn of_trace(trace: &Trace) -> Self {
        let mut all = Vec::new();
        for each in &trace.spans {
            let name = match each.event_type {
                9600..=9900 if each.event_type % 100 == 0 => {
                    each.label.split_once(':').map_or("", |(_, name)| name)
                }
                50_000_001..=50_000_005
                | 63_000_000
                | 63_000_006
                | 66_400_000
                | 60_000_099..=60_000_200 => &each.label,
                _ => continue,
            };
            let label = trace.row_label(each.task, each.thread).unwrap_or_default();
            let row = if label.starts_with("CUDA-") {
                "stream"
            } else {
                label.split(" (").next().unwrap_or(label)
            };
            let (rank, end) =
                (u64::from(each.task) - 1, each.other(66_900_002).is_none().then_some(each.end));
            all.push(span(rank, row, name, each.begin, end));
            if let sent @ Some(_) = each.other(50_100_001) {
                let (received, root) =
                    (each.other(50_100_002), each.other(50_100_003).map(|root| root - 1));
                all.push(format!(
                    "rank {rank} at {}: {sent:?} out, {received:?} in, root {root:?}",
                    each.begin
                ));
            }
        }
        for line in trace.messages.iter().filter(|line| ![55_001, 55_002].contains(&line.tag)) {
            let (from, to, bytes, tag) = (line.from.0 - 1, line.to.0 - 1, line.bytes, line.tag);
            let (sent, posted, end) =
                (line.logical_send, line.logical_receive, line.physical_receive);
            all.push(format!(
                "{bytes} bytes, tag {tag}: {from} at {sent}, {to} from {posted} to {end}"
            ));
        }
        let is_counter = |number| matches!(number, 9400..9500 | 66_600_000..66_700_000);
        for event in trace.events.iter().filter(|event| is_counter(event.event_type)) {
            let label = trace.type_label(event.event_type).unwrap_or_default();
            let (label, value) = match label.strip_suffix(" (millionths)") {
                Some(label) => (label, (event.value as f64 / 1e6).to_string()),
                None => (label, event.value.to_string()),
            };
            let name = label.split(" [").next().unwrap_or(label);
            all.push(format!("rank {}: {name} is {value} at {}", event.task - 1, event.time));
        }
        Self { all, files: BTreeMap::new() }
    }
}

//! Reads the random traces a line at a time, with the standard library's splitting and parsing.

use std::collections::HashMap;

use wakeline_model::{Event, Kind};

use crate::random_traces::Dialect;
use crate::read_everything::{Everything, Seen};

/// The header, a communicator and a comment.
pub const PREAMBLE_LINES: usize = 3;

/// The error is the number of the first damaged line.
pub fn read(prv: &[u8], dialect: Dialect) -> Result<Everything, usize> {
    let mut reader = Reader { dialect, events: Vec::new(), open: HashMap::new(), unopened: 0 };
    let text = String::from_utf8_lossy(prv);
    for (index, line) in text.split_inclusive('\n').enumerate().skip(PREAMBLE_LINES) {
        line.strip_suffix('\n').and_then(|line| reader.line(line.trim_ascii())).ok_or(index + 1)?;
    }
    Ok(Everything::new(reader.events, reader.unopened))
}

struct Reader {
    dialect: Dialect,
    events: Vec<Seen>,
    /// Indexes into `events`, by place and type.
    open: HashMap<((u32, u32), u64), Vec<usize>>,
    unopened: u64,
}

/// A task's pid is its number, as is the tid of its first thread.
fn place(who: &[u64]) -> Option<(u32, u32)> {
    match *who {
        [_, 1, task @ 1..=2, thread @ 1..=3] => {
            Some((task as u32, [task, task + 2, 7][thread as usize - 1] as u32))
        }
        _ => None,
    }
}

fn time(number: u64) -> Option<i64> {
    (number < 1 << 52).then_some(number as i64)
}

impl Reader {
    fn line(&mut self, line: &str) -> Option<()> {
        if line.is_empty() || ["#", "4:", "c:", "i:", "d:"].iter().any(|s| line.starts_with(s)) {
            return Some(());
        }
        let number = |text: &str| text.parse().or(text.parse::<i64>().map(|n| n as u64)).ok();
        let fields: Vec<u64> = line.split(':').map(number).collect::<Option<_>>()?;
        match (fields[0], fields.len()) {
            (1, 8) => {
                let (start, end) = (time(fields[5])?, time(fields[6])?);
                let state = u32::try_from(fields[7]).ok()?;
                let name = ["Running", "Not created", "Waiting a message"]
                    .get(fields[7].wrapping_sub(1) as usize);
                let (span, numbers) = ((start, end.max(start)), vec![Some(state.into())]);
                self.add(Kind::State, place(&fields[1..5])?, span, name.unwrap_or(&""), numbers);
            }
            (2, len @ 8..) if len % 2 == 0 => {
                self.pairs(place(&fields[1..5])?, time(fields[5])?, fields[6..].as_chunks().0)?;
            }
            (3, 15) => {
                let (from, (pid, tid)) = (place(&fields[1..5])?, place(&fields[7..11])?);
                let [sent, _, requested, arrived] = [5, 6, 11, 12].map(|at| time(fields[at]));
                time(fields[6])?;
                let (bytes, tag) = ((fields[13] as i64).max(0), fields[14] as u32);
                let numbers = [pid.into(), tid.into(), requested?, bytes, tag.into()].map(Some);
                self.add(Kind::Link, from, (sent?, arrived?.max(sent?)), "", numbers.into());
            }
            (4, _) => {}
            _ => return None,
        }
        Some(())
    }

    fn add(
        &mut self,
        kind: Kind,
        place: (u32, u32),
        span: (i64, i64),
        name: &str,
        numbers: Vec<Option<i64>>,
    ) {
        self.events.push(Seen { kind, place, span, name: name.into(), numbers });
    }

    fn pairs(&mut self, place: (u32, u32), time: i64, pairs: &[[u64; 2]]) -> Option<()> {
        let raw = |kind| pairs.iter().rfind(|pair| pair[0] == kind).map(|pair| pair[1]);
        let amount = |kind| raw(kind).and_then(|value| i64::try_from(value).ok());
        for &[number, value] in pairs {
            let calls = ["MPI_Send", "MPI_Recv", "MPI_Allreduce"];
            let (kind, names, numbers) = match number {
                50000001 | 50000002 => (Kind::Mpi, calls, vec![amount(50100001)]),
                63000006 => {
                    let blocks = raw(9101).unwrap_or(0) as u32;
                    (Kind::Kernel, ["a", "b", "c"], vec![Some(blocks.into())])
                }
                9600 => (Kind::PushPop, ["a", "b", "c"], vec![]),
                0x8000_0000.. => return None,
                _ => continue,
            };
            let replaces = kind == Kind::Mpi && self.dialect == Dialect::Extrae;
            let open = self.open.entry((place, if replaces { 0 } else { number })).or_default();
            if value == 0 || replaces {
                match open.pop().map(|index| &mut self.events[index].span) {
                    Some((start, end)) => *end = time.max(*start),
                    None => self.unopened += u64::from(value == 0),
                }
            }
            if value != 0 {
                open.push(self.events.len());
                let name = names[value.min(3) as usize - 1];
                self.add(kind, place, (time, Event::NO_END), name, numbers);
            }
        }
        if raw(42000050).or(raw(42000059)).is_some() {
            self.add(
                Kind::Reading,
                place,
                (time, time),
                "",
                vec![amount(42000050), amount(42000059)],
            );
        }
        Some(())
    }
}

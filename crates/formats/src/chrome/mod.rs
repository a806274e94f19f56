//! Reads the JSON traces of Chrome's format, and those of the PyTorch profiler among them.
//! `docs/reference/pytorch.md` says what is kept.

mod collectives;
mod events;
mod fields;
mod header;
mod pieces;
mod processes;
mod pytorch;
mod vocabulary;

use std::path::Path;

use wakeline_model::words::counted;
use wakeline_model::{Error, Loss, Result};

use crate::json::{Fault, Stream};
use crate::staged::{Input, Stage, Staged};
use events::Reader;
use header::Header;
use pieces::State;
pub(crate) use pytorch::DIRECTIONS;

/// Members that hold data of their own, in any amount.
const UNREAD: [&str; 4] = ["samples", "stackFrames", "systemTraceEvents", "powerTraceAsString"];

/// `scratch` is a free path, which must outlast the source. Also gives the warnings about it.
pub fn open(input: &Input<'_>, scratch: &Path) -> Result<(Staged, Vec<String>)> {
    let mut document = Document {
        stream: Stream::open(input, input.room.piece_bytes * input.room.pieces)?,
        reader: Reader::new(Stage::new(input.path, "Chrome JSON", scratch)?),
        header: Header::default(),
        first_damage: None,
        is_closed: false,
    };
    document.read(input.room.pieces)?;
    let Document { stream, reader, header, first_damage, is_closed } = document;
    let (path, end) = (input.path, stream.offset);
    let broken = stream.finish()?;
    if !header.has_events {
        let cause = match is_closed {
            true => "is JSON, but not a trace: it has no `traceEvents`",
            false => "is cut short or damaged before its first event",
        };
        return Err(Error::input(
            path,
            cause,
            "give a whole trace of PyTorch, Chrome or rocprofv3",
        ));
    }
    let unclosed = (!is_closed).then(|| {
        format!("{path:?} ends at byte {end} without its closing bracket, so it may be cut short")
    });
    let damaged = first_damage.map(|at| {
        let places = counted(reader.stage.tally.get(Loss::Damaged), "place");
        format!("{path:?} is damaged in {places}, first at byte {at}; the rest was read")
    });
    let mut warnings: Vec<_> = broken.or(unclosed).into_iter().chain(damaged).collect();
    let (stage, is_pytorch) = reader.finish(&mut warnings);
    Ok((stage.finish(header.base_ns, !is_pytorch, input.room)?, warnings))
}

struct Document<'a> {
    stream: Stream<'a>,
    reader: Reader,
    header: Header,
    first_damage: Option<u64>,
    is_closed: bool,
}

impl Document<'_> {
    fn read(&mut self, pieces: usize) -> Result<()> {
        let is_array = self.stream.peek()? == Some(b'[');
        let mut state = if is_array { State::Events } else { State::Members };
        self.stream.consume(self.stream.text().len().min(1));
        // Threads that parse past the end of the events work in vain, so they join in later.
        let mut count = 1;
        loop {
            let next = match state {
                State::Members => self.member()?,
                State::Refused(fault) => return Err(self.stream.refusal(fault)),
                _ => self.events(state, count)?,
            };
            let Some(next) = next else { return Ok(()) };
            self.is_closed |= is_array && next == State::Members;
            (count, state) = (if next == state { pieces } else { 1 }, next);
        }
    }

    /// Each of these gives the next state, or `None` at the end of the file.
    fn events(&mut self, state: State, count: usize) -> Result<Option<State>> {
        let Self { stream, reader, header, first_damage, .. } = self;
        let (offset, is_last) = (stream.offset, stream.is_last);
        let (end, state, needs_more) = stream.reading_ahead(|text| {
            let mut last = (0, state, false);
            for piece in pieces::parse((text, is_last), state, count) {
                header.has_events |= piece.events.iter().any(|event| event.phase != 0);
                piece.events.iter().for_each(|event| reader.add(event));
                reader.stage.tally.add(Loss::Repaired, piece.repaired);
                reader.stage.tally.add(Loss::Damaged, piece.damage.len() as u64);
                *first_damage = first_damage.or(piece.damage.first().map(|&at| offset + at as u64));
                last = (piece.end, piece.state, piece.needs_more);
            }
            last
        });
        stream.consume(end);
        reader.stage.check()?;
        Ok((!needs_more || stream.extend()?).then_some(state))
    }

    fn member(&mut self) -> Result<Option<State>> {
        let Self { stream, reader, header, is_closed, .. } = self;
        match stream.peek()? {
            None => return Ok(None),
            Some(b'}') => {
                stream.consume(1);
                *is_closed = true;
                return Ok(Some(State::Members));
            }
            Some(_) => *is_closed = false,
        }
        let began = stream.offset;
        let key = stream.take(|cursor| {
            let key = cursor.key()?.to_vec();
            cursor.peek().map(|first| (key, first))
        })?;
        let outcome = match key {
            Ok((key, b'[')) if key == b"traceEvents" => {
                stream.consume(1);
                header.has_events = true;
                return Ok(Some(State::Events));
            }
            Ok((key, _)) => {
                let unread = UNREAD.iter().find(|name| name.as_bytes() == key);
                let about = &mut reader.stage.description;
                let outcome = match unread {
                    None => stream.take(|it| it.value().map(|it| header.add(&key, it, about)))?,
                    Some(_) => Err(Fault::Incomplete),
                };
                if outcome == Err(Fault::Incomplete) {
                    let items = stream.skip()?;
                    unread.into_iter().for_each(|name| reader.stage.leave_unread(name, items));
                    return Ok(Some(State::Members));
                }
                outcome
            }
            Err(fault) => Err(fault),
        };
        if outcome.is_ok() {
            return Ok(Some(State::Members));
        }
        self.first_damage.get_or_insert(began);
        self.reader.stage.lose(Loss::Damaged);
        // Or a known name without its colon would be found again and again.
        stream.consume(usize::from(stream.offset == began && stream.text()[0] == b'"'));
        Ok(Some(State::Lost))
    }
}

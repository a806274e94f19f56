//! Parses a stretch of events on several threads, and finds its way on after damage.
//!
//! A piece begins where an event seems to. It counts only if the piece before ends just there, so
//! the outcome is always that of one thread.

use memchr::{memchr_iter, memchr2_iter, memmem};
use rayon::prelude::*;

use super::fields::{Category, Fields};
use super::header;
use crate::json::{Cursor, Fault, MAX_ITEM_BYTES, Parsed};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Events,
    /// After damage, until an event or a known member of the document comes.
    Lost,
    /// Outside the array of events.
    Members,
    Refused(Fault),
}

pub struct Piece<'a> {
    pub events: Vec<Fields<'a>>,
    pub repaired: u64,
    /// Where each damaged stretch begins.
    pub damage: Vec<usize>,
    pub end: usize,
    pub state: State,
    pub needs_more: bool,
}

/// The text, and whether it reaches the end of the file.
pub type Window<'a> = (&'a [u8], bool);

/// Pieces that follow each other from the start of the window, though maybe not to its end.
pub fn parse(window: Window<'_>, state: State, count: usize) -> Vec<Piece<'_>> {
    let (text, step) = (window.0, window.0.len() / count);
    let guess = |index: usize| {
        let (from, stretch) = (index * step, &text[index * step..][..step]);
        memchr_iter(b'{', stretch).find(|&at| follows_event(&stretch[..at])).map(|at| from + at)
    };
    let guesses = (1..count).filter_map(guess);
    let bounds: Vec<_> = [0].into_iter().chain(guesses).chain([usize::MAX]).collect();
    let guessed = bounds.par_windows(2).map(|pair| {
        Piece::parse(window, if pair[0] == 0 { state } else { State::Events }, pair[0], pair[1])
    });
    let mut pieces: Vec<Piece<'_>> = Vec::new();
    for (piece, pair) in guessed.collect::<Vec<_>>().into_iter().zip(bounds.windows(2)) {
        pieces.push(match pieces.last() {
            None => piece,
            Some(last) if last.needs_more => break,
            Some(last) => match last.state {
                State::Events if last.end == pair[0] => piece,
                State::Events | State::Lost => Piece::parse(window, last.state, last.end, pair[1]),
                _ => break,
            },
        });
    }
    pieces
}

fn follows_event(before: &[u8]) -> bool {
    before.trim_ascii_end().strip_suffix(b",").is_some_and(|it| it.trim_ascii_end().ends_with(b"}"))
}

impl<'a> Piece<'a> {
    /// Takes what begins before `until`.
    fn parse(window: Window<'a>, state: State, from: usize, until: usize) -> Self {
        let (repaired, damage, needs_more) = Default::default();
        let events = Vec::with_capacity(until.min(window.0.len()).saturating_sub(from) / 256);
        let mut piece = Self { events, repaired, damage, end: from, state, needs_more };
        while piece.end < until && !piece.needs_more {
            let step = match piece.state {
                State::Events => piece.event(window, until),
                State::Lost => piece.seek(window),
                _ => break,
            };
            match step {
                Ok(()) => {}
                Err(Fault::Incomplete) => piece.needs_more = true,
                Err(fault) => piece.state = State::Refused(fault),
            }
        }
        piece
    }

    #[inline]
    fn event(&mut self, window: Window<'a>, until: usize) -> Parsed {
        let mut cursor = Cursor::new(window.0, self.end);
        let first = cursor.peek_item();
        self.end = cursor.at;
        if first? == b']' && self.end < until {
            (self.end, self.state) = (self.end + 1, State::Members);
        } else if self.end < until {
            let (text, is_all) = reach(window, self.end);
            let mut cursor = Cursor::new(text, self.end);
            match Fields::parse(&mut cursor) {
                Ok(event) => self.add(event, cursor.at),
                Err(Fault::Incomplete) if !is_all => return Err(Fault::Incomplete),
                Err(fault) => self.repair((text, is_all), fault)?,
            }
        }
        Ok(())
    }

    #[inline]
    fn add(&mut self, event: Fields<'a>, end: usize) {
        self.end = end;
        if event.category != Category::Launch || !matches!(event.phase, b's' | b'f') {
            self.events.push(event);
        }
    }

    #[cold]
    fn repair(&mut self, (text, is_all): Window<'a>, fault: Fault) -> Parsed {
        let own = &text[self.end..];
        // With a bracket missing, an event seems to hold all that follow it.
        let is_one = || memmem::find_iter(own, b"\"ph\"").nth(1).is_none();
        let is_long = fault == Fault::Incomplete && own.len() == MAX_ITEM_BYTES && is_one();
        if fault == Fault::TooDeep || is_long {
            self.state = State::Refused(fault);
            return Ok(());
        }
        let mut cursor = Cursor::new(text, self.end).repairing();
        match Fields::parse(&mut cursor) {
            Ok(event) if event.phase != 0 => {
                self.repaired += 1;
                self.add(event, cursor.at);
            }
            Err(Fault::Incomplete) if !is_all => return Err(Fault::Incomplete),
            _ => {
                self.damage.push(self.end);
                (self.end, self.state) = (self.end + 1, State::Lost);
            }
        }
        Ok(())
    }

    #[cold]
    fn seek(&mut self, window: Window<'a>) -> Parsed {
        let from = self.end;
        for at in memchr2_iter(b'{', b'"', &window.0[from..]).map(|at| from + at) {
            let (text, is_all) = reach(window, at);
            let found = match text[at] {
                b'{' => {
                    let event = Fields::parse(&mut Cursor::new(text, at));
                    event.map(|event| (event.phase != 0).then_some(State::Events))
                }
                _ => header::begins_member(&text[at..]).map(|is| is.then_some(State::Members)),
            };
            self.end = at;
            match found {
                Ok(Some(state)) => {
                    self.state = state;
                    return Ok(());
                }
                Err(Fault::TooDeep) => return Err(Fault::TooDeep),
                Err(Fault::Incomplete) if !is_all => return Err(Fault::Incomplete),
                _ => {}
            }
        }
        self.end = window.0.len();
        Err(Fault::Incomplete)
    }
}

/// The text that an item at `at` may use, and whether no more will come for it.
#[inline]
fn reach((text, is_last): Window<'_>, at: usize) -> Window<'_> {
    text.get(..at + MAX_ITEM_BYTES).map_or((text, is_last), |text| (text, true))
}

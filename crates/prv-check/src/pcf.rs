//! The `.pcf` file (rules 17 and 20).

use crate::breach::Breaches;
use crate::trace::Trace;
use crate::{LABEL_LIMIT, decimal};

#[derive(Clone, Copy, PartialEq)]
enum Section {
    None,
    /// Display options, on which no rule bears.
    Unchecked,
    States,
    StateColours,
    Types,
    Values,
}

impl Section {
    fn named(name: &str) -> Option<Self> {
        Some(match name {
            "DEFAULT_OPTIONS" | "DEFAULT_SEMANTIC" | "GRADIENT_COLOR" | "GRADIENT_NAMES" => {
                Self::Unchecked
            }
            "STATES" => Self::States,
            "STATES_COLOR" => Self::StateColours,
            "EVENT_TYPE" => Self::Types,
            "VALUES" => Self::Values,
            _ => return None,
        })
    }
}

/// A rule, and how a line breaks it.
type Fault = (u8, &'static str);

struct Parser<'a> {
    trace: &'a mut Trace,
    section: Section,
    /// The types since the last `EVENT_TYPE`, which share their values and precision.
    group: Vec<u32>,
    precision: Option<u32>,
    /// A blank line has ended the group's list. Paraver would read a further type as a value.
    list_ended: bool,
}

pub(crate) fn parse(text: &str, trace: &mut Trace, breaches: &mut Breaches) {
    let mut parser = Parser {
        trace,
        section: Section::None,
        group: Vec::new(),
        precision: None,
        list_ended: false,
    };
    for (number, line) in (1..).zip(text.split_inclusive('\n')) {
        let content = line.trim_end_matches(['\r', '\n']);
        if line[content.len()..] != *"\n" || content.contains('\r') {
            breaches.add(20, number, ".pcf: the line does not end in `\\n` alone");
        }
        if let Err((rule, fault)) = parser.line(content) {
            breaches.add(rule, number, format_args!(".pcf: {fault}: {content:.120}"));
        }
    }
    for (state, label) in &trace.state_labels {
        if !trace.state_colours.contains_key(state) {
            breaches.add(20, 0, format_args!(".pcf: state {state} ({label}) has no colour"));
        }
    }
}

impl Parser<'_> {
    fn line(&mut self, line: &str) -> Result<(), Fault> {
        let (first, rest) = split_word(line);
        if first.is_empty() {
            self.list_ended = self.section == Section::Values;
            return require(line.is_empty(), "the line holds only spaces");
        }
        if let Some(section) = Section::named(first) {
            self.enter(section)?;
            return require(first == line, "the section name is not alone on its line");
        }
        match self.section {
            Section::None => Err((20, "the line is in no section")),
            Section::Unchecked => Ok(()),
            Section::States => {
                let (state, label) = numbered_label(line)?;
                let earlier = self.trace.state_labels.insert(state, label.to_owned());
                require(earlier.is_none(), "the state is labelled twice")
            }
            Section::StateColours => {
                let (state, colour) = numbered_label(line)?;
                let colour = parse_colour(colour).ok_or((20, "not a colour"))?;
                self.trace.state_colours.insert(state, colour);
                Ok(())
            }
            Section::Types | Section::Values if first == "PRECISION" => {
                let digits = decimal(rest.trim_end()).ok_or((20, "not a precision"))?;
                self.precision = Some(digits);
                self.trace.precision.extend(self.group.iter().map(|&number| (number, digits)));
                Ok(())
            }
            Section::Types => self.event_type(first, rest),
            Section::Values => self.value(line),
        }
    }

    fn enter(&mut self, section: Section) -> Result<(), Fault> {
        let after_types = self.section == Section::Types && !self.group.is_empty();
        (self.section, self.list_ended) = (section, false);
        if section != Section::Values {
            (self.group, self.precision) = (Vec::new(), None);
            return Ok(());
        }
        for &number in &self.group {
            self.trace.value_labels.entry(number).or_default();
        }
        require(after_types, "no types precede the list")
    }

    fn event_type(&mut self, colour: &str, rest: &str) -> Result<(), Fault> {
        require(decimal::<u32>(colour).is_some(), "expected a colour, a type and a label")?;
        let (number, label) = numbered_label(rest)?;
        self.group.push(number);
        self.trace.precision.extend(self.precision.map(|digits| (number, digits)));
        let earlier = self.trace.type_labels.insert(number, label.to_owned());
        require(earlier.is_none(), "the type is declared twice")
    }

    fn value(&mut self, line: &str) -> Result<(), Fault> {
        require(!self.list_ended, "a new group lacks its EVENT_TYPE")?;
        let (value, label) = numbered_label(line)?;
        let mut repeated = false;
        for &number in &self.group {
            let labels = self.trace.value_labels.entry(number).or_default();
            repeated |= labels.insert(value.into(), label.to_owned()).is_some();
        }
        require(!repeated, "the value is labelled twice")
    }
}

fn require(holds: bool, fault: &'static str) -> Result<(), Fault> {
    if holds { Ok(()) } else { Err((20, fault)) }
}

fn split_word(text: &str) -> (&str, &str) {
    const BLANKS: [char; 2] = [' ', '\t'];
    let text = text.trim_start_matches(BLANKS);
    let (word, rest) = text.split_once(BLANKS).unwrap_or((text, ""));
    (word, rest.trim_start_matches(BLANKS))
}

fn numbered_label(text: &str) -> Result<(u32, &str), Fault> {
    let (number, label) = split_word(text);
    let number: u128 = decimal(number).ok_or((20, "expected a number and a label"))?;
    if number >= LABEL_LIMIT.into() {
        return Err((17, "the number is not below 2^31"));
    }
    require(!label.is_empty(), "the label is empty")?;
    Ok((number as u32, label))
}

fn parse_colour(text: &str) -> Option<[u8; 3]> {
    let parts = text.trim_end().strip_prefix('{')?.strip_suffix('}')?.split(',');
    parts.map(|part| decimal(part.trim())).collect::<Option<Vec<u8>>>()?.try_into().ok()
}

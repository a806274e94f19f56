//! What is wrong with a trace.

use std::fmt;

/// One place where a trace breaks a rule.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Breach {
    /// From 1 to 22, as in the crate's documentation.
    pub rule: u8,
    /// Counts from 1, in the `.prv` unless `text` names another file. 0 means a whole file.
    pub line: u64,
    pub text: String,
}

impl fmt::Display for Breach {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            0 => write!(f, "rule {}: {}", self.rule, self.text),
            line => write!(f, "rule {}, line {line}: {}", self.rule, self.text),
        }
    }
}

/// The cap is per rule, so that a fault on every line does not hide a rare one.
const MAX_PER_RULE: u8 = 10;

#[derive(Default)]
pub(crate) struct Breaches {
    list: Vec<Breach>,
    per_rule: [u8; 23],
}

impl Breaches {
    pub fn add(&mut self, rule: u8, line: u64, text: impl fmt::Display) {
        let count = &mut self.per_rule[usize::from(rule)];
        if *count < MAX_PER_RULE {
            *count += 1;
            self.list.push(Breach { rule, line, text: text.to_string() });
        }
    }

    pub fn into_list(self) -> Vec<Breach> {
        self.list
    }
}

//! How a run of the program ended.

use std::process::Output;

use wakeline_model::Loss;

#[derive(Debug)]
pub struct Outcome {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    /// Checks what holds for every run: no panic, and only UTF-8.
    pub fn new(output: Output) -> Self {
        let stdout = String::from_utf8(output.stdout).expect("stdout is UTF-8");
        let stderr = String::from_utf8(output.stderr).expect("stderr is UTF-8");
        assert!(!stderr.contains("panicked"), "{stderr}");
        Self { code: output.status.code(), stdout, stderr }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "stderr:\n{}", self.stderr);
        self
    }

    /// Each of `words` is on stderr, in any case.
    #[track_caller]
    pub fn says(&self, words: &[&str]) -> &Self {
        contains_all(&self.stderr, words);
        self
    }

    /// Each of `words` is on stdout, in any case.
    #[track_caller]
    pub fn prints(&self, words: &[&str]) -> &Self {
        contains_all(&self.stdout, words);
        self
    }

    /// The count that the summary gives for a loss, or 0 if it does not mention it.
    #[track_caller]
    pub fn noted(&self, loss: Loss) -> u64 {
        let Some((before, _)) = self.stderr.split_once(loss.text()) else { return 0 };
        let count = before.split_whitespace().next_back().unwrap_or_default();
        count.replace(',', "").parse().expect("a count comes before the text of a loss")
    }
}

#[track_caller]
fn contains_all(text: &str, words: &[&str]) {
    let lower = text.to_lowercase();
    for word in words {
        assert!(lower.contains(&word.to_lowercase()), "{word:?} is not in:\n{text}");
    }
}

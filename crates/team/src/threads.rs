//! A team within one process, for tests.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use wakeline_model::{Error, Result, Stop};

use crate::{Letter, Post, Transport, run};

struct Channels {
    me: usize,
    others: Vec<Sender<Letter>>,
    own: Receiver<Letter>,
    sent: VecDeque<(u8, usize)>,
}

impl Transport for Channels {
    fn place(&self) -> (usize, usize) {
        (self.me, self.others.len())
    }

    fn send(&mut self, letter: Letter) -> Result<()> {
        self.sent.push_back((letter.tag, letter.bytes.len()));
        // One that has ended needs no more.
        _ = self.others[letter.peer].send(Letter { peer: self.me, ..letter });
        Ok(())
    }

    fn next_sent(&mut self) -> Result<Option<(u8, usize)>> {
        Ok(self.sent.pop_front())
    }

    fn next_received(&mut self) -> Result<Option<Letter>> {
        Ok(self.own.try_recv().ok())
    }

    fn is_receiving(&self) -> bool {
        false
    }

    fn is_drained(&mut self) -> Result<bool> {
        Ok(true)
    }
}

/// Runs `work` as each of `size` processes would, and gives the leader's result.
pub fn on_threads<T: Send>(
    size: usize,
    work: impl Fn(&Arc<Post>) -> Result<T> + Sync,
) -> Result<T> {
    let (others, own): (Vec<_>, Vec<_>) = (0..size).map(|_| channel()).unzip();
    let member = |(me, own)| {
        let mut channels = Channels { me, others: others.clone(), own, sent: VecDeque::new() };
        let (mut result, limits) = (None, (Stop::default(), Duration::from_secs(600)));
        let (outcome, _) = run(&mut channels, limits, |post| {
            work(post).map(|own| result = Some(own)).map_err(|error| post.explain(error))
        })?;
        outcome.and(result.ok_or(Error::Interrupted))
    };
    std::thread::scope(|scope| {
        let mut members = own.into_iter().enumerate();
        let leader = members.next().expect("there is a process");
        members.for_each(|follower| _ = scope.spawn(|| member(follower)));
        member(leader)
    })
}

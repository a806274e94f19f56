//! Typed messages, and the exchanges that all processes take part in.
//!
//! All must make the same exchanges in the same order. A process that is alone sends nothing, and
//! gets its own values back.

use serde::Serialize;
use serde::de::DeserializeOwned;
use wakeline_model::portable::{self, Ids};
use wakeline_model::{Catalog, Result};

use crate::courier::garbled;
use crate::{Lane, Post};

#[derive(Clone, Copy)]
pub struct Team<'a> {
    post: Option<&'a Post>,
    ids: Ids<'a>,
    lane: Lane,
}

impl<'a> Team<'a> {
    pub fn new(post: Option<&'a Post>) -> Self {
        Self { post, ids: Ids::Absent, lane: Lane::Main }
    }

    /// For messages with this catalog's names and tracks.
    pub fn knowing(self, catalog: &'a Catalog) -> Self {
        Self { ids: Ids::Of(catalog), ..self }
    }

    /// For messages whose ids are the same in all processes.
    pub fn with_common_ids(self) -> Self {
        Self { ids: Ids::Common, ..self }
    }

    pub fn on(self, lane: Lane) -> Self {
        Self { lane, ..self }
    }

    pub fn me(self) -> usize {
        self.post.map_or(0, |post| post.me)
    }

    pub fn size(self) -> usize {
        self.post.map_or(1, |post| post.size)
    }

    pub fn leads(self) -> bool {
        self.me() == 0
    }

    pub fn is_alone(self) -> bool {
        self.size() == 1
    }

    /// All but this one, from the next on, so that not all turn to the same one first.
    pub fn others(self) -> impl Iterator<Item = usize> {
        (1..self.size()).map(move |step| (self.me() + step) % self.size())
    }

    /// In a binomial tree. A child and all below it have neighbouring numbers.
    pub fn children(self) -> impl Iterator<Item = usize> {
        let (me, size) = (self.me(), self.size());
        let steps = (0..me.trailing_zeros().min(31)).map(|bit| 1 << bit);
        steps.map(move |step| me + step).take_while(move |&child| child < size)
    }

    pub fn parent(self) -> Option<usize> {
        self.me().checked_sub(1).map(|below| self.me() & below)
    }

    /// See [`Post::abandon`].
    pub fn abandon(self, error: wakeline_model::Error) -> wakeline_model::Error {
        match self.post {
            Some(post) => post.abandon(error),
            None => error,
        }
    }

    pub fn send_bytes(self, to: usize, bytes: Vec<u8>) -> Result<()> {
        self.post.expect("there is another process").send(self.lane, to, bytes)
    }

    pub fn receive_bytes(self, from: usize) -> Result<Vec<u8>> {
        self.post.expect("there is another process").receive(self.lane, from)
    }

    /// The value, then the names in it, then where those begin.
    fn pack<T: Serialize + ?Sized>(self, value: &T) -> Vec<u8> {
        let (bytes, names) = portable::sending(self.ids, || postcard::to_stdvec(value));
        let bytes = bytes.expect("the team knows the ids in it");
        let len = bytes.len() as u64;
        let mut bytes = postcard::to_extend(&names, bytes).expect("texts can be serialised");
        bytes.extend(len.to_le_bytes());
        bytes
    }

    fn unpack<T: DeserializeOwned>(self, bytes: &[u8]) -> Result<T> {
        let parts = bytes.split_last_chunk();
        let parts =
            parts.and_then(|(rest, &len)| rest.split_at_checked(u64::from_le_bytes(len) as usize));
        let (value, names) =
            parts.ok_or_else(|| garbled(postcard::Error::DeserializeUnexpectedEnd))?;
        let names: Vec<&str> = postcard::from_bytes(names).map_err(garbled)?;
        portable::receiving(self.ids, &names, || postcard::from_bytes(value)).map_err(garbled)
    }

    pub fn send<T: Serialize + ?Sized>(self, to: usize, value: &T) -> Result<()> {
        self.send_bytes(to, self.pack(value))
    }

    pub fn receive<T: DeserializeOwned>(self, from: usize) -> Result<T> {
        self.unpack(&self.receive_bytes(from)?)
    }

    fn pass_down(self, bytes: &[u8]) -> Result<()> {
        let children: Vec<_> = self.children().collect();
        children.into_iter().rev().try_for_each(|child| self.send_bytes(child, bytes.into()))
    }

    /// The leader's side of a broadcast.
    pub fn tell<T: Serialize + ?Sized>(self, value: &T) -> Result<()> {
        assert!(self.leads(), "only the leader tells");
        if self.is_alone() { Ok(()) } else { self.pass_down(&self.pack(value)) }
    }

    /// A follower's side of it.
    pub fn hear<T: DeserializeOwned>(self) -> Result<T> {
        let bytes = self.receive_bytes(self.parent().expect("only followers hear"))?;
        self.pass_down(&bytes)?;
        self.unpack(&bytes)
    }

    /// Gives all what the leader has.
    pub fn share<T: Serialize + DeserializeOwned>(self, leaders: Option<T>) -> Result<T> {
        match leaders.filter(|_| self.leads()) {
            Some(value) => self.tell(&value).map(|()| value),
            None => self.hear(),
        }
    }

    /// Merges up the tree, each value into that of lower processes. Only the leader gets `Some`.
    pub fn reduce<T: Serialize + DeserializeOwned>(
        self,
        mut value: T,
        mut merge: impl FnMut(&mut T, T),
    ) -> Result<Option<T>> {
        for child in self.children() {
            merge(&mut value, self.receive(child)?);
        }
        match self.parent() {
            Some(parent) => self.send(parent, &value).map(|()| None),
            None => Ok(Some(value)),
        }
    }

    /// Like [`Self::reduce`], and all get the result.
    pub fn agree<T: Serialize + DeserializeOwned>(
        self,
        value: T,
        merge: impl FnMut(&mut T, T),
    ) -> Result<T> {
        self.share(self.reduce(value, merge)?)
    }

    /// Gives all the items of all, in the order of their processes.
    pub fn pool<T: Serialize + DeserializeOwned>(self, items: Vec<T>) -> Result<Vec<T>> {
        self.agree(items, |all, more| all.extend(more))
    }

    /// Gives the leader the items of all, and the others none. They go there directly, as a tree
    /// would only copy them.
    pub fn gather<T: Serialize + DeserializeOwned>(self, mut items: Vec<T>) -> Result<Vec<T>> {
        if !self.leads() {
            return self.send(0, &items).map(|()| Vec::new());
        }
        for other in self.others() {
            items.append(&mut self.receive(other)?);
        }
        Ok(items)
    }

    /// Sends each item to the process that it names, and gives those that come to this one.
    pub fn deal<T: Serialize + DeserializeOwned>(self, items: Vec<(usize, T)>) -> Result<Vec<T>> {
        let mut piles: Vec<_> = (0..self.size()).map(|_| Vec::new()).collect();
        items.into_iter().for_each(|(to, item)| piles[to].push(item));
        let mut own = std::mem::take(&mut piles[self.me()]);
        self.others().try_for_each(|other| self.send(other, &std::mem::take(&mut piles[other])))?;
        for other in self.others() {
            own.append(&mut self.receive(other)?);
        }
        Ok(own)
    }
}

#[cfg(test)]
mod tests {
    use wakeline_model::Error;

    use super::*;
    use crate::on_threads;

    #[test]
    fn exchanges_reach_every_process_in_order() {
        for size in [1, 2, 3, 6, 8, 13] {
            let all = on_threads(size, |post| {
                let team = Team::new(Some(post));
                let dealt = team.deal((0..size).map(|to| (to, team.me() * to)).collect())?;
                team.gather(vec![(team.pool(vec![team.me()])?, dealt.iter().sum::<usize>())])
            });
            let expected = |me| (Vec::from_iter(0..size), me * (0..size).sum::<usize>());
            assert_eq!(all.unwrap(), Vec::from_iter((0..size).map(expected)));
        }
    }

    #[test]
    fn the_failure_of_any_process_is_the_leaders_error() {
        for (culprit, is_urgent) in (0..5).flat_map(|me| [(me, false), (me, true)]) {
            let outcome = on_threads(5, |post| match post.me {
                me if me == culprit && is_urgent => Err(post.abandon(Error::request("it", "so"))),
                me if me == culprit => Err(Error::request("it", "so")),
                _ => Team::new(Some(post)).pool(vec![1]),
            });
            assert_eq!(outcome.unwrap_err().to_string(), "it\nhelp: so");
        }
    }

    #[test]
    fn names_and_tracks_keep_their_meaning() {
        use wakeline_model::{Place, ProcessKey, TrackKey};
        let found = on_threads(3, |post| {
            let (team, mut catalog) = (Team::new(Some(post)), Catalog::default());
            let process = ProcessKey { source: post.me as u32, pid: 1 };
            let own = |tid| {
                let track = catalog.track(TrackKey { process, place: Place::Thread { tid } });
                (track, catalog.names.intern(&format!("{} {tid}", post.me)))
            };
            let own: Vec<_> = (0..=post.me as u32).map(own).collect();
            let parts = team.knowing(&catalog).pool(vec![catalog.part()])?;
            catalog.complete(parts, post.me);
            let mut checked = 0;
            for (track, name) in team.knowing(&catalog).pool(own)? {
                let TrackKey { process, place } = catalog.tracks()[track.0 as usize].key;
                let Place::Thread { tid } = place else { unreachable!() };
                assert_eq!(catalog.names.text(name), format!("{} {tid}", process.source));
                checked += 1;
            }
            team.pool(vec![checked])
        });
        assert_eq!(found.unwrap(), [6; 3]);
    }
}

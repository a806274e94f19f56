//! All processes of a team write one `.prv`.
//!
//! Neighbouring windows form a batch, and the batches go round the processes. Each is sent the
//! events of its batch and formats them. A baton then tells it where in the file they go.

use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use wakeline_formats::gzip::Member;
use wakeline_model::{Error, Result, portable};
use wakeline_team::Lane;

use super::Records;
use crate::Team;
use crate::output::{Output, failed, settle};

/// No two processes write to one page, which a client of NFS may write back whole.
const PAGE_BYTES: usize = 64 << 10;

#[derive(Serialize, Deserialize)]
pub struct SharedFile {
    #[serde(with = "portable::path")]
    path: PathBuf,
    #[serde(with = "portable::path")]
    hidden: PathBuf,
    is_compressed: bool,
}

pub struct Opened<'a> {
    about: &'a SharedFile,
    file: File,
}

#[derive(Default, Serialize, Deserialize)]
struct Baton {
    /// Of the first page that has not been written.
    offset: u64,
    /// The beginning of that page.
    begun: Vec<u8>,
    member: Member,
}

impl SharedFile {
    pub fn of(output: &Output, is_compressed: bool) -> Result<Self> {
        let hidden =
            std::path::absolute(output.hidden()).map_err(|error| failed(output.path(), error))?;
        Ok(Self { path: output.path().into(), hidden, is_compressed })
    }

    pub fn open(&self, team: Team<'_>) -> Result<Opened<'_>> {
        let file = File::options().write(true).open(&self.hidden).map_err(|error| {
            team.abandon(Error::request(
                format!("process {} cannot write to {:?}: {error}", team.me(), self.path),
                "put the output where all nodes see it, under the same path",
            ))
        });
        Ok(Opened { about: self, file: file? })
    }
}

impl Opened<'_> {
    pub fn is_compressed(&self) -> bool {
        self.about.is_compressed
    }

    /// Gives the leader the size of the file, once all of it has been written.
    pub fn write(&self, records: Records<'_>) -> Result<u64> {
        let (context, team) = (records.context, records.context.team());
        let (sizes, memory) =
            team.agree((records.windows.bytes.clone(), context.memory), |all, more| {
                all.0.iter_mut().zip(more.0).for_each(|(bytes, more)| *bytes += more);
                all.1 = more.1.min(all.1);
            })?;
        let share = sizes.iter().sum::<u64>() / team.size() as u64;
        context.progress.begin("writing", share);
        // Two batches may be on their way while the text of a third is made.
        let batches = batches(&sizes, (memory / 32).min(share / 4));
        let (mut text, mut end) = (Vec::new(), 0);
        let send = |round: usize| {
            let batch = |other| Some((other, batches.get(round * team.size() + other)?));
            let mut others = team.others().filter_map(batch);
            others.try_for_each(|(other, batch)| team.send_bytes(other, pack(records, batch)?))
        };
        send(0)?;
        for round in 0..batches.len().div_ceil(team.size()) {
            // A round ahead, so that no process waits for one that is a little behind.
            send(round + 1)?;
            let number = round * team.size() + team.me();
            let Some(batch) = batches.get(number) else { break };
            let parcels: Vec<_> =
                team.others().map(|other| team.receive_bytes(other)).collect::<Result<_>>()?;
            text.clear();
            let member =
                records.format((batch.clone(), &unpack(&parcels, batch.len())), |bytes| {
                    text.extend_from_slice(bytes);
                    Ok(())
                })?;
            end = self.place(team, (number == 0, number + 1 == batches.len()), (&text, member))?;
        }
        settle(&self.file).map_err(|error| failed(&self.about.path, error))?;
        Ok(team.reduce(end, |last, other| *last = other.max(*last))?.unwrap_or(0))
    }

    /// Waits for the baton, passes it on, and writes. Gives the end of what it wrote.
    fn place(
        &self,
        team: Team<'_>,
        (is_first, is_last): (bool, bool),
        (text, sums): (&[u8], Member),
    ) -> Result<u64> {
        let (ring, size) = (team.on(Lane::Side), team.size());
        let Baton { offset, begun, mut member } =
            if is_first { Baton::default() } else { ring.receive((team.me() + size - 1) % size)? };
        member.append(sums);
        let trailer =
            if is_last && self.about.is_compressed { member.trailer() } else { Vec::new() };
        let len = begun.len() + text.len();
        let whole = if is_last { len } else { len - len % PAGE_BYTES };
        let (own, rest) = text.split_at(whole.saturating_sub(begun.len()));
        let (earlier, kept) = begun.split_at(whole.min(begun.len()));
        if !is_last {
            let next =
                Baton { offset: offset + whole as u64, begun: [kept, rest].concat(), member };
            ring.send((team.me() + 1) % size, &next)?;
        }
        [earlier, own, &trailer].into_iter().try_fold(offset, |offset, bytes| {
            let written = self.file.write_all_at(bytes, offset);
            written
                .map(|()| offset + bytes.len() as u64)
                .map_err(|error| failed(&self.about.path, error))
        })
    }
}

/// Cuts the windows into runs that each end once they have `least` bytes.
fn batches(sizes: &[u64], least: u64) -> Vec<Range<usize>> {
    let (mut all, mut start, mut bytes) = (Vec::new(), 0, 0);
    for (end, size) in (1..).zip(sizes) {
        bytes += size;
        if bytes >= least || end == sizes.len() {
            all.push(start..end);
            (start, bytes) = (end, 0);
        }
    }
    all
}

/// For each window, the number of its bytes and then those.
fn pack(records: Records<'_>, batch: &Range<usize>) -> Result<Vec<u8>> {
    let sizes = &records.windows.bytes[batch.clone()];
    let mut bytes = Vec::with_capacity(sizes.iter().map(|&size| size as usize + 8).sum());
    for (window, size) in batch.clone().zip(sizes) {
        bytes.extend(size.to_le_bytes());
        records.windows.take(window).iter().try_for_each(|block| block.append_to(&mut bytes))?;
    }
    Ok(bytes)
}

/// For each window, what each parcel has of it.
fn unpack(parcels: &[Vec<u8>], windows: usize) -> Vec<Vec<&[u8]>> {
    let mut all = vec![Vec::new(); windows];
    for mut rest in parcels.iter().map(Vec::as_slice) {
        for window in &mut all {
            let (&size, more) = rest.split_first_chunk().expect("it has every window");
            let own;
            (own, rest) = more.split_at(u64::from_le_bytes(size) as usize);
            window.push(own);
        }
    }
    all
}

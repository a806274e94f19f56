//! Writing and reading, against `docs/reference/recordings.md`.

use std::fs;
use std::path::{Path, PathBuf};

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use tempfile::TempDir;
use wakeline_wire::{Damage, Recording, Writer};

fn sample(host: &str, time: i64) -> Value {
    json!({"host": host, "time_unix_ns": time, "devices": [{"utilization_percent": time % 100}]})
}

fn files(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn read(path: &Path) -> (Vec<Value>, Damage) {
    let mut samples = Recording::open(path).unwrap().samples();
    (samples.by_ref().map(Result::unwrap).collect(), samples.damage())
}

fn read_bytes(bytes: &[u8]) -> Result<(Vec<i64>, Damage), String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    Recording::open(file.path()).map_err(|error| error.to_string())?;
    let (samples, damage) = read(file.path());
    Ok((samples.iter().map(|sample| sample["time_unix_ns"].as_i64().unwrap()).collect(), damage))
}

/// A chunk, laid out from the manual alone.
fn chunk_with(version: u16, kind: u16, plain_len: usize, plain: &[u8]) -> Vec<u8> {
    let packed = zstd::bulk::compress(plain, 1).unwrap();
    let mut bytes = vec![0x89, b'W', b'A', b'K', b'E', 0x0d, 0x0a, 0x1a];
    bytes.extend([version, kind].map(u16::to_le_bytes).concat());
    bytes.extend([1, packed.len() as u32, plain_len as u32].map(u32::to_le_bytes).concat());
    bytes.extend([0; 16]);
    bytes.extend(crc32fast::hash(&packed).to_le_bytes());
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    [bytes, packed].concat()
}

fn line_chunk(line: &str) -> Vec<u8> {
    chunk_with(1, 1, line.len() + 1, format!("{line}\n").as_bytes())
}

fn chunk(time: i64) -> Vec<u8> {
    line_chunk(&sample("a", time).to_string())
}

#[test]
fn samples_can_be_read_while_the_writer_lives_and_hosts_merge_by_time() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("run.wakeline");
    let mut writer = Writer::create(&path).unwrap();
    writer.append([sample("b", 20), sample("a", 10), sample("a", 30)]).unwrap();
    writer.append([sample("b", 25)]).unwrap();
    let expected = [sample("a", 10), sample("b", 20), sample("b", 25), sample("a", 30)];
    assert_eq!(read(&path), (expected.to_vec(), Damage::default()));
    assert_eq!(Recording::open(&path).unwrap().span_unix_ns(), (10, 30));
    assert_eq!(files(&path).len(), 2);
    assert!(Writer::create(&path).err().unwrap().to_string().contains("exists already"));
}

#[test]
fn writers_with_the_same_host_and_pid_do_not_collide() {
    let folder = TempDir::new().unwrap();
    let path = &folder.path().join("run.wakeline");
    std::thread::scope(|scope| {
        for rank in 0..16 {
            scope.spawn(move || {
                let mut writer = Writer::join(path).unwrap();
                (0..10).for_each(|step| writer.append([sample("a", step * 16 + rank)]).unwrap());
            });
        }
    });
    assert_eq!(files(path).len(), 16);
    assert_eq!(read(path).0, (0..160).map(|time| sample("a", time)).collect::<Vec<_>>());
}

#[test]
fn a_host_name_cannot_leave_the_folder_or_hide_its_file() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("run.wakeline");
    let samples = [sample("../x", 1), sample(".", 2), sample("", 3), sample(&"x".repeat(999), 4)];
    Writer::create(&path).unwrap().append(&samples).unwrap();
    assert_eq!(files(folder.path()), [path.as_path()]);
    assert_eq!(read(&path).0, samples);
}

#[test]
fn a_long_history_is_split_into_chunks_within_the_limit() {
    let folder = TempDir::new().unwrap();
    let big = |time| json!({"host": "a", "time_unix_ns": time, "text": "{".repeat(1 << 19)});
    Writer::join(folder.path()).unwrap().append((0..34).map(big)).unwrap();
    assert_eq!(read(folder.path()).0.len(), 34);
}

#[test]
fn samples_past_a_limit_are_neither_written_nor_read() {
    let long = json!({"host": "a", "time_unix_ns": 1, "text": "x".repeat(4 << 20)});
    let crowded = json!({"host": "a", "time_unix_ns": 1, "devices": vec![json!({}); 1 << 16]});
    let folder = TempDir::new().unwrap();
    let deep =
        format!(r#"{{"host":"a","time_unix_ns":1,"x":{}{}}}"#, "[".repeat(200), "]".repeat(200));
    let mut bytes = [chunk(7), line_chunk(&deep)].concat();
    for sample in [long, crowded, json!({"host": "a"})] {
        assert!(Writer::join(folder.path()).unwrap().append([&sample]).is_err());
        bytes.extend(line_chunk(&sample.to_string()));
    }
    assert!(files(folder.path()).is_empty());
    assert_eq!(
        read_bytes(&bytes),
        Ok((vec![7], Damage { unreadable_samples: 4, ..Damage::default() }))
    );
}

#[test]
fn a_payload_that_is_larger_than_stated_or_allowed_is_left_out() {
    let (understated, huge) =
        (chunk_with(1, 1, 10, &[b'\n'; 9999]), chunk_with(1, 1, 17 << 20, b""));
    let damage = Damage {
        places: 1,
        damaged_bytes: huge.len() as u64,
        unreadable_samples: 1,
        cut_off_bytes: 0,
    };
    assert_eq!(read_bytes(&[understated, huge, chunk(7)].concat()), Ok((vec![7], damage)));
}

#[test]
fn an_unknown_kind_is_skipped_and_an_unknown_version_is_refused() {
    let bytes = [chunk(1), chunk_with(1, 900, 3, b"new"), chunk(2)].concat();
    assert_eq!(read_bytes(&bytes), Ok((vec![1, 2], Damage::default())));
    let error = read_bytes(&[chunk(1), chunk_with(2, 1, 0, b"")].concat()).unwrap_err();
    assert!(error.contains("format 2") && error.contains("newer"), "{error}");
}

#[test]
fn a_file_cut_anywhere_gives_its_whole_chunks() {
    let (first, second) = (chunk(1), chunk(2));
    for kept in 0..second.len() {
        let damage = Damage { cut_off_bytes: kept as u64, ..Damage::default() };
        assert_eq!(read_bytes(&[&first, &second[..kept]].concat()), Ok((vec![1], damage)));
    }
    assert!(read_bytes(&first[..60]).unwrap_err().contains("no intact GPU samples"));
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn changed_bytes_cost_exactly_the_chunks_they_are_in(
        changes in vec((0..6usize, any::<prop::sample::Index>(), any::<u8>()), 0..5),
        junk in vec(prop_oneof![Just(0x89), Just(0), any::<u8>()], 0..200),
    ) {
        let intact: Vec<_> = (0..7).map(chunk).collect();
        let mut chunks = intact.clone();
        changes.iter().for_each(|(which, at, byte)| *at.get_mut(&mut chunks[*which]) = *byte);
        let (kept, lost): (Vec<_>, Vec<_>) = (0..7).partition(|&index| chunks[index] == intact[index]);
        let lost_bytes = junk.len() + lost.iter().map(|&index| intact[index].len()).sum::<usize>();
        chunks.insert(3, junk);

        let (times, damage) = read_bytes(&chunks.concat()).unwrap();
        prop_assert_eq!(times, kept.iter().map(|&index| index as i64).collect::<Vec<_>>());
        prop_assert_eq!((damage.damaged_bytes, damage.cut_off_bytes), (lost_bytes as u64, 0));
        prop_assert_eq!(damage.warnings().is_empty(), lost_bytes == 0);
    }
}

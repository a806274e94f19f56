//! Compresses test inputs.

use std::io::Write;

use flate2::write::GzEncoder;
use flate2::{Compression, Crc};

pub type Packer = fn(&[u8]) -> Vec<u8>;

/// Each format, with its usual extension.
pub const FORMATS: [(&str, Packer); 3] = [("gz", gzip), ("xz", xz), ("zst", zstd)];

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn zstd(bytes: &[u8]) -> Vec<u8> {
    zstd::encode_all(bytes, 1).unwrap()
}

/// One block of stored LZMA2 chunks, which is valid xz and needs no encoder.
fn xz(bytes: &[u8]) -> Vec<u8> {
    const CRC32_STREAM: [u8; 2] = [0, 1];
    const LZMA2_BLOCK: [u8; 8] = [2, 0, 0x21, 1, 8, 0, 0, 0];

    let mut block = [&LZMA2_BLOCK[..], &crc(&LZMA2_BLOCK)].concat();
    for chunk in bytes.chunks(1 << 16) {
        block.push(1);
        block.extend(((chunk.len() - 1) as u16).to_be_bytes());
        block.extend(chunk);
    }
    block.push(0);
    let mut index = [vec![0, 1], varint(block.len() + 4), varint(bytes.len())].concat();
    block.resize(block.len().next_multiple_of(4), 0);
    index.resize(index.len().next_multiple_of(4), 0);
    let footer = [&(index.len() as u32 / 4).to_le_bytes()[..], &CRC32_STREAM].concat();

    let header = [&b"\xfd7zXZ\0"[..], &CRC32_STREAM, &crc(&CRC32_STREAM)].concat();
    [&header[..], &block, &crc(bytes), &index, &crc(&index), &crc(&footer), &footer, b"YZ"].concat()
}

fn crc(bytes: &[u8]) -> [u8; 4] {
    let mut crc = Crc::new();
    crc.update(bytes);
    crc.sum().to_le_bytes()
}

fn varint(mut number: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
    bytes
}

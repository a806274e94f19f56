//! One gzip member from pieces that are compressed apart. Some Paraver tools read only the first
//! member of a file, so pieces cannot be members themselves.

use crc32fast::Hasher;
use flate2::{Compress, Compression, FlushCompress};
use serde::{Deserialize, Serialize};

/// On Paraver text, higher levels cost much more time than they save space.
const LEVEL: u32 = 2;

#[derive(Default)]
pub struct Piece {
    pub bytes: Vec<u8>,
    /// Of its text.
    sum: Member,
}

pub struct Deflater {
    stream: Compress,
    spare: Vec<u8>,
}

impl Default for Deflater {
    fn default() -> Self {
        Self { stream: Compress::new(Compression::new(LEVEL), false), spare: Vec::new() }
    }
}

impl Deflater {
    /// Replaces a piece's text by deflate blocks that end on a byte and are not final.
    pub fn compress(&mut self, piece: &mut Piece) {
        let (text, out) = (&piece.bytes, &mut self.spare);
        piece.sum = Member { crc: crc32fast::hash(text), len: text.len() as u64 };
        self.stream.reset();
        out.clear();
        loop {
            out.reserve(text.len() / 4 + 64);
            let rest = &text[self.stream.total_in() as usize..];
            self.stream.compress_vec(rest, out, FlushCompress::Sync).expect("any bytes compress");
            if self.stream.total_in() as usize == text.len() && out.len() < out.capacity() {
                break;
            }
        }
        piece.bytes.clear();
        piece.bytes.extend_from_slice(out);
    }
}

/// The checksum and the length of the text so far.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Member {
    crc: u32,
    len: u64,
}

impl Member {
    /// No name and no time, so that equal traces give equal files.
    pub const HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 3];

    pub fn add(&mut self, piece: &Piece) {
        self.append(piece.sum);
    }

    pub fn append(&mut self, later: Self) {
        let [mut all, more] = [*self, later].map(|it| Hasher::new_with_initial_len(it.crc, it.len));
        all.combine(&more);
        *self = Self { crc: all.finalize(), len: self.len + later.len };
    }

    /// An empty final block, the checksum and the length.
    pub fn trailer(self) -> Vec<u8> {
        [&[3, 0][..], &self.crc.to_le_bytes(), &(self.len as u32).to_le_bytes()].concat()
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), cases: 48, ..Config::default() })]

        #[test]
        fn one_member_holds_all_pieces(
            texts in vec(prop_oneof![Just(vec![]), vec(any::<u8>(), 0..3000), vec(48..51u8, 0..3000)], 0..5)
        ) {
            let (mut file, mut member) = (Member::HEADER.to_vec(), Member::default());
            let mut deflater = Deflater::default();
            for text in &texts {
                let mut piece = Piece { bytes: text.clone(), ..Piece::default() };
                deflater.compress(&mut piece);
                member.add(&piece);
                file.extend(piece.bytes);
            }
            file.extend(member.trailer());
            let mut found = Vec::new();
            flate2::read::GzDecoder::new(&file[..]).read_to_end(&mut found).unwrap();
            prop_assert_eq!(found, texts.concat());
        }
    }
}

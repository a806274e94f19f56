//! Takes the marks of signed return addresses out of an aarch64 `.eh_frame`.
//!
//! framehop gives up on a function whose table has one, and then names it twice in a stack. The
//! marks are not needed, as every return address is masked.

use std::ops::Range;

use gimli::{BaseAddresses, CieOrFde, DwEhPe, EhFrame, NativeEndian, UnwindSection};

const NEGATE_RA_STATE: u8 = gimli::DW_CFA_AARCH64_negate_ra_state.0;
/// Four bytes, relative to their place. Only the large code model has another.
const USUAL_ENCODING: DwEhPe = DwEhPe(0x1b);

pub fn blank_out(section: &mut [u8]) {
    for body in bodies(section) {
        section.get_mut(body).and_then(blank_out_in);
    }
}

/// Of each function's entry, what follows its length, its common entry and its addresses.
fn bodies(section: &[u8]) -> Vec<Range<usize>> {
    let (frames, bases) =
        (EhFrame::new(section, NativeEndian::default()), BaseAddresses::default().set_eh_frame(0));
    let (mut entries, mut found) = (frames.entries(&bases), Vec::new());
    while let Ok(Some(entry)) = entries.next() {
        if let CieOrFde::Fde(entry) = entry
            && let Ok(entry) = entry.parse(EhFrame::cie_from_offset)
            && entry.cie().fde_address_encoding() == Some(USUAL_ENCODING)
        {
            found.push(entry.offset() + 16..entry.offset() + 4 + entry.entry_len());
        }
    }
    found
}

/// It ends at the first instruction that it does not know.
fn blank_out_in(body: &mut [u8]) -> Option<()> {
    let number = |body: &[u8], at: usize| {
        Some(at + 1 + body.get(at..)?.iter().position(|&byte| byte < 0x80)?)
    };
    // No compiler writes one of 128 bytes or more.
    let block = |body: &[u8], at: usize| {
        body.get(at).filter(|&&len| len < 0x80).map(|&len| at + 1 + usize::from(len))
    };
    let mut at = block(body, 0)?;
    loop {
        let (code, next) = (body.get_mut(at)?, at + 1);
        if *code == NEGATE_RA_STATE {
            *code = gimli::DW_CFA_nop.0;
        }
        // Past its operands.
        at = match *code {
            0x00 | 0x0a | 0x0b | 0x40..0x80 | 0xc0.. => next,
            0x02 => next + 1,
            0x03 => next + 2,
            0x04 => next + 4,
            0x06..=0x08 | 0x0d | 0x0e | 0x13 | 0x2e | 0x80..0xc0 => number(body, next)?,
            0x05 | 0x09 | 0x0c | 0x11 | 0x12 | 0x14 | 0x15 => number(body, number(body, next)?)?,
            0x0f => block(body, next)?,
            0x10 | 0x16 => block(body, number(body, next)?)?,
            _ => return None,
        };
    }
}

#[cfg(test)]
mod tests {
    use gimli::CallFrameInstruction::{self, NegateRaState, Nop};
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    /// Those of the last entry, up to the first error.
    fn instructions(section: &[u8], offset: usize) -> Vec<CallFrameInstruction<usize>> {
        let (mut frames, bases) = (
            EhFrame::new(section, NativeEndian::default()),
            BaseAddresses::default().set_eh_frame(0),
        );
        frames.set_vendor(gimli::Vendor::AArch64);
        let entry =
            frames.fde_from_offset(&bases, offset.into(), EhFrame::cie_from_offset).unwrap();
        let mut all = entry.instructions(&frames, &bases);
        std::iter::from_fn(|| all.next().ok()?).collect()
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), cases: 4096, ..Config::default() })]

        #[test]
        fn only_the_marks_change(
            code in prop::collection::vec(prop_oneof![Just(NEGATE_RA_STATE), 2..0x17u8, 0x40u8..], 0..40),
        ) {
            let common = b"\x10\0\0\0\0\0\0\0\x01zR\0\x04\x78\x1e\x01\x1b\x0c\x1f\0";
            let head = [code.len() as u32 + 14, 24, 0x2d2d, 0x2d].map(u32::to_ne_bytes).concat();
            let mut section = [common, &head[..], &[1, NEGATE_RA_STATE], &code].concat();
            let (before, expected) = (section[..38].to_vec(), instructions(&section, 20));
            blank_out(&mut section);
            let expected = expected.into_iter().map(|it| if it == NegateRaState { Nop } else { it });
            prop_assert_eq!(instructions(&section, 20), expected.collect::<Vec<_>>());
            prop_assert_eq!(&section[..38], before);
        }
    }
}

//! The two jobs of each seed.

use std::ops::Range;

use wakeline_synth::faults::{FaultKind, NoSuchJob, Scenario, Size};

/// Their number shares no factor with that of the faults, so each fault meets each size.
const GPUS: [usize; 7] = [8, 16, 32, 12, 64, 24, 16];
const LARGE: Size = Size { gpus: 512, steps: 12 };

#[derive(Clone, Copy)]
pub struct Case {
    pub seed: u64,
    pub kind: FaultKind,
    pub skewed: bool,
    size: Size,
}

impl Case {
    pub fn of_seed(seed: u64) -> [Self; 2] {
        let usual = Size { gpus: GPUS[(seed % 7) as usize], steps: 10 + (seed % 5) as usize };
        let size = |is_large| if is_large { LARGE } else { usual };
        let (round, kind) = (seed / 6, FaultKind::FAULTS[(seed % 6) as usize]);
        let faulty = size(kind == FaultKind::SlowGpu && round.is_multiple_of(3));
        let healthy = size(seed % 25 == 12);
        [
            Self { seed, kind, skewed: round % 2 == 1, size: faulty },
            Self { seed, kind: FaultKind::None, skewed: seed % 2 == 1, size: healthy },
        ]
    }

    pub fn name(self) -> String {
        format!("{}-{}", self.kind.name(), self.seed)
    }

    pub fn scenario(self) -> Result<Scenario, NoSuchJob> {
        let scenario = Scenario::from_seed(self.seed, self.kind, self.size)?;
        Ok(if self.skewed { scenario.with_wrong_clocks() } else { scenario })
    }
}

pub fn parse_seeds(text: &str) -> Result<Range<u64>, std::num::ParseIntError> {
    match text.split_once("..") {
        Some((from, to)) => Ok(from.parse()?..to.parse()?),
        None => text.parse().map(|seed: u64| seed..seed.saturating_add(1)),
    }
}

#[test]
fn a_hundred_seeds_have_large_and_skewed_jobs() {
    let count = |wanted: fn(&Case) -> bool| (0..100).flat_map(Case::of_seed).filter(wanted).count();
    assert_eq!(count(|case| case.kind == FaultKind::SlowGpu && case.size == LARGE), 6);
    assert_eq!(count(|case| case.kind == FaultKind::None && case.size == LARGE), 4);
    assert_eq!(count(|case| case.kind == FaultKind::None && case.skewed), 50);
}

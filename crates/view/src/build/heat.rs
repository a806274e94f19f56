//! Follows what a rank or one of its GPUs is doing, as stretches that do not overlap.

use wakeline_model::Result;

use crate::index::items::{ACTIVITIES, Activity, Stretch};
use crate::index::pyramid::{Pyramid, PyramidWriter};
use crate::index::store::Pen;

pub struct HeatWriter {
    /// Up to here, all is known.
    now: i64,
    /// For each activity, when it stops.
    reaches: [i64; ACTIVITIES],
    /// Up to here, it computes whenever it does nothing else.
    computes_until: i64,
    /// It may grow.
    latest: Option<Stretch>,
    stretches: PyramidWriter<Stretch>,
}

impl HeatWriter {
    /// Within `computes`, time that nothing else claims is compute and not idle.
    pub fn new(computes: Option<(i64, i64)>) -> Self {
        let (now, computes_until) = computes.unwrap_or((i64::MIN, i64::MIN));
        let (reaches, stretches) = ([i64::MIN; ACTIVITIES], PyramidWriter::default());
        Self { now, reaches, computes_until, latest: None, stretches }
    }

    /// Spans come by start.
    #[inline]
    pub fn add(
        &mut self,
        activity: Activity,
        (start, end): (i64, i64),
        pen: &mut Pen,
    ) -> Result<()> {
        self.advance(start, pen)?;
        let reach = &mut self.reaches[activity as usize];
        // Spans that only touch stay apart, so that a rare long one among them can be told.
        if let Some(done) =
            self.latest.take_if(|it| *reach <= start && it.activity() == activity as usize)
        {
            self.stretches.push(done, pen)?;
        }
        *reach = end.max(*reach);
        Ok(())
    }

    #[inline]
    fn advance(&mut self, to: i64, pen: &mut Pen) -> Result<()> {
        while self.now < to {
            let claims = self.reaches.into_iter().enumerate();
            let mut claims = claims.chain([(Activity::Compute as usize, self.computes_until)]);
            let Some((activity, reach)) = claims.find(|&(_, reach)| reach > self.now) else {
                break;
            };
            let goes_on =
                |latest: &Stretch| latest.end() == self.now && latest.activity() == activity;
            let start =
                self.latest.take_if(|latest| goes_on(latest)).map_or(self.now, |it| it.start);
            self.now = reach.min(to);
            if let Some(done) = self.latest.replace(Stretch::new(start, self.now, activity)) {
                self.stretches.push(done, pen)?;
            }
        }
        self.now = self.now.max(to);
        Ok(())
    }

    pub fn finish(mut self, pen: &mut Pen) -> Result<Pyramid<Stretch>> {
        self.advance(i64::MAX, pen)?;
        self.latest.into_iter().try_for_each(|last| self.stretches.push(last, pen))?;
        self.stretches.finish(pen)
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;
    use crate::index::store::Store;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() })]

        #[test]
        fn equals_asking_each_nanosecond(mut spans in vec((0..60i64, 0..12i64, 0..3usize), 0..20), computes: bool) {
            spans.sort();
            let store = Store::new(tempfile::tempfile().unwrap(), "index".into());
            let (mut pen, mut heat) = (Pen::new(&store), HeatWriter::new(computes.then_some((0, 75))));
            for &(start, ns, activity) in &spans {
                let activity = [Activity::Compute, Activity::Copy, Activity::Communication][activity];
                heat.add(activity, (start, start + ns), &mut pen).unwrap();
            }
            let stretches = heat.finish(&mut pen).unwrap().items;
            pen.flush().unwrap();
            let all: Vec<_> = (0..stretches.len()).map(|at| stretches.reader(&store).get(at).unwrap().unwrap()).collect();
            for time in 0..80 {
                let claims = spans.iter().filter(|(start, ns, _)| (*start..start + ns).contains(&time));
                let expected = claims.map(|span| span.2).min().or((computes && time < 75).then_some(0));
                let found = all.iter().filter(|one| (one.start..one.end()).contains(&time));
                prop_assert_eq!(found.map(Stretch::activity).collect::<Vec<_>>(), Vec::from_iter(expected));
            }
            for two in all.windows(2).filter(|two| two[0].activity() == two[1].activity()) {
                let is_start = spans.iter().any(|span| (span.0, span.2) == (two[1].start, two[1].activity()));
                let is_inside = spans.iter().any(|&(start, ns, activity)| activity == two[1].activity() && start < two[0].end() && two[0].end() < start + ns);
                prop_assert!(two[0].end() < two[1].start || (is_start && !is_inside));
            }
        }
    }
}

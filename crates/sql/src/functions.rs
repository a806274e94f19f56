//! The aggregates that the bundled SQLite lacks.

use rusqlite::functions::{Aggregate, Context, FunctionFlags};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, Error, Result};

pub fn register(connection: &Connection) -> Result<()> {
    let flags = FunctionFlags::SQLITE_UTF8 | FunctionFlags::SQLITE_DETERMINISTIC;
    connection.create_aggregate_function("median", 1, flags, Quantile { whole: None })?;
    for (name, whole) in [("percentile", 100.0), ("percentile_cont", 1.0)] {
        connection.create_aggregate_function(name, 2, flags, Quantile { whole: Some(whole) })?;
    }
    for (name, lost) in [("stddev", 1.0), ("stddev_samp", 1.0), ("stddev_pop", 0.0)] {
        connection.create_aggregate_function(name, 1, flags, Deviation { lost })?;
    }
    Ok(())
}

fn refusal(cause: String) -> Error {
    Error::UserFunctionError(cause.into())
}

fn number(context: &Context<'_>, index: usize) -> Result<Option<f64>> {
    match context.get_raw(index) {
        ValueRef::Null => Ok(None),
        ValueRef::Integer(number) => Ok(Some(number as f64)),
        ValueRef::Real(number) => Ok(Some(number)),
        _ => Err(refusal("medians, percentiles and deviations are of numbers, not of text".into())),
    }
}

/// Between two values, it is interpolated.
struct Quantile {
    /// What the second argument is a share of, if there is one.
    whole: Option<f64>,
}

impl Quantile {
    fn share(&self, context: &Context<'_>) -> Result<f64> {
        let Some(whole) = self.whole else { return Ok(0.5) };
        let part = number(context, 1)?.filter(|part| (0.0..=whole).contains(part));
        let cause = || format!("the second argument of this percentile lies from 0 to {whole}");
        part.map(|part| part / whole).ok_or_else(|| refusal(cause()))
    }
}

impl Aggregate<(f64, Vec<f64>), Option<f64>> for Quantile {
    fn init(&self, context: &mut Context<'_>) -> Result<(f64, Vec<f64>)> {
        Ok((self.share(context)?, Vec::new()))
    }

    fn step(&self, context: &mut Context<'_>, (share, values): &mut (f64, Vec<f64>)) -> Result<()> {
        if self.share(context)? != *share {
            return Err(refusal("a percentile's second argument differs between rows".into()));
        }
        values.extend(number(context, 0)?);
        Ok(())
    }

    fn finalize(&self, _: &mut Context<'_>, kept: Option<(f64, Vec<f64>)>) -> Result<Option<f64>> {
        Ok(kept.filter(|(_, values)| !values.is_empty()).map(|(share, mut values)| {
            let place = share * (values.len() - 1) as f64;
            let (_, &mut low, above) =
                values.select_nth_unstable_by(place as usize, f64::total_cmp);
            let high = above.iter().copied().reduce(f64::min).filter(|_| place.fract() > 0.0);
            high.map_or(low, |high| low + (high - low) * place.fract())
        }))
    }
}

struct Deviation {
    /// Degrees of freedom.
    lost: f64,
}

/// Welford's sums, which keep their digits where values are large and lie close, as times do.
#[derive(Default)]
struct Moments {
    count: f64,
    mean: f64,
    squares: f64,
}

impl Aggregate<Moments, Option<f64>> for Deviation {
    fn init(&self, _: &mut Context<'_>) -> Result<Moments> {
        Ok(Moments::default())
    }

    fn step(&self, context: &mut Context<'_>, sums: &mut Moments) -> Result<()> {
        if let Some(value) = number(context, 0)? {
            let before = value - sums.mean;
            sums.count += 1.0;
            sums.mean += before / sums.count;
            sums.squares += before * (value - sums.mean);
        }
        Ok(())
    }

    fn finalize(&self, _: &mut Context<'_>, sums: Option<Moments>) -> Result<Option<f64>> {
        let sums = sums.filter(|sums| sums.count > self.lost);
        Ok(sums.map(|sums| (sums.squares / (sums.count - self.lost)).sqrt()))
    }
}

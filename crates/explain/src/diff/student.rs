//! Student's t distribution.

use std::f64::consts::FRAC_PI_2;

/// With more degrees of freedom it is as good as normal.
pub const MAX_FREEDOM: u32 = 1000;

/// The chance of a value further from 0 than `t`. For whole degrees of freedom, integrating the
/// density by parts gives a finite series.
pub fn tails(t: f64, freedom: u32) -> f64 {
    let freedom = freedom.clamp(1, MAX_FREEDOM);
    let angle = (t.abs() / f64::from(freedom).sqrt()).atan();
    let ((sin, cos), is_odd) = (angle.sin_cos(), freedom % 2 == 1);
    let (mut term, mut sum) = (if is_odd { cos } else { 1.0 }, 0.0);
    for power in (freedom % 2..freedom - 1).step_by(2) {
        sum += term;
        term *= cos * cos * f64::from(power + 1) / f64::from(power + 2);
    }
    let within = if is_odd { (angle + sin * sum) / FRAC_PI_2 } else { sin * sum };
    (1.0 - within).max(0.0)
}

/// The `t` whose [`tails`] are `chance`.
pub fn critical(chance: f64, freedom: u32) -> f64 {
    let (mut low, mut high) = (0.0, FRAC_PI_2);
    for _ in 0..48 {
        let middle = f64::midpoint(low, high);
        *(if tails(middle.tan(), freedom) > chance { &mut low } else { &mut high }) = middle;
    }
    high.tan()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equals_integrating_the_density() {
        const SLICES: u32 = 20_000;
        for freedom in [1, 2, 3, 4, 9, 30, 999] {
            // With t = sqrt(freedom) tan(angle), the density is a power of the cosine.
            let area = |to: f64| {
                let at = |slice| ((f64::from(slice) + 0.5) * to / f64::from(SLICES)).cos();
                (0..SLICES).map(|slice| at(slice).powi(freedom - 1)).sum::<f64>() * to
            };
            for t in [0.0, 0.7, 2.0, 4.5] {
                let expected = 1.0 - area((t / f64::from(freedom).sqrt()).atan()) / area(FRAC_PI_2);
                assert!((tails(t, freedom as u32) - expected).abs() < 1e-7, "{t}, {freedom}");
            }
        }
    }

    #[test]
    fn critical_values_are_the_familiar_ones() {
        for (freedom, t) in [(1, 12.706), (2, 4.303), (4, 2.776), (10, 2.228), (1000, 1.962)] {
            assert!((critical(0.05, freedom) - t).abs() < 1e-3, "{freedom}");
        }
    }
}

//! Prints figures and verdicts.

use super::measure::Usage;
use super::runner::Measured;

#[derive(Clone, Copy)]
pub enum Target {
    AtLeast(f64),
    AtMost(f64),
    Over(f64),
    Under(f64),
}

pub fn figures(name: &str, measured: &Measured) {
    let mb = measured.prv_bytes as f64 / 1e6;
    println!("{} {mb:7.0} MB of .prv", line(name, measured.usage));
}

pub fn usage(name: &str, usage: Usage) {
    println!("{}", line(name, usage));
}

fn line(name: &str, Usage { wall_s, cpu_s, peak_mib }: Usage) -> String {
    format!("  {name:28} {wall_s:8.3} s wall {cpu_s:8.3} s CPU {peak_mib:6.0} MiB")
}

pub fn wall_time(name: &str, seconds: f64) {
    println!("  {name:28} {seconds:8.3} s wall");
}

/// Returns whether the target is met.
pub fn verdict(name: &str, value: f64, target: Target) -> bool {
    let (met, target) = match target {
        Target::AtLeast(bound) => (value >= bound, format!("at least {bound}")),
        Target::AtMost(bound) => (value <= bound, format!("at most {bound}")),
        Target::Over(bound) => (value > bound, format!("over {bound}")),
        Target::Under(bound) => (value < bound, format!("under {bound}")),
    };
    println!("  {name:28} {value:8.3}   target {target}: {}", if met { "met" } else { "MISSED" });
    met
}

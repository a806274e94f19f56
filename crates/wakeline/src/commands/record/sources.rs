//! The options that say what is traced.

use std::time::Duration;

use wakeline_model::text::nearest;
use wakeline_model::{Error, Result};
use wakeline_record::runtimes::{self, RUNTIMES};
use wakeline_record::{GpuMetrics, Job, Options};

use super::nsys::OTHER_TRACES;

fn trace_help() -> String {
    let line = |runtime: &runtimes::Runtime| {
        format!(
            "\n  {:<11}{}{}",
            runtime.name,
            runtime.about,
            if runtime.is_default { " [default]" } else { "" }
        )
    };
    format!(
        "What to trace, separated by commas: none, default, or{}",
        RUNTIMES.iter().map(line).collect::<String>()
    )
}

#[derive(clap::Args)]
#[group(id = "sources")]
#[command(next_help_heading = "What is traced")]
pub struct Args {
    #[arg(short, long, value_name = "LIST", value_delimiter = ',', help = trace_help())]
    trace: Vec<String>,
    /// The GPUs whose readings are kept, as `top` numbers them: all, none, or a list [default: all
    /// for `record`, by one rank of each node; none for `profile`]
    #[arg(long, alias = "gpu-metrics-device", value_name = "LIST", value_delimiter = ',')]
    gpu_metrics_devices: Vec<String>,
    /// Readings a second, up to 100
    #[arg(long, value_name = "HZ", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..))]
    gpu_metrics_frequency: u32,
    #[command(flatten)]
    python: super::python::Args,
}

impl Args {
    pub fn apply(&self, is_profile: bool, options: &mut Options) -> Result<()> {
        let has_defaults =
            self.trace.is_empty() || self.trace.iter().any(|name| name.trim() == "default");
        options
            .runtimes
            .extend(RUNTIMES.iter().filter(|runtime| runtime.is_default && has_defaults));
        for name in self
            .trace
            .iter()
            .map(|name| name.trim())
            .filter(|&name| name != "none" && name != "default")
        {
            if let Some(runtime) = runtimes::named(name) {
                options.runtimes.push(runtime);
            } else if OTHER_TRACES.contains(&name) {
                options
                    .warnings
                    .push(format!("--trace={name} is not honoured: wakeline cannot trace that"));
            } else {
                let advice =
                    nearest(name, RUNTIMES.iter().map(|runtime| runtime.name)).unwrap_or_default();
                return Err(Error::usage(
                    format!("--trace does not know {name:?}"),
                    format!("{advice} --help lists them"),
                ));
            }
        }
        self.python.apply(&self.trace, options);
        options.gpu_metrics = self.gpu_metrics(is_profile, &mut options.warnings)?;
        Ok(())
    }

    fn gpu_metrics(
        &self,
        is_profile: bool,
        warnings: &mut Vec<String>,
    ) -> Result<Option<GpuMetrics>> {
        const MAX_HZ: u32 = 100;
        let is_first_on_node =
            Job::find().is_none_or(|job| job.local_rank.unwrap_or(job.rank) == 0);
        let devices = match &self.gpu_metrics_devices.iter().map(String::as_str).collect::<Vec<_>>()
            [..]
        {
            [] if is_profile || !is_first_on_node => return Ok(None),
            ["none"] => return Ok(None),
            [] | ["all"] => Vec::new(),
            ["cuda-visible"] => {
                warnings.push(
                    "--gpu-metrics-devices=cuda-visible is taken as all of the job's GPUs".into(),
                );
                Vec::new()
            }
            list => {
                list.iter().map(|number| number.trim().parse()).collect::<Result<_, _>>().map_err(
                    |_| {
                        let remedy =
                            "write all, none, or numbers as `wakeline top` shows them, such as 0,2";
                        Error::usage(
                            format!("--gpu-metrics-devices does not know {:?}", list.join(",")),
                            remedy,
                        )
                    },
                )?
            }
        };
        if self.gpu_metrics_frequency > MAX_HZ {
            warnings.push(format!("--gpu-metrics-frequency is lowered to {MAX_HZ}: drivers renew their readings no faster"));
        }
        let interval = Duration::from_secs(1) / self.gpu_metrics_frequency.min(MAX_HZ);
        Ok(Some(GpuMetrics {
            devices,
            interval,
            is_asked_for: !self.gpu_metrics_devices.is_empty(),
        }))
    }
}

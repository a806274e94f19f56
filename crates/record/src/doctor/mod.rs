//! Finds out what can be traced on this machine.

mod cpu;
mod devices;
mod hpc;
mod recorder;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Works,
    /// It works in part, or in a slower way.
    Limited,
    /// There is nothing of the kind here, or it is forbidden.
    Unavailable,
}

pub struct Finding {
    /// A name of `--trace`, where there is one.
    pub topic: &'static str,
    pub state: State,
    pub detail: String,
    /// How to get the rest.
    pub remedy: Option<String>,
}

impl Finding {
    pub fn works(topic: &'static str, detail: impl Into<String>) -> Self {
        Self { topic, state: State::Works, detail: detail.into(), remedy: None }
    }

    pub fn limited(
        topic: &'static str,
        detail: impl Into<String>,
        remedy: impl Into<String>,
    ) -> Self {
        Self { state: State::Limited, remedy: Some(remedy.into()), ..Self::works(topic, detail) }
    }

    pub fn unavailable(
        topic: &'static str,
        detail: impl Into<String>,
        remedy: impl Into<String>,
    ) -> Self {
        Self { state: State::Unavailable, ..Self::limited(topic, detail, remedy) }
    }
}

/// To be called while the process has one thread. The first finding is about the probe itself.
pub fn examine() -> Vec<Finding> {
    let examiners: &[fn() -> Vec<Finding>] = &[
        recorder::examine,
        cpu::examine,
        devices::examine,
        hpc::examine,
        // Last, as it leaves threads behind.
        recorder::examine_gpus,
    ];
    examiners.iter().flat_map(|examine| examine()).collect()
}

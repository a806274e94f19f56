//! What a rank is doing at each instant, as one of its GPUs or, without any, its host sees it.

use crate::{Class, Cover, Events, Span};

/// The covers do not overlap. In what is left, the GPU is idle and waits for its own host.
pub struct Occupation {
    /// Compute kernels; without a GPU, all time outside MPI.
    pub compute: Cover,
    /// Copies and memsets that no compute kernel hides.
    pub copy: Cover,
    /// Communication kernels and MPI calls that neither hides.
    pub communication: Cover,
}

impl Occupation {
    /// `whole` is the time that it is about.
    pub fn of(events: &Events, device: Option<u32>, whole: Span) -> Self {
        let in_mpi = events.in_mpi();
        let Some(device) = device else {
            let compute = [whole].into_iter().collect::<Cover>().without(&in_mpi);
            return Self { compute, copy: Cover::default(), communication: in_mpi };
        };
        let compute = events.busy(device, Class::Compute);
        let copy = events.busy(device, Class::Copy).without(&compute);
        let talking = events.busy(device, Class::Communication).union(&in_mpi);
        Self { communication: talking.without(&compute).without(&copy), compute, copy }
    }

    pub fn idle(&self, within: &Cover) -> Cover {
        within.without(&self.compute).without(&self.copy).without(&self.communication)
    }
}

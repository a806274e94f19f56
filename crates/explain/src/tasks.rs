//! The passes over a job's ranks. Each runs in the processes that have read them.
//!
//! Only the leader of a team explains. It orders a pass, and gets what each rank reduces to.

use std::any::type_name;

use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;
use wakeline_engine::inputs::Inputs;
use wakeline_engine::{Context, Order};
use wakeline_model::Result;

use crate::{Events, Shelf, Study};

pub(crate) trait Task: Serialize + DeserializeOwned + Sync {
    /// It must not grow with the rank's events.
    type Output: Serialize + DeserializeOwned + Send;

    fn shelves(&self) -> Vec<Shelf>;

    /// Takes an index into the job's ranks.
    fn is_about(&self, _rank: usize) -> bool {
        true
    }

    /// In a follower, the study's matches have nothing but the clocks and its own ranks' actors.
    fn run(&self, study: &Study, rank: usize, events: &Events) -> Self::Output;

    /// Called by all processes together with their outputs, before the leader gets those.
    fn settle(&self, _: &Study, _outputs: &mut [(usize, Self::Output)]) -> Result<()> {
        Ok(())
    }
}

/// An output that is added up as it comes, and then up the team's tree, in any order.
pub(crate) trait Sum: Default {
    fn add(&mut self, other: Self);
}

type Serve = fn(&Study) -> Result<()>;

fn listed<T: Task>() -> (&'static str, Serve) {
    (type_name::<T>(), |study| study.list(&study.capture.team().hear::<T>()?).map(drop))
}

fn summed<T: Task<Output: Sum>>() -> (&'static str, Serve) {
    (type_name::<T>(), |study| study.sum(&study.capture.team().hear::<T>()?).map(drop))
}

/// All that a follower can be ordered to do.
fn known() -> [(&'static str, Serve); 10] {
    use crate::{diff, efficiency, pictures, steps, stragglers};
    [
        listed::<efficiency::Measure>(),
        summed::<efficiency::FirstStarts>(),
        listed::<steps::FindAnchor>(),
        listed::<stragglers::TimeSteps>(),
        listed::<stragglers::Audit>(),
        listed::<pictures::Slice>(),
        summed::<pictures::SumDurations>(),
        summed::<pictures::BinDurations>(),
        summed::<diff::TakeProfile>(),
        listed::<diff::WhyMissing>(),
    ]
}

impl Study<'_> {
    fn order<T: Task>(&self, task: &T) -> Result<()> {
        debug_assert!(known().iter().any(|&(name, _)| name == type_name::<T>()));
        self.capture.context.order(Order::Task, &type_name::<T>())?;
        self.capture.team().tell(task)
    }

    /// Gives the outputs in rank order.
    pub(crate) fn each_rank<T: Task>(&self, task: &T) -> Result<Vec<T::Output>> {
        self.order(task).and_then(|()| self.list(task))
    }

    pub(crate) fn sum_ranks<T: Task<Output: Sum>>(&self, task: &T) -> Result<T::Output> {
        self.order(task).and_then(|()| self.sum(task))
    }

    fn list<T: Task>(&self, task: &T) -> Result<Vec<T::Output>> {
        let run = |rank, events: &Events| task.run(self, rank, events);
        let mut own =
            self.capture.each_own_rank(&task.shelves(), |rank| task.is_about(rank), run)?;
        task.settle(self, &mut own)?;
        self.capture.in_rank_order(own)
    }

    fn sum<T: Task<Output: Sum>>(&self, task: &T) -> Result<T::Output> {
        let total = Mutex::new(T::Output::default());
        let add = |rank, events: &Events| {
            let own = task.run(self, rank, events);
            total.lock().add(own);
        };
        self.capture.each_own_rank(&task.shelves(), |rank| task.is_about(rank), add)?;
        Ok(self.capture.team().reduce(total.into_inner(), Sum::add)?.unwrap_or_default())
    }
}

/// A follower's side of a study and of all its passes. Gives the order that comes after them.
pub fn follow(context: &Context, inputs: Inputs) -> Result<Order> {
    let (team, study) = (context.team(), Study::follow(context, inputs)?);
    loop {
        let order = team.hear()?;
        if order != Order::Task {
            return Ok(order);
        }
        let wanted: String = team.hear()?;
        let found = known().into_iter().find(|&(name, _)| name == wanted);
        found.expect("all processes run the same program").1(&study)?;
    }
}

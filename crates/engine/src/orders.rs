//! How the leader of a team sets its followers to work.

use std::ffi::OsString;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use wakeline_model::{Error, Result};
use wakeline_team::{Post, Team, this_process};

use crate::{Context, Progress, Resources};

/// What all processes do next. Its arguments are the leader's next broadcast.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Order {
    /// Followers keep the latest inputs alone, and each of the next three uses them up.
    Open,
    Tabulate,
    Convert,
    Study,
    /// On the study that was the order before.
    Task,
}

impl Context {
    /// Called by every process of a team. Only the leader has the resources.
    pub fn of_team(
        post: &Arc<Post>,
        resources: Option<Resources>,
        progress: Box<dyn Progress>,
    ) -> Result<Self> {
        let team = Team::new(Some(post));
        let here = || std::env::current_dir().ok().map(OsString::from);
        let (mut resources, folder) = team.share(resources.map(|resources| (resources, here())))?;
        if let Some(folder) = folder.filter(|_| !team.leads()) {
            // Absolute paths work without it, and others are checked where they are used.
            _ = std::env::set_current_dir(folder);
        }
        let seat = (this_process::host(), this_process::status("Cpus_allowed_list"));
        let neighbours = team.pool(vec![seat.clone()])?.into_iter().filter(|other| *other == seat);
        resources.jobs = resources.jobs.or(Some(crate::context::default_jobs(neighbours.count())));
        let mut context = Self::new(resources, post.stop.clone(), progress)?;
        context.post = Some(post.clone());
        Ok(context)
    }

    pub fn team(&self) -> Team<'_> {
        Team::new(self.post.as_deref())
    }

    pub fn order(&self, order: Order, arguments: &impl Serialize) -> Result<()> {
        self.team().tell(&order).and_then(|()| self.team().tell(arguments))
    }

    /// Sets an input's own fault apart from others. In a team it ends all processes unless it
    /// `can_wait`, as they may have hours of work left.
    pub(crate) fn judge<T>(&self, outcome: Result<T>, can_wait: bool) -> Result<Result<T>> {
        match outcome {
            Err(error @ Error::Input { .. }) if !can_wait && !self.team().is_alone() => {
                let cause = "the job was ended at the first input that cannot be used";
                let advice = Error::request(cause, "pass --skip-bad to go on with the others");
                Err(self.team().abandon(Error::Several(vec![error, advice])))
            }
            Err(error @ Error::Input { .. }) => Ok(Err(error)),
            Err(error) if !self.team().is_alone() => Err(self.team().abandon(error)),
            other => other.map(Ok),
        }
    }
}

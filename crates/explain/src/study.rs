//! What every explanation of a run starts from.

use wakeline_engine::inputs::Inputs;
use wakeline_engine::timeline::TimeFilter;
use wakeline_engine::{Context, Order};
use wakeline_model::Result;
use wakeline_model::words::{counted, duration};

use crate::skeleton::Skeleton;
use crate::{Capture, Matches, Options, Window};

pub struct Study<'a> {
    pub capture: Capture<'a>,
    pub matches: Matches,
    pub window: Window,
}

impl<'a> Study<'a> {
    pub fn new(
        context: &'a Context,
        inputs: Inputs,
        options: Options,
        time: TimeFilter,
    ) -> Result<Self> {
        context.order(Order::Study, &options)?;
        let capture = Capture::read(context, inputs, options)?;
        let matches = Matches::of(&capture)?;
        let window = Window::of(&capture, &matches, time)?;
        context.team().tell(&window)?;
        matches.hand_back(&capture)?;
        Ok(Self { capture, matches, window })
    }

    /// A follower's side of [`Self::new`].
    pub(crate) fn follow(context: &'a Context, inputs: Inputs) -> Result<Self> {
        let capture = Capture::read(context, inputs, context.team().hear()?)?;
        Skeleton::of(&capture)?;
        let window = context.team().hear()?;
        Ok(Self { matches: Matches::handed_back(&capture)?, capture, window })
    }

    /// What makes its figures doubtful, beyond the warnings of the reading.
    pub fn warnings(&self) -> Vec<String> {
        let (totals, mut all) = (self.matches.totals, self.window.warnings.clone());
        let mut add = |count: u64, noun: &str, rest: String| {
            all.extend((count > 0).then(|| format!("{}{rest}", counted(count, noun))));
        };
        let left_out = |ns| {
            format!(
                ", of {} in all, could not be matched across ranks; that time is neither waiting nor transfer",
                duration(ns)
            )
        };
        if self.capture.rank_count() > 1 || self.capture.devices.len() > 1 {
            add(
                totals.collectives.unmatched,
                "collective call",
                left_out(totals.collectives.unmatched_ns),
            );
            add(totals.messages.unmatched, "message call", left_out(totals.messages.unmatched_ns));
        }
        let backwards = " would still arrive before being sent, on the corrected clocks";
        add(totals.messages.backwards, "message", backwards.into());
        add(
            totals.collectives.backwards,
            "collective",
            " would be left before all had entered, and lost the match".into(),
        );
        let ambiguous = " would fit as well a whole period off; the wall clock settled that";
        add(self.matches.ambiguous, "ambiguous group", ambiguous.into());
        let talks = |actor: &crate::skeleton::Actor| {
            matches!(actor.seat, crate::skeleton::Seat::Device(_)) && !actor.ops.is_empty()
        };
        let mut firsts = self.matches.skeleton.actors.iter().filter_map(|actor| actor.ops.first());
        if firsts.any(|op| self.capture.text(op.name).starts_with("gloo:")) {
            let cause =
                "gloo communicates on threads of its own, and the host's figures are theirs";
            all.push(format!("{cause}: the program may have worked meanwhile"));
        }
        if let Some(pattern) = self.capture.options.comm_kernels.first()
            && !self.matches.skeleton.actors.iter().any(talks)
        {
            all.push(format!("no kernel's name fits --comm-kernels {:?}", pattern.text()));
        }
        all
    }
}

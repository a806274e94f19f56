//! Goes through one process's events of one family in time order.

use wakeline_matching::Switches;
use wakeline_model::detail::{Attribute, Mpi, MpiClass, Value, words};
use wakeline_model::{Census, Event, Family, Flags, Kind, Loss, ProcessId, Record, Result};

use super::placer::Placer;
use super::plan::Axis;
use super::{Streams, launches, memory, messages};
use crate::run::is_mpi_domain;
use crate::sorting::{SortedRun, Spool, by_time, merge};

pub struct Sweep<'a> {
    pub process: ProcessId,
    pub axis: &'a Axis,
    pub spool: &'a Spool<'a>,
    runs: Vec<SortedRun>,
}

impl Sweep<'_> {
    /// Visits each event with its times on the run's axis.
    #[inline]
    pub fn each<C: Census>(
        self,
        placer: &mut Placer<C>,
        mut visit: impl FnMut(&mut Placer<C>, Event, &[u64]) -> Result<()>,
    ) -> Result<()> {
        let is_shown = placer.plan.shows(self.process);
        merge(self.runs, by_time, self.spool, |Record { event, words }| {
            if event.end == Event::NO_END
                && is_shown
                && placer.plan.selection.kinds.contains(event.kind())
            {
                placer.lose(Loss::Unfinished);
            }
            visit(placer, self.axis.place(*event), words)
        })
    }
}

/// Gives what it set aside for pairing.
pub fn sweep<C: Census>(
    process: ProcessId,
    family: Family,
    runs: Vec<SortedRun>,
    spool: &Spool,
    placer: &mut Placer<C>,
) -> Result<Streams> {
    let sweep = Sweep { process, axis: placer.plan.axis(process), spool, runs };
    match family {
        Family::CudaApi | Family::Gpu | Family::Waits => {
            return launches::sweep(sweep, family, placer);
        }
        Family::Mpi => return messages::sweep(sweep, placer),
        Family::Ranges => ranges(sweep, placer),
        Family::Sched => switches(sweep, placer),
        Family::Memory => memory::sweep(sweep, placer),
        Family::Links => messages::copy(sweep, placer),
        Family::States => sweep.each(placer, |placer, state, detail| {
            if state.kind() == Kind::Reading {
                return placer.place(state, detail).map(drop);
            }
            placer.placed.tally.add(Loss::EmptyStates, u64::from(state.start == state.end));
            if state.start == state.end { Ok(()) } else { placer.place(state, &[]).map(drop) }
        }),
        _ => sweep.each(placer, |placer, event, detail| placer.place(event, detail).map(drop)),
    }?;
    Ok(Vec::new())
}

fn switches<C: Census>(sweep: Sweep, placer: &mut Placer<C>) -> Result<()> {
    let (last, mut switches) = (sweep.axis.last, Switches::default());
    sweep.each(placer, |placer, event, _| {
        let ended = switches.add(event, &mut placer.placed.tally);
        ended.map_or(Ok(()), |span| placer.place(span, &[]).map(drop))
    })?;
    let running = switches.finish(last, &mut placer.placed.tally);
    running.into_iter().try_for_each(|span| placer.place(span, &[]).map(drop))
}

/// Gives ranges their job-wide domain and their category's name.
fn ranges<C: Census>(sweep: Sweep, placer: &mut Placer<C>) -> Result<()> {
    let plan = placer.plan;
    let (process, filter) = (plan.run.process(sweep.process), &plan.selection.domains);
    let traits = |domain| {
        let is_mpi = process.mpi_ranges > 0 && is_mpi_domain(domain);
        (is_mpi, filter.passes(domain), !filter.without_payloads.contains(domain))
    };
    let domains: Vec<_> = plan.domains.iter().map(traits).collect();
    let mut attributes = Vec::new();
    sweep.each(placer, |placer, mut event, detail| {
        let own_tag = event.tag;
        event.tag = plan.domain_of_tag[own_tag as usize];
        let (is_mpi, is_shown, has_payloads) = domains[event.tag as usize];
        if is_mpi && event.kind() == Kind::PushPop {
            let (span, class) = ((event.start, event.end), MpiClass::Other as u32);
            let call = Event::new(Kind::Mpi, event.track, event.name, span, class);
            let call = call.flagged(Flags::UNFINISHED, event.has(Flags::UNFINISHED));
            placer.place(call, words(&Mpi::UNKNOWN))?;
        }
        if !is_shown {
            placer.lose(Loss::Filtered);
            return Ok(());
        }
        attributes.clear();
        for attribute in bytemuck::cast_slice::<_, Attribute>(detail) {
            if let Value::Category(category) = attribute.value() {
                let name = plan.run.catalog.category_name(process.key, own_tag, category);
                attributes.push(Attribute::new(attribute.key, Value::Text(name)));
            } else if has_payloads {
                attributes.push(*attribute);
            }
        }
        placer.place(event, bytemuck::cast_slice(&attributes)).map(drop)
    })
}

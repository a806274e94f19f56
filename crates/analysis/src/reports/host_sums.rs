//! Time by name, for calls and ranges on the host.

use wakeline_engine::sorting::Spool;
use wakeline_model::detail::{OPENMP_CONSTRUCTS, OpenAcc};
use wakeline_model::{Cell, Kind, KindSet, NameId, Records, Result};

use crate::analysis::{Analysis, AnyAnalysis, BatchId, Needs, RangeName, duration, merge_fields};
use crate::keep::{Samples, Summary, write_by_total};
use crate::out::Out;
use crate::view::View;
use crate::{Data, Definition, Request};

const SUM: Definition = Definition { spread_unit: Some("ns"), make, ..Definition::BLANK };

pub const API_SUM: Definition = Definition {
    name: "cuda_api_sum",
    old_name: Some("cudaapisum"),
    title: "CUDA API Summary",
    columns: "H,Num Calls,S,Name",
    data: &[Data::CALLS],
    ..SUM
};

pub const OS_SUM: Definition = Definition {
    name: "osrt_sum",
    old_name: Some("osrtsum"),
    title: "OS Runtime Summary",
    columns: "H,Num Calls,S,Name",
    data: &[Data::OS_CALLS],
    ..SUM
};

pub const NVTX_SUM: Definition = Definition {
    name: "nvtx_sum",
    old_name: Some("nvtxsum"),
    title: "NVTX Range Summary",
    columns: "H,Instances,S,Style,Range",
    data: &[Data::RANGES],
    ..SUM
};

pub const PUSH_POP_SUM: Definition = Definition {
    name: "nvtx_pushpop_sum",
    old_name: Some("nvtxppsum"),
    title: "NVTX Push/Pop Range Summary",
    columns: "H,Instances,S,Range",
    data: &[Data::new(&[Kind::PushPop], "NVTX push/pop range", "--trace=nvtx")],
    ..SUM
};

pub const START_END_SUM: Definition = Definition {
    name: "nvtx_startend_sum",
    old_name: Some("nvtxsesum"),
    title: "NVTX Start/End Range Summary",
    columns: "H,Instances,S,Range",
    data: &[Data::new(&[Kind::StartEnd], "NVTX start/end range", "--trace=nvtx")],
    ..SUM
};

pub const OPENACC_SUM: Definition = Definition {
    name: "openacc_sum",
    old_name: Some("openaccsum"),
    title: "OpenACC Summary",
    columns: "H,Count,S,Name",
    data: &[Data::new(&[Kind::OpenAcc], "OpenACC event", "--trace=openacc")],
    ..SUM
};

pub const OPENMP_SUM: Definition = Definition {
    name: "openmp_sum",
    old_name: Some("openmpevtsum"),
    title: "OpenMP Summary",
    columns: "H,Count,S,Name",
    data: &[Data::new(&[Kind::OpenMp], "OpenMP event", "--trace=openmp")],
    ..SUM
};

/// Each of these sums up exactly the data that it names.
fn make(request: &Request) -> Result<Box<dyn AnyAnalysis>> {
    let (kinds, is_split) = (request.definition.data[0].kinds, request.is_split());
    Ok(if kinds.meets(KindSet::NVTX) {
        Box::new(RangeSum { kinds, times: Summary::new(is_split) })
    } else {
        Box::new(CallSum { kinds, times: Summary::new(is_split) })
    })
}

#[derive(Clone)]
struct RangeSum {
    kinds: KindSet,
    times: Summary<RangeName, Samples>,
}

merge_fields!(RangeSum: times);

impl Analysis for RangeSum {
    fn needs(&self) -> Needs {
        Needs { events: self.kinds, ..Needs::default() }
    }

    fn events(&mut self, events: &Records) {
        for event in events
            .iter()
            .map(|record| record.event)
            .filter(|event| self.kinds.contains(event.kind()))
        {
            self.times.at(event.track, RangeName::of(event)).push(duration(event));
        }
    }

    fn settle(&mut self, _: BatchId, spool: &Spool<'_>) -> Result<()> {
        self.times.settle(spool)
    }

    fn write(&mut self, view: &View<'_>, out: &mut Out<'_>) -> Result<()> {
        let has_style = self.kinds.iter().count() > 1;
        let label = |name: RangeName| {
            let style = has_style.then(|| Cell::text(name.style()));
            [view.range_name(name)].into_iter().chain(style).collect()
        };
        // Ties are sorted by name, but the style is shown first.
        let mut rows = self.times.rows(view, label)?;
        rows.iter_mut().for_each(|row| row.labels.reverse());
        write_by_total(rows, out, true, |times| (times, Vec::new()))
    }
}

#[derive(Clone)]
struct CallSum {
    kinds: KindSet,
    /// With the construct of an OpenMP row that has no name.
    times: Summary<(NameId, u32), Samples>,
}

merge_fields!(CallSum: times);

impl Analysis for CallSum {
    fn needs(&self) -> Needs {
        Needs { events: self.kinds, ..Needs::default() }
    }

    fn events(&mut self, events: &Records) {
        for record in events.iter() {
            let event = record.event;
            let key = match event.kind() {
                Kind::OsRuntime | Kind::Pthread if event.tag != 0 => continue,
                Kind::OpenAcc => (record.detail::<OpenAcc>().source, 0),
                Kind::OpenMp if event.name == NameId::EMPTY => (event.name, event.tag + 1),
                _ => (event.name, 0),
            };
            self.times.at(event.track, key).push(duration(event));
        }
    }

    fn settle(&mut self, _: BatchId, spool: &Spool<'_>) -> Result<()> {
        self.times.settle(spool)
    }

    fn write(&mut self, view: &View<'_>, out: &mut Out<'_>) -> Result<()> {
        let is_cuda = self.kinds.contains(Kind::CudaApi);
        let label = |(name, construct): (NameId, u32)| match construct.checked_sub(1) {
            Some(construct) => vec![Cell::text(OPENMP_CONSTRUCTS[construct as usize])],
            None if is_cuda => vec![view.call_name(name)],
            None => vec![view.name(name)],
        };
        write_by_total(self.times.rows(view, label)?, out, true, |times| (times, Vec::new()))
    }
}

//! Migrations and page faults of unified memory.

use serde::{Deserialize, Serialize};
use wakeline_model::detail::Fault;
use wakeline_model::{Cell, Kind, KindSet, NameId, Records, Result};

use crate::analysis::{Analysis, Needs, Operation, merge_fields};
use crate::keep::{Measure, Row, Summary};
use crate::out::Out;
use crate::view::View;
use crate::{Data, Definition, Parameter};

const MIGRATIONS: Data = Data::new(&[Kind::Memcpy], "CUDA Unified Memory transfer", "--trace=cuda");
const CPU_FAULTS: Data = Data::new(
    &[Kind::CpuFault],
    "CUDA Unified Memory CPU page faults",
    "--trace=cuda --cuda-um-cpu-page-faults=true",
);

pub const SUM: Definition = Definition {
    name: "um_sum",
    old_name: Some("unifiedmemory"),
    title: "Unified Memory Analysis Summary",
    columns: "Virtual Address,HtoD Migration Size (MB),DtoH Migration Size (MB),CPU Page Faults,GPU Page Faults,\
        Migration Throughput (MB/s)",
    parameters: &[Parameter::value("rows", "10", "How many addresses; -1 for all")],
    data: &[MIGRATIONS],
    make: |request| {
        Ok(Box::new(Addresses {
            rows: Some(request.rows()?),
            pages: Summary::new(request.is_split()),
        }))
    },
    ..Definition::BLANK
};

pub const TOTAL_SUM: Definition = Definition {
    name: "um_total_sum",
    old_name: Some("unifiedmemorytotals"),
    title: "Unified Memory Totals Summary",
    columns: "Total HtoD Migration Size (MB),Total DtoH Migration Size (MB),Total CPU Page Faults,Total GPU PageFaults,\
        Minimum Virtual Address,Maximum Virtual Address",
    data: &[MIGRATIONS],
    make: |request| Ok(Box::new(Addresses { rows: None, pages: Summary::new(request.is_split()) })),
    ..Definition::BLANK
};

pub const FAULT_SUM: Definition = Definition {
    name: "um_cpu_page_faults_sum",
    old_name: Some("umcpupagefaults"),
    title: "Unified Memory CPU Page Faults Summary",
    columns: "CPU Page Faults,CPU Instruction Address",
    data: &[CPU_FAULTS],
    make: |request| Ok(Box::new(Instructions(Summary::new(request.is_split())))),
    ..Definition::BLANK
};

const TO_DEVICE: u16 = 11;
const TO_HOST: u16 = 12;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Page {
    migrations: u64,
    to_device: i128,
    to_host: i128,
    time: i128,
    cpu_faults: u64,
    gpu_faults: u64,
}

merge_fields!(Page: migrations, to_device, to_host, time, cpu_faults, gpu_faults);

impl Measure for Page {
    type Result = Self;

    fn finish(self) -> Result<Self> {
        Ok(self)
    }
}

impl Page {
    fn cells(&self, view: &View<'_>) -> [Cell<'static>; 4] {
        let faults = |kind, count| {
            if view.extent.count(kind) > 0 { Cell::whole(count) } else { Cell::Empty }
        };
        let [to_device, to_host] = [self.to_device, self.to_host].map(Cell::megabytes);
        [
            to_device,
            to_host,
            faults(Kind::CpuFault, self.cpu_faults),
            faults(Kind::GpuFault, self.gpu_faults),
        ]
    }
}

#[derive(Clone)]
struct Addresses {
    /// `None` for the totals.
    rows: Option<usize>,
    pages: Summary<Option<i64>, Page>,
}

merge_fields!(Addresses: pages);

fn address(label: &Cell<'_>) -> Cell<'static> {
    if let Cell::Id(address) = label { Cell::text(format!("0x{address:X}")) } else { Cell::Empty }
}

impl Analysis for Addresses {
    fn needs(&self) -> Needs {
        Needs {
            events: KindSet::of(&[Kind::CpuFault, Kind::GpuFault]),
            operations: MIGRATIONS.kinds,
            ..Needs::default()
        }
    }

    fn events(&mut self, faults: &Records) {
        for record in faults.iter() {
            let Fault { address, count } = *record.detail();
            let page = self.pages.at(record.event.track, address.get());
            let faults = if record.event.kind() == Kind::CpuFault {
                &mut page.cpu_faults
            } else {
                &mut page.gpu_faults
            };
            *faults = faults.saturating_add(count);
        }
    }

    fn operation(&mut self, operation: &Operation<'_>) {
        let copy = operation.transfer();
        if let TO_DEVICE | TO_HOST = copy.copy_kind {
            let page = self.pages.at(operation.record.event.track, copy.address.get());
            *if copy.copy_kind == TO_DEVICE { &mut page.to_device } else { &mut page.to_host } +=
                i128::from(copy.size().unwrap_or(0));
            page.migrations += 1;
            page.time += i128::from(operation.duration());
        }
    }

    fn write(&mut self, view: &View<'_>, out: &mut Out<'_>) -> Result<()> {
        let mut rows =
            self.pages.rows(view, |address| vec![address.map_or(Cell::Empty, Cell::Id)])?;
        let migrated = |row: &&Row<Page>| row.result.migrations > 0;
        for rows in rows.chunk_by_mut(|a, b| a.part == b.part) {
            let part = (rows[0].part, None);
            let Some(limit) = self.rows else {
                let mut all = Page::default();
                rows.iter()
                    .for_each(|row| crate::analysis::Merge::merge(&mut all, row.result.clone()));
                let known = || {
                    rows.iter()
                        .filter(migrated)
                        .map(|row| &row.labels[0])
                        .filter(|label| **label != Cell::Empty)
                };
                let bounds =
                    [known().min(), known().max()].map(|label| label.map_or(Cell::Empty, address));
                if all.migrations > 0 {
                    out.full_row(
                        part,
                        all.cells(view).into_iter().chain(bounds),
                        Default::default(),
                    )?;
                }
                continue;
            };
            rows.sort_by_key(|row| -(row.result.to_device + row.result.to_host));
            for Row { labels, result: page, .. } in rows.iter().filter(migrated).take(limit) {
                let rate = Cell::ratio((page.to_device + page.to_host) * 1000, page.time, 3);
                let rate = if page.time > 0 { rate } else { Cell::Empty };
                out.full_row(
                    part,
                    [address(&labels[0])].into_iter().chain(page.cells(view)).chain([rate]),
                    Default::default(),
                )?;
            }
        }
        Ok(())
    }
}

#[derive(Clone)]
struct Instructions(Summary<NameId, Page>);

merge_fields!(Instructions: 0);

impl Analysis for Instructions {
    fn needs(&self) -> Needs {
        Needs { events: CPU_FAULTS.kinds, ..Needs::default() }
    }

    fn events(&mut self, faults: &Records) {
        faults
            .iter()
            .for_each(|fault| self.0.at(fault.event.track, fault.event.name).cpu_faults += 1);
    }

    fn write(&mut self, view: &View<'_>, out: &mut Out<'_>) -> Result<()> {
        let mut rows = self.0.rows(view, |name| vec![view.name(name)])?;
        rows.sort_by_key(|row| (row.part, !row.result.cpu_faults));
        rows.into_iter().try_for_each(|row| {
            out.full_row(
                (row.part, None),
                [Cell::whole(row.result.cpu_faults)].into_iter().chain(row.labels),
                row.spread,
            )
        })
    }
}

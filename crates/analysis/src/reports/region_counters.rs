//! The CPU's counters by range or function.

use serde::{Deserialize, Serialize};
use wakeline_model::detail::{Attribute, Value};
use wakeline_model::{Cell, Kind, KindSet, NameId, Records, Result};

use crate::analysis::{Analysis, Needs, RangeName, merge_fields};
use crate::keep::{Measure, Summary};
use crate::out::Out;
use crate::view::View;
use crate::{Data, Definition};

/// Of the attributes that `record --counters` adds.
const PREFIX: &str = "counter.";

pub const SUM: Definition = Definition {
    name: "region_counter_sum",
    title: "Counters by Range or Function",
    columns: "Total,Instances,Avg,Counter,Range",
    data: &[Data::new(&[Kind::PushPop], "NVTX push/pop range", "--trace=nvtx")],
    make: |request| Ok(Box::new(Sum { counts: Summary::new(request.is_split()) })),
    ..Definition::BLANK
};

#[derive(Clone, Default, Serialize, Deserialize)]
struct Counts {
    total: i128,
    instances: u64,
}

merge_fields!(Counts: total, instances);

impl Measure for Counts {
    type Result = Self;

    fn finish(self) -> Result<Self> {
        Ok(self)
    }
}

#[derive(Clone)]
struct Sum {
    counts: Summary<(NameId, RangeName), Counts>,
}

merge_fields!(Sum: counts);

impl Analysis for Sum {
    fn needs(&self) -> Needs {
        Needs { events: KindSet::of(&[Kind::PushPop]), ..Needs::default() }
    }

    fn events(&mut self, events: &Records) {
        for record in events.iter().filter(|record| record.event.kind() == Kind::PushPop) {
            for attribute in record.details::<Attribute>() {
                let Value::Integer(count) = attribute.value() else { continue };
                let counts = self
                    .counts
                    .at(record.event.track, (attribute.key, RangeName::of(record.event)));
                (counts.total, counts.instances) =
                    (counts.total + i128::from(count), counts.instances + 1);
            }
        }
    }

    fn write(&mut self, view: &View<'_>, out: &mut Out<'_>) -> Result<()> {
        let mut rows = self.counts.rows(view, |(key, range)| {
            let counter = view.text(key).strip_prefix(PREFIX);
            counter.map_or(Vec::new(), |counter| vec![Cell::text(counter), view.range_name(range)])
        })?;
        rows.retain(|row| !row.labels.is_empty());
        rows.sort_by_key(|row| (row.part, row.labels[0].clone(), -row.result.total));
        for row in rows {
            let Counts { total, instances } = row.result;
            let numbers =
                [Cell::whole(total), Cell::whole(instances), Cell::ratio(total, instances, 1)];
            out.full_row((row.part, None), numbers.into_iter().chain(row.labels), row.spread)?;
        }
        Ok(())
    }
}

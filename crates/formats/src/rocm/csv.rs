//! The CSV files of one process. Columns are found by name, as they differ between versions.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use memchr::memmem;
use wakeline_model::{Error, Result};

use super::recorder::{Dispatch, Head, MemoryCopy, MemoryUse, Recorder, address};
use super::spreadsheet::{Decoded, Sheet};
use crate::json::Value;
use crate::staged::{Input, Staged, Text};

/// Whether a text begins with the header of a trace.
pub fn is_trace(prefix: &[u8]) -> bool {
    let mut text = Vec::new();
    _ = Decoded::new(prefix).and_then(|decoded| decoded.take(4096).read_to_end(&mut text));
    let mut lines = text.split(|byte| b"\r\n".contains(byte));
    let header = lines.find(|line| line.len() > 12).unwrap_or_default().to_ascii_lowercase();
    let has = |name: &str| memmem::find(&header, name.as_bytes()).is_some();
    has("start_timestamp") && has("end_timestamp") && has("correlation_id")
}

pub fn open(inputs: &[Input<'_>], scratch: &Path) -> Result<(Staged, Vec<String>)> {
    let (first, mut warnings) = (&inputs[0], Vec::new());
    let mut recorder = Recorder::new(first.path, scratch)?;
    for input in inputs {
        let (path, mut text) = (input.path, input.text()?);
        let mut sheet = Sheet::open(path, &mut text)?;
        read(&mut sheet, (path, inputs.len() == 1), &mut recorder)?;
        let cut = sheet.cut_line.map(|line| format!("{path:?} is cut short in line {line}"));
        warnings.extend(text.finish()?.or(cut));
    }
    let agents = super::process_of(first.path);
    if let Some((path, file)) = agents.as_deref().and_then(|it| Some((it, File::open(it).ok()?)))
        && let Err(Error::Input { cause, .. }) = name_gpus(path, file, &mut recorder)
    {
        warnings.push(format!("{path:?} {cause}; its GPUs have no names"));
    }
    // By default, the files are named after the pid.
    let name = first.path.file_name().and_then(|name| name.to_str()?.split('_').next());
    Ok((recorder.finish(name.and_then(|name| name.parse().ok()), first.room)?, warnings))
}

/// A file of counters that `is_alone` stands for the trace of its kernels too.
fn read(
    sheet: &mut Sheet<'_, &mut Text<'_>>,
    (path, is_alone): (&Path, bool),
    out: &mut Recorder,
) -> Result<()> {
    let one = |name: &str| sheet.column(&[name]);
    let [pid, tid, correlation, start, end] =
        ["Process_Id", "Thread_Id", "Correlation_Id", "Start_Timestamp", "End_Timestamp"].map(one);
    let [kernel, agent, queue, stream] =
        ["Kernel_Name", "Agent_Id", "Queue_Id", "Stream_Id"].map(one);
    let [grid, workgroup] = ["Grid_Size", "Workgroup_Size"]
        .map(|name| ["X", "Y", "Z"].map(|axis| one(&format!("{name}_{axis}"))));
    let [vector, accumulating] = ["VGPR_Count", "Accum_VGPR_Count"].map(one);
    let shared = sheet.column(&["LDS_Block_Size", "Group_Segment_Size"]);
    let [direction, source, destination] =
        ["Direction", "Source_Agent_Id", "Destination_Agent_Id"].map(one);
    let (bytes, [domain, function]) =
        (sheet.column(&["Bytes", "Size"]), ["Domain", "Function"].map(one));
    let [operation, taken, place] = ["Operation", "Allocation_Size", "Address"].map(one);
    let [counter, reading] = ["Counter_Name", "Counter_Value"].map(one);
    if start.and(end).is_none() {
        let cause = "has no columns Start_Timestamp and End_Timestamp";
        return Err(Error::input(path, cause, "give a trace of rocprofv3"));
    }
    let (mut rows, mut unread, mut latest) = (0u64, 0, None);
    while sheet.advance()? {
        let head = Head {
            pid: sheet.number(pid)?.map(|pid| pid as u32),
            tid: sheet.word(tid)?,
            correlation: sheet.word(correlation)?,
            start: sheet.number(start)?,
            end: sheet.number(end)?,
        };
        let triple = |[x, y, z]: [Option<usize>; 3]| -> Result<[u32; 3]> {
            Ok([sheet.word(x)?, sheet.word(y)?, sheet.word(z)?])
        };
        if counter.is_some() {
            let (agent, queue) = (sheet.word(agent)?, sheet.word(queue)?);
            if is_alone && latest.replace((agent, head.start)) != Some((agent, head.start)) {
                // It has the sizes of grids, but not their shapes.
                let dispatch = Dispatch { agent, queue, ..Dispatch::default() };
                out.kernel(head, Some(sheet.text(kernel)), dispatch);
            }
            out.counter(
                (agent, head.start),
                sheet.text(counter),
                Value(sheet.text(reading)).real(),
            );
        } else if let Some(address) = address(sheet.text(place)).filter(|_| taken.is_some()) {
            let (agent, bytes) =
                (sheet.word(agent)?, sheet.number(taken)?.unwrap_or(0).max(0) as u64);
            let is_release = sheet.text(operation).ends_with(b"FREE");
            out.memory(MemoryUse { head, agent, address, bytes, is_release });
        } else if kernel.is_some() {
            let dispatch = Dispatch {
                agent: sheet.word(agent)?,
                queue: sheet.word(queue)?,
                stream: sheet.word(stream)?,
                grid: triple(grid)?,
                workgroup: triple(workgroup)?,
                shared_bytes: sheet.word(shared)?,
                registers: sheet.word(vector)?.saturating_add(sheet.word(accumulating)?),
            };
            out.kernel(head, Some(sheet.text(kernel)), dispatch);
        } else if direction.is_some() {
            let [source, destination, stream] = triple([source, destination, stream])?;
            let bytes = sheet.number(bytes)?.map(|bytes| bytes as u64);
            out.copy(
                head,
                sheet.text(direction),
                MemoryCopy { source, destination, stream, bytes },
            );
        } else if function.is_some() {
            out.call(head, sheet.text(domain), sheet.text(function), None);
        } else {
            unread += 1;
        }
        rows += 1;
        if rows.is_multiple_of(1024) {
            sheet.source().check().and(out.stage.check())?;
        }
    }
    out.stage.leave_unread(&path.file_name().unwrap_or_default().to_string_lossy(), unread);
    Ok(())
}

fn name_gpus(path: &Path, file: File, out: &mut Recorder) -> Result<()> {
    let mut sheet = Sheet::open(path, file)?;
    let [id, kind, name] =
        ["Logical_Node_Id", "Agent_Type", "Product_Name"].map(|name| sheet.column(&[name]));
    while sheet.advance()? {
        if sheet.text(kind) == b"GPU" {
            let name = String::from_utf8_lossy(sheet.text(name)).into_owned();
            out.gpu(sheet.word(id)?, Some(name).filter(|name| !name.is_empty()));
        }
    }
    Ok(())
}

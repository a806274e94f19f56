//! Counts of what was dropped, clipped or inferred.

use serde::{Deserialize, Serialize};

macro_rules! losses {
    ($($loss:ident $key:literal $text:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Loss { $($loss,)* }

        impl Loss {
            pub const ALL: &[Loss] = &[$(Loss::$loss,)*];

            /// The name in JSON.
            pub const fn key(self) -> &'static str {
                match self { $(Loss::$loss => $key,)* }
            }

            /// Follows a count.
            pub const fn text(self) -> &'static str {
                match self { $(Loss::$loss => $text,)* }
            }
        }
    };
}

losses! {
    Untimed "untimed" "rows dropped: no usable start time",
    NoProcess "no_process" "rows name no process, and are shown with their report's first rank",
    Backwards "backwards" "spans end before they start, and were given length 0",
    Unfinished "unfinished" "unfinished spans were closed at the end of their report or process",
    UnfinishedLeftOut "unfinished_left_out" "spans never ended, and were left out",
    ChangesThread "changes_thread" "ranges end on another thread, and were left out of the projection",
    WholeGraphs "whole_graphs" "graphs were traced whole, so their kernels and copies are missing; \
        to see them, profile with `--cuda-graph-trace=node`",
    Unattributed "unattributed" "GPU operations have no recorded launch, so they belong to no call or range",
    MissingName "missing_name" "names are missing from the string table",
    Backtraces "backtrace_rows" "duplicate backtrace rows of CUDA calls were left out",
    OtherNvtx "other_nvtx_rows" "NVTX rows dropped: neither a range, a mark nor a name",
    Payloads "unreadable_payloads" "NVTX payloads or parts of them could not be decoded",
    NcclPayloads "nccl_without_payload" "NCCL ranges have no payload, so their communicator and bytes are unknown; \
        to get them, use `nsys export --type=sqlite --include-blobs=true --include-json=true REPORT`",
    NoValue "no_value" "counter samples dropped: no value",
    UnreadableSamples "unreadable_samples" "samples of a recording cannot be decoded, and were left out",
    SilentGpus "silent_gpus" "times a GPU gave no readings: it was lost, asleep or did not answer",
    ProcessReadings "process_readings" "readings of single processes were left out; `wakeline top --replay` shows them",
    Unwritable "unwritable_values" "values dropped: too large or not a number",
    SchedOut "unpaired_sched_out" "scheduling records dropped: the thread was not known to be running",
    StillRunning "still_running" "threads were last seen running, and stay so to the end of their report",
    UnknownRelease "unknown_release" "releases of device memory allocated before the capture were not subtracted",
    Clipped "clipped" "spans cross the cut, and were clipped",
    OutsideCut "outside_cut" "events lie outside the cut",
    Filtered "filtered" "events were filtered out",
    Overlapping "overlapping" "spans overlap another on their row, and moved to an extra row",
    NoLaunch "no_launch" "GPU operations have no recorded launch, so no line",
    NoCall "no_call" "waits or CUDA events have no recorded call, so no known thread",
    UntimedCudaEvent "untimed_cuda_event" "CUDA events dropped: no time and no recorded call",
    LinksCut "links_cut" "lines dropped: one end is not selected",
    LinksBackwards "links_backwards" "lines arrive before they leave, and were given length 0",
    UnmatchedSends "unmatched_sends" "MPI sends have no matching receive, so no line",
    UnmatchedReceives "unmatched_receives" "MPI receives have no matching send, so no line",
    Wildcards "wildcards" "wildcard MPI receives were matched by inference to the earliest send that fits",
    UnknownCommunicator "unknown_communicator" "MPI messages use an unrecorded communicator, taken to be the world",
    Incomplete "incomplete_receives" "MPI receives have no recorded completion; their lines end with the receive call",
    EmptyStates "empty_states" "states of length 0 were left out, as Paraver would show them wrong",
    NoBegin "no_begin" "ends of spans have no beginning in the trace, and were left out",
    OtherLines "other_lines" "lines are neither states, events nor messages, and were left out",
    TimeBackwards "time_backwards" "times lie before the one that precedes them, and were moved up to it",
    MeasurementOff "measurement_off" "times, a thread's measurement was switched off; what it did then is missing",
    BareMessages "messages_outside_calls" "MPI records lie outside any MPI call, and were given one of length 0",
    StrayMessages "stray_messages" "MPI messages lie in a call that is not known to move any, and were left out",
    UnwrittenMessages "unwritten_messages" "MPI sends and receives got no OTF2 message record: \
        the peer is unknown or not selected, or the completion was not recorded",
    ChangedNames "changed_names" "names were cut at 64 KiB, or had a NUL replaced",
    EndsEarly "ends_early_ns" "ns lie between the last record and the end that the header states; \
        the trace may be cut short",
    Damaged "damaged" "places in the text are damaged, and the events there were left out",
    Repaired "repaired" "events have raw quotes in a string or lack a value, and were repaired",
    NotUtf8 "not_utf8" "names are not UTF-8, and got replacement characters",
    Arguments "arguments_left_out" "arguments of events were left out: too many or too long",
    LoneFlows "lone_flows" "flows have one end only, so no line",
    NoSize "no_size" "copies and memsets have no recorded size",
    BufferFull "buffer_full" "records were dropped, as the recorder's buffer was full; \
        record less, or give `wakeline record` a larger --buffer",
    Interrupted "dropped_in_handler" "records of signal handlers were dropped, as they interrupted another",
    DiskFull "disk_full" "events were dropped, as the recording could not be written",
    OverMaxSize "over_max_size" "events were dropped, as the recording had reached --max-size",
    OutsideRing "outside_ring" "events were older than --ring, and were not saved",
    EndUnseen "end_unseen" "spans ended while nothing could be recorded, and were left out",
    Unwound "unwound" "calls were left by an exception or a jump, and end with their caller",
    Overwritten "overwritten" "times, the program overwrote the recorder's buffer; the events there are lost",
    NamesFull "names_full" "names found no room in the recorder's buffer, and are empty",
    Undelivered "undelivered_gpu_work" "launches have no GPU work, which the driver had not delivered when the program ended",
    DriverDropped "dropped_by_driver" "GPU records were dropped by the vendor's profiling library",
    SamplesLost "samples_lost" "CPU samples and scheduling records were dropped by the kernel",
    Throttled "throttled_calls" "calls of short and frequent functions were left out, and count as their callers' time; \
        `wakeline record --throttle=false` keeps them",
    UnreadableEvents "unreadable_events" "events of a recording cannot be decoded, and were left out",
    MergedPolls "merged_polls" "fruitless MPI polls came right after another, and were merged with it",
    NoEnvelope "no_envelope" "MPI sends and receives have no recorded peer, so no line",
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally(#[serde(with = "crate::portable::array")] [u64; Loss::ALL.len()]);

impl Default for Tally {
    fn default() -> Self {
        Self([0; Loss::ALL.len()])
    }
}

impl Tally {
    #[inline]
    pub fn add(&mut self, loss: Loss, count: u64) {
        self.0[loss as usize] += count;
    }

    pub fn get(&self, loss: Loss) -> u64 {
        self.0[loss as usize]
    }

    pub fn merge(&mut self, other: &Tally) {
        self.0.iter_mut().zip(&other.0).for_each(|(count, more)| *count += more);
    }

    pub fn retain(&mut self, keeps: impl Fn(Loss) -> bool) {
        Loss::ALL.iter().filter(|&&loss| !keeps(loss)).for_each(|&loss| self.0[loss as usize] = 0);
    }

    /// Each loss that occurred, in words.
    pub fn sentences(&self) -> impl Iterator<Item = String> {
        self.iter().map(|(loss, count)| format!("{} {}", crate::text::grouped(count), loss.text()))
    }

    /// The losses that occurred.
    pub fn iter(&self) -> impl Iterator<Item = (Loss, u64)> {
        Loss::ALL.iter().copied().zip(self.0).filter(|&(_, count)| count > 0)
    }
}

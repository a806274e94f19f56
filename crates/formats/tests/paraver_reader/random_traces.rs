//! Small traces of two tasks, each with two threads and a stream. Equal times, nested spans and
//! ends without a beginning are all common.

use proptest::collection::vec;
use proptest::prelude::*;

use crate::read_everything::Files;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Extrae,
    Ours,
}

const PCF: &str = "\
STATES\n1 Running\n3 Waiting a message\n
EVENT_TYPE\n9 50000001 MPI Point-to-point\n9 50000002 MPI Collective Comm
VALUES\n0 Outside MPI\n1 MPI_Send\n2 MPI_Recv\n10 MPI_Allreduce\n
EVENT_TYPE\n0 9600 NVTX pushpop ranges default domain\nVALUES\n0 End\n1 :a\n2 :b\n10 :c\n
EVENT_TYPE\n0 63000006 CUDA kernel\nVALUES\n0 End\n1 a\n2 b\n10 c\n
EVENT_TYPE\n0 9101 Kernel GrdX\n1 50100001 Send Size in MPI Global OP
7 42000050 PAPI_TOT_INS\n7 42000059 PAPI_TOT_CYC\n6 40000033 Executing CPU\n";

const ROW: &str = "LEVEL THREAD SIZE 6
THREAD 1.1.1\nTHREAD 1.1.2\nCUDA-D0.S7\nTHREAD 1.2.1\nTHREAD 1.2.2\nCUDA-D1.S7\n";

impl Dialect {
    pub fn files(self, records: &str) -> Files {
        let note = if self == Self::Ours { r#"wakeline {"trace":{}}"# } else { "a comment" };
        let header = "#Paraver (02/01/2026 at 10:30):0_ns:1(2):1:2(3:1,3:1),1\nc:1:1:2:1:2";
        [format!("{header}\n#{note}\n{records}"), PCF.into(), ROW.into()].map(String::into_bytes)
    }
}

/// Of any number of digits.
fn number() -> impl Strategy<Value = u64> {
    (any::<u64>(), 0..64).prop_map(|(bits, shift)| bits >> shift)
}

fn pairs(on_stream: bool) -> impl Strategy<Value = String> {
    let spans = if on_stream { &[63000006][..] } else { &[50000001, 50000002, 9600, 9600] };
    let span = (prop::sample::select(spans), prop::sample::select(&[0, 0, 0, 1, 2, 10][..]));
    let others = &[9101, 50100001, 42000050, 42000059, 40000033, 5, 2000000000][..];
    let pair = prop_oneof![span, (prop::sample::select(others), number())];
    vec(pair.prop_map(|(kind, value)| format!(":{kind}:{value}")), 1..5)
        .prop_map(|all| all.concat())
}

/// `@` stands for the record's time.
fn line() -> impl Strategy<Value = String> {
    let thread = || (1..3, 1..3).prop_map(|(task, thread)| format!("0:1:{task}:{thread}"));
    let size = prop_oneof![(0..9999).boxed(), Just(-1).boxed()];
    prop_oneof![
        12 => (thread(), pairs(false)).prop_map(|(who, pairs)| format!("2:{who}:@{pairs}")),
        4 => (1..3, pairs(true)).prop_map(|(task, pairs)| format!("2:0:1:{task}:3:@{pairs}")),
        2 => (thread(), 1..4).prop_map(|(who, state)| format!("1:{who}:@:@0:{state}")),
        2 => (thread(), thread(), size, -1..9)
            .prop_map(|(from, to, size, tag)| format!("3:{from}:@:@:{to}:7:@1:{size}:{tag}")),
        1 => prop::sample::select(&["", "# a note: 1", "4:1:2", "c:1:2:1:1"][..]).prop_map(String::from),
    ]
}

pub fn trace(is_sorted: bool) -> impl Strategy<Value = (Dialect, Files)> {
    let end = prop_oneof![20 => Just("\n"), 1 => Just("\r\n"), 1 => Just(" \n")];
    let lines = vec((line(), prop_oneof![3 => Just(0), 1 => 1..4u64], end), 0..70);
    let dialect = prop_oneof![Just(Dialect::Extrae), Just(Dialect::Ours)];
    (dialect, lines, 0..14u32).prop_map(move |(dialect, lines, digits)| {
        let (mut text, mut time) = (String::from("1:0:1:1:1:0:5:1\n"), 10u64.pow(digits) - 1);
        for (line, step, end) in lines {
            time += step;
            let shown = if is_sorted { time } else { time * 7 % 11 };
            text += &(line.replace('@', &shown.to_string()) + end);
        }
        (dialect, dialect.files(&text))
    })
}

//! Migrations and page faults.

use super::support::*;

const LOW: i64 = 0x7AA6_0800_0000;
const HIGH: i64 = 0x7AA6_0A00_0000;

fn migrations(e: &mut Export) {
    e.migration(0..MS, 1_000_000).with("virtualAddress", LOW);
    e.migration(MS..2 * MS, 2_000_000).with("virtualAddress", HIGH);
    e.migration(2 * MS..5 * MS, 4_000_000).with("virtualAddress", HIGH).with("copyKind", 12);
    e.memcpy(0..10, 1, 50_000_000, 1);
}

fn with_faults(e: &mut Export) {
    migrations(e);
    e.cpu_page_fault(10, HIGH, "init").cpu_page_fault(20, HIGH, "sum");
    e.cpu_page_fault(30, LOW, "sum").gpu_page_faults(0..5, HIGH, 7).gpu_page_faults(5..9, HIGH, 4);
    e.gpu_page_faults(10..15, LOW, 5);
}

#[test]
fn um_sum_has_a_row_for_each_address_by_bytes_moved() {
    let table = stats("um_sum", with_faults);
    table.has_header(
        "Virtual Address,HtoD Migration Size (MB),DtoH Migration Size (MB),CPU Page Faults,\
         GPU Page Faults,Migration Throughput (MB/s)",
    );
    table.has_rows(&[
        "0x7AA60A000000,2.000,4.000,2,11,1500.000",
        "0x7AA608000000,1.000,0.000,1,5,1000.000",
    ]);
}

#[test]
fn um_sum_shows_ten_rows_unless_told() {
    let build = |e: &mut Export| {
        (1..=12).for_each(|n| _ = e.migration(0..10, n * 1000).with("virtualAddress", n << 12));
    };
    assert_eq!(stats("um_sum", build).rows.len(), 10);
    assert_eq!(stats("um_sum:rows=2", build).pick("Virtual Address"), ["0xC000", "0xB000"]);
}

#[test]
fn um_total_sum_is_one_row() {
    let table = stats("um_total_sum", with_faults);
    table.has_header(
        "Total HtoD Migration Size (MB),Total DtoH Migration Size (MB),Total CPU Page Faults,\
         Total GPU PageFaults,Minimum Virtual Address,Maximum Virtual Address",
    );
    table.has_rows(&["3.000,4.000,3,16,0x7AA608000000,0x7AA60A000000"]);
}

#[test]
fn faults_that_were_not_recorded_are_empty_and_not_zero() {
    stats("um_total_sum", migrations).has_rows(&["3.000,4.000,,,0x7AA608000000,0x7AA60A000000"]);
    let table = stats("um_sum", |e| {
        migrations(e);
        e.cpu_page_fault(10, LOW, "init");
    });
    assert_eq!(table.pick("CPU Page Faults,GPU Page Faults"), ["0,", "1,"]);
}

#[test]
fn um_cpu_page_faults_sum_is_sorted_by_count() {
    stats("um_cpu_page_faults_sum", with_faults)
        .has_header("CPU Page Faults,CPU Instruction Address")
        .has_rows(&["2,sum", "1,init"]);
}

use super::*;

const KERNELS: &str = "\"Kind\",\"Agent_Id\",\"Queue_Id\",\"Stream_Id\",\"Thread_Id\",\"Kernel_Name\",\
\"Correlation_Id\",\"Start_Timestamp\",\"End_Timestamp\",\"VGPR_Count\",\"Accum_VGPR_Count\",\
\"Workgroup_Size_X\",\"Grid_Size_X\"
\"KERNEL_DISPATCH\",\"Agent 4\",1,3,71,\"void scale<float>(float*, int)\",2,9000000000200,9000000000500,8,4,64,1024
";
const CALLS: &str =
    "Domain,Function,Process_Id,Thread_Id,Correlation_Id,Start_Timestamp,End_Timestamp\n";

pub fn write_run(sandbox: &Sandbox, prefix: &str) {
    let files: [(&str, String); 7] = [
        ("kernel_trace", KERNELS.into()),
        ("hip_api_trace", format!("{CALLS}HIP_RUNTIME_API,hipLaunchKernel,70,71,2,9000000000100,9000000000150\n\
            HIP_RUNTIME_API,hipMemcpyAsync,70,71,3,9000000000160,9000000000170\n")),
        ("marker_api_trace", format!("{CALLS}MARKER_CORE_API,step,70,71,1,9000000000000,9000000000900\n\
            MARKER_CORE_API,here,70,71,4,9000000000800,9000000000800\n")),
        ("memory_copy_trace", "Kind,Direction,Stream_Id,Source_Agent_Id,Destination_Agent_Id,\
            Correlation_Id,Start_Timestamp,End_Timestamp\n\
            MEMORY_COPY,MEMORY_COPY_HOST_TO_DEVICE,3,Agent 0,Agent 4,3,9000000000600,9000000000700\n".into()),
        ("agent_info", "Logical_Node_Id,Agent_Type,Product_Name\n0,CPU,EPYC\n4,GPU,MI300X\n".into()),
        ("counter_collection", "Correlation_Id,Agent_Id,Kernel_Name,Counter_Name,Counter_Value,Start_Timestamp,End_Timestamp\n\
            2,Agent 4,a,SQ_WAVES,10.0,9000000000200,9000000000500\n2,Agent 4,a,SQ_WAVES,6.5,9000000000200,9000000000500\n".into()),
        ("memory_allocation_trace", "Operation,Agent_Id,Allocation_Size,Address,Correlation_Id,Start_Timestamp,End_Timestamp\n\
            MEMORY_ALLOCATION_FREE,,0,0x1000,6,9000000000750,9000000000760\n\
            MEMORY_ALLOCATION_ALLOCATE,Agent 4,4000,0x1000,5,9000000000010,9000000000020\n\
            MEMORY_ALLOCATION_ALLOCATE,Agent 0,64,0x2000,7,9000000000030,9000000000040\n".into()),
    ];
    for (name, text) in files {
        sandbox.write(&format!("{prefix}_{name}.csv"), text);
    }
}

#[test]
fn the_files_of_one_process_are_one_rank() {
    let sandbox = Sandbox::new();
    write_run(&sandbox, "job/a");
    assert_eq!(is_the_run(&sandbox, "job")["notes"]["no_size"], 1);
    has_the_counter(&sandbox, "job");
    // Unknown is not 0, in the trace or in anything that it is converted to.
    for input in ["job", "a.prv", "a.otf2", "a.json", "a.parquet", "a.sqlite"] {
        if input != "job" {
            sandbox.run(&format!("convert -o {input} job")).exits(0);
        }
        let sums = sandbox.stats(&format!("-r cuda_gpu_mem_size_sum --spread {input}"));
        assert_eq!(sums.rows[0].iter().filter(|cell| *cell == "n/a").count(), 10, "{input}");
        assert_eq!(sums.pick("Count,Operation"), ["1,[CUDA memcpy Host-to-Device]"]);
        assert_eq!(
            sandbox.stats(&format!("-r cuda_gpu_trace {input}")).pick("Bytes (MB)")[1],
            "n/a"
        );
    }
    write_run(&sandbox, "job/b");
    let info = sandbox.info("job");
    assert_eq!([&info["events"]["kernel"], &info["ranks"][1]["rank"]], [2, 1]);
}

#[test]
fn the_counters_of_a_run_of_their_own_are_read_alone_and_are_no_rank_of_another() {
    let sandbox = Sandbox::new();
    write_run(&sandbox, "job/a");
    sandbox.write("job/b_counter_collection.csv", sandbox.take("job/a_counter_collection.csv"));
    assert!(is_the_run(&sandbox, "job")["warnings"][0].as_str().unwrap().contains("another run"));
    let table = sandbox.stats("-r gpu_metric_kern_sum job/b_counter_collection.csv");
    assert_eq!(table.pick("Samples,Avg,Metric,Name"), ["1,16.5,SQ_WAVES,a"]);
}

#[test]
fn files_that_a_spreadsheet_saved_are_read() {
    let plain = KERNELS.replace("\"Kind\"", "Kind");
    let apart = |delimiter| plain.replace(", ", "~").replace(',', delimiter).replace('~', ", ");
    let wide =
        format!("\u{feff}{}", apart("\t")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let grouped = plain.replace("9000000000200", "\"9,000,000,000,200\"").replace(",64,", ",64.0,");
    let texts = [
        format!("\u{feff}{}", plain.replace('\n', "\r\n")),
        format!("sep=;\n{};;;;;;;;;;;;\n\n", apart(";")),
        plain.trim_end().replace('\n', "\r"),
        grouped,
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain([wide]) {
        let sandbox = Sandbox::new();
        write_run(&sandbox, "job/a");
        is_the_run(sandbox.write("job/a_kernel_trace.csv", bytes), "job");
    }
}

#[test]
fn rows_that_do_not_fit_the_header_and_rounded_times_are_refused() {
    let short = KERNELS.replace(",8,4,", ",");
    let row = KERNELS.split_once('\n').unwrap().1;
    for (text, words) in [
        (short.clone(), &["line 2", "11 cells", "13"][..]),
        ([KERNELS, short.split_once('\n').unwrap().1, row].concat(), &["line 3", "11 cells"]),
        (short.replace('\n', "\r\n"), &["line 2"]),
        (KERNELS.replace("9000000000200", "9E+12"), &["line 2", "Start_Timestamp", "rounded"]),
        (format!("{KERNELS}\"{}", "x".repeat(17 << 20)), &["line 3", "16 MiB"]),
    ] {
        Sandbox::new().write("a.csv", text).refuses("a.csv", 1, words);
    }
}

#[test]
fn a_last_row_that_is_cut_short_is_left_out_with_a_warning() {
    let sandbox = Sandbox::new();
    let info = sandbox.write("a.csv", format!("{KERNELS}\"KERNEL_DISPATCH\",\"Ag")).info("a.csv");
    assert_eq!(info["events"]["kernel"], 1);
    assert!(info["warnings"][0].as_str().unwrap().contains("cut short in line 3"));
}

#[test]
fn hosts_that_were_booted_months_apart_begin_together() {
    let sandbox = Sandbox::new();
    sandbox.write("job/1_kernel_trace.csv", KERNELS);
    sandbox.write("job/2_kernel_trace.csv", KERNELS.replace(",9000000000", ",29999000000000"));
    let info = sandbox.info("job");
    assert_eq!([&info["end_ns"], &info["ranks"][1]["pid"]], [300, 2]);
    assert!(info["warnings"][0].as_str().unwrap().contains("boots"));
}

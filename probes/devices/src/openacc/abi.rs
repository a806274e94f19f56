//! OpenACC's profiling interface, as GCC has it.

use std::ffi::c_char;

layouts! {
    const INIT: u32 = 1, "acc_ev_device_init_start";
    const SHUTDOWN: u32 = 3, "acc_ev_device_shutdown_start";
    const CREATE: u32 = 6, "acc_ev_create";
    const DELETE: u32 = 7, "acc_ev_delete";
    const ALLOCATE: u32 = 8, "acc_ev_alloc";
    const FREE: u32 = 9, "acc_ev_free";
    const ENTER_DATA: u32 = 10, "acc_ev_enter_data_start";
    const EXIT_DATA: u32 = 12, "acc_ev_exit_data_start";
    const UPDATE: u32 = 14, "acc_ev_update_start";
    const COMPUTE: u32 = 16, "acc_ev_compute_construct_start";
    const LAUNCH: u32 = 18, "acc_ev_enqueue_launch_start";
    const UPLOAD: u32 = 20, "acc_ev_enqueue_upload_start";
    const DOWNLOAD: u32 = 22, "acc_ev_enqueue_download_start";
    const WAIT: u32 = 24, "acc_ev_wait_start";

    struct Profile = "acc_prof_info" {
        event: u32 = 0, "event_type";
        file: *const c_char = 40, "src_file";
        function: *const c_char = 48, "func_name";
        line: i32 = 56, "line_no";
    }
    struct Data = "acc_data_event_info" {
        bytes: u64 = 32, "bytes";
    }
}

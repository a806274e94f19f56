//! The core of the probe, which is preloaded into every traced process.
//!
//! It finds the recorder's pool, keeps each thread's place in it, follows `fork` and `exec`, and
//! answers NVTX. The parts for other runtimes call it through `wakeline_probe`.

mod counters;
mod detect;
mod exec;
mod exports;
mod gate;
mod lanes;
mod nvtx;
mod process;
mod quick;
mod thread;

extern "C" fn on_load() {
    process::attach_or_give_up();
    exec::prepare();
    detect::look();
}

#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = on_load;

// Stands in for a runtime that offloads OpenACC, as GCC's tells of launches and data only then.
#include <acc_prof.h>
#include <dlfcn.h>
#include <stdlib.h>

static acc_prof_callback callbacks[acc_ev_last];

static void subscribe(acc_event_t event, acc_prof_callback callback, acc_register_t how) {
    callbacks[event] = callback;
}

int main(void) {
    ((void (*)(acc_prof_reg, void *, void *))dlsym(dlopen(getenv("ACC_PROFLIB"), RTLD_NOW), "acc_register_library"))(subscribe, 0, 0);
    acc_event_t events[] = {acc_ev_alloc, acc_ev_enqueue_upload_start, acc_ev_enqueue_upload_end, acc_ev_enqueue_launch_start, acc_ev_enqueue_launch_end};
    for (int at = 0; at < 5 && callbacks[events[at]]; at++) {
        acc_prof_info where = {events[at], .src_file = "heat.c", .func_name = "step", .line_no = 12};
        callbacks[events[at]](&where, &(acc_event_info){.data_event = {events[at], .bytes = 4000}}, 0);
    }
}

// Uses CUPTI as PyTorch's profiler does, which goes on when it is refused.
#include <cupti.h>
#include <stdio.h>
#include <stdlib.h>

static void on_call(void *data, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *call) {}
static uint64_t own_clock(void) { return 1; }

static void request(uint8_t **buffer, size_t *size, size_t *most) {
    *buffer = malloc(*size = 1 << 20), *most = 0;
}

static void complete(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size, size_t filled) {
    for (CUpti_Activity *record = 0; cuptiActivityGetNextRecord(buffer, filled, &record) == CUPTI_SUCCESS;)
        printf("rival got kind %d\n", record->kind);
    free(buffer);
}

void subscribe(void) {
    CUpti_SubscriberHandle handle;
    printf("rival subscribes: %d\n", cuptiSubscribe(&handle, on_call, 0));
}

void profile(void) {
    cuptiActivityRegisterTimestampCallback(own_clock);
    cuptiActivityRegisterCallbacks(request, complete);
    cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
}

void finish(void) {
    cuptiActivityDisable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
    cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
}

// Uses every core function of NVTX 3, and checks the depths that they return.
#define _GNU_SOURCE
#include <assert.h>
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static nvtxEventAttributes_t with_text(const char *text) {
    return (nvtxEventAttributes_t){.version = NVTX_VERSION,
                                   .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                   .messageType = NVTX_MESSAGE_TYPE_ASCII,
                                   .message.ascii = text};
}

static void *worker(void *id) {
    nvtxNameOsThreadA(gettid(), "the worker");
    assert(nvtxRangePushA("on the worker") == 0);
    nvtxRangeEnd(*(nvtxRangeId_t *)id);
    nvtxRangePop();
    return NULL;
}

int main(void) {
    assert(nvtxRangePop() < 0);
    assert(nvtxRangePushA("outer") == 0);
    char reused[16];
    for (int step = 0; step < 3; step++) {
        sprintf(reused, "step %d", step);
        assert(nvtxRangePushA(reused) == 1);
        assert(nvtxRangePushW(L"gr\u00fc\u00dfe \U0001F600") == 2);
        usleep(2000);
        assert(nvtxRangePop() == 2);
        assert(nvtxRangePop() == 1);
    }

    // Domains nest on their own, so this range crosses the end of "outer".
    nvtxDomainHandle_t domain = nvtxDomainCreateA("solver");
    assert(domain == nvtxDomainCreateW(L"solver"));
    nvtxEventAttributes_t event = with_text(NULL);
    event.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
    event.message.registered = nvtxDomainRegisterStringA(domain, "registered");
    event.category = 7;
    event.payloadType = NVTX_PAYLOAD_TYPE_DOUBLE;
    event.payload.dValue = 2.5;
    assert(nvtxDomainRangePushEx(domain, &event) == 0);
    assert(nvtxRangePop() == 0);
    assert(nvtxDomainRangePop(domain) == 0);
    nvtxDomainNameCategoryA(domain, 7, "named later");
    nvtxNameCategoryA(7, "of the default domain");

    event = with_text("huge");
    event.payloadType = NVTX_PAYLOAD_TYPE_UNSIGNED_INT64;
    event.payload.ullValue = -1ull;
    nvtxMarkEx(&event);
    event = with_text("negative");
    event.payloadType = NVTX_PAYLOAD_TYPE_INT32;
    event.payload.iValue = -3;
    nvtxDomainRangeEnd(domain, nvtxDomainRangeStartEx(domain, &event));
    nvtxMarkA(NULL);
    char *very_long = calloc(1, 100001);
    nvtxMarkA(memset(very_long, 'x', 100000));

    nvtxRangeId_t id = nvtxRangeStartA("handed over");
    pthread_t thread;
    pthread_create(&thread, NULL, worker, &id);
    pthread_join(thread, NULL);

    for (int number = 0; number < 40; number++) {
        sprintf(reused, "domain %d", number);
        event = with_text("in many");
        assert(nvtxDomainRangePushEx(nvtxDomainCreateA(reused), &event) == 0);
    }
    for (int number = 0; number < 40; number++) {
        sprintf(reused, "domain %d", number);
        assert(nvtxDomainRangePop(nvtxDomainCreateA(reused)) == 0);
    }
    nvtxDomainDestroy(domain);
    nvtxRangePushA("never popped");
}

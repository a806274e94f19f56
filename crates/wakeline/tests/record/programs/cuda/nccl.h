// NCCL's descriptors of events, as far as collectives and transfers go, in each version of its
// interface for profilers. No package has the headers, so these follow NCCL's source.
#include <stddef.h>
#include <stdint.h>

enum { GROUP = 1 << 0, COLLECTIVE = 1 << 1, TRANSFER = 1 << 2 };

#define COLLECTIVE_FIELDS(Name) uint64_t seqNumber; Name func; const void *send, *receive; size_t count; int root; Name datatype;
#define TRANSFER_FIELDS(Name) Name func; void *buffer; Name datatype; size_t count; int peer;
#define COMMUNICATOR const char *name; uint64_t commHash;
#define EVENT(version, Type, Name, first) \
    struct event##version { \
        Type type; \
        void *parent; \
        int rank; \
        union { \
            struct { first COLLECTIVE_FIELDS(Name) } coll; \
            struct { first TRANSFER_FIELDS(Name) } p2p; \
        }; \
    }

EVENT(1, uint8_t, uint8_t, COMMUNICATOR);
EVENT(2, uint8_t, const char *, COMMUNICATOR);
EVENT(4, uint8_t, const char *, );
EVENT(5, uint64_t, const char *, );

/* prober/wire.h: the messages between the pool and a worker. Both ends are one build on one
 * machine, so numbers are in its byte order. */
#pragma once
#include "base/buffer.h"
#include "prober/probe.h"

/* Both ends must agree, or a prober upgraded under a running core would be misread. */
uint32_t wire_version(void);

#define WIRE_DETAIL_MAX 512

typedef enum WireType {
    /* From the pool. The id names a probe. */
    WIRE_DEFINE = 1, /* A spec. */
    WIRE_RUN,        /* A WireRun. */
    WIRE_FORGET,
    /* From a worker. */
    WIRE_READY,   /* It is confined and listening. The id is its wire_version(). */
    WIRE_WAITING, /* Its attempts use no CPU for now. At most one for each WIRE_RUN. */
    WIRE_SPOILED, /* It is to get no more work. */
    WIRE_RESULT,
} WireType;

typedef struct WireHeader {
    uint32_t size; /* Of the payload that follows. */
    uint32_t type;
    uint32_t id;
} WireHeader;

typedef struct WireMessage {
    WireHeader header;
    const char *payload;
} WireMessage;

typedef struct WireRun {
    usec_t deadline;
    uint64_t memo;
    uint64_t want_output;
} WireRun;

void wire_put(Buffer *out, WireType type, uint32_t id, const void *payload, size_t size);
void wire_put_spec(Buffer *out, uint32_t id, const ProbeSpec *spec);
void wire_put_result(Buffer *out, uint32_t id, const ProbeResult *result);

/* The largest payload of a result with that much output. */
size_t wire_result_size_max(size_t output_size);

/* Takes the message at *offset and moves past it. Returns 1, 0 if it has not all arrived, or
 * -EMSGSIZE. */
int wire_next(const Buffer *in, size_t *offset, size_t size_max, WireMessage *ret);

/* Both return -EBADMSG for anything malformed. The result points into the message. */
int wire_get_spec(const WireMessage *message, ProbeSpec **ret);
int wire_get_result(const WireMessage *message, ProbeResult *ret);

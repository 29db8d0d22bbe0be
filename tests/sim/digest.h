/* A value's fingerprint, the same for the server's types and a client's. It leaves out NotReplicated members. */
#pragma once

#include "replication/replica/replica_set.h"

typedef struct digest {
    uint64_t hash;
    size_t weight; /* more than its bytes on the wire */
} digest;

/* With a replica set, a reference counts as its id, or as null if the set lacks the target. Without one, it counts only
 * as null or not, since its id may be withheld. */
digest digest_of(const tr_type *type, const void *value, const tr_replica_set *resolver);
/* Of an array's or a set's item, or a map's key and value. */
uint64_t digest_item(const tr_type *type, const void *container, uint32_t index);

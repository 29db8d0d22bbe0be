/* The two functions of a tr_links, for values whose references hold ids as they stand. */
#pragma once

#include <troupe/serialize.h>

static inline tr_id tr_ref_as_id(void *user, tr_ref ref) {
    (void)user;
    return ref.bits;
}

static inline tr_status tr_id_as_ref(void *user, tr_id id, const tr_class *target, tr_ref *ref, tr_error *error) {
    (void)user, (void)target, (void)error;
    ref->bits = id;
    return TR_OK;
}

/* What a world needs in order to save the events of its graphs that wait at a Delay or for a timer. Each wait has a
 * ticket. `resume` is the TR_GRAPH_RESUME of any class that has one. */
#pragma once

#include <troupe/serialize.h>

typedef struct tr_wait_codec {
    /* The tickets of the running graphs' nodes; the empty name past the last. */
    tr_name (*ticket_at)(const tr_function *resume, uint32_t index);
    /* The ticket of the node that a wait is at. */
    tr_name (*ticket_of_node)(tr_name ticket);
    /* Appends what the event keeps for later, as JSON. */
    void (*write)(const tr_function *resume, const void *self, tr_name ticket, const tr_links *links, tr_string *out);
    /* Has `self`, which is a `cls`, keep that again. With NULL for `self` and `links` it only checks. TR_ERR_NOT_FOUND
     * if the running graphs have no such wait, and TR_ERR_TYPE if a value does not fit. */
    tr_status (*read)(const tr_function *resume, const tr_class *cls, void *self, tr_name ticket, const tr_links *links,
                      const char *json, tr_error *error);
} tr_wait_codec;

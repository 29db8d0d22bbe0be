/* A game's types, members and functions, to search and to show to people. */
#pragma once

#include <jansson.h>
#include <troupe/registry.h>
#include <troupe/value.h>

#include "base/memory.h"

/* Something declared, or a member of it. */
typedef struct tr_topic {
    const tr_declared *declared;
    tr_member member; /* zeroed for the declared thing itself */
} tr_topic;

typedef TR_VECTOR(tr_topic) tr_topics;

typedef struct tr_topic_query {
    uint32_t first;           /* the index in the registry to start from, which can pass over its parents */
    const char *category;     /* this one and those under it; NULL for all */
    const char *const *words; /* each must be in the name, display name, keywords, category or tooltip, in any case */
    int word_count;
} tr_topic_query;

/* Members are searched only if there is a category or a word. */
void tr_topics_search(const tr_registry *registry, const tr_topic_query *query, tr_topics *found);
/* "Door", "Door.code" or "Array.Add". */
tr_status tr_topic_find(const tr_registry *registry, const char *name, tr_topic *topic, tr_error *error);

void tr_topic_print_line(const tr_topic *topic, tr_string *out);
void tr_topic_print_whole(const tr_topic *topic, tr_string *out);
/* A new reference. */
json_t *tr_topic_to_json(const tr_topic *topic);

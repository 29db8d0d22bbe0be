#include "replication/authority/gradual_encode.h"

#include "reflect/value_internal.h"
#include "replication/authority/publish.h"

enum { BYTES_PER_TICK = 256 * 1024 }; /* of items as they lie in memory: a few milliseconds at most */

static void free_job(tr_gradual_encode *job) {
    tr_bits_free(&job->raw);
    tr_bits_free(&job->encoded);
}

void tr_gradual_encodes_free(tr_gradual_encodes *encodes) {
    for (uint32_t i = 0; i < encodes->jobs.count; i++) free_job(&encodes->jobs.items[i]);
    tr_vector_free(&encodes->jobs);
}

bool tr_gradual_encode_suits(const tr_field *field, const void *value) {
    const tr_type *type = field->codec->type;
    if (tr_sequence_count(type, value) <= TR_KEYED_ITEMS_MAX || !tr_items_are_plain(type)) return false;
    tr_sequence_view items = tr_sequence_of(type, value);
    return (size_t)items.count * items.stride > BYTES_PER_TICK && !field->has_refs;
}

tr_gradual_encode *tr_gradual_encode_find(const tr_authority *authority, tr_net_index net, uint32_t field) {
    for (uint32_t i = 0; i < authority->gradual.jobs.count; i++) {
        tr_gradual_encode *job = &authority->gradual.jobs.items[i];
        if (job->id == tr_net_object_at(authority, net)->id && (job->field == field || field == TR_NONE)) return job;
    }
    return NULL;
}

static tr_bytes raw_of(tr_authority *authority, tr_net_index net, uint32_t field, const void *value) {
    const tr_type *type = tr_net_object_at(authority, net)->layout->fields.items[field].codec->type;
    tr_sequence_view items = tr_sequence_of(type, value);
    return tr_container_raw(&items, &authority->scratch.change.gathered);
}

static bool holds(const tr_bit_writer *writer, tr_bytes bytes) {
    return tr_bits_size(writer) == bytes.size && memcmp(writer->data, bytes.data, bytes.size) == 0;
}

bool tr_gradual_encode_is_of(tr_authority *authority, const tr_gradual_encode *job, const void *value) {
    return holds(&job->raw, raw_of(authority, job->net, job->field, value));
}

void tr_gradual_encode_begin(tr_authority *authority, tr_net_index net, uint32_t field, const void *value) {
    const tr_net_object *net_object = tr_net_object_at(authority, net);
    const tr_container_shadow *published = net_object->shadows[field].sequence;
    tr_bytes raw = raw_of(authority, net, field, value);
    if (published && holds(&published->raw, raw)) return;
    uint32_t count = tr_sequence_count(net_object->layout->fields.items[field].codec->type, value);
    tr_gradual_encode job = {.net = net, .field = field, .id = net_object->id};
    if (raw.size < TR_WARM_MEMORY_MIN || tr_warm_memory_give(&authority->warm_memory, &job.raw, raw.size)) {
        tr_bits_put_bytes(&job.raw, raw.data, raw.size);
        job.count = count;
    }
    tr_vector_push(&authority->gradual.jobs, job);
}

bool tr_gradual_encode_make_room(tr_authority *authority, tr_net_index net, uint32_t field, const void *value) {
    const tr_net_object *net_object = tr_net_object_at(authority, net);
    tr_shadow_field *shadow = &net_object->shadows[field];
    tr_bytes held = tr_shadow_text(shadow, &net_object->layout->fields.items[field]);
    size_t length, capacity = shadow->text ? shadow->text->capacity : held.size;
    tr_text_of(net_object->layout->fields.items[field].codec->type, value, &length);
    if (length < capacity + TR_WARM_MEMORY_MIN || length > TR_VALUE_MAX) return true;

    tr_text_shadow *room = tr_warm_memory_take(&authority->warm_memory, sizeof *room + length);
    if (!room) {
        tr_vector_push(&authority->gradual.jobs, (tr_gradual_encode){.net = net, .field = field, .id = net_object->id});
        return false;
    }
    *room = (tr_text_shadow){(uint32_t)held.size, (uint32_t)length};
    if (held.size) memcpy(room->bytes, held.data, held.size);
    free(shadow->text);
    shadow->text = room;
    return true;
}

/* Gives the bytes that it took on. */
static size_t encode_some(tr_gradual_encode *job, const tr_codec *codec, size_t bytes) {
    size_t stride = tr_bits_size(&job->raw) / job->count;
    uint32_t count = (uint32_t)TR_MIN(bytes / stride + 1, job->count - job->done);
    tr_map copy = {.entries = {job->raw.data, job->count, 0}}; /* which also serves as an array */
    const void *value = codec->type->kind == TR_KIND_FIXED_ARRAY ? (const void *)job->raw.data : &copy;
    if (job->done == 0) tr_codec_write_count(codec, job->count, &job->encoded);
    for (uint32_t i = job->done; i < job->done + count; i++) tr_codec_write_item(codec, value, i, NULL, &job->encoded);
    job->done += count;
    return count * stride;
}

static bool is_still_wanted(const tr_net_object *net_object, const tr_gradual_encode *job) {
    const tr_field *field = &net_object->layout->fields.items[job->field];
    return job->count && tr_gradual_encode_suits(field, tr_net_object_source(net_object, field));
}

void tr_gradual_encodes_advance(tr_authority *authority) {
    size_t spent = 0;
    uint32_t at = 0;
    while (at < authority->gradual.jobs.count) {
        tr_gradual_encode *job = &authority->gradual.jobs.items[at];
        const tr_net_object *net_object = tr_net_object_at(authority, job->net);
        bool is_alive = net_object->object && net_object->id == job->id;
        if (is_alive && job->count == 0) tr_authority_force(authority, job->net);
        if (!is_alive || !is_still_wanted(net_object, job)) {
            tr_gradual_encode_end(authority, job);
            continue;
        }
        const tr_codec *codec = net_object->layout->fields.items[job->field].codec;
        if (spent < BYTES_PER_TICK) spent += encode_some(job, codec, BYTES_PER_TICK - spent);
        if (job->done == job->count) tr_authority_force(authority, job->net);
        at++;
    }
}

static void swap(tr_bit_writer *a, tr_bit_writer *b) {
    tr_bit_writer first = *a;
    *a = *b;
    *b = first;
}

bool tr_gradual_encode_publish(tr_gradual_encode *job, tr_shadow_field *shadow, uint64_t tick) {
    if (!shadow->sequence) shadow->sequence = tr_alloc(1, sizeof *shadow->sequence);
    tr_container_shadow *published = shadow->sequence;
    swap(&published->raw, &job->raw);
    tr_bytes encoded = {job->encoded.data, tr_bits_size(&job->encoded)};
    if (!published->keyed && holds(&published->list.bytes, encoded)) return false;
    swap(&published->list.bytes, &job->encoded);
    published->list.items.count = published->item_ticks.count = 0;
    published->tombstones.count = published->tombstone_ticks.count = 0;
    published->keyed = false;
    published->horizon_tick = shadow->changed_tick = tick;
    return true;
}

void tr_gradual_encode_end(tr_authority *authority, tr_gradual_encode *job) {
    free_job(job);
    const tr_gradual_encode *last = authority->gradual.jobs.items + --authority->gradual.jobs.count;
    memmove(job, job + 1, (size_t)(last - job) * sizeof *job);
}

#include "replication/authority/write_check.h"

#include "reflect/value_internal.h"
#include "replication/authority/publish.h"

/* A unit is about the work of comparing one scalar. Each of the two budgets is under 1% of a core. */
enum {
    UNITS_PER_S = 600000,
    UNITS_PER_OBJECT = 8,
    UNITS_PER_ITEM = 4,
    BYTES_PER_UNIT = 64,
    ROUND_S = 2,
    OBJECTS_MIN = 16, /* in a tick, so that a small world's round is short */
    LONG_BYTES = 512,
    CHUNK_BYTES = 16 * 1024,
};

void tr_write_check_free(tr_write_check *check) {
    tr_vector_free(&check->queue);
    free(check->reported);
}

static tr_id id_if_alive(void *user, tr_ref id) {
    const tr_links *links = user;
    tr_ref found = {0};
    return links->ref_of(links->user, id.bits, NULL, &found, NULL) == TR_OK && found.bits ? id.bits : 0;
}

bool tr_field_has_changed(const tr_authority *authority, const tr_shadow_field *shadow, const tr_field *field,
                          const void *live, tr_shadow_scratch *scratch) {
    const tr_links *links = &authority->options.host.links;
    const tr_type *type = field->codec->type;
    if (tr_shadow_compare(shadow, field, live, links, scratch) == TR_SHADOW_SAME) return false;
    if (!(type->flags & TR_TYPE_HAS_REFS) || !links->ref_of) return true;

    void *held = tr_alloc(1, type->size);
    tr_value_init(type, held);
    tr_shadow_decode(shadow, field, tr_schema_registry(authority->options.schema), held);
    tr_links living_only = {.registry = links->registry, .id_of = id_if_alive, .user = (void *)links};
    tr_shadow_field seen;
    tr_shadow_init(&seen, field);
    if (tr_shadow_compare(&seen, field, held, &living_only, scratch) == TR_SHADOW_DIFFERS) {
        tr_shadow_publish(&seen, field, held, &living_only, scratch, authority->tick);
    }
    bool differs = tr_shadow_compare(&seen, field, live, links, scratch) != TR_SHADOW_SAME;
    tr_shadow_free(&seen, field);
    tr_value_destroy(type, held);
    free(held);
    return differs;
}

/* Any other may differ from its shadow state by right. */
static bool is_checkable(const tr_authority *authority, tr_net_index net) {
    const tr_net_object *net_object = tr_net_object_at(authority, net);
    return net_object->object && !(net_object->flags & (TR_NET_PENDING | TR_NET_HOLDS_WRITES)) &&
           !tr_gradual_encode_find(authority, net, TR_NONE);
}

static void report(tr_authority *authority, const tr_net_object *net_object, const tr_property *property) {
    bool *reported = &authority->write_check.reported[net_object->layout->first_counter + 1 + property->index];
    authority->stats.unannounced_writes++;
    if (*reported) return;
    *reported = true;
    tr_authority_report(authority, NULL,
                        "%s.%s of %s was written through a kept pointer, so it reaches clients late; edit the object "
                        "again in each tick that writes it",
                        net_object->layout->cls->name, property->name, tr_id_format(net_object->id).text);
}

static void finish_object(tr_authority *authority, tr_net_index net, bool differs) {
    const tr_authority_host *host = &authority->options.host;
    if (host->on_checked) {
        host->on_checked(host->user, tr_net_object_at(authority, net)->object, differs);
    } else if (differs) {
        tr_authority_force(authority, net);
    }
}

static size_t published_size(const tr_shadow_field *shadow, const tr_field *field) {
    if (field->kind == TR_FIELD_SCALAR) return 0;
    if (!shadow->changed_tick) return field->default_bytes.size;
    return field->kind == TR_FIELD_TEXT ? shadow->text->size : tr_bits_size(&shadow->sequence->list.bytes);
}

static bool is_long(const tr_shadow_field *shadow, const tr_field *field) {
    return shadow->changed_tick && published_size(shadow, field) > LONG_BYTES;
}

static bool check_field(tr_authority *authority, const tr_net_object *net_object, uint32_t index, int64_t *credit) {
    const tr_field *field = &net_object->layout->fields.items[index];
    const tr_shadow_field *shadow = &net_object->shadows[index];
    const void *live = tr_net_object_source(net_object, field);
    *credit -= 1 + (int64_t)published_size(shadow, field) / (field->kind == TR_FIELD_TEXT ? BYTES_PER_UNIT : 1);
    if (tr_shadow_is_plainly_same(shadow, field, live)) return false;
    /* A value over the limit differs for as long as it stays so, and has been reported. */
    if (net_object->flags & TR_NET_OVERSIZED && field->kind != TR_FIELD_SCALAR) return false;
    if (!tr_field_has_changed(authority, shadow, field, live, &authority->scratch)) return false;
    report(authority, net_object, field->property);
    return true;
}

static bool check_pose(tr_authority *authority, const tr_net_object *net_object) {
    if (!net_object->layout->location) return false;
    tr_wire_pose live = tr_net_object_current_pose(net_object), published = net_object->pose;
    if (tr_pose_equal(&live, &published)) return false;
    bool has_moved = live.x != published.x || live.y != published.y || live.z != published.z;
    report(authority, net_object, has_moved ? net_object->layout->location : net_object->layout->rotation);
    return true;
}

static void check_object(tr_authority *authority, tr_net_index net) {
    tr_write_check *check = &authority->write_check;
    const tr_net_object *net_object = tr_net_object_at(authority, net);
    check->credit -= UNITS_PER_OBJECT;
    bool differs = check_pose(authority, net_object), has_long = false;
    for (uint32_t i = 0; i < net_object->layout->fields.count; i++) {
        bool waits =
            !authority->options.check_writes && is_long(&net_object->shadows[i], &net_object->layout->fields.items[i]);
        has_long |= waits;
        if (!waits) differs |= check_field(authority, net_object, i, &check->credit);
    }
    if (has_long && !authority->extras.items[net].is_queued_for_check) {
        authority->extras.items[net].is_queued_for_check = true;
        tr_vector_push(&check->queue, (tr_queued_check){net, net_object->id});
    }
    finish_object(authority, net, differs);
}

typedef enum scan_result { SCAN_GOES_ON, SCAN_FOUND_NOTHING, SCAN_SUSPECTS } scan_result;

static scan_result scan_bytes(tr_write_check *check, tr_bytes live, tr_bytes published) {
    if (live.size != published.size) return SCAN_SUSPECTS;
    if (check->position >= live.size) return SCAN_FOUND_NOTHING;
    size_t start = check->position, size = TR_MIN(live.size - start, CHUNK_BYTES);
    check->position += size;
    check->long_credit -= 1 + (int64_t)size / BYTES_PER_UNIT;
    return memcmp(live.data + start, published.data + start, size) == 0 ? SCAN_GOES_ON : SCAN_SUSPECTS;
}

static scan_result scan_item(tr_authority *authority, const tr_container_shadow *published, const tr_codec *codec,
                             const void *live) {
    tr_write_check *check = &authority->write_check;
    if (!published->keyed || tr_sequence_count(codec->type, live) != published->list.items.count) return SCAN_SUSPECTS;
    if (check->position >= published->list.items.count) return SCAN_FOUND_NOTHING;
    uint32_t index = (uint32_t)check->position++;
    tr_wire_container *item = &authority->scratch.change.encoded;
    tr_wire_container_clear(item);
    tr_codec_write_item(codec, live, index, &authority->options.host.links, &item->bytes);
    tr_wire_container_end_item(item, 0, 0);
    check->long_credit -= UNITS_PER_ITEM + (int64_t)tr_bits_size(&item->bytes) / 4;
    return tr_wire_container_items_equal(item, 0, &published->list, index) ? SCAN_GOES_ON : SCAN_SUSPECTS;
}

/* Compares the next part of a long value. If the object is published in between, the parts are of different versions,
 * which is harmless: each is compared with the shadow state of its time. */
static scan_result scan(tr_authority *authority, const tr_net_object *net_object) {
    tr_write_check *check = &authority->write_check;
    const tr_field *field = &net_object->layout->fields.items[check->field];
    const tr_shadow_field *shadow = &net_object->shadows[check->field];
    const void *live = tr_net_object_source(net_object, field);
    check->long_credit--;
    if (!is_long(shadow, field)) return SCAN_FOUND_NOTHING;
    if (field->kind == TR_FIELD_TEXT) {
        size_t length;
        const char *text = tr_text_of(field->codec->type, live, &length);
        return scan_bytes(check, (tr_bytes){(const uint8_t *)text, length},
                          (tr_bytes){shadow->text->bytes, shadow->text->size});
    }
    const tr_bit_writer *raw = &shadow->sequence->raw;
    tr_sequence_view items = tr_sequence_of(field->codec->type, live);
    if (!raw->length || items.holes) return scan_item(authority, shadow->sequence, field->codec, live);
    return scan_bytes(check, (tr_bytes){(const uint8_t *)items.items, (size_t)items.count * items.stride},
                      (tr_bytes){raw->data, tr_bits_size(raw)});
}

/* False once the first in the queue is done with. */
static bool step_long_check(tr_authority *authority, tr_queued_check queued) {
    tr_write_check *check = &authority->write_check;
    const tr_net_object *net_object = tr_net_object_at(authority, queued.net);
    if (net_object->id != queued.id || !is_checkable(authority, queued.net) ||
        check->field == net_object->layout->fields.count)
        return false;
    scan_result result = scan(authority, net_object);
    if (result == SCAN_GOES_ON) return true;
    if (result == SCAN_SUSPECTS && check_field(authority, net_object, check->field, &check->long_credit)) {
        finish_object(authority, queued.net, true);
        return false;
    }
    check->field++;
    check->position = 0;
    return true;
}

static void check_long_values(tr_authority *authority) {
    tr_write_check *check = &authority->write_check;
    while (check->long_credit > 0 && check->first_queued < check->queue.count) {
        tr_queued_check queued = check->queue.items[check->first_queued];
        if (step_long_check(authority, queued)) continue;
        if (tr_net_object_at(authority, queued.net)->id == queued.id)
            authority->extras.items[queued.net].is_queued_for_check = false;
        check->first_queued++;
        check->field = 0;
        check->position = 0;
    }
    if (check->first_queued == 0 || check->first_queued < check->queue.count - check->first_queued) return;
    check->queue.count -= check->first_queued;
    memmove(check->queue.items, check->queue.items + check->first_queued,
            check->queue.count * sizeof *check->queue.items);
    check->first_queued = 0;
}

void tr_authority_check_writes(tr_authority *authority) {
    tr_write_check *check = &authority->write_check;
    uint32_t tick_hz = authority->options.tick_hz, count = authority->net_objects.count - 1;
    bool checks_all = authority->options.check_writes;
    /* With nobody to tell, a late value harms no one, and thousands of empty worlds stay cheap. */
    if (!checks_all && authority->connections.count == 0) return;
    uint32_t quota = checks_all ? count : TR_MIN(count, TR_MAX(count / (ROUND_S * tick_hz) + 1, OBJECTS_MIN));
    check->credit = TR_MIN(check->credit, 0) + UNITS_PER_S / tick_hz;
    check->long_credit = TR_MIN(check->long_credit, 0) + UNITS_PER_S / tick_hz;
    for (uint32_t i = 0; i < quota && (checks_all || check->credit > 0); i++) {
        check->last_net = check->last_net % count + 1;
        if (is_checkable(authority, check->last_net)) check_object(authority, check->last_net);
        authority->stats.write_checks += check->last_net == count;
    }
    check_long_values(authority);
}

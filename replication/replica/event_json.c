#include "replication/replica/event_json.h"

#include <inttypes.h>
#include <string.h>
#include <troupe/json.h>

#include "base/console.h"
#include "replication/schema.h"

json_t *tr_id_to_jansson(tr_id id) {
    return id ? json_string(tr_id_format(id).text) : json_null();
}

static void put_property(json_t *props, const tr_replica *replica, const tr_property *property, const tr_links *links) {
    const void *value = (const char *)replica->object + property->offset;
    json_object_set_new(props, property->name, tr_value_to_jansson(property->type, value, links));
}

json_t *tr_replica_to_jansson(const tr_replica *replica, const tr_links *links) {
    json_t *props = json_object();
    for (uint32_t i = 0; i < replica->cls->property_count; i++) {
        const tr_property *property = replica->cls->properties[i];
        if (tr_property_is_visible(property, replica->audience)) put_property(props, replica, property, links);
    }
    return props;
}

static json_t *event_about(const char *name, uint64_t tick, const tr_replica *replica) {
    return json_pack("{ss sI so}", "event", name, "tick", (json_int_t)tick, "id", tr_id_to_jansson(replica->id));
}

static json_t *with_role(json_t *event, const tr_replica *replica) {
    bool autonomous = replica->audience & TR_AUDIENCE_AUTONOMOUS;
    json_object_set_new(event, "role", json_string(autonomous ? "autonomous" : "simulated"));
    json_object_set_new(event, "owned", json_boolean(replica->audience & TR_AUDIENCE_OWNER));
    return event;
}

json_t *tr_event_ready(uint64_t client_id, const tr_player_ids *player) {
    return json_pack("{ss so so so so so}", "event", "ready", "client", json_sprintf("%" PRIu64, client_id),
                     "controller", tr_id_to_jansson(player->controller), "pawn", tr_id_to_jansson(player->pawn),
                     "player_state", tr_id_to_jansson(player->player_state), "game_state",
                     tr_id_to_jansson(player->game_state));
}

json_t *tr_event_spawn(uint64_t tick, const tr_replica *replica, const tr_links *links) {
    json_t *event = event_about("spawn", tick, replica);
    json_object_set_new(event, "class", json_string(replica->cls->name));
    json_object_set_new(event, "props", tr_replica_to_jansson(replica, links));
    return with_role(event, replica);
}

/* One absent target gave way to another, or to none. When a target comes or goes, the old value is the value itself. */
static bool looks_unchanged(const tr_replica *replica, const tr_change *change, const tr_links *links) {
    const tr_type *type = change->property->type;
    const void *value = (const char *)replica->object + change->property->offset;
    if (!(type->flags & TR_TYPE_HAS_REFS) || change->old_value == value) return false;
    json_t *before = tr_value_to_jansson(type, change->old_value, links),
           *after = tr_value_to_jansson(type, value, links);
    bool same = json_equal(before, after);
    json_decref(before);
    json_decref(after);
    return same;
}

json_t *tr_event_update(uint64_t tick, const tr_replica *replica, const tr_change *changes, uint32_t count,
                        const tr_links *links) {
    json_t *props = json_object();
    for (uint32_t i = 0; i < count; i++) {
        if (!looks_unchanged(replica, &changes[i], links)) put_property(props, replica, changes[i].property, links);
    }
    if (json_object_size(props) == 0) {
        json_decref(props);
        return NULL;
    }
    json_t *event = event_about("update", tick, replica);
    json_object_set_new(event, "props", props);
    return event;
}

json_t *tr_event_role(uint64_t tick, const tr_replica *replica) {
    return with_role(event_about("role", tick, replica), replica);
}

json_t *tr_event_remove(uint64_t tick, const tr_replica *replica, tr_removal reason) {
    json_t *event = event_about("remove", tick, replica);
    json_object_set_new(event, "reason", json_string(tr_removal_name(reason)));
    return event;
}

json_t *tr_event_rpc(uint64_t tick, const tr_replica *replica, const tr_call *call, const tr_links *links) {
    json_t *event = event_about("rpc", tick, replica), *args = json_object();
    for (uint32_t i = 0; i < call->function->param_count; i++) {
        const tr_property *param = call->function->params[i];
        json_object_set_new(args, param->name, tr_value_to_jansson(param->type, call->args[i], links));
    }
    json_object_set_new(event, "function", json_string(call->function->name));
    json_object_set_new(event, "args", args);
    return event;
}

static void describe_field(const char *key, const json_t *value, tr_string *out) {
    tr_string_appendf(out, " %s=", key);
    tr_json_print(value, 0, out);
}

static void describe_fields(json_t *fields, tr_string *out) {
    const char *key;
    json_t *value;
    json_object_foreach(fields, key, value) describe_field(key, value, out);
}

void tr_event_describe(json_t *event, tr_string *out) {
    const char *key;
    json_t *value;
    tr_string_appendf(out, "%-6s", json_string_value(json_object_get(event, "event")));
    json_object_foreach(event, key, value) {
        bool is_subject = !strcmp(key, "id") || !strcmp(key, "class") || !strcmp(key, "function");
        if (is_subject && json_is_string(value)) {
            tr_string_appendf(out, " %s", json_string_value(value));
        } else if (strcmp(key, "props") == 0 || strcmp(key, "args") == 0) {
            describe_fields(value, out);
        } else if (strcmp(key, "event") != 0 && strcmp(key, "tick") != 0) {
            describe_field(key, value, out);
        }
    }
}

void tr_event_print(json_t *event, uint64_t tick, bool as_json) {
    if (as_json) {
        tr_console_print_json(stdout, event);
        return;
    }
    tr_string line = {0};
    tr_event_describe(event, &line);
    tr_console_print(stdout, "%8" PRIu64 " %s", tick, line.data);
    tr_string_free(&line);
}

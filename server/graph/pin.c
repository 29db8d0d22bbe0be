/* Pins: their types, literals and links. */
#include "reflect/property_defaults.h"
#include "server/graph/model.h"

static bool carries_control(const tr_pin *pin) {
    return pin->role == TR_PIN_EXECUTE || pin->role == TR_PIN_THEN;
}

static void forget_value(tr_pin *pin) {
    if (pin->owned_value) tr_value_destroy(pin->type, pin->owned_value);
    free(pin->owned_value);
    pin->value = pin->owned_value = NULL;
}

void tr_pin_free(tr_pin *pin) {
    forget_value(pin);
    json_decref(pin->literal);
    free(pin->name);
    free(pin);
}

static void declare_type(tr_pin *pin, const tr_type *type) {
    forget_value(pin);
    if (type && type->size > TR_GRAPH_VALUE_MAX) {
        tr_node_fail(pin->node, pin, "%s is larger than %d bytes", type->name, TR_GRAPH_VALUE_MAX);
        type = NULL;
    }
    pin->declared = type;
    pin->defaults = NULL;
    pin->type = type && !(type->flags & TR_TYPE_WILDCARD) ? type : NULL;
}

static const tr_type *spelled(const tr_pin *pin, const char *spelling) {
    tr_error error;
    const tr_type *type = tr_registry_type(tr_node_registry(pin->node), spelling, &error);
    if (!type) tr_node_fail(pin->node, pin, "%s", error.message);
    return type;
}

tr_pin *tr_node_add_typed_pin(tr_node *node, tr_pin_role role, const char *name, const tr_type *type) {
    if (!node) return NULL;
    if (node->pins.count == TR_GRAPH_PINS_MAX) {
        tr_node_fail(node, NULL, "more than %d pins", TR_GRAPH_PINS_MAX);
        return NULL;
    }
    tr_pin *pin = tr_alloc(1, sizeof *pin);
    *pin = (tr_pin){.node = node, .name = tr_strdup(name), .role = role, .place = TR_NONE};
    tr_vector_push(&node->pins, pin);
    tr_vector_push(&node->graph->pins, pin);
    declare_type(pin, type);
    return pin;
}

tr_pin *tr_node_add_pin(tr_node *node, tr_pin_role role, const char *name, const char *type) {
    tr_pin *pin = tr_node_add_typed_pin(node, role, name, NULL);
    if (pin && !carries_control(pin)) declare_type(pin, spelled(pin, type ? type : "any"));
    return pin;
}

tr_pin *tr_node_add_property_pin(tr_node *node, tr_pin_role role, const tr_property *property) {
    tr_pin *pin = tr_node_add_typed_pin(node, role, property->name, property->type);
    if (!pin) return NULL;
    pin->property = property;
    pin->defaults = property->default_value;
    return pin;
}

tr_pin *tr_pin_peer(const tr_pin *pin) {
    tr_pin *peer = pin ? pin->link : NULL;
    while (peer && peer->successor) peer = peer->successor;
    return peer;
}

bool tr_graph_can_pass(const tr_type *from, const tr_type *to) {
    if (from == to) return true;
    if (from->kind == to->kind && from->target) return tr_class_is(from->target, to->target);
    if (tr_type_is_integer(from)) return tr_type_is_integer(to) || tr_type_is_real(to);
    if (tr_type_is_real(from)) return tr_type_is_real(to);
    /* Names are kept for ever, so a graph may not make them from text that a client could choose. */
    return tr_type_is_textual(from) && tr_type_is_textual(to) && to->kind != TR_KIND_NAME;
}

static bool is_broken(const tr_pin *holder, const tr_pin *peer) {
    if (holder->is_removed || peer->is_removed) return true;
    return holder->type && peer->type && !tr_graph_can_pass(peer->type, holder->type);
}

static void drop_broken_links(tr_pin *changed, const char *change) {
    if (!changed->link && !changed->is_target) return;
    const tr_graph *graph = changed->node->graph;
    for (uint32_t i = 0; i < graph->pins.count; i++) {
        tr_pin *holder = graph->pins.items[i], *peer = tr_pin_peer(holder);
        if (!peer || (holder != changed && peer != changed) || !is_broken(holder, peer)) continue;
        const tr_pin *other = holder == changed ? peer : holder;
        tr_node_fail(changed->node, changed, "it is now %s, which broke its link with pin \"%s\" of \"%s\"", change,
                     other->name, other->node->id);
        holder->link = NULL;
    }
}

void tr_node_remove_pin(tr_pin *pin) {
    if (!pin || pin->is_removed) return;
    tr_node *node = pin->node;
    uint32_t at = 0;
    while (node->pins.items[at] != pin) at++;
    memmove(&node->pins.items[at], &node->pins.items[at + 1], (--node->pins.count - at) * sizeof pin);
    pin->is_removed = true;
    drop_broken_links(pin, "gone");
}

const char *tr_pin_name(const tr_pin *pin) {
    return pin ? pin->name : "";
}

const tr_type *tr_pin_type(const tr_pin *pin) {
    return pin ? pin->type : NULL;
}

void tr_pin_set_type(tr_pin *pin, const char *type) {
    if (!pin || carries_control(pin)) return;
    declare_type(pin, spelled(pin, type));
    drop_broken_links(pin, type);
}

static tr_status read_literal(const tr_pin *pin, void *value, tr_error *error) {
    tr_links links = {.registry = tr_node_registry(pin->node)};
    if (pin->type->kind == TR_KIND_NAME && json_is_string(pin->literal)) {
        /* A graph is the game's own, so its names do not come out of the allowance for strangers. */
        *(tr_name *)value = tr_name_intern(json_string_value(pin->literal));
    } else if (pin->literal_is_text && !tr_type_is_textual(pin->type)) {
        TR_TRY(tr_value_from_text_with_defaults(pin->type, value, pin->defaults, json_string_value(pin->literal),
                                                &links, error));
    } else {
        TR_TRY(tr_value_from_jansson_with_defaults(pin->type, value, pin->defaults, pin->literal, &links, error));
    }
    tr_property bounds = pin->property ? *pin->property : (tr_property){.name = pin->name};
    bounds.type = pin->type;
    return tr_property_check(&bounds, value, error);
}

const void *tr_pin_literal(tr_pin *pin) {
    if (!pin || pin->value || !pin->literal || !pin->type) return pin ? pin->value : NULL;
    pin->value = pin->owned_value = tr_alloc_aligned(pin->type->size, pin->type->align);
    tr_error error;
    if (read_literal(pin, pin->owned_value, &error) != TR_OK) {
        tr_node_fail(pin->node, pin, "%s", error.message);
        forget_value(pin);
    }
    return pin->value;
}

const char *tr_pin_text(tr_pin *pin) {
    const tr_string *text = tr_pin_literal(pin);
    return text && pin->type->kind == TR_KIND_STRING ? tr_string_text(text) : "";
}

const tr_type *tr_pin_named_type(tr_pin *pin, tr_kind kind) {
    const tr_type *type = spelled(pin, tr_pin_text(pin));
    if (!type || type->kind == kind) return type;
    tr_node_fail(pin->node, pin, "%s is not %s", type->name, kind == TR_KIND_ENUM ? "an enum" : "a struct");
    return NULL;
}

static bool clear_input(tr_pin *pin) {
    if (!pin) return false;
    if (pin->role != TR_PIN_INPUT && pin->role != TR_PIN_SETTING) {
        tr_node_fail(pin->node, pin, pin->role == TR_PIN_THEN ? "expected \"@node\", or a node" : "it takes no value");
        return false;
    }
    forget_value(pin);
    json_decref(pin->literal);
    pin->literal = NULL;
    pin->link = NULL;
    return true;
}

void tr_pin_set_json(tr_pin *pin, json_t *literal, bool is_text) {
    if (!clear_input(pin)) return;
    pin->literal = json_incref(literal);
    pin->literal_is_text = is_text;
    const tr_node_kind *kind = pin->node->kind;
    bool is_readable = !pin->type || tr_pin_literal(pin);
    if (is_readable && kind->literal_changed) kind->literal_changed(pin->node, pin);
}

void tr_pin_set_literal(tr_pin *pin, const char *text) {
    json_t *literal = json_string_nocheck(text);
    tr_pin_set_json(pin, literal, true);
    json_decref(literal);
}

void tr_pin_set_value(tr_pin *pin, const tr_type *type, const void *value) {
    if (!type || !clear_input(pin)) return;
    if (pin->type && pin->type != type) {
        tr_node_fail(pin->node, pin, "it takes %s, not %s", pin->type->name, type->name);
        return;
    }
    pin->type = type;
    pin->value = value;
}

void tr_pin_link(tr_pin *from, tr_pin *to) {
    if (!from || !to) return;
    if (to->role == TR_PIN_SETTING) {
        tr_node_fail(to->node, to, "it decides what the node is, so it takes a literal and no link");
    } else if (from->role == TR_PIN_THEN && to->role == TR_PIN_EXECUTE) {
        from->link = to;
        to->is_target = true;
    } else if (from->role == TR_PIN_OUTPUT && to->role == TR_PIN_INPUT) {
        clear_input(to);
        to->link = from;
        from->is_target = true;
    } else {
        tr_node_fail(from->node, from, "it cannot be linked to pin \"%s\" of \"%s\"", to->name, to->node->id);
    }
}

void tr_pin_move(tr_pin *from, tr_pin *to) {
    if (!from || !to) return;
    bool takes_literal = from->role == TR_PIN_SETTING && to->role == TR_PIN_INPUT;
    if ((from->role != to->role && !takes_literal) || from->node == to->node || to->successor) {
        tr_node_fail(from->node, from, "it cannot be moved to pin \"%s\" of \"%s\"", to->name, to->node->id);
        return;
    }
    from->is_moved = true;
    if (from->role == TR_PIN_EXECUTE || from->role == TR_PIN_OUTPUT) {
        from->successor = to;
        to->is_target |= from->is_target;
    } else if (from->literal) {
        tr_pin_set_json(to, from->literal, from->literal_is_text);
    } else if (from->value) {
        tr_pin_set_value(to, from->type, from->value);
    } else {
        to->link = from->link;
    }
}

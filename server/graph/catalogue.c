/* Every node that a graph can hold, as JSON. Each is made once, so the pins are those that it really gets. */
#include "server/graph/model.h"

static json_t *describe_pin(const char *name, tr_pin_role role, const tr_type *type) {
    bool is_output = role == TR_PIN_THEN || role == TR_PIN_OUTPUT;
    json_t *pin = json_pack("{ss ss ss}", "name", name, "direction", is_output ? "out" : "in", "type",
                            type ? type->name : "exec");
    if (role == TR_PIN_SETTING) json_object_set_new(pin, "setting", json_true());
    return pin;
}

static json_t *describe_pins(const tr_registry *registry, const char *what) {
    tr_graph *graph = tr_graph_create(registry);
    const tr_node *node = tr_graph_add_node(graph, "node", what);
    json_t *pins = json_array();
    tr_pin *pin;
    for (uint32_t i = 0; (pin = tr_node_pin_at(node, i)) != NULL; i++) {
        json_t *json = describe_pin(pin->name, pin->role, pin->declared);
        const void *value = pin->value ? pin->value : pin->property ? pin->property->default_value : NULL;
        if (value && pin->type) json_object_set_new(json, "default", tr_value_to_jansson(pin->type, value, NULL));
        json_array_append_new(pins, json);
    }
    tr_graph_destroy(graph);
    return pins;
}

static json_t *text_or(const char *text, const char *fallback) {
    json_t *json = text ? json_string(text) : NULL;
    return json ? json : json_string(fallback);
}

static json_t *add_entry(json_t *catalogue, const char *title, const char *tooltip, const char *category,
                         json_t *pins) {
    json_t *entry = json_pack("{so so so so}", "title", text_or(title, ""), "tooltip", text_or(tooltip, ""), "category",
                              text_or(category, ""), "pins", pins);
    json_array_append_new(catalogue, entry);
    return entry;
}

static void add_call(json_t *catalogue, const tr_registry *registry, const tr_function *function) {
    if (!tr_graph_may_call(function) || tr_meta_find(&function->meta, TR_GRAPH_INTERNAL)) return;
    char *title = tr_graph_format("%s.%s", function->scope, function->name);
    const char *category = tr_meta_find(&function->meta, "Category");
    json_t *entry = add_entry(catalogue, title, tr_meta_find(&function->meta, "ToolTip"),
                              category ? category : function->scope, describe_pins(registry, title));
    const char *keywords = tr_meta_find(&function->meta, "Keywords"),
               *shown = tr_meta_find(&function->meta, "DisplayName");
    if (keywords) json_object_set_new(entry, "keywords", text_or(keywords, ""));
    if (shown) json_object_set_new(entry, "display_name", text_or(shown, ""));
    free(title);
}

static void add_event(json_t *catalogue, const tr_function *event) {
    json_t *pins = json_pack("[o]", describe_pin("then", TR_PIN_THEN, NULL));
    for (uint32_t i = 0; i < event->param_count; i++) {
        json_array_append_new(pins, describe_pin(event->params[i]->name, TR_PIN_OUTPUT, event->params[i]->type));
    }
    char *title = tr_graph_format("Event %s", event->name), *category = tr_graph_format("Events|%s", event->scope);
    add_entry(catalogue, title, tr_meta_find(&event->meta, "ToolTip"), category, pins);
    free(title);
    free(category);
}

static void add_members(json_t *catalogue, const tr_registry *registry, const tr_declared *declared) {
    for (uint32_t i = 0; declared->cls && i < declared->cls->member_count; i++) {
        const tr_function *function = declared->cls->members[i].function;
        if (!function || function->overrides) continue;
        if (function->flags & (TR_FUNCTION_EVENT | TR_FUNCTION_SERVER)) add_event(catalogue, function);
        add_call(catalogue, registry, function);
    }
    for (uint32_t i = 0; declared->interface && i < declared->interface->function_count; i++) {
        add_event(catalogue, declared->interface->functions[i]);
        add_call(catalogue, registry, declared->interface->functions[i]);
    }
}

json_t *tr_graph_catalogue(const tr_registry *registry) {
    json_t *catalogue = json_array();
    const tr_primitive *primitive;
    for (uint32_t i = 0; tr_node_kind_at(i, &primitive); i++) {
        const tr_node_kind *kind = tr_node_kind_at(i, &primitive);
        add_entry(catalogue, kind->title, kind->tooltip, kind->category, describe_pins(registry, kind->title));
    }
    for (uint32_t i = 0; i < tr_registry_declared_count(registry); i++) {
        const tr_declared *declared = tr_registry_declared_at(registry, i);
        if (declared->function) add_call(catalogue, registry, declared->function);
        add_members(catalogue, registry, declared);
    }
    return catalogue;
}

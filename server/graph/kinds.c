/* What a node can be: a built-in kind, a registered one, or a call. */
#include "base/sized.h"
#include "server/graph/model.h"

enum { REGISTERED_MAX = 1024 };

/* Written while modules load, and only read after that. */
static tr_node_kind registered[REGISTERED_MAX];
static uint32_t registered_count;

static tr_status add_kind(const tr_node_kind *given, tr_error *error) {
    tr_node_kind kind = {0};
    TR_TRY(tr_sized_read(&kind, sizeof kind, given, "tr_node_kind", error));
    if (!kind.title || !kind.expand) return tr_fail(error, TR_ERR_INVALID, "it needs a title and `expand`");
    if (registered_count == REGISTERED_MAX) {
        return tr_fail(error, TR_ERR_LIMIT, "%s is over the limit of %d kinds", kind.title, REGISTERED_MAX);
    }
    registered[registered_count++] = kind;
    return TR_OK;
}

void tr_node_kind_register(const tr_node_kind *kind) {
    tr_error error;
    if (add_kind(kind, &error) != TR_OK) fprintf(stderr, "troupe: a node kind is left out: %s\n", error.message);
}

const tr_node_kind *tr_node_kind_at(uint32_t index, const tr_primitive **primitive) {
    const tr_primitive *const families[] = {tr_flow_primitives, tr_data_primitives, tr_call_primitives};
    for (size_t i = 0; i < TR_COUNT(families); i++) {
        for (*primitive = families[i]; (*primitive)->emit; ++*primitive) {
            if (index-- == 0) return &(*primitive)->kind;
        }
    }
    *primitive = NULL;
    return index < registered_count ? &registered[index] : NULL;
}

bool tr_graph_may_call(const tr_function *function) {
    bool in_interface = !function->owner && !(function->flags & TR_FUNCTION_STATIC);
    return in_interface || function->flags & (TR_FUNCTION_CALLABLE | TR_FUNCTION_EVENT | TR_FUNCTION_RPC);
}

static const tr_function *find_function(const tr_graph_scope *scope, const char *what) {
    if (strchr(what, '.')) return tr_registry_find_function(scope->registry, what);
    const tr_function *own = scope->cls ? tr_class_find_function(scope->cls, what) : NULL;
    return own || !scope->state ? own : tr_class_find_function(scope->state, what);
}

static void offer_members(tr_near_miss *miss, const tr_class *cls) {
    for (uint32_t i = 0; cls && i < cls->function_count; i++) tr_near_miss_offer(miss, cls->functions[i]->name);
}

/* A static function is called with its scope: "Log" may mean "Math.Log or tr_world.Log". */
static bool fail_unscoped(tr_node *node, const char *what) {
    const tr_registry *registry = node->graph->scope.registry;
    tr_string names = {0};
    for (uint32_t i = 0; i < tr_registry_declared_count(registry); i++) {
        const tr_declared *declared = tr_registry_declared_at(registry, i);
        if (!declared->function || !tr_spelling_same_name(declared->function->name, what)) continue;
        tr_string_appendf(&names, "%s%s", names.length ? " or " : "", declared->name);
    }
    bool found = names.length > 0;
    if (found) tr_node_fail(node, NULL, "\"%.100s\" needs its scope; did you mean %s?", what, names.data);
    tr_string_free(&names);
    return found;
}

static void fail_unknown(tr_node *node, const char *what) {
    if (fail_unscoped(node, what)) return;
    const tr_graph_scope *scope = &node->graph->scope;
    const char *dot = strchr(what, '.');
    char *prefix = tr_graph_format("%.*s", dot ? (int)(dot - what) : 0, what);
    const tr_class *cls = dot ? tr_registry_find_class(scope->registry, prefix) : scope->cls;
    free(prefix);

    tr_near_miss miss = {.word = dot && cls ? dot + 1 : what};
    const tr_primitive *primitive;
    offer_members(&miss, cls);
    for (uint32_t i = 0; !dot && tr_node_kind_at(i, &primitive); i++) {
        tr_near_miss_offer(&miss, tr_node_kind_at(i, &primitive)->title);
    }
    for (uint32_t i = 0; i < tr_registry_declared_count(scope->registry); i++) {
        const tr_declared *declared = tr_registry_declared_at(scope->registry, i);
        if (declared->function) tr_near_miss_offer(&miss, declared->name);
    }
    tr_node_fail(node, NULL, "there is no node or function \"%.100s\"%s%s", what, tr_near_miss_hint(&miss).text,
                 miss.best ? "" : "; `troupe graph nodes` lists them");
}

static void make_call(tr_node *node, const char *what) {
    const tr_function *function = find_function(&node->graph->scope, what);
    if (!function) {
        fail_unknown(node, what);
        return;
    }
    if (!tr_graph_may_call(function)) {
        tr_node_fail(node, NULL, "%s.%s is not BlueprintCallable or BlueprintPure", function->scope, function->name);
        return;
    }
    node->function = function;
    node->primitive = &tr_call_primitive;
    node->kind = &tr_call_primitive.kind;
    node->title = tr_strdup(what);
}

void tr_node_choose_kind(tr_node *node, const char *what) {
    const tr_primitive *primitive;
    for (uint32_t i = 0; tr_node_kind_at(i, &primitive); i++) {
        const tr_node_kind *kind = tr_node_kind_at(i, &primitive);
        if (!tr_spelling_same_name(kind->title, what)) continue;
        if (node->kind) tr_node_fail(node, NULL, "two node kinds have the title \"%s\"", kind->title);
        node->kind = kind;
        node->primitive = primitive;
    }
    if (node->kind) {
        node->title = tr_strdup(node->kind->title);
    } else {
        make_call(node, what);
    }
}

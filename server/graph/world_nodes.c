/* The nodes that need a world, and the functions that they expand to. */
#include "server/graph/world_nodes.h"

#include "server/graph/world_functions.generated.h"
#include "server/world/world.h"

void tr_node_move(tr_node *from, const char *own, tr_node *to, const char *theirs) {
    tr_pin_move(tr_node_pin(from, own), tr_node_pin(to, theirs));
}

void tr_node_join(tr_node *from, const char *output, tr_node *to, const char *input) {
    tr_pin_link(tr_node_pin(from, output), tr_node_pin(to, input));
}

static void add_control_pins(tr_node *node) {
    tr_node_add_pin(node, TR_PIN_EXECUTE, "Execute", NULL);
    tr_node_add_pin(node, TR_PIN_THEN, "Then", NULL);
}

const tr_actor *tr_graph_Spawn(tr_world *world, tr_class_ref cls, tr_vec3 location, tr_rotation rotation,
                               const tr_actor *owner, const tr_actor *instigator) {
    return TR_SPAWN_CLASS(cls, world, .location = location, .rotation = rotation, .owner = owner,
                          .instigator = instigator);
}

static void spawn_pins(tr_node *node) {
    add_control_pins(node);
    tr_node_add_pin(node, TR_PIN_SETTING, "Class", "class<tr_actor>");
    tr_node_add_pin(node, TR_PIN_INPUT, "Location", "tr_vec3");
    tr_node_add_pin(node, TR_PIN_INPUT, "Rotation", "tr_rotation");
    tr_node_add_pin(node, TR_PIN_INPUT, "Owner", "ref<tr_actor>");
    tr_node_add_pin(node, TR_PIN_INPUT, "Instigator", "ref<tr_actor>");
    tr_node_add_pin(node, TR_PIN_THEN, "Failed", NULL);
    tr_node_add_pin(node, TR_PIN_OUTPUT, "Actor", "ref<tr_actor>");
}

static void spawn_changed(tr_node *node, tr_pin *pin) {
    if (pin != tr_node_pin(node, "Class")) return;
    const tr_class *cls = *(const tr_class_ref *)tr_pin_literal(pin);
    tr_error error;
    if (tr_class_check_spawnable(cls, &error) != TR_OK) {
        tr_node_fail(node, pin, "%s", error.message);
        return;
    }
    tr_string type = {0};
    tr_string_appendf(&type, "ref<%s>", cls->name);
    tr_pin_set_type(tr_node_pin(node, "Actor"), type.data);
    tr_string_free(&type);
}

static void expand_spawn(tr_node *node) {
    static const char *const inputs[] = {"Execute", "Location", "Rotation", "Owner", "Instigator"};
    tr_node *spawn = tr_node_spawn(node, "tr_graph.Spawn"), *cast = tr_node_spawn(node, "Cast");
    for (size_t i = 0; i < TR_COUNT(inputs); i++) tr_node_move(node, inputs[i], spawn, inputs[i]);
    tr_node_move(node, "Class", spawn, "cls");
    tr_node_move(node, "Class", cast, "Class");
    tr_node_join(spawn, "Then", cast, "Execute");
    tr_node_join(spawn, "return", cast, "Object");
    tr_node_move(node, "Then", cast, "Then");
    tr_node_move(node, "Failed", cast, "Failed");
    tr_node_move(node, "Actor", cast, "As");
}

TR_NODE_KIND(spawn, .title = "Spawn", .tooltip = "Spawns an actor. Failed runs if it destroyed itself at once.",
             .category = "World", .allocate_pins = spawn_pins, .literal_changed = spawn_changed, .expand = expand_spawn)

const tr_function *tr_graph_resume_function(const void *object, uint32_t slot) {
    if (!tr_is_valid(object) || !tr_is_actor_or_component(tr_world_of(object), object)) return NULL;
    if (slot >= tr_class_of(object)->function_count) return NULL;
    const tr_function *function = tr_class_of(object)->functions[slot];
    return function->param_count == 1 && function->params[0]->type->kind == TR_KIND_NAME ? function : NULL;
}

void tr_graph_Wait(const void *object, uint32_t slot, tr_name ticket, float seconds, bool repeats) {
    const tr_function *resume = tr_graph_resume_function(object, slot);
    if (resume) tr_timer_start(object, resume, ticket, seconds, repeats);
}

bool tr_graph_IsWaiting(const void *object, uint32_t slot, tr_name ticket) {
    const tr_function *resume = tr_graph_resume_function(object, slot);
    return resume && tr_timer_find(object, resume, ticket);
}

void tr_graph_StopWaiting(const void *object, uint32_t slot, tr_name ticket) {
    const tr_function *resume = tr_graph_resume_function(object, slot);
    if (resume) tr_timer_stop(object, resume, ticket);
}

tr_node *tr_node_spawn_waiting(tr_node *node, const char *function, const char *ticket) {
    const tr_class *cls = tr_node_class(node);
    if (!tr_class_is(cls, TR_CLASS(tr_actor)) && !tr_class_is(cls, TR_CLASS(tr_component))) {
        tr_node_fail(node, NULL, "only an actor or a component can wait");
    }
    char slot[16];
    snprintf(slot, sizeof slot, "%u", tr_class_find_function(cls, TR_GRAPH_RESUME)->slot);
    tr_node *call = tr_node_spawn(node, function);
    tr_node_join(tr_node_spawn(node, "Self"), "Self", call, "object");
    tr_pin_set_literal(tr_node_pin(call, "slot"), slot);
    tr_pin_set_literal(tr_node_pin(call, "ticket"), ticket);
    return call;
}

static void delay_pins(tr_node *node) {
    add_control_pins(node);
    tr_pin_set_literal(tr_node_add_pin(node, TR_PIN_INPUT, "Seconds", "float"), "0.2");
}

/* Saves know a wait by the id of its Later node, which comes from the order of spawning here. */
static void expand_delay(tr_node *node) {
    tr_node *branch = tr_node_spawn(node, "Branch"), *later = tr_node_spawn(node, "Later");
    const tr_name *name = tr_pin_literal(tr_node_pin(later, "Ticket"));
    if (!name) return;
    const char *ticket = tr_name_text(*name);
    tr_node *wait = tr_node_spawn_waiting(node, "tr_graph.Wait", ticket);
    tr_node *is_waiting = tr_node_spawn_waiting(node, "tr_graph.IsWaiting", ticket);
    tr_pin_set_literal(tr_node_pin(later, "Each Call"), "true");
    tr_node_move(node, "Execute", later, "Execute");
    tr_node_join(later, "This Ticket", is_waiting, "ticket");
    tr_node_join(later, "This Ticket", wait, "ticket");
    tr_node_join(later, "Then", branch, "Execute");
    tr_node_join(is_waiting, "return", branch, "Condition");
    tr_node_join(branch, "False", wait, "Execute");
    tr_node_move(node, "Seconds", wait, "seconds");
    tr_node_move(node, "Then", later, "Resumed");
}

TR_NODE_KIND(delay, .title = "Delay", .category = "Time", .allocate_pins = delay_pins, .expand = expand_delay,
             .tooltip = "Goes on after some game time. If what follows reads a parameter, a local or an earlier "
                        "output, each call waits on its own. Otherwise running it while it waits does nothing.")

static void timer_pins(tr_node *node) {
    add_control_pins(node);
    tr_node_add_pin(node, TR_PIN_SETTING, "Function", "string");
}

static void set_timer_pins(tr_node *node) {
    timer_pins(node);
    tr_node_add_pin(node, TR_PIN_INPUT, "Seconds", "float");
    tr_node_add_pin(node, TR_PIN_INPUT, "Looping", "bool");
}

/* The call that the timer makes. Every node that names the function, in the same class, gets the same ticket. */
static tr_node *spawn_callback(tr_node *node, tr_string *ticket) {
    tr_pin *setting = tr_node_pin(node, "Function");
    tr_string_appendf(ticket, "%s timer %s", tr_node_class(node)->name, tr_pin_text(setting));
    tr_node *call = tr_node_spawn(node, tr_pin_text(setting));
    for (uint32_t i = 0; tr_node_pin_at(call, i); i++) {
        const tr_pin *pin = tr_node_pin_at(call, i);
        if (i < 2 ? !tr_pin_type(pin) : strcmp(tr_pin_name(pin), "self") == 0) continue;
        tr_node_fail(node, setting, "a timer calls a function that is not pure, and has no parameters and no result");
    }
    return call;
}

static void expand_set_timer(tr_node *node) {
    tr_string ticket = {0};
    tr_node *call = spawn_callback(node, &ticket), *later = tr_node_spawn(node, "Later");
    tr_node *wait = tr_node_spawn_waiting(node, "tr_graph.Wait", ticket.data);
    tr_pin_set_literal(tr_node_pin(later, "Ticket"), ticket.data);
    tr_string_free(&ticket);
    tr_node_move(node, "Execute", later, "Execute");
    tr_node_join(later, "Resumed", call, "Execute");
    tr_node_join(later, "Then", wait, "Execute");
    tr_node_move(node, "Seconds", wait, "seconds");
    tr_node_move(node, "Looping", wait, "repeats");
    tr_node_move(node, "Then", wait, "Then");
}

TR_NODE_KIND(set_timer, .title = "Set Timer", .category = "Time", .allocate_pins = set_timer_pins,
             .expand = expand_set_timer,
             .tooltip = "Calls a function after some game time. Setting it again replaces it.")

static void expand_clear_timer(tr_node *node) {
    tr_string ticket = {0};
    spawn_callback(node, &ticket);
    tr_node *stop = tr_node_spawn_waiting(node, "tr_graph.StopWaiting", ticket.data);
    tr_string_free(&ticket);
    tr_node_move(node, "Execute", stop, "Execute");
    tr_node_move(node, "Then", stop, "Then");
}

TR_NODE_KIND(clear_timer, .title = "Clear Timer", .category = "Time", .allocate_pins = timer_pins,
             .expand = expand_clear_timer, .tooltip = "Stops what Set Timer started for a function.")

/* AI Move To and AI Move To Actor, and the functions that they expand to. */
#include "server/graph/model.h"
#include "server/graph/world_functions.generated.h"
#include "server/graph/world_nodes.h"
#include "server/world/navigation/navigation.h"

const tr_ai_controller *tr_graph_FindMover(const void *who) {
    const tr_pawn *pawn = TR_AS(tr_pawn, who);
    const tr_ai_controller *controller =
        pawn ? TR_GET(tr_ai_controller, pawn, pawn->controller) : TR_AS(tr_ai_controller, who);
    if (!controller && tr_is_valid(who))
        tr_world_log_limited(tr_world_of(who), "%s cannot move to anything: it has no AI controller",
                             tr_label_of(who).text);
    return controller;
}

/* A move that did not begin counts as stopped. */
static void wait_for_move(const void *object, uint32_t slot, tr_name ticket, const tr_ai_controller *controller,
                          bool has_begun) {
    const tr_function *resume = tr_graph_resume_function(object, slot);
    if (!resume) return;
    tr_timer_start(object, resume, ticket, has_begun ? INFINITY : 0, false);
    if (has_begun) tr_following_set_waiter(controller, object, ticket);
}

void tr_graph_MoveTo(const void *object, uint32_t slot, tr_name ticket, const tr_ai_controller *controller,
                     tr_vec3 goal, float radius) {
    wait_for_move(object, slot, ticket, controller,
                  controller && tr_ai_controller_move_to(controller, goal, radius) == TR_OK);
}

void tr_graph_MoveToActor(const void *object, uint32_t slot, tr_name ticket, const tr_ai_controller *controller,
                          const tr_actor *goal, float radius) {
    wait_for_move(object, slot, ticket, controller,
                  controller && tr_ai_controller_move_to_actor(controller, goal, radius) == TR_OK);
}

tr_move_result tr_graph_MoveResult(const tr_ai_controller *controller) {
    return controller && controller->path_queue_entry.is_resuming_graph ? controller->move_result : TR_MOVE_STOPPED;
}

static void move_pins(tr_node *node, const char *goal_type) {
    tr_node_add_pin(node, TR_PIN_EXECUTE, "Execute", NULL);
    tr_node_add_pin(node, TR_PIN_THEN, "Then", NULL);
    tr_node_add_pin(node, TR_PIN_INPUT, "Who", "ref<tr_actor>");
    tr_node_add_pin(node, TR_PIN_INPUT, "Goal", goal_type);
    tr_pin_set_literal(tr_node_add_pin(node, TR_PIN_INPUT, "Radius", "float"), "0.5");
    tr_node_add_pin(node, TR_PIN_THEN, "Arrived", NULL);
    tr_node_add_pin(node, TR_PIN_THEN, "Failed", NULL);
    tr_node_add_pin(node, TR_PIN_THEN, "Stopped", NULL);
    tr_node_add_pin(node, TR_PIN_OUTPUT, "Cause", "tr_move_result");
}

/* The controller is read after the wait, so each call keeps a value and has a ticket of its own. */
static void expand_move(tr_node *node, const char *function) {
    tr_node *mover = tr_node_spawn(node, "tr_graph.FindMover"), *later = tr_node_spawn(node, "Later");
    const tr_name *ticket = tr_pin_literal(tr_node_pin(later, "Ticket"));
    if (!ticket) return;
    tr_node *begin = tr_node_spawn_waiting(node, function, tr_name_text(*ticket));
    tr_node *result = tr_node_spawn(node, "tr_graph.MoveResult"), *choice = tr_node_spawn(node, "Switch");
    tr_pin_set_literal(tr_node_pin(later, "Each Call"), "true");
    tr_pin_set_literal(tr_node_pin(choice, "Enum"), "tr_move_result");
    if (tr_node_pin(node, "Who")->link) {
        tr_node_move(node, "Who", mover, "who");
    } else {
        tr_node_join(tr_node_spawn(node, "Self"), "Self", mover, "who");
    }
    tr_node_move(node, "Execute", mover, "Execute");
    tr_node_join(mover, "Then", later, "Execute");
    tr_node_join(later, "Then", begin, "Execute");
    tr_node_join(later, "This Ticket", begin, "ticket");
    tr_node_join(mover, "return", begin, "controller");
    tr_node_move(node, "Goal", begin, "goal");
    tr_node_move(node, "Radius", begin, "radius");
    tr_node_move(node, "Then", begin, "Then");

    tr_node_join(later, "Resumed", result, "Execute");
    tr_node_join(mover, "return", result, "controller");
    tr_node_join(result, "Then", choice, "Execute");
    tr_node_move(node, "Cause", result, "return");
    tr_node_join(result, "return", choice, "Selection");
    tr_node_move(node, "Arrived", choice, "Arrived");
    tr_node_move(node, "Stopped", choice, "Stopped");
    tr_node_move(node, "Failed", choice, "Otherwise");
}

static void move_to_pins(tr_node *node) {
    move_pins(node, "tr_vec3");
}

static void expand_move_to(tr_node *node) {
    expand_move(node, "tr_graph.MoveTo");
}

TR_NODE_KIND(move_to, .title = "AI Move To", .category = "AI", .allocate_pins = move_to_pins, .expand = expand_move_to,
             .tooltip =
                 "Walks a pawn that an AI controls, by default its own, to a place. Then runs at once, and one of "
                 "Arrived, Failed and Stopped when the move has ended.")

static void move_to_actor_pins(tr_node *node) {
    move_pins(node, "ref<tr_actor>");
}

static void expand_move_to_actor(tr_node *node) {
    expand_move(node, "tr_graph.MoveToActor");
}

TR_NODE_KIND(move_to_actor, .title = "AI Move To Actor", .category = "AI", .allocate_pins = move_to_actor_pins,
             .expand = expand_move_to_actor, .tooltip = "As AI Move To, after an actor, wherever that goes.")

/* Every function of the game's API, called in each way that the guard refuses. test_guard_table.py sees that none is
 * missing. */
#include <troupe/table.h>

#include "server/world/save/save.h"
#include "tests/server/world/fixture.h"

/* What a function's first argument must be. */
typedef enum kind {
    WORLD,
    OBJECT,
    ANY,
    AN_ACTOR,
    PAWN,
    CONTROLLER,
    PLAYER_CONTROLLER,
    AI_CONTROLLER,
    GAME_MODE,
    COMPONENT,
    SCENE,
    SHAPE,
    BODY,
    MOVEMENT,
    MOVER,
    MESH,
    KINDS
} kind;
typedef enum misuse { GIVEN_NULL, DESTROYED, PLAIN_OBJECT, OTHER_CLASS, CLASS_DEFAULT, IN_HOOK, MISUSES } misuse;

static const tr_vec3 THERE = {1, 2, 3};
static const tr_attach_rules RULES;

static struct {
    const void *actor, *pawn;
} good;

static struct {
    const void *living[KINDS], *destroyed[KINDS], *plain;
    misuse misuse;
    tr_save_plan *plan;
    tr_string before, after;
    uint32_t calls;
} table;

static const void *make(kind wanted, const void *actor) {
    const tr_class *classes[KINDS] = {
        [OBJECT] = TR_CLASS(Probe),
        [ANY] = TR_CLASS(Probe),
        [AN_ACTOR] = TR_CLASS(Probe),
        [PAWN] = TR_CLASS(Puppet),
        [CONTROLLER] = TR_CLASS(Brain),
        [PLAYER_CONTROLLER] = TR_CLASS(tr_player_controller),
        [AI_CONTROLLER] = TR_CLASS(Brain),
        [COMPONENT] = TR_CLASS(Part),
        [SCENE] = TR_CLASS(Part),
        [SHAPE] = TR_CLASS(tr_box_component),
        [BODY] = TR_CLASS(tr_body_component),
        [MOVEMENT] = TR_CLASS(tr_movement_component),
        [MOVER] = TR_CLASS(tr_mover_component),
        [MESH] = TR_CLASS(tr_mesh_component),
    };
    if (wanted >= COMPONENT) return tr_actor_add_component(actor, classes[wanted], NULL);
    return classes[wanted] ? tr_world_spawn(fixture.world, classes[wanted], NULL) : NULL;
}

static void make_objects(void) {
    good.actor = SPAWN(Probe);
    good.pawn = SPAWN(Puppet);
    const void *doomed = SPAWN(Puppet);
    for (kind k = 0; k < KINDS; k++) {
        table.living[k] = make(k, good.pawn);
        table.destroyed[k] = make(k, doomed);
        if (k < COMPONENT && table.destroyed[k]) tr_actor_destroy(table.destroyed[k]);
    }
    tr_actor_destroy(doomed);
    table.living[WORLD] = fixture.world;
    table.living[GAME_MODE] = fixture.world->mode;
    table.plain = tr_object_create(fixture.world->heap, TR_CLASS(tr_object), (tr_ref){0}, (tr_name){0});
}

/* False if this misuse is none for such a function. */
static bool choose_argument(tr_use use, kind wanted, void **argument) {
    const void *chosen = NULL;
    switch (table.misuse) {
    case DESTROYED: chosen = use == TR_READS ? NULL : table.destroyed[wanted]; break;
    case PLAIN_OBJECT: chosen = wanted > OBJECT ? table.plain : NULL; break;
    case OTHER_CLASS: chosen = wanted > ANY ? table.living[wanted >= COMPONENT ? AN_ACTOR : COMPONENT] : NULL; break;
    case CLASS_DEFAULT: chosen = wanted == WORLD ? NULL : tr_class_of(table.living[wanted])->defaults; break;
    case IN_HOOK: chosen = use == TR_READS ? NULL : table.living[wanted]; break;
    default: break;
    }
    *argument = (void *)chosen;
    tr_string_set(&fixture.log, "");
    return chosen || table.misuse == GIVEN_NULL;
}

static void check_refusal(const char *function, tr_status status) {
    if (status == TR_OK) fail_msg("%s took misuse %d", function, table.misuse);
    assert_contains(tr_string_text(&fixture.log), function);
    tr_string_set(&table.after, "");
    tr_save_write(table.plan, fixture.world, &table.after);
    bool is_same =
        table.after.length == table.before.length && !memcmp(table.after.data, table.before.data, table.after.length);
    if (!is_same) fail_msg("%s changed the world under misuse %d", function, table.misuse);
    table.calls++;
}

#define STATUS(use, wanted, function, ...) \
    if (choose_argument(use, wanted, &x)) check_refusal(#function, function(__VA_ARGS__))
#define VALUE(use, wanted, function, ...) \
    if (choose_argument(use, wanted, &x)) check_refusal(#function, ((void)function(__VA_ARGS__), TR_ERR_INVALID))

static void call_each_function(void) {
    void *x;
    STATUS(TR_CHANGES, AN_ACTOR, tr_actor_finish_spawning, x);
    STATUS(TR_ENDS, AN_ACTOR, tr_actor_destroy, x);
    VALUE(TR_READS, ANY, tr_actor_has_begun_play, x);
    VALUE(TR_READS, ANY, tr_actor_was_restored, x);
    VALUE(TR_READS, AN_ACTOR, tr_actor_is_placed, x);
    STATUS(TR_CHANGES, AN_ACTOR, tr_actor_set_life_span, x, 1);
    VALUE(TR_READS, AN_ACTOR, tr_actor_life_span_s, x);
    STATUS(TR_CHANGES, AN_ACTOR, tr_actor_set_owner, x, good.actor);
    VALUE(TR_READS, AN_ACTOR, tr_actor_next_owned, x, NULL);
    VALUE(TR_CHANGES, AN_ACTOR, tr_actor_apply_damage, x, 1, NULL);
    STATUS(TR_CHANGES, AN_ACTOR, tr_actor_add_layer, x, "text");
    STATUS(TR_ENDS, AN_ACTOR, tr_actor_remove_layer, x, "text");
    VALUE(TR_READS, AN_ACTOR, tr_actor_is_in_layer, x, "text");
    VALUE(TR_ENDS, AN_ACTOR, tr_actor_get_signals, x);
    VALUE(TR_READS, AN_ACTOR, tr_actor_world_location, x);
    VALUE(TR_READS, AN_ACTOR, tr_actor_world_transform, x);
    STATUS(TR_CHANGES, AN_ACTOR, tr_actor_set_world_location, x, THERE);
    STATUS(TR_CHANGES, AN_ACTOR, tr_actor_set_world_rotation, x, (tr_rotation){.yaw = 9});
    STATUS(TR_CHANGES, AN_ACTOR, tr_actor_attach, x, good.actor, "text", RULES);
    STATUS(TR_ENDS, AN_ACTOR, tr_actor_detach, x, RULES);
    VALUE(TR_READS, AN_ACTOR, tr_actor_next_attached, x, NULL);
    VALUE(TR_READS, SCENE, tr_scene_component_world_transform, x);
    STATUS(TR_CHANGES, SCENE, tr_scene_component_attach, x, NULL, RULES);
    STATUS(TR_CHANGES, SHAPE, tr_shape_component_set_response, x, TR_CHANNEL_PAWN, TR_RESPONSE_IGNORE);
    STATUS(TR_ENDS, AN_ACTOR, tr_actor_set_enable_collision, x, true);
    VALUE(TR_CHANGES, AN_ACTOR, tr_actor_sweep, x, THERE, NULL);
    STATUS(TR_CHANGES, AN_ACTOR, tr_actor_teleport, x, THERE);
    VALUE(TR_READS, WORLD, tr_world_line_trace, x, THERE, THERE, NULL, NULL);
    VALUE(TR_READS, WORLD, tr_world_sweep, x, tr_shape_sphere(1), tr_pose_at(THERE), THERE, NULL, NULL);
    VALUE(TR_READS, WORLD, tr_world_overlap_shapes, x, tr_shape_sphere(1), tr_pose_at(THERE), NULL, NULL, 0);
    VALUE(TR_READS, WORLD, tr_world_overlap_actors, x, tr_shape_sphere(1), tr_pose_at(THERE), NULL, NULL, 0);
    VALUE(TR_READS, AN_ACTOR, tr_actor_overlapping_shapes, x, NULL, 0);
    VALUE(TR_READS, AN_ACTOR, tr_actor_overlapping_actors, x, TR_CLASS(Part), NULL, 0);
    VALUE(TR_READS, AN_ACTOR, tr_actor_is_overlapping, x, good.actor);
    VALUE(TR_READS, AN_ACTOR, tr_actor_line_trace, x, THERE, THERE, TR_CHANNEL_PAWN, NULL);
    VALUE(TR_READS, AN_ACTOR, tr_actor_distance_to_collision, x, THERE, TR_CHANNEL_PAWN, NULL);
    VALUE(TR_READS, AN_ACTOR, tr_actor_can_see, x, good.actor);
    STATUS(TR_CHANGES, BODY, tr_body_component_add_impulse, x, THERE);
    STATUS(TR_ENDS, AN_ACTOR, tr_actor_disable_physics, x);
    VALUE(TR_CHANGES, AN_ACTOR, tr_actor_add_component, x, TR_CLASS(Part), "text");
    VALUE(TR_CHANGES, AN_ACTOR, tr_actor_add_component_deferred, x, TR_CLASS(Part), "text");
    STATUS(TR_CHANGES, COMPONENT, tr_component_register, x);
    STATUS(TR_ENDS, COMPONENT, tr_component_destroy, x);
    VALUE(TR_READS, COMPONENT, tr_component_actor, x);
    VALUE(TR_READS, AN_ACTOR, tr_actor_find_component, x, TR_CLASS(Part));
    VALUE(TR_READS, AN_ACTOR, tr_actor_find_component_named, x, "text");
    VALUE(TR_READS, AN_ACTOR, tr_actor_component_at, x, 0);
    STATUS(TR_CHANGES, CONTROLLER, tr_controller_possess, x, good.pawn);
    STATUS(TR_ENDS, CONTROLLER, tr_controller_unpossess, x);
    STATUS(TR_ENDS, PLAYER_CONTROLLER, tr_player_controller_kick, x, "text");
    STATUS(TR_CHANGES, PLAYER_CONTROLLER, tr_player_controller_send_to_world, x, "text", "text");
    VALUE(TR_READS, PLAYER_CONTROLLER, tr_player_controller_rtt_s, x);
    STATUS(TR_CHANGES, AI_CONTROLLER, tr_ai_controller_move_to, x, THERE, 1);
    STATUS(TR_CHANGES, AI_CONTROLLER, tr_ai_controller_move_to_actor, x, good.actor, 1);
    STATUS(TR_ENDS, AI_CONTROLLER, tr_ai_controller_stop, x);
    VALUE(TR_CHANGES, WORLD, tr_world_prepare_paths, x, NULL);
    VALUE(TR_CHANGES, WORLD, tr_world_find_path, x, NULL, THERE, THERE, &(tr_nav_path){0});
    VALUE(TR_CHANGES, WORLD, tr_world_find_walkable_point, x, NULL, THERE, 1, &(tr_vec3){0});
    VALUE(TR_CHANGES, WORLD, tr_world_find_random_point, x, NULL, THERE, 1, &(tr_vec3){0});
    VALUE(TR_CHANGES, WORLD, tr_world_walk_trace, x, NULL, THERE, THERE, &(tr_vec3){0});
    VALUE(TR_ENDS, OBJECT, tr_game_mode_refuse, x, "text");
    VALUE(TR_CHANGES, GAME_MODE, tr_game_mode_defer_login, x);
    STATUS(TR_CHANGES, GAME_MODE, tr_game_mode_accept_login, x, 1);
    STATUS(TR_ENDS, GAME_MODE, tr_game_mode_refuse_login, x, 1, "text");
    VALUE(TR_READS, GAME_MODE, tr_game_mode_login_data, x);
    VALUE(TR_READS, ANY, tr_actor_player_data, x);
    STATUS(TR_CHANGES, GAME_MODE, tr_game_mode_start_match, x);
    STATUS(TR_CHANGES, GAME_MODE, tr_game_mode_end_match, x);
    STATUS(TR_CHANGES, GAME_MODE, tr_game_mode_restart_match, x);
    VALUE(TR_READS, WORLD, tr_world_game_mode, x);
    VALUE(TR_READS, WORLD, tr_world_game_state, x);
    VALUE(TR_READS, WORLD, tr_world_player_count, x);
    STATUS(TR_CHANGES, AN_ACTOR, tr_actor_bind_action, x, "Fire", TR_ACTION_HELD, TR_FUNCTION(Probe_Ring));
    STATUS(TR_CHANGES, AN_ACTOR, tr_actor_bind_axis, x, "Throttle", TR_FUNCTION(Probe_Steer));
    STATUS(TR_ENDS, AN_ACTOR, tr_actor_clear_bindings, x);
    STATUS(TR_CHANGES, AN_ACTOR, tr_actor_enable_input, x, NULL);
    STATUS(TR_ENDS, AN_ACTOR, tr_actor_disable_input, x, NULL);
    STATUS(TR_CHANGES, MOVEMENT, tr_movement_component_launch, x, THERE);
    VALUE(TR_READS, MOVEMENT, tr_movement_component_floor, x);
    STATUS(TR_CHANGES, MOVEMENT, tr_movement_component_set_step, x, NULL, NULL, 0);
    STATUS(TR_CHANGES, MOVEMENT, tr_movement_component_use_step, x, NULL, NULL);
    STATUS(TR_CHANGES, CONTROLLER, tr_controller_set_control_rotation, x, (tr_rotation){.yaw = 9});
    STATUS(TR_CHANGES, ANY, tr_checkpoint_request, x, NULL);
    STATUS(TR_CHANGES, MOVER, tr_mover_component_play, x, 1);
    STATUS(TR_CHANGES, AN_ACTOR, tr_actor_force_net_update, x);
    STATUS(TR_CHANGES, AN_ACTOR, tr_actor_flush_net_dormancy, x);
    STATUS(TR_CHANGES, AN_ACTOR, tr_actor_set_net_dormancy, x, TR_DORMANCY_ALL);
    STATUS(TR_CHANGES, AN_ACTOR, tr_actor_tear_off, x);
    STATUS(TR_CHANGES, ANY, tr_net_set_custom_condition, x, "extra", true);
    VALUE(TR_READS, ANY, tr_actor_remote_role, x);
    VALUE(TR_READS, ANY, tr_actor_owning_player, x);
    VALUE(TR_READS, OBJECT, tr_rpc_caller, x);
    VALUE(TR_ENDS, OBJECT, tr_rpc_reject, x, "text");
    VALUE(TR_ENDS, OBJECT, tr_rpc_kick, x, "text");
    VALUE(TR_READS, OBJECT, tr_ticket_for, x);
    STATUS(TR_CHANGES, PAWN, tr_pawn_add_movement_input, x, THERE, 1);
    VALUE(TR_CHANGES, PAWN, tr_pawn_consume_movement_input, x);
    STATUS(TR_CHANGES, PAWN, tr_pawn_jump, x);
    VALUE(TR_READS, PAWN, tr_pawn_aim, x);
    STATUS(TR_CHANGES, PAWN, tr_pawn_spawn_default_controller, x);
    STATUS(TR_ENDS, PAWN, tr_pawn_turn_off, x);
    STATUS(TR_ENDS, ANY, tr_tick_set_enabled, x, true);
    VALUE(TR_READS, ANY, tr_tick_is_enabled, x);
    STATUS(TR_CHANGES, ANY, tr_tick_add_prerequisite, x, good.actor);
    STATUS(TR_ENDS, ANY, tr_tick_remove_prerequisite, x, good.actor);
    STATUS(TR_CHANGES, ANY, tr_timer_set, x, TR_FUNCTION(Probe_Ring), 1);
    STATUS(TR_CHANGES, ANY, tr_timer_repeat, x, TR_FUNCTION(Probe_Ring), 1);
    STATUS(TR_ENDS, ANY, tr_timer_clear, x, TR_FUNCTION(Probe_Ring));
    VALUE(TR_READS, ANY, tr_timer_is_set, x, TR_FUNCTION(Probe_Ring));
    VALUE(TR_READS, ANY, tr_timer_remaining_s, x, TR_FUNCTION(Probe_Ring));
    VALUE(TR_CHANGES, WORLD, tr_world_spawn, x, TR_CLASS(Idle), NULL);
    VALUE(TR_CHANGES, WORLD, tr_world_spawn_at, x, TR_CLASS(Idle), THERE);
    VALUE(TR_READS, WORLD, tr_world_next, x, TR_CLASS(Part), &(tr_cursor){0});
    VALUE(TR_READS, WORLD, tr_world_count, x, TR_CLASS(Part));
    VALUE(TR_READS, WORLD, tr_world_find_named, x, "text");
    VALUE(TR_READS, WORLD, tr_world_find, x, 1);
    VALUE(TR_READS, WORLD, tr_world_name, x);
    VALUE(TR_READS, WORLD, tr_world_heap, x);
    VALUE(TR_READS, WORLD, tr_world_tick_number, x);
    VALUE(TR_READS, WORLD, tr_world_tick_hz, x);
    VALUE(TR_READS, WORLD, tr_world_time_s, x);
    STATUS(TR_CHANGES, WORLD, tr_world_set_time_dilation, x, 1);
    VALUE(TR_READS, WORLD, tr_world_time_dilation, x);
    STATUS(TR_CHANGES, WORLD, tr_world_set_paused, x, true);
    VALUE(TR_READS, WORLD, tr_world_is_paused, x);
    STATUS(TR_CHANGES, WORLD, tr_world_travel, x, "text");
    VALUE(TR_READS, WORLD, tr_world_level_name, x);
    VALUE(TR_CHANGES, WORLD, tr_world_random, x, 1, 1);
    VALUE(TR_CHANGES, WORLD, tr_world_random_below, x, 0);
    VALUE(TR_READS, WORLD, tr_world_table, x, "text", TR_TYPE(tr_hit));
    VALUE(TR_CHANGES, WORLD, tr_table_pick, NULL, x, NULL);
    STATUS(TR_CHANGES, MESH, tr_mesh_component_set_mesh, x, NULL);
    STATUS(TR_ENDS, ANY, tr_http_send, x, TR_HTTP(.url = "http://backend.invalid"), NULL);
    STATUS(TR_ENDS, ANY, tr_job_start, x, TR_JOB(.timeout_s = 1), NULL);
    STATUS(TR_ENDS, ANY, tr_job_cancel, x, (tr_job_id){1});
    VALUE(TR_ENDS, ANY, tr_rpc_defer, x);
    STATUS(TR_ENDS, ANY, tr_rpc_answer, x, (tr_deferred_reply){0}, &THERE, sizeof THERE);
    STATUS(TR_ENDS, ANY, tr_rpc_fail, x, (tr_deferred_reply){0}, TR_ERR_DENIED);
    STATUS(TR_CHANGES, ANY, tr_topic_subscribe, x, "text", NULL);
    STATUS(TR_ENDS, ANY, tr_topic_unsubscribe, x, "text", NULL);
    STATUS(TR_ENDS, ANY, tr_topic_publish, x, "text", TR_VALUE(tr_vec3, &THERE));
    STATUS(TR_ENDS, ANY, tr_player_send, x, TR_PLAYER_MESSAGE(.client_id = 1));
    STATUS(TR_ENDS, ANY, tr_player_locate, x, 1, NULL);
    VALUE(TR_READS, WORLD, tr_world_find_player, x, 1);
    STATUS(TR_ENDS, ANY, tr_world_open, x, TR_OPEN(.name = "text"));
    STATUS(TR_ENDS, ANY, tr_party_send_to_world, x, NULL, 0, "text", NULL, NULL);
    STATUS(TR_CHANGES, WORLD, tr_world_close, x);
    VALUE(TR_READS, WORLD, tr_world_is_transient, x);
    VALUE(TR_READS, WORLD, tr_world_home, x);
    VALUE(TR_READS, WORLD, tr_world_log, x, TR_LOG_INFO, "text");
}

TEST(each_misuse_of_each_function_is_refused_named_and_harmless) {
    make_objects();
    table.plan = tr_save_plan_create(fixture.game);
    tr_save_write(table.plan, fixture.world, &table.before);
    for (table.misuse = 0; table.misuse < MISUSES; table.misuse++) {
        fixture.world->is_read_only = table.misuse == IN_HOOK;
        table.calls = 0;
        call_each_function();
        assert_true(table.calls > 40);
    }
    fixture.world->is_read_only = false;
    tr_save_plan_destroy(table.plan);
    tr_string_free(&table.before);
    tr_string_free(&table.after);
}

#define assert_refused(call, status, text)                   \
    do {                                                     \
        tr_string_set(&fixture.log, "");                     \
        assert_int_equal(call, status);                      \
        assert_contains(tr_string_text(&fixture.log), text); \
    } while (0)

TEST(a_function_of_another_class_is_refused) {
    const Probe *probe = SPAWN(Probe);
    const tr_function *other = TR_FUNCTION(Puppet_Fire);
    assert_refused(tr_timer_set(probe, other, 1), TR_ERR_TYPE, "tr_timer_set: it needs a function of Probe");
    assert_refused(tr_timer_repeat(probe, NULL, 1), TR_ERR_TYPE, "tr_timer_repeat");
    assert_refused(tr_timer_clear(probe, other), TR_ERR_TYPE, "tr_timer_clear");
    assert_refused(tr_actor_bind_action(probe, "Fire", TR_ACTION_HELD, other), TR_ERR_TYPE, "tr_actor_bind_action");
    assert_refused(tr_actor_bind_axis(probe, "Throttle", other), TR_ERR_TYPE, "tr_actor_bind_axis");
    assert_int_equal(tr_world_get_stats(fixture.world).timers, 0);
}

TEST(a_misspelt_action_or_axis_is_refused) {
    const tr_function *ring = TR_FUNCTION(Probe_Ring);
    assert_refused(tr_actor_bind_action(SPAWN(Probe), "Frie", TR_ACTION_HELD, ring), TR_ERR_NOT_FOUND,
                   "tr_actor_bind_action: \"Frie\" is not among the first 16 InputActions of any class");
    assert_refused(tr_actor_bind_axis(SPAWN(Probe), "Fire", TR_FUNCTION(Probe_Steer)), TR_ERR_NOT_FOUND, "InputAxes");
    assert_int_equal(tr_actor_bind_action(SPAWN(Probe), "fire", TR_ACTION_HELD, ring), TR_OK);
}

TEST(a_bad_second_argument_is_refused) {
    const Probe *probe = SPAWN(Probe);
    const Part *part = TR_ADD_COMPONENT(Part, probe, NULL);
    assert_refused(tr_actor_set_owner(probe, part), TR_ERR_TYPE, "tr_actor_set_owner");
    assert_refused(tr_actor_attach(probe, NULL, NULL, RULES), TR_ERR_NOT_FOUND, "tr_actor_attach");
    assert_refused(tr_controller_possess(SPAWN(Brain), probe), TR_ERR_TYPE, "tr_controller_possess");
    assert_refused(tr_actor_add_layer(probe, NULL), TR_ERR_INVALID, "tr_actor_add_layer: `layer` is NULL");
    assert_refused(SPAWN(Probe, .owner = part) == NULL, true, "tr_world_spawn");
}

static void destroy_self(void *self) {
    assert_int_equal(tr_actor_destroy(self), TR_ERR_STATE);
    assert_int_equal(Probe_Shout_Send(self), TR_ERR_STATE);
}

TEST(a_relevancy_hook_cannot_change_the_world) {
    player_join(1, "Ann");
    const Picky *picky = SPAWN(Picky, .name = "picky");
    fixture.on_relevancy = destroy_self;
    fixture_run(3);
    assert_true(tr_is_valid(picky));
    assert_contains(tr_string_text(&fixture.log), "tr_actor_destroy: a relevancy, priority or dormancy hook");
}

TEST(a_walk_over_actors_does_not_visit_what_it_spawns) {
    SPAWN(Probe);
    SPAWN(Probe);
    int visits = 0;
    TR_EACH(Probe, probe, fixture.world) {
        assert_true(++visits <= 2);
        SPAWN(Probe);
        SPAWN(Ticker);
    }
    assert_int_equal(visits, 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(each_misuse_of_each_function_is_refused_named_and_harmless),
        FIXTURE_TEST(a_function_of_another_class_is_refused),
        FIXTURE_TEST(a_misspelt_action_or_axis_is_refused),
        FIXTURE_TEST(a_bad_second_argument_is_refused),
        FIXTURE_TEST(a_relevancy_hook_cannot_change_the_world),
        FIXTURE_TEST(a_walk_over_actors_does_not_visit_what_it_spawns),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

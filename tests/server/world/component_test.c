#include "tests/server/world/fixture.h"

#define RULES(rule) tr_attach_rules_all(rule)

/* At (10, 0, 0), facing Y, with a socket "hand" one metre ahead. */
static Probe *holder(void) {
    Probe *made = SPAWN(Probe, .location = {10, 0, 0}, .rotation = {.yaw = 90});
    TR_ADD_COMPONENT(Part, made, "hand")->base.relative.location.x = 1;
    return made;
}

TEST(a_component_added_in_play_begins_at_once_unless_deferred) {
    Probe *probe = SPAWN(Probe, .name = "a");
    fixture_forget();
    Part *first = TR_ADD_COMPONENT(Part, probe, "first");
    Part *second = tr_actor_add_component_deferred(probe, TR_CLASS(Part), "second");
    assert_journal("first.OnRegister first.BeginPlay");
    tr_component_register(second);
    tr_tick_set_enabled(second, true);
    fixture_run(1);
    assert_journal("second.OnRegister second.BeginPlay second.Tick");

    assert_ptr_equal(TR_FIND_COMPONENT(tr_scene_component, probe), first);
    assert_ptr_equal(tr_actor_find_component_named(probe, "second"), second);
    tr_component_destroy(first);
    assert_journal("first.EndPlay first.OnUnregister");
    assert_ptr_equal(tr_actor_component_at(probe, 0), second);
    assert_null(tr_actor_component_at(probe, 1));
    assert_null(tr_actor_add_component(probe, TR_CLASS(Probe), NULL));
}

TEST(scene_components_compose_and_outlive_their_parents_in_place) {
    Probe *probe = holder();
    Part *hand = TR_EDIT(Part, TR_FIND_COMPONENT(Part, probe)), *finger = TR_ADD_COMPONENT(Part, probe, "finger");
    hand->base.relative.scale = (tr_vec3){2, 2, 2};
    finger->base.relative.location.x = 1;
    assert_int_equal(tr_scene_component_attach(finger, hand, RULES(TR_ATTACH_KEEP_RELATIVE)), TR_OK);
    assert_at(tr_scene_component_world_transform(finger).location, 10, 3, 0);
    assert_int_equal(tr_scene_component_attach(hand, finger, RULES(TR_ATTACH_KEEP_WORLD)), TR_ERR_INVALID);
    assert_int_equal(tr_scene_component_attach(hand, TR_FIND_COMPONENT(Part, holder()), RULES(TR_ATTACH_KEEP_WORLD)),
                     TR_ERR_INVALID);
    tr_component_destroy(hand);
    assert_at(tr_scene_component_world_transform(finger).location, 10, 3, 0);
    assert_at(finger->base.relative.scale, 2, 2, 2);
}

TEST(each_attach_rule_keeps_what_it_says) {
    Probe *parent = holder();
    Probe *relative = SPAWN(Probe, .location = {2, 0, 0}), *world = SPAWN(Probe, .location = {2, 0, 0});
    Probe *snapped = SPAWN(Probe, .location = {2, 0, 0}), *mixed = SPAWN(Probe, .location = {2, 0, 0});
    tr_actor_attach(relative, parent, "hand", RULES(TR_ATTACH_KEEP_RELATIVE));
    tr_actor_attach(world, parent, "hand", RULES(TR_ATTACH_KEEP_WORLD));
    tr_actor_attach(snapped, parent, "hand", RULES(TR_ATTACH_SNAP_TO_TARGET));
    tr_actor_attach(mixed, parent, NULL,
                    (tr_attach_rules){.location = TR_ATTACH_SNAP_TO_TARGET, .rotation = TR_ATTACH_KEEP_WORLD});
    assert_at(tr_actor_world_location(relative), 10, 3, 0);
    assert_at(tr_actor_world_location(world), 2, 0, 0);
    assert_at(tr_actor_world_location(snapped), 10, 1, 0);
    assert_at(tr_actor_world_location(mixed), 10, 0, 0);
    assert_near(tr_actor_world_transform(snapped).rotation.yaw, 90, 1e-3);
    assert_near(tr_actor_world_transform(mixed).rotation.yaw, 0, 1e-3);

    tr_actor_detach(relative, RULES(TR_ATTACH_KEEP_RELATIVE));
    tr_actor_detach(snapped, RULES(TR_ATTACH_KEEP_WORLD));
    assert_at(relative->base.location, 2, 0, 0);
    assert_at(snapped->base.location, 10, 1, 0);
    tr_actor_set_world_location(world, (tr_vec3){10, 5, 0});
    assert_at(world->base.location, 4, 0, 0);
}

TEST(what_is_left_of_a_chain_hears_of_its_ended_links_once_and_stays_in_place) {
    Probe *links[50];
    for (size_t i = 0; i < TR_COUNT(links); i++) {
        links[i] = SPAWN(Probe, .location = {1, 0, 0});
        if (i) tr_actor_attach(links[i], links[i - 1], NULL, RULES(TR_ATTACH_KEEP_RELATIVE));
    }
    Part *part = tr_actor_add_component(links[49], TR_CLASS(Part), "part");
    fixture_run(1);
    part->last_seen_at = (tr_vec3){0};
    for (size_t i = 0; i < 40; i++) tr_actor_destroy(links[i]);
    assert_at(part->last_seen_at, 0, 0, 0);
    fixture_run(1);
    assert_at(part->last_seen_at, 50, 0, 0);
    assert_at(links[40]->base.location, 41, 0, 0);
}

TEST(a_component_stays_in_place_when_the_one_that_it_was_just_given_ends) {
    Probe *actor = SPAWN(Probe);
    Part *arm = tr_actor_add_component(actor, TR_CLASS(Part), NULL),
         *hand = tr_actor_add_component(actor, TR_CLASS(Part), NULL);
    arm->base.relative.location.x = 3;
    fixture_run(1);
    EDIT(hand)->base.attach_parent = tr_ref_to(arm);
    tr_component_destroy(arm);
    fixture_run(1);
    assert_at(hand->base.relative.location, 3, 0, 0);
    assert_ptr_equal(tr_actor_component_at(actor, 0), hand);
}

TEST(attachment_refuses_cycles_and_unknown_sockets) {
    Probe *parent = holder(), *child = holder();
    assert_int_equal(tr_actor_attach(child, parent, "foot", RULES(TR_ATTACH_KEEP_WORLD)), TR_ERR_NOT_FOUND);
    assert_int_equal(tr_actor_attach(child, child, NULL, RULES(TR_ATTACH_KEEP_WORLD)), TR_ERR_INVALID);
    assert_int_equal(tr_actor_attach(child, parent, NULL, RULES(TR_ATTACH_KEEP_WORLD)), TR_OK);
    assert_int_equal(tr_actor_attach(parent, child, NULL, RULES(TR_ATTACH_KEEP_WORLD)), TR_ERR_INVALID);
    assert_int_equal(child->base.owner.bits, 0);
}

TEST(an_attachment_that_cannot_work_is_logged) {
    Probe *child = SPAWN(Probe, .name = "child");
    child->base.attach_parent = tr_ref_to(SPAWN(Idle, .name = "post"));
    child->base.attach_socket = tr_name_intern("top");
    fixture_run(1);
    assert_contains(tr_string_text(&fixture.log), "Idle \"post\" has no socket \"top\"");
    assert_contains(tr_string_text(&fixture.log), "clients cannot place Probe \"child\"");
}

TEST(a_plain_write_moves_everything_that_hangs_on_the_actor) {
    Probe *parent = holder(), *child = holder();
    tr_actor_attach(child, parent, "hand", RULES(TR_ATTACH_SNAP_TO_TARGET));
    fixture_run(1);
    ACTOR(parent)->location.z = 5;
    fixture_run(1);
    assert_at(TR_FIND_COMPONENT(Part, child)->last_seen_at, 10, 2, 5);
}

TEST(an_on_updated_that_always_writes_is_cut_short) {
    TR_ADD_COMPONENT(Part, holder(), "restless")->wear = -1;
    fixture_run(1);
    assert_contains(tr_string_text(&fixture.log), "an OnUpdated keeps writing to Part \"restless\"");
}

TEST(children_stay_in_place_when_their_socket_or_parent_goes) {
    Probe *parent = holder(), *child = holder();
    tr_actor_attach(child, parent, "hand", RULES(TR_ATTACH_SNAP_TO_TARGET));
    tr_component_destroy(TR_FIND_COMPONENT(Part, parent));
    assert_at(tr_actor_world_location(child), 10, 1, 0);
    tr_actor_destroy(parent);
    assert_true(tr_is_valid(child));
    assert_int_equal(child->base.attach_parent.bits, 0);
    assert_at(child->base.location, 10, 1, 0);
}

static tr_mover_component *mover_on(const void *actor, tr_mover_mode mode) {
    tr_mover_component *mover = TR_ADD_COMPONENT(tr_mover_component, actor, "mover");
    mover->mode = mode;
    *tr_mover_component_keyframes_add(mover) = (tr_keyframe){.time_s = 1, .location = {3, 0, 0}};
    return mover;
}

TEST(a_mover_plays_once_loops_or_turns_back) {
    Probe *once = holder(), *loop = holder(), *back = holder();
    tr_mover_component *mover = mover_on(once, TR_MOVER_ONCE);
    mover_on(loop, TR_MOVER_LOOP);
    mover_on(back, TR_MOVER_PING_PONG);
    fixture_run(40);
    assert_at(once->base.location, 10, 3, 0);
    assert_at(loop->base.location, 10, 1, 0);
    assert_at(back->base.location, 10, 2, 0);
    assert_false(tr_tick_is_enabled(mover));
    tr_mover_component_play(mover, -3);
    fixture_run(5);
    assert_at(once->base.location, 10, 1.5, 0);
}

static void note_location(void *self) {
    ((Probe *)self)->last_delta_s = ((Probe *)self)->base.location.x;
}

TEST(a_mover_ticks_before_its_actor) {
    Ticker *lift = SPAWN(Ticker, .name = "lift");
    mover_on(lift, TR_MOVER_ONCE);
    fixture_on("lift.Tick", note_location);
    fixture_run(1);
    assert_near(lift->base.last_delta_s, 0.1, 1e-5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_component_added_in_play_begins_at_once_unless_deferred),
        FIXTURE_TEST(scene_components_compose_and_outlive_their_parents_in_place),
        FIXTURE_TEST(each_attach_rule_keeps_what_it_says),
        FIXTURE_TEST(what_is_left_of_a_chain_hears_of_its_ended_links_once_and_stays_in_place),
        FIXTURE_TEST(a_component_stays_in_place_when_the_one_that_it_was_just_given_ends),
        FIXTURE_TEST(attachment_refuses_cycles_and_unknown_sockets),
        FIXTURE_TEST(an_attachment_that_cannot_work_is_logged),
        FIXTURE_TEST(a_plain_write_moves_everything_that_hangs_on_the_actor),
        FIXTURE_TEST(an_on_updated_that_always_writes_is_cut_short),
        FIXTURE_TEST(children_stay_in_place_when_their_socket_or_parent_goes),
        FIXTURE_TEST(a_mover_plays_once_loops_or_turns_back),
        FIXTURE_TEST(a_mover_ticks_before_its_actor),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

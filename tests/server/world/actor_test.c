#include "tests/server/world/fixture.h"

static void add_part(void *self) {
    tr_actor_add_component(self, TR_CLASS(Part), "part");
}

static void destroy_self(void *self) {
    tr_actor_destroy(self);
}

static void destroy_actor_of(void *self) {
    tr_actor_destroy(tr_component_actor(self));
}

static Probe *spawn_with_part(void) {
    Probe *probe = SPAWN(Probe, .name = "a", .deferred = true);
    add_part(probe);
    tr_actor_finish_spawning(probe);
    return probe;
}

TEST(a_spawn_constructs_registers_and_begins_in_order) {
    fixture_on("a.OnConstruction", add_part);
    SPAWN(Probe, .name = "a");
    assert_journal("a.OnConstruction part.OnRegister a.PostInitializeComponents part.BeginPlay a.BeginPlay");
}

TEST(a_deferred_spawn_waits_to_be_finished_once) {
    Probe *probe = SPAWN(Probe, .name = "a", .deferred = true, .location = {1, 2, 3});
    fixture_run(2);
    assert_journal("");
    assert_int_equal(tr_net_of(probe), 0);
    tr_actor_finish_spawning(probe);
    tr_actor_finish_spawning(probe);
    assert_journal("a.OnConstruction a.PostInitializeComponents a.BeginPlay");
    assert_at(probe->base.location, 1, 2, 3);
}

TEST(a_destroy_ends_the_actor_then_its_components_once) {
    Probe *probe = spawn_with_part();
    tr_ref ref = tr_ref_to(probe);
    tr_id id = tr_id_of(probe);
    fixture_forget();
    fixture_on("a.EndPlay", destroy_self);
    tr_actor_destroy(probe);
    tr_actor_destroy(probe);
    assert_journal("a.EndPlay part.EndPlay a.Destroyed part.OnUnregister");
    assert_false(tr_is_valid(probe));
    assert_true(tr_object_is_pending_kill(probe));

    fixture_run(1);
    assert_int_not_equal(tr_id_of(SPAWN(Probe, .name = "a")), id);
    assert_null(tr_heap_get(fixture.world->heap, ref, NULL));
    assert_null(tr_world_find(fixture.world, id));
}

TEST(an_actor_may_be_destroyed_inside_any_event_of_its_spawn) {
    static const struct {
        const char *trigger, *journal;
    } CASES[] = {
        {"a.OnConstruction", "a.OnConstruction a.Destroyed"},
        {"part.OnRegister", "a.OnConstruction part.OnRegister a.Destroyed part.OnUnregister"},
        {"a.PostInitializeComponents",
         "a.OnConstruction part.OnRegister a.PostInitializeComponents a.Destroyed part.OnUnregister"},
        {"part.BeginPlay", "a.OnConstruction part.OnRegister a.PostInitializeComponents part.BeginPlay part.EndPlay "
                           "a.Destroyed part.OnUnregister"},
        {"a.BeginPlay", "a.OnConstruction part.OnRegister a.PostInitializeComponents part.BeginPlay a.BeginPlay "
                        "a.EndPlay part.EndPlay a.Destroyed part.OnUnregister"},
    };
    tr_world_stats before = tr_world_get_stats(fixture.world);
    for (size_t i = 0; i < TR_COUNT(CASES); i++) {
        fixture_on(CASES[i].trigger, CASES[i].trigger[0] == 'a' ? destroy_self : destroy_actor_of);
        assert_false(tr_is_valid(spawn_with_part()));
        assert_journal(CASES[i].journal);
        fixture_run(1);
    }
    assert_int_equal(tr_world_get_stats(fixture.world).actors, before.actors);
    assert_int_equal(tr_world_get_stats(fixture.world).components, before.components);
}

TEST(a_component_that_is_ending_may_destroy_its_actor) {
    const char *cues[] = {"part.EndPlay", "part.OnUnregister"};
    const char *journals[] = {"part.EndPlay a.EndPlay a.Destroyed part.OnUnregister",
                              "part.EndPlay part.OnUnregister a.EndPlay a.Destroyed"};
    for (size_t i = 0; i < TR_COUNT(cues); i++) {
        Probe *probe = spawn_with_part();
        fixture_forget();
        fixture_on(cues[i], destroy_actor_of);
        tr_component_destroy(TR_FIND_COMPONENT(Part, probe));
        assert_journal(journals[i]);
        fixture_run(1);
    }
    assert_int_equal(tr_world_get_stats(fixture.world).components, 0);
}

TEST(a_world_that_closes_ends_play_without_destroyed) {
    spawn_with_part();
    fixture_forget();
    tr_world_destroy(fixture.world);
    fixture.world = NULL;
    assert_journal("a.EndPlay(quit) part.EndPlay part.OnUnregister");
}

TEST(only_actor_classes_spawn_and_the_rules_stay) {
    assert_null(tr_world_spawn(fixture.world, TR_CLASS(Part), NULL));
    assert_said(&fixture.log, "tr_world_spawn: cannot spawn: Part is not an actor class");
    assert_null(tr_world_spawn(fixture.world, TR_CLASS(Rules), NULL));
    tr_actor_destroy(tr_world_game_mode(fixture.world));
    assert_true(tr_is_valid(tr_world_game_mode(fixture.world)));
}

TEST(a_life_span_ends_on_its_tick_and_can_be_cleared) {
    Probe *mortal = SPAWN(Probe, .deferred = true), *spared = SPAWN(Probe, .name = "spared");
    mortal->base.initial_life_span = 0.1f;
    tr_actor_finish_spawning(mortal);
    tr_actor_set_life_span(spared, 0.1f);
    fixture_forget();
    fixture_run(2);
    assert_near(tr_actor_life_span_s(mortal), 1.0 / FIXTURE_HZ, 1e-5);
    tr_actor_set_life_span(spared, 0);
    assert_journal("");
    fixture_run(1);
    assert_journal("Probe.EndPlay Probe.Destroyed");
    fixture_run(10);
    assert_journal("");
}

TEST(auto_destroy_waits_for_timers) {
    Probe *probe = SPAWN(Probe, .name = "a");
    probe->base.auto_destroy_when_finished = true;
    tr_timer_set(probe, TR_FUNCTION(Probe_Ring), 0.1f);
    fixture_forget();
    fixture_run(3);
    assert_journal("a.Ring");
    fixture_run(1);
    assert_journal("a.EndPlay a.Destroyed");
}

TEST(owners_keep_their_children_however_they_are_set) {
    Probe *a = SPAWN(Probe, .name = "a"), *b = SPAWN(Probe, .owner = a), *c = SPAWN(Probe, .name = "c");
    c->base.owner = tr_ref_to(a);
    fixture_run(1);
    assert_ptr_equal(tr_actor_next_owned(a, NULL), b);
    assert_ptr_equal(tr_actor_next_owned(a, &b->base), c);

    assert_int_equal(tr_actor_set_owner(c, b), TR_OK);
    assert_null(tr_actor_next_owned(a, &b->base));
    tr_actor_destroy(b);
    assert_null(tr_actor_next_owned(a, NULL));
    assert_int_equal(c->base.owner.bits, 0);
}

TEST(a_long_chain_of_owners_follows_its_head_and_falls_apart_quickly) {
    enum { LENGTH = 20000 };
    static Probe *chain[LENGTH];
    for (int i = 0; i < LENGTH; i++) chain[i] = SPAWN(Probe, .owner = i ? chain[i - 1] : NULL);
    const tr_player_controller *controller = SPAWN(tr_player_controller, .name = "controller");
    tr_actor_set_owner(chain[0], controller);
    assert_ptr_equal(tr_actor_owning_player(chain[LENGTH - 1]), controller);
    for (int i = 0; i < LENGTH - 1; i++) {
        tr_actor_destroy(chain[i]);
        assert_null(tr_actor_owning_player(chain[LENGTH - 1]));
    }
}

TEST(a_cycle_of_owners_is_refused_or_undone) {
    Probe *a = SPAWN(Probe, .name = "a"), *b = SPAWN(Probe, .owner = a);
    const tr_property *owner = tr_class_find_property(TR_CLASS(Probe), "owner");
    assert_int_equal(tr_actor_set_owner(a, b), TR_ERR_INVALID);
    assert_int_equal(tr_actor_check_write(&a->base, owner, &b->base.base.ref, NULL), TR_ERR_INVALID);
    assert_int_equal(tr_actor_check_write(&b->base, owner, &a->base.base.ref, NULL), TR_OK);
    a->base.owner = tr_ref_to(b);
    fixture_run(1);
    assert_int_equal(a->base.owner.bits, 0);
    assert_said(&fixture.log, "Probe \"a\" cannot own itself, so that write is undone");
}

TEST(damage_is_credited_to_the_controller_behind_its_cause) {
    Brain *brain = SPAWN(Brain, .name = "brain");
    Puppet *shooter = SPAWN(Puppet, .name = "shooter"), *victim = SPAWN(Puppet, .name = "victim");
    tr_controller_possess(brain, shooter);
    Probe *bullet = SPAWN(Probe, .instigator = shooter);
    assert_near(tr_actor_apply_damage(victim, 5, bullet), 5, 0);
    assert_true(tr_ref_equal(victim->base.last_hit_by, tr_ref_to(brain)));
    victim->base.base.can_be_damaged = false;
    assert_near(tr_actor_apply_damage(victim, 5, bullet), 0, 0);
}

TEST(a_listener_hears_of_a_destroy_after_the_actor) {
    Probe *a = SPAWN(Probe, .name = "a"), *b = SPAWN(Probe, .name = "b");
    assert_int_equal(
        tr_multicast_add(TR_TYPE(tr_on_destroyed), &tr_actor_get_signals(a)->on_destroyed, b, "Mourn", NULL), TR_OK);
    fixture_forget();
    tr_actor_destroy(a);
    assert_journal("a.EndPlay a.Destroyed b.Mourn");
}

TEST(a_plain_object_that_nothing_refers_to_is_collected_and_actors_are_not) {
    Probe *probe = SPAWN(Probe, .name = "a");
    tr_ref loose = tr_ref_to(tr_object_create(fixture.world->heap, TR_CLASS(tr_object), (tr_ref){0}, (tr_name){0}));
    fixture_run(60 * FIXTURE_HZ + 1);
    assert_null(tr_heap_get(fixture.world->heap, loose, NULL));
    assert_true(tr_is_valid(probe));
}

TEST(layers_hold_each_name_once) {
    Probe *probe = SPAWN(Probe, .name = "a");
    tr_actor_add_layer(probe, "loot");
    tr_actor_add_layer(probe, "loot");
    assert_true(tr_actor_is_in_layer(probe, "loot"));
    assert_false(tr_actor_is_in_layer(probe, "never interned"));
    tr_actor_remove_layer(probe, "loot");
    assert_false(tr_actor_is_in_layer(probe, "loot"));
}

TEST(a_loop_over_a_class_may_destroy_and_sees_subclasses) {
    for (int i = 0; i < 10; i++) tr_world_spawn(fixture.world, i % 2 ? TR_CLASS(Probe) : TR_CLASS(Ticker), NULL);
    SPAWN(Idle, .name = "idle");
    assert_int_equal(tr_world_count(fixture.world, TR_CLASS(Probe)), 10);
    int seen = 0;
    TR_EACH(Probe, probe, fixture.world) {
        if (seen++ < 8) tr_actor_destroy(probe);
    }
    assert_int_equal(seen, 10);
    fixture_run(1);
    TR_EACH(Probe, probe, fixture.world) assert_ptr_equal(tr_world_find(fixture.world, tr_id_of(probe)), probe);
    assert_int_equal(tr_world_count(fixture.world, TR_CLASS(Probe)), 2);
    assert_non_null(tr_world_find_named(fixture.world, "idle"));
}

TEST(an_object_of_the_wrong_class_is_named_and_left_alone) {
    Probe *probe = spawn_with_part();
    tr_pawn_jump(probe);
    assert_said(&fixture.log, "tr_pawn_jump: it needs a tr_pawn, and was given Probe \"a\"");
    assert_int_equal(tr_actor_set_owner(TR_FIND_COMPONENT(Part, probe), probe), TR_ERR_TYPE);
    assert_said(&fixture.log, "tr_actor_set_owner: it needs a tr_actor, and was given Part \"part\"");
}

TEST(a_ticket_gives_its_object_only_while_that_lives) {
    Probe *probe = SPAWN(Probe, .name = "a");
    void *early = tr_ticket_for(probe), *late = tr_ticket_for(probe);
    assert_ptr_equal(tr_ticket_redeem(early), probe);
    tr_actor_destroy(probe);
    fixture_run(1);
    assert_null(tr_ticket_redeem(late));
}

TEST(a_deferred_actor_has_not_begun_play) {
    Probe *probe = SPAWN(Probe, .deferred = true);
    assert_false(tr_actor_has_begun_play(probe));
    tr_actor_finish_spawning(probe);
    assert_true(tr_actor_has_begun_play(probe));
}

TEST(a_world_rotation_is_kept_as_an_offset_from_the_parent) {
    const tr_actor *child = tr_world_spawn_at(fixture.world, TR_CLASS(Probe), (tr_vec3){1, 2, 3});
    tr_actor_attach(child, SPAWN(Probe, .rotation = {.yaw = 30}), NULL, tr_attach_rules_all(TR_ATTACH_KEEP_WORLD));
    tr_actor_set_world_rotation(child, (tr_rotation){.yaw = 90});
    assert_near(child->rotation.yaw, 60, 1e-3);
    assert_at(tr_actor_world_location(child), 1, 2, 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_spawn_constructs_registers_and_begins_in_order),
        FIXTURE_TEST(a_deferred_spawn_waits_to_be_finished_once),
        FIXTURE_TEST(a_destroy_ends_the_actor_then_its_components_once),
        FIXTURE_TEST(an_actor_may_be_destroyed_inside_any_event_of_its_spawn),
        FIXTURE_TEST(a_component_that_is_ending_may_destroy_its_actor),
        FIXTURE_TEST(a_world_that_closes_ends_play_without_destroyed),
        FIXTURE_TEST(only_actor_classes_spawn_and_the_rules_stay),
        FIXTURE_TEST(a_life_span_ends_on_its_tick_and_can_be_cleared),
        FIXTURE_TEST(auto_destroy_waits_for_timers),
        FIXTURE_TEST(owners_keep_their_children_however_they_are_set),
        FIXTURE_TEST(a_long_chain_of_owners_follows_its_head_and_falls_apart_quickly),
        FIXTURE_TEST(a_cycle_of_owners_is_refused_or_undone),
        FIXTURE_TEST(damage_is_credited_to_the_controller_behind_its_cause),
        FIXTURE_TEST(a_listener_hears_of_a_destroy_after_the_actor),
        FIXTURE_TEST(a_plain_object_that_nothing_refers_to_is_collected_and_actors_are_not),
        FIXTURE_TEST(a_deferred_actor_has_not_begun_play),
        FIXTURE_TEST(a_world_rotation_is_kept_as_an_offset_from_the_parent),
        FIXTURE_TEST(layers_hold_each_name_once),
        FIXTURE_TEST(a_loop_over_a_class_may_destroy_and_sees_subclasses),
        FIXTURE_TEST(an_object_of_the_wrong_class_is_named_and_left_alone),
        FIXTURE_TEST(a_ticket_gives_its_object_only_while_that_lives),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "tests/server/world/fixture.h"

/* JSON reads better in C with single quotes. The text lasts until the next call. */
static const char *json(const char *quoted) {
    static char text[1024];
    size_t i = 0;
    for (; quoted[i]; i++) text[i] = quoted[i] == '\'' ? '"' : quoted[i];
    text[i] = '\0';
    return text;
}

static const Probe *named(const char *name) {
    return TR_AS(Probe, tr_world_find_named(fixture.world, name));
}

static int32_t lives(void) {
    return TR_AS(Rules, tr_world_game_mode(fixture.world))->lives;
}

TEST(every_actor_of_a_level_is_initialized_before_any_begins) {
    fixture_load(json("{'actors': [{'class': 'Probe', 'name': 'a', 'components': [{'class': 'Part', 'name': 'part'}]},"
                      "{'class': 'Probe', 'name': 'b'}]}"));
    assert_journal("Rules.InitGame a.OnConstruction part.OnRegister a.PostInitializeComponents b.OnConstruction "
                   "b.PostInitializeComponents part.BeginPlay a.BeginPlay b.BeginPlay Rules.MatchStarted");
}

TEST(properties_name_actors_anywhere_in_the_file) {
    fixture_load(
        json("{'version': 1, 'settings': {'lives': 5}, 'actors': ["
             "{'class': 'Probe', 'name': 'a', 'props': {'owner': 'b', 'friends': ['b', null, 'a'],"
             " 'roles': {'boss': 'b'}, 'attach_parent': 'b', 'attach_socket': 'tip', 'net_dormancy': 'DormantAll'}},"
             "{'class': 'Probe', 'name': 'b', 'props': {'location': {'x': 5}}, 'components': ["
             " {'class': 'Part', 'name': 'tip', 'props': {'attach_parent': 'b.arm'}},"
             " {'class': 'Part', 'name': 'arm', 'props': {'relative': {'location': {'z': 2}}}}]}]}"));
    const Probe *a = named("a"), *b = named("b");
    assert_ptr_equal(tr_actor_next_owned(b, NULL), a);
    assert_true(tr_ref_equal(*Probe_friends_at(a, 0), tr_ref_to(b)));
    assert_true(tr_ref_equal(*Probe_roles_find(a, "boss"), tr_ref_to(b)));
    assert_at(tr_actor_world_location(a), 5, 0, 2);
    assert_int_equal(a->base.net_dormancy, TR_DORMANCY_ALL);
    assert_int_equal(lives(), 5);
}

TEST(a_file_reads_the_same_however_it_was_saved) {
    fixture_load(json("\xEF\xBB\xBF{\r\n'Actors': [{'CLASS': 'probe', 'Name': 'a', 'Props': {'Value': 9}}]\r\n}\r\n"));
    assert_int_equal(named("a")->value, 9);
}

#define ONE(actor) "{'actors': [{'class': 'Idle', 'name': 'idle'}, " actor "]}"

TEST(a_mistake_is_refused_with_the_file_the_place_and_the_cause) {
    static const char *const CASES[][2] = {
        {"{'actors': [\n{'class': }]}", "line 2"},
        {"", "line 1"},
        {"[]", "expected an object"},
        {"{'actor': []}", "unknown key 'actor'; did you mean actors?"},
        {"{'actors': [], 'Actors': []}", "'actors' is given twice"},
        {"{'actors': 3}", "actors: expected an array"},
        {"{'version': 3}", "reads only versions 1 and 2"},
        {"{'meshes': ['a.mesh']}", "meshes: expected an object"},
        {"{'meshes': {'a': 'gone.mesh'}}", "meshes: 'a': cannot read"},
        {"{'meshes': {'a': '.'}}", "is not a file"},
        {"{'meshes': {'a:b': 'a.mesh'}}", "without a colon"},
        {ONE("{'class': 'Idle', 'components': [{'class': 'tr_mesh_component', 'props': {'mesh': 'a'}}]}"),
         "components[0] (tr_mesh_component): mesh: 'meshes' does not list 'a'"},
        {"{'game_mode': 'Probe'}", "game_mode: Probe is not a tr_game_mode"},
        {"{'settings': {'lives': 10}}", "settings: lives"},
        {"{'settings': {'player_controller_class': null}}", "settings: this game needs tr_player_controller"},
        {"{'next': 3}", "next: expected the name of a level file"},
        {ONE("{}"), "actors[1]: expected a 'class'"},
        {ONE("{'class': 'Prob'}"), "actors[1]: no class is named 'Prob'; did you mean Probe?"},
        {ONE("{'class': 'PlayerStart'}"), "no class is named 'PlayerStart'; did you mean tr_player_start?"},
        {ONE("{'class': 'Probe', 'location': {}}"), "unknown key 'location'; a property goes in 'props'"},
        {ONE("{'class': 'Probe', 'props': {'location': [1, 2]}}"), "expected tr_vec3, as {'x': ...}, not an array"},
        {ONE("{'class': 'Rules'}"), "actors[1]: a world makes its own Rules"},
        {ONE("{'class': 'Probe', 'name': 'idle'}"), "actors[1]: the name 'idle' is taken"},
        {ONE("{'class': 'Probe', 'props': []}"), "actors[1] (Probe): expected an object"},
        {ONE("{'class': 'Probe', 'props': {'valeu': 1}}"), "no property 'valeu'; did you mean value?"},
        {ONE("{'class': 'Probe', 'name': 'p', 'props': {'value': 101}}"), "actors[1] (p): value"},
        {ONE("{'class': 'Probe', 'props': {'location': {'x': 'far'}}}"), "actors[1] (Probe): location.x: expected"},
        {ONE("{'class': 'Probe', 'props': {'owner': 'idol'}}"), "owner: nothing is named 'idol'"},
        {ONE("{'class': 'Probe', 'props': {'owner': 77}}"), "actors[1] (Probe): owner"},
        {ONE("{'class': 'Probe', 'props': {'friends': ['idle']}}"), "'idle' is a Idle, not a Probe"},
        {ONE("{'class': 'Probe', 'name': 'p', 'props': {'owner': 'p'}}"), "actors[1] (p): owner leads back to it"},
        {ONE("{'class': 'Puppet', 'props': {'controller': null}}"), "Puppet.controller is read-only"},
        {ONE("{'class': 'Probe', 'components': [{'class': 'Idle'}]}"), "components[0]: Idle is not a tr_component"},
        {ONE("{'class': 'Probe', 'components': [{'class': 'Part', 'props': {'wear': 0.5}}]}"),
         "actors[1] (Probe): components[0] (Part): wear"},
    };
    for (size_t i = 0; i < TR_COUNT(CASES); i++) {
        tr_error error;
        if (tr_level_load(fixture.game, fixture_write("bad.json", json(CASES[i][0])), &error))
            fail_msg("%s", CASES[i][0]);
        assert_contains(error.message, "/bad.json: ");
        assert_contains(error.message, json(CASES[i][1]));
    }
    assert_journal("");
}

TEST(a_mistake_in_a_later_level_shows_at_the_start) {
    tr_error error;
    assert_null(tr_level_load(fixture.game, fixture_write("first.json", json("{'exits': ['lost.json']}")), &error));
    assert_contains(error.message, "/lost.json: No such file");
    assert_null(tr_level_load(fixture.game, fixture.folder, &error));
    assert_contains(error.message, "not a file");
}

TEST(settings_are_the_game_modes_properties_and_outrank_the_level) {
    tr_error error;
    const char *path = fixture_write("first.json", json("{'settings': {'lives': 5}}"));
    assert_true(fixture_reload(&(tr_game_setting){"lives", "8", NULL}, path, &error));
    assert_int_equal(lives(), 8);
    assert_false(fixture_reload(&(tr_game_setting){"lives", "10", NULL}, NULL, &error));
    assert_contains(error.message, "game.lives: 10 is out of range");
    assert_false(fixture_reload(&(tr_game_setting){"lives", "many", NULL}, NULL, &error));
    assert_contains(error.message, "game.lives: expected");
    assert_false(fixture_reload(&(tr_game_setting){"livs", "1", NULL}, NULL, &error));
    assert_contains(error.message, "did you mean lives?");
    assert_true(fixture_reload(&(tr_game_setting){"mode", "tr_game_mode", NULL}, NULL, &error));
    assert_null(TR_AS(Rules, tr_world_game_mode(fixture.world)));
}

TEST(reset_gives_a_placed_actor_what_it_was_loaded_with) {
    fixture_load(json("{'actors': [{'class': 'Probe', 'name': 'a', 'props': {'value': 9, 'location': {'y': 1}}}]}"));
    Probe *a = TR_EDIT(Probe, named("a"));
    a->value = a->plan = 1;
    a->base.location.x = 3;
    tr_game_mode_restart_match(tr_world_game_mode(fixture.world));
    assert_int_equal(a->value, 9);
    assert_int_equal(a->plan, 0);
    assert_at(a->base.location, 0, 1, 0);
}

TEST(a_restart_places_destroyed_actors_again) {
    fixture_load(json("{'actors': [{'class': 'Probe', 'name': 'a', 'props': {'friends': ['b']},"
                      " 'components': [{'class': 'Part', 'name': 'kept'}]},"
                      "{'class': 'Probe', 'name': 'b', 'props': {'value': 9, 'owner': 'a'},"
                      " 'components': [{'class': 'Part', 'name': 'part', 'props': {'wear': 4}}]}]}"));
    const Probe *a = named("a");
    tr_actor_destroy(named("b"));
    fixture_forget();
    tr_game_mode_restart_match(tr_world_game_mode(fixture.world));
    assert_journal("b.OnConstruction part.OnRegister b.PostInitializeComponents part.BeginPlay b.BeginPlay "
                   "Rules.MatchStarted");
    const Probe *b = named("b");
    assert_int_equal(b->value, 9);
    assert_int_equal(TR_FIND_COMPONENT(Part, b)->wear, 4);
    assert_ptr_equal(tr_actor_next_owned(a, NULL), b);
    assert_true(tr_ref_equal(*Probe_friends_at(a, 0), tr_ref_to(b)));
    assert_int_equal(player_int(player_join(1, "Ann"), b, "value"), 9);
}

TEST(travel_replaces_the_actors_and_keeps_the_players) {
    fixture_write("second.json", json("{'next': 'first.json', 'actors': [{'class': 'Probe', 'name': 'b'}]}"));
    fixture_load(json("{'next': 'second.json', 'actors': [{'class': 'Probe', 'name': 'a'}]}"));
    test_player *ann = player_join(1, "Ann");
    const tr_player_controller *controller = player_controller(ann);
    assert_int_equal(tr_world_travel(fixture.world, "third"), TR_ERR_NOT_FOUND);
    assert_int_equal(tr_world_travel(fixture.world, NULL), TR_OK);
    fixture_forget();
    fixture_run(5);
    assert_journal("a.EndPlay(travel) Puppet.UnPossessed Rules.InitGame b.OnConstruction b.PostInitializeComponents "
                   "b.BeginPlay Rules.MatchStarted Puppet.PossessedBy Puppet.SetupPlayerInput Puppet.Restart");
    assert_ptr_equal(player_controller(ann), controller);
    assert_non_null(player_copy(ann, named("b")));
    assert_string_equal(tr_string_text(player_value(ann, tr_world_game_state(fixture.world), "level_name")), "second");
    tr_world_travel(fixture.world, "first");
    fixture_run(1);
    assert_non_null(named("a"));
    assert_null(named("b"));
}

TEST(travel_to_another_game_mode_logs_players_in_again) {
    fixture_write("second.json", json("{'game_mode': 'Rules'}"));
    fixture_load(json("{'game_mode': 'tr_game_mode', 'next': 'second.json'}"));
    test_player *ann = player_join(1, "Ann");
    tr_world_travel(fixture.world, NULL);
    fixture_run(5);
    assert_journal("Rules.InitGame Rules.MatchStarted Rules.PreLogin Rules.Login Rules.PostLogin Puppet.PossessedBy "
                   "Puppet.SetupPlayerInput Puppet.Restart");
    assert_non_null(player_pawn(ann));
    assert_int_equal(tr_world_count(fixture.world, TR_CLASS(tr_player_state)), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(every_actor_of_a_level_is_initialized_before_any_begins),
        FIXTURE_TEST(properties_name_actors_anywhere_in_the_file),
        FIXTURE_TEST(a_file_reads_the_same_however_it_was_saved),
        FIXTURE_TEST(a_mistake_is_refused_with_the_file_the_place_and_the_cause),
        FIXTURE_TEST(a_mistake_in_a_later_level_shows_at_the_start),
        FIXTURE_TEST(settings_are_the_game_modes_properties_and_outrank_the_level),
        FIXTURE_TEST(reset_gives_a_placed_actor_what_it_was_loaded_with),
        FIXTURE_TEST(a_restart_places_destroyed_actors_again),
        FIXTURE_TEST(travel_replaces_the_actors_and_keeps_the_players),
        FIXTURE_TEST(travel_to_another_game_mode_logs_players_in_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

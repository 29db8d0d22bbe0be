#include "tests/server/world/navigation/navigation_fixture.h"

enum { CACHE_BYTES = 64 << 20 };

fixture_state fixture;

static void keep_log(void *user, const char *world, tr_log_level level, bool by_client, const char *text) {
    (void)user, (void)world, (void)level, (void)by_client;
    tr_string_appendf(&fixture.log, "%s\n", text);
}

static void close_world(void) {
    tr_bake_destroy(fixture.bake);
    fixture.bake = NULL;
    tr_world_destroy(fixture.world);
}

static tr_world_options next_options(uint64_t seed) {
    return (tr_world_options){"main", fixture.level, seed, tr_id_range_start(++fixture.epoch, 0), .tick = fixture.tick};
}

void fixture_new_world(uint64_t seed) {
    close_world();
    fixture.tick = fixture.epoch = fixture.bakes = fixture.tiles_baked = 0;
    tr_world_options options = next_options(seed);
    fixture.world = tr_world_create(fixture.game, &options);
}

void fixture_save_and_restore(void) {
    tr_string bytes = {0};
    tr_save_write(fixture.plan, fixture.world, &bytes);
    close_world();
    tr_error error;
    tr_save_options reading = {.game = fixture.game, .level = fixture.level, .level_was_given = true};
    tr_save *save = tr_save_read(&reading, (tr_bytes){(const uint8_t *)bytes.data, bytes.length}, &error);
    if (!save) fail_msg("%s", error.message);
    tr_world_options options = next_options(0);
    tr_save_fill_options(save, &options);
    fixture.world = tr_world_create(fixture.game, &options);
    tr_save_destroy(save);
    tr_string_free(&bytes);
}

void fixture_clear_cache(void) {
    if (fixture.cache) tr_tile_cache_destroy(fixture.cache);
    fixture.cache = tr_tile_cache_create(CACHE_BYTES);
}

int fixture_open(void **state) {
    (void)state;
    tr_error error;
    tr_game_options options = {.registry = tr_module_registry(tests_server_world_navigation_module(), &error),
                               .tick_hz = FIXTURE_HZ,
                               .log = keep_log};
    fixture.game = options.registry ? tr_game_create(&options, &error) : NULL;
    fixture.level = fixture.game ? tr_level_load(fixture.game, NULL, &error) : NULL;
    if (!fixture.level) fail_msg("%s", error.message);
    fixture.plan = tr_save_plan_create(fixture.game);
    fixture_clear_cache();
    fixture_new_world(1);
    return 0;
}

int fixture_close(void **state) {
    (void)state;
    close_world();
    tr_tile_cache_destroy(fixture.cache);
    tr_save_plan_destroy(fixture.plan);
    tr_level_release(fixture.level);
    tr_game_destroy(fixture.game);
    tr_string_free(&fixture.log);
    tr_string_free(&fixture.file);
    fixture = (fixture_state){0};
    return 0;
}

static void serve_bakes(void) {
    if (!fixture.bake) {
        fixture.bake = tr_world_take_bake(fixture.world);
        fixture.bake_due_tick = fixture.tick + fixture.bake_ticks;
    }
    if (!fixture.bake || fixture.tick < fixture.bake_due_tick) return;
    while (!tr_bake_step(fixture.bake, fixture.cache, 3)) continue;
    fixture.bakes++;
    fixture.tiles_baked += tr_bake_miss_count(fixture.bake);
    if (tr_bake_file_key(fixture.bake)) {
        tr_string_set(&fixture.file, "");
        tr_bake_write_file(fixture.bake, &fixture.file);
    }
    tr_world_give_bake(fixture.world, fixture.bake);
    fixture.bake = NULL;
}

void fixture_run(uint32_t ticks) {
    for (uint32_t i = 0; i < ticks; i++) {
        fixture.tick++;
        tr_world_receive(fixture.world, fixture.tick);
        tr_world_tick(fixture.world, fixture.tick);
        tr_world_publish(fixture.world);
        tr_world_update_relevancy(fixture.world);
        serve_bakes();
    }
}

void fixture_bake(void) {
    fixture_run(1);
    for (int ticks = 0; !tr_world_prepare_paths(fixture.world, NULL); ticks++) {
        assert_true(ticks < 100);
        fixture_run(1);
    }
}

tr_game_mode *fixture_mode(void) {
    return tr_object_edit(fixture.world->mode);
}

const Block *add_block(BlockForm form, tr_vec3 centre, tr_vec3 size, float yaw) {
    Block *block = TR_SPAWN(Block, fixture.world, .location = centre, .rotation.yaw = yaw, .deferred = true);
    block->form = form;
    block->size = size;
    tr_actor_finish_spawning(block);
    return block;
}

const Block *add_box(tr_vec3 low, tr_vec3 high) {
    return add_block(BLOCK_BOX, tr_vec3_lerp(low, high, 0.5f), tr_vec3_sub(high, low), 0);
}

const Hunter *add_hunter(const tr_class *cls, tr_vec3 location) {
    const Hunter *hunter = TR_SPAWN(Hunter, fixture.world);
    tr_controller_possess(hunter, TR_SPAWN_CLASS(cls, fixture.world, .location = location));
    return hunter;
}

const tr_pawn *pawn_of(const Hunter *hunter) {
    return TR_GET(tr_pawn, hunter, hunter->base.base.pawn);
}

tr_movement_component *movement_of(const Hunter *hunter) {
    return tr_object_edit(TR_FIND_COMPONENT(tr_movement_component, pawn_of(hunter)));
}

tr_move_result run_move(const Hunter *hunter, float seconds) {
    uint32_t endings = hunter->endings;
    for (int left = (int)(seconds * FIXTURE_HZ); left > 0 && hunter->base.is_moving; left--) fixture_run(1);
    if (hunter->base.is_moving) return TR_MOVE_NONE;
    assert_int_equal(hunter->endings, endings + 1);
    assert_int_equal(hunter->heard, hunter->base.move_result);
    return hunter->heard;
}

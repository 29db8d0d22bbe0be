#include "tests/server/storage/vault_fixture.h"

#include <sodium.h>

#include "base/memory.h"

vault_fixture fixture;

const tr_module *troupe_module(void);

int fixture_open(void **state) {
    (void)state;
    tr_error error;
    const tr_registry *registry = tr_module_registry(troupe_module(), &error);
    fixture = (vault_fixture){.tick = 65500};
    fixture.game = tr_game_create(&(tr_game_options){.registry = registry, .tick_hz = FIXTURE_HZ}, &error);
    fixture.level = fixture.game ? tr_level_load(fixture.game, "tests/server/storage/vault/keep.json", &error) : NULL;
    if (!fixture.level) fail_msg("%s", error.message);
    fixture.world = tr_world_create(fixture.game,
                                    &(tr_world_options){.name = "main", .level = fixture.level, .tick = fixture.tick});
    return 0;
}

int fixture_close(void **state) {
    (void)state;
    tr_world_destroy(fixture.world);
    tr_level_release(fixture.level);
    tr_game_destroy(fixture.game);
    return 0;
}

void fixture_tick(void) {
    tr_world_tick(fixture.world, ++fixture.tick);
    tr_world_publish(fixture.world);
    tr_authority_update_relevancy(tr_world_authority(fixture.world));
}

tr_string write_world(const tr_world *world) {
    tr_string bytes = {0};
    tr_save_plan *plan = tr_save_plan_create(fixture.game);
    tr_save_write(plan, world, &bytes);
    tr_save_plan_destroy(plan);
    return bytes;
}

tr_save *read_bytes(const tr_string *bytes, size_t size, tr_error *error) {
    return tr_save_read(&(tr_save_options){.game = fixture.game, .level = fixture.level},
                        (tr_bytes){(const uint8_t *)bytes->data, size}, error);
}

tr_world *restore(tr_save *save) {
    tr_world_options options = {
        .name = "main", .tick = fixture.tick, .last_id = TR_MAX(tr_save_last_id(save), tr_id_range_start(2, 0))};
    tr_save_fill_options(save, &options);
    tr_world *world = tr_world_create(fixture.game, &options);
    tr_save_destroy(save);
    return world;
}

void reseal(tr_string *bytes, uint32_t start, uint32_t end) {
    uint8_t *item = (uint8_t *)bytes->data + start + 1, *checksum = (uint8_t *)bytes->data + end - TR_CHECKSUM_SIZE;
    crypto_generichash(checksum, TR_CHECKSUM_SIZE, item, (size_t)(checksum - 2 - item), NULL, 0);
}

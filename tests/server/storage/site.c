#include "tests/server/storage/site.h"

#include <sodium.h>

test_site site;

const tr_module *troupe_module(void);

int site_open(void **state) {
    (void)state;
    tr_error error;
    const tr_registry *registry = tr_module_registry(troupe_module(), &error);
    site = (test_site){.tick = 65500};
    site.game = tr_game_create(&(tr_game_options){.registry = registry, .tick_hz = SITE_HZ}, &error);
    site.level = site.game ? tr_level_load(site.game, "tests/server/storage/vault/keep.json", &error) : NULL;
    if (!site.level) fail_msg("%s", error.message);
    site.world =
        tr_world_create(site.game, &(tr_world_options){.name = "main", .level = site.level, .tick = site.tick});
    return 0;
}

int site_close(void **state) {
    (void)state;
    tr_world_destroy(site.world);
    tr_level_release(site.level);
    tr_game_destroy(site.game);
    return 0;
}

void site_tick(void) {
    tr_world_tick(site.world, ++site.tick);
    tr_world_publish(site.world);
    tr_authority_update_relevancy(tr_world_authority(site.world));
}

void reseal(tr_string *bytes, uint32_t start, uint32_t end) {
    uint8_t *item = (uint8_t *)bytes->data + start + 1, *checksum = (uint8_t *)bytes->data + end - TR_CHECKSUM_SIZE;
    crypto_generichash(checksum, TR_CHECKSUM_SIZE, item, (size_t)(checksum - 2 - item), NULL, 0);
}

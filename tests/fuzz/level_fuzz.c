/* Any level file is refused with a cause, or else a world opens on it, ticks and closes. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "server/world/hosting.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
/* The game of the admin API's tests, which has every sort of property. */
const tr_module *troupe_module(void);

static void ignore_log(void *user, const char *world, tr_log_level level, bool by_client, const char *text) {
    (void)user, (void)world, (void)level, (void)by_client, (void)text;
}

static tr_level *load(const tr_game *game, const uint8_t *data, size_t size, tr_error *error) {
    char folder[] = "/tmp/troupe-fuzz-XXXXXX";
    if (!mkdtemp(folder)) abort();
    tr_file_name path = tr_file_in(folder, "level.json");
    FILE *file = fopen(path.text, "wb");
    if (!file || fwrite(data, 1, size, file) != size || fclose(file) != 0) abort();
    tr_level *level = tr_level_load(game, path.text, error);
    unlink(path.text);
    rmdir(folder);
    return level;
}

static void play(tr_game *game, tr_level *level) {
    tr_world *world = tr_world_create(game, &(tr_world_options){.name = "main", .level = level});
    for (uint64_t tick = 1; tick <= 3; tick++) {
        tr_world_receive(world, tick);
        tr_world_tick(world, tick);
        tr_world_publish(world);
        tr_world_update_relevancy(world);
    }
    tr_world_destroy(world);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    /* A level names other files, and must not lead to those of this machine. A Counter makes as much text as it is
     * told. */
    static const char *const AVOIDED[] = {"/", "\\u002", "noise_length"};
    for (size_t i = 0; i < TR_COUNT(AVOIDED); i++) {
        if (size && memmem(data, size, AVOIDED[i], strlen(AVOIDED[i]))) return 0;
    }
    static tr_game *game;
    if (!game) {
        const tr_registry *registry = tr_module_registry(troupe_module(), NULL);
        game = tr_game_create(&(tr_game_options){.registry = registry, .tick_hz = 30, .log = ignore_log}, NULL);
    }
    tr_error error = {0};
    tr_level *level = load(game, data, size, &error);
    if (!level && !error.message[0]) abort();
    if (level) play(game, level);
    tr_level_release(level);
    return 0;
}

/* A test's checkpoints, in memory, and its starts from them. */
#include "server/testing/internal.h"
#include "server/world/player_slots.h"
#include "server/world/world.h"

/* The daemon's default for save.rejoin. */
enum { REJOIN_S = 120 };

tr_test_folder *tr_test_folder_of(const tr_test *test, const char *name) {
    for (uint32_t i = 0; i < test->folders.count; i++) {
        if (strcmp(test->folders.items[i].name, name) == 0) return &test->folders.items[i];
    }
    return NULL;
}

tr_save *tr_test_folder_open(tr_test *test, const char *name, tr_level *level, const tr_instance *instance) {
    if (!tr_test_folder_of(test, name)) tr_vector_push(&test->folders, (tr_test_folder){.name = tr_strdup(name)});
    tr_test_folder *folder = tr_test_folder_of(test, name);
    if (!folder->is_open) {
        tr_instance_free(&folder->instance);
        if (instance) folder->instance = tr_instance_copy(instance);
        folder->is_instance = instance != NULL;
        folder->level = level;
        folder->is_open = true;
    }
    if (!folder->save.length) return NULL;
    tr_error error;
    tr_save *save = tr_save_read(&(tr_save_options){test->game, level, true, REJOIN_S},
                                 (tr_bytes){(const uint8_t *)folder->save.data, folder->save.length}, &error);
    if (!save || tr_save_loss(save, 0))
        tr_test_die("cannot restore %s: %s", name, save ? tr_save_loss(save, 0) : error.message);
    return save;
}

/* The stored players are slots that no world knows of. */
static void copy_players(tr_player_slots *to, const tr_player_slots *from) {
    while (to->all.count) tr_player_slots_remove(to, tr_vector_last(&to->all));
    for (uint32_t i = 0; from && i < from->all.count; i++) {
        const tr_player_slot *slot = from->all.items[i];
        if (slot->is_new) continue;
        tr_player_slot *copy = tr_player_slots_add(to, slot->client_id);
        tr_player_data_copy(copy->values, tr_player_slot_data(slot));
        copy->is_new = false;
    }
}

void tr_test_checkpoint(tr_test *test) {
    tr_test_run_transfers(test);
    test->checkpoint_tick = test->tick;
    const tr_player_slots *slots = tr_game_player_slots(test->game);
    if (slots && !test->stored_players) test->stored_players = tr_player_slots_create(slots->cls);
    if (slots) copy_players(test->stored_players, slots);
    for (uint32_t i = 0; i < test->worlds.count; i++) {
        tr_world *world = test->worlds.items[i];
        tr_world_begin_checkpoint(world);
        if (tr_world_is_transient(world)) continue;
        tr_string *save = &tr_test_folder_of(test, world->name)->save;
        tr_string_set(save, "");
        tr_save_write(test->plan, world, save);
    }
    for (uint32_t i = 0; i < test->worlds.count; i++) tr_world_end_checkpoint(test->worlds.items[i], true);
}

void tr_test_drop_worlds(tr_test *test) {
    tr_test_players_disconnect(test);
    tr_test_drop_jobs(test);
    while (test->worlds.count) tr_world_destroy_saved(tr_vector_pop(&test->worlds));
    tr_vector_free(&test->worlds);
    tr_vector_free(&test->closing);
}

void tr_test_crash(tr_test *test) {
    tr_test_drop_worlds(test);
    tr_player_slots *slots = tr_game_player_slots(test->game);
    if (slots) copy_players(slots, test->stored_players);
    test->tick = test->checkpoint_tick;
    tr_writer_destroy(test->writer); /* it caches by tick, and those ticks will come again */
    test->writer = tr_writer_create(tr_game_schema(test->game));
    test->epoch++;
    test->worlds_opened = 0;
    for (uint32_t i = 0; i < test->folders.count; i++) {
        const tr_test_folder *folder = &test->folders.items[i];
        if (folder->is_open)
            tr_test_open_world(test, folder->name, folder->level, folder->is_instance ? &folder->instance : NULL);
    }
}

void tr_test_restart(tr_test *test) {
    tr_test_run_transfers(test);
    tr_test_players_disconnect(test);
    for (uint32_t i = test->worlds.count; i-- > 0;) {
        if (tr_world_is_transient(test->worlds.items[i])) tr_test_close_world(test, test->worlds.items[i]);
    }
    tr_test_checkpoint(test);
    tr_test_crash(test);
}

void tr_test_folders_free(tr_test *test) {
    for (uint32_t i = 0; i < test->folders.count; i++) {
        free(test->folders.items[i].name);
        tr_instance_free(&test->folders.items[i].instance);
        tr_string_free(&test->folders.items[i].save);
    }
    tr_vector_free(&test->folders);
    tr_player_slots_destroy(test->stored_players);
}

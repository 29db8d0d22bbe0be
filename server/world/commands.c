/* The one way into a world. */
#include <assert.h>

#include "server/world/activity.h"
#include "server/world/world.h"

enum { PREFETCH_STRIDE = 3 };

static tr_status run(tr_world *world, const tr_command *command) {
    switch (command->kind) {
    case TR_COMMAND_JOIN: return tr_players_join(world, command->connection, command->name, command->options);
    case TR_COMMAND_LEAVE: tr_players_leave(world, command->connection); break;
    case TR_COMMAND_MESSAGES: tr_connection_dispatch(command->connection, world->tick, world->suspended); break;
    case TR_COMMAND_RUN: return command->run(world, command->user);
    }
    return TR_OK;
}

static void prefetch_connections(const tr_world *world, uint32_t index) {
    if (index + TR_PREFETCH_DEPTHS * PREFETCH_STRIDE >= world->commands.count) return;
    for (unsigned depth = 0; depth < TR_PREFETCH_DEPTHS; depth++) {
        const tr_command *later = &world->commands.items[index + (TR_PREFETCH_DEPTHS - depth) * PREFETCH_STRIDE];
        tr_connection_prefetch(later->connection, TR_STEP_DISPATCH, depth);
    }
}

/* Gives the result of the last. */
static tr_status run_list(tr_world *world) {
    tr_status status = TR_OK;
    tr_world_apply_writes(world);
    for (uint32_t i = 0; i < world->commands.count; i++) {
        prefetch_connections(world, i);
        status = run(world, &world->commands.items[i]);
        tr_world_apply_writes(world);
    }
    world->commands.count = 0;
    return status;
}

tr_status tr_world_execute(tr_world *world, tr_command command) {
    assert(world->commands.count == 0); /* no command runs inside another */
    world->change_count++;
    tr_vector_push(&world->commands, command);
    const tr_world *outer = tr_activity_set_world(world);
    tr_status status = run_list(world);
    tr_activity_set_world(outer);
    return status;
}

/* The order is an inside-out Fisher-Yates shuffle. It draws nothing from the game's own random numbers. */
void tr_world_receive(tr_world *world, uint64_t tick) {
    assert(world->commands.count == 0);
    tr_activity_set_world(world);
    world->tick = tick;
    tr_random random = {world->seed ^ tr_random_next(&(tr_random){tick})};
    for (uint32_t i = 0; i < world->players.all.count; i++) {
        tr_players_prefetch(world, i);
        tr_command messages = {.kind = TR_COMMAND_MESSAGES, .connection = world->players.all.items[i]->connection};
        if (!messages.connection) continue;
        tr_vector_push(&world->commands, messages);
        uint32_t place = tr_random_below(&random, world->commands.count);
        world->commands.items[world->commands.count - 1] = world->commands.items[place];
        world->commands.items[place] = messages;
    }
    run_list(world);
}

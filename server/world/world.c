/* A world's life, its clock and the order of its tick. */
#include "server/world/world.h"

#include "reflect/heap.h"
#include "server/world/activity.h"
#include "server/world/collision/collision.h"
#include "server/world/navigation/navigation.h"

/* The work is that of one tick: about a millisecond. */
enum { COLLECTION_PERIOD_S = 60, COLLECTION_WORK = 16384 };
/* What follows from a change, such as overlaps and a shape's motion, has ended by then. */
enum { IDLE_AFTER_TICKS = 8 };
static const float DILATION_MIN = 1e-4f, DILATION_MAX = 20;

tr_world *tr_world_create(tr_game *game, const tr_world_options *options) {
    tr_world *world = tr_alloc(1, sizeof *world);
    tr_activity_set_world(world);
    world->game = game;
    world->name = tr_strdup(options->name);
    world->heap = tr_heap_create(world);
    world->actor_class = TR_CLASS(tr_actor);
    world->component_class = TR_CLASS(tr_component);
    world->tick = options->tick;
    world->seed = options->seed;
    world->last_id = options->last_id ? options->last_id : tr_id_range_start(1, 0);
    world->clock.dilation = 1;
    world->random.state = options->seed;
    world->collision = tr_collision_create(world);
    tr_net_start(world);
    tr_instance_start(world, options->instance);
    tr_level_instance_open(world, options);
    return world;
}

void tr_world_destroy_saved(tr_world *world) {
    for (uint32_t i = 0; i < world->players.all.count; i++) {
        tr_player *player = world->players.all.items[i];
        if (player->controller) player->controller->player = NULL;
        player->controller = NULL;
    }
    tr_world_destroy(world);
}

bool tr_world_is_idle(const tr_world *world) {
    return world->is_idle;
}

uint64_t tr_world_change_count(const tr_world *world) {
    return world->change_count;
}

uint64_t tr_world_clock_ticks(const tr_world *world) {
    return world->clock.ticks;
}

void tr_world_end(tr_world *world) {
    if (world->phase == TR_PHASE_ENDED) return;
    const tr_world *outer = tr_activity_set_world(world);
    tr_level_instance_close(world);
    world->phase = TR_PHASE_ENDED;
    tr_activity_set_world(outer);
}

void tr_world_destroy(tr_world *world) {
    if (!world) return;
    tr_world_end(world);
    tr_activity_set_world(world);
    tr_world_free_pending(world);
    tr_authority_destroy(world->authority);
    tr_activity_set_world(NULL);
    tr_heap_destroy(world->heap);

    tr_players_free(&world->players);
    tr_navigation_destroy(world->navigation);
    tr_collision_destroy(world->collision);
    tr_object_index_free(&world->objects);
    tr_ticks_free(&world->ticks);
    tr_timers_free(&world->timers);
    tr_jobs_free(&world->jobs);
    tr_instance_end(world);
    tr_world_free_cold_data(world);
    tr_vector_free(&world->applied.words);
    tr_vector_free(&world->applied.spare);
    tr_baselines_free(&world->baselines);
    tr_vector_free(&world->checkpoint_requests);
    tr_vector_free(&world->commands);
    tr_vector_free(&world->waiting_to_begin);
    tr_vector_free(&world->pending_free);
    tr_string_free(&world->reject_reason);
    free(world->name);
    free(world);
}

void tr_game_clock_advance(tr_game_clock *clock, uint64_t ticks, uint32_t tick_hz) {
    clock->ticks += ticks;
    clock->now_ns = clock->base_ns + (uint64_t)((double)clock->ticks * clock->dilation * TR_NS_PER_S / tick_hz);
}

static void run_group(tr_world *world, tr_tick_group group) {
    tr_ticks_run(&world->ticks, group);
    tr_heap_set_routine(world->heap, NULL);
    tr_world_apply_writes(world);
}

static bool has_work(const tr_world *world) {
    return world->change_count != world->change_count_seen || world->players.all.count ||
           tr_ticks_count(&world->ticks) || world->heap->first_touched != TR_NONE || world->pending_free.count ||
           world->level.destination || tr_authority_has_work(world->authority);
}

/* Moves only the clock of a world in which nothing else would happen. Each page that a tick writes must be copied
 * during a checkpoint, so this is what lets thousands of idle worlds keep their ticks then. */
static bool tick_if_idle(tr_world *world) {
    world->quiet_ticks = has_work(world) ? 0 : TR_MIN(world->quiet_ticks + 1, IDLE_AFTER_TICKS);
    world->change_count_seen = world->change_count;
    if (world->quiet_ticks < IDLE_AFTER_TICKS || world->suspended) return false;
    tr_game_clock clock = world->clock;
    if (!clock.paused) tr_game_clock_advance(&clock, 1, tr_world_tick_hz(world));
    if (tr_timers_are_due(&world->timers, clock.now_ns)) return false;
    world->clock = clock;
    return true;
}

void tr_world_tick(tr_world *world, uint64_t tick) {
    tr_activity_set_world(world);
    world->tick = tick;
    if (world->instance) tr_instance_tick(world);
    tr_deferred_logins_expire(world);
    world->is_idle = tick_if_idle(world);
    if (world->is_idle) return;
    tr_collision_begin_tick(world->collision);
    if (world->suspended) {
        tr_players_hold(world);
        return;
    }
    bool paused = world->clock.paused;
    uint32_t tick_hz = tr_world_tick_hz(world);
    if (!paused) tr_game_clock_advance(&world->clock, 1, tick_hz);
    world->change_count += world->players.all.count || tr_ticks_count(&world->ticks);
    tr_players_tick(world);
    if (world->navigation) tr_path_queue_serve(world->navigation);
    tr_world_apply_writes(world);

    tr_ticks_begin_frame(&world->ticks, world->clock.dilation / (float)tick_hz, paused);
    run_group(world, TR_TICK_PRE_PHYSICS);
    tr_riders_carry(world->collision);
    run_group(world, TR_TICK_DURING_PHYSICS);
    tr_riders_carry(world->collision);
    tr_collision_update_overlaps(world->collision);
    tr_world_apply_writes(world);
    run_group(world, TR_TICK_POST_PHYSICS);
    if (!paused) tr_timers_run(&world->timers, world->clock.now_ns);
    tr_world_apply_writes(world);
    run_group(world, TR_TICK_POST_UPDATE_WORK);
    tr_level_instance_travel_if_asked(world);
}

static void collect_garbage(tr_world *world) {
    if (world->tick % ((uint64_t)COLLECTION_PERIOD_S * tr_world_tick_hz(world)) == 0)
        tr_heap_request_collection(world->heap);
    tr_heap_collect(world->heap, &(tr_budget){.work = COLLECTION_WORK});
}

static void finish_publishing(tr_world *world) {
    tr_authority_end_publish(world->authority);
    tr_world_free_pending(world);
    collect_garbage(world);
}

void tr_world_begin_publish(tr_world *world, uint32_t shared_min) {
    tr_activity_set_world(world);
    if (world->is_idle) {
        collect_garbage(world);
        return;
    }
    tr_world_apply_writes(world);
    tr_riders_carry(world->collision);
    tr_world_apply_writes(world);
    tr_players_publish(world);
    tr_collision_publish(world->collision);
    uint32_t count = tr_authority_begin_publish(world->authority, world->tick);
    if (count > 0 && count >= shared_min) {
        world->shared_comparisons = count;
        return;
    }
    tr_authority_compare(world->authority, 0, count);
    finish_publishing(world);
}

uint32_t tr_world_shared_comparisons(const tr_world *world) {
    return world->shared_comparisons;
}

void tr_world_compare(tr_world *world, uint32_t begin, uint32_t end) {
    tr_activity_set_world(world);
    tr_authority_compare(world->authority, begin, end);
}

void tr_world_end_publish(tr_world *world) {
    if (!world->shared_comparisons) return;
    tr_activity_set_world(world);
    world->shared_comparisons = 0;
    finish_publishing(world);
}

void tr_world_publish(tr_world *world) {
    tr_world_begin_publish(world, UINT32_MAX);
}

void tr_world_update_relevancy(tr_world *world) {
    tr_activity_set_world(world);
    if (!world->is_idle) tr_authority_update_relevancy(world->authority);
}

void tr_world_update_state(tr_world *world) {
    if (!world->state) return;
    tr_game_state *state = tr_object_edit(world->state);
    state->match_state = world->mode->match_state;
    state->time_dilation = world->clock.dilation;
    state->is_paused = world->clock.paused;
    tr_string_set(&state->level_name, tr_world_level_name(world));
    tr_actor_force_net_update(state);
}

tr_status tr_world_set_time_dilation(tr_world *world, float dilation) {
    TR_TRY(TR_GUARD_WORLD(TR_CHANGES, world));
    tr_game_clock *clock = &world->clock;
    clock->dilation = fminf(fmaxf(dilation, DILATION_MIN), DILATION_MAX);
    clock->base_ns = clock->now_ns;
    clock->ticks = 0;
    tr_world_update_state(world);
    return TR_OK;
}

float tr_world_time_dilation(const tr_world *world) {
    if (TR_GUARD_WORLD(TR_READS, world) != TR_OK) return 0;
    return world->clock.dilation;
}

tr_status tr_world_set_paused(tr_world *world, bool paused) {
    TR_TRY(TR_GUARD_WORLD(TR_CHANGES, world));
    world->clock.paused = paused;
    tr_world_update_state(world);
    return TR_OK;
}

bool tr_world_is_paused(const tr_world *world) {
    if (TR_GUARD_WORLD(TR_READS, world) != TR_OK) return false;
    return world->clock.paused;
}

void tr_world_suspend(tr_world *world, bool suspended) {
    world->suspended = suspended;
}

bool tr_world_is_suspended(const tr_world *world) {
    return world->suspended;
}

double tr_world_time_s(tr_world *world) {
    if (TR_GUARD_WORLD(TR_READS, world) != TR_OK) return 0;
    return (double)world->clock.now_ns / TR_NS_PER_S;
}

uint64_t tr_world_tick_number(const tr_world *world) {
    if (TR_GUARD_WORLD(TR_READS, world) != TR_OK) return 0;
    return world->tick;
}

uint32_t tr_world_tick_hz(const tr_world *world) {
    if (TR_GUARD_WORLD(TR_READS, world) != TR_OK) return 0;
    return world->game->options.tick_hz;
}

float tr_world_random(tr_world *world, float low, float high) {
    if (TR_GUARD_WORLD(TR_CHANGES, world) != TR_OK) return low;
    return (float)tr_random_between(&world->random, low, high);
}

uint32_t tr_world_random_below(tr_world *world, uint32_t limit) {
    if (TR_GUARD_WORLD(TR_CHANGES, world) != TR_OK) return 0;
    return tr_random_below(&world->random, limit);
}

const char *tr_world_name(const tr_world *world) {
    if (TR_GUARD_WORLD(TR_READS, world) != TR_OK) return "";
    return world->name;
}

tr_heap *tr_world_heap(const tr_world *world) {
    if (TR_GUARD_WORLD(TR_READS, world) != TR_OK) return NULL;
    return world->heap;
}

tr_authority *tr_world_authority(const tr_world *world) {
    return world->authority;
}

const tr_links *tr_world_links(const tr_world *world) {
    return &world->links;
}

tr_world_stats tr_world_get_stats(const tr_world *world) {
    uint32_t actors = (uint32_t)(world->spawned - world->destroyed);
    return (tr_world_stats){
        .actors = actors,
        .components = world->objects.all.count - actors,
        .ticking = tr_ticks_count(&world->ticks),
        .timers = world->timers.heap.count,
        .players = tr_world_player_count(world),
        .players_away = tr_players_count_away(&world->players),
        .spawned = world->spawned,
        .destroyed = world->destroyed,
    };
}

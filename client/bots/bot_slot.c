/* One bot's life in its worker: joining, being polled and counted, and leaving. */
#include <stdarg.h>

#include "base/clock.h"
#include "client/bots/shared_meshes.h"
#include "client/bots/worker.h"
#include "client/core/tooling.h"
#include "client/platform/driver.h"

enum { JOIN_LIMIT_S = 60 };

static uint32_t index_of(const tr_bot_slot *slot) {
    return (uint32_t)(slot - slot->bot.worker->slots);
}

static void set_stage(tr_bot_slot *slot, tr_bot_stage stage) {
    uint32_t *stages = slot->bot.worker->counters.stages;
    stages[slot->stage]--;
    stages[stage]++;
    slot->stage = stage;
}

void tr_bot_slot_init(tr_bot_slot *slot, tr_worker *worker, uint32_t number) {
    tr_random seeds = {worker->options->network.seed};
    tr_random own = {tr_random_next(&seeds) + number};
    slot->bot = (tr_bot){.number = number, .random = {tr_random_next(&own)}, .worker = worker};
    worker->due_ns[index_of(slot)] = UINT64_MAX;
    worker->sockets[index_of(slot)] = (struct pollfd){.fd = -1, .events = POLLIN};
    worker->counters.stages[TR_BOT_WAITING]++;
}

static tr_status mint_token(void *user, tr_string *token, tr_error *error) {
    const tr_bot_slot *slot = user;
    char name[32];
    snprintf(name, sizeof name, "bot-%u", slot->bot.number);

    tr_local_token_options player = TR_LOCAL_TOKEN_OPTIONS_INIT;
    player.data_dir = slot->bot.worker->options->data_dir;
    player.world = slot->bot.worker->options->world;
    player.client_id = slot->client_id;
    player.name = name;
    return tr_local_token_mint(&player, token, error);
}

tr_client *tr_bot_create_client(const tr_bot *bot, const tr_client_options *options, tr_error *error) {
    const tr_bots_options *run = bot->worker->options;
    tr_driver *driver = tr_driver_create(run->transport, NULL, run->data_dir, error);
    return driver ? tr_client_create_with_driver(driver, options, error) : NULL;
}

static tr_client *create_client(tr_bot_slot *slot, tr_error *error) {
    const tr_worker *worker = slot->bot.worker;
    tr_string token = {0};
    if (mint_token(slot, &token, error)) return NULL;

    tr_client_options options = TR_CLIENT_OPTIONS_INIT;
    options.token = token.data;
    options.token_size = token.length;
    options.conditions = tr_network_flags_conditions(&worker->options->network);
    options.conditions.seed = (uint32_t)tr_random_next(&slot->bot.random);
    tr_client *client = worker->behaviour->create(worker->behaviour->user, &slot->bot, &options, error);
    tr_string_free(&token);
    return client;
}

void tr_bot_slot_fill(tr_bot_slot *slot, tr_bot_stage stage) {
    tr_worker *worker = slot->bot.worker;
    *slot = (tr_bot_slot){.bot = slot->bot, .stage = slot->stage};
    uint64_t first_id = worker->options->first_client_id;
    slot->client_id = first_id ? first_id + slot->bot.number : tr_token_fresh_client_id();
    slot->dialled_ns = slot->progress_ns = tr_client_now_ns();

    tr_error error;
    tr_client *client = slot->bot.client = create_client(slot, &error);
    set_stage(slot, client ? stage : TR_BOT_LOST);
    if (!client) {
        tr_error_samples_add(&worker->counters.disconnects, error.message, 1);
        return;
    }
    if (worker->options->rejoin) tr_client_set_token_source(client, mint_token, slot);
    /* Only a client that predicts is sent shapes, and verification is to check some. */
    if (worker->options->predict || (worker->options->verify && slot == worker->slots)) {
        tr_client_enable_smoothing(client, NULL, NULL);
        tr_bots_share_meshes(worker, client);
    }
    for (const tr_custom_step *const *step = worker->options->steps; step && *step; step++) {
        tr_client_add_step(client, *step, NULL);
    }
    tr_client_offer_schema(client, worker->schema);
    tr_bot_slot_poll(slot, false, tr_client_now_ns());
}

void tr_bot_slot_clear(tr_bot_slot *slot, tr_bot_stage stage) {
    tr_worker *worker = slot->bot.worker;
    if (slot->bot.client && worker->behaviour->stop) worker->behaviour->stop(worker->behaviour->user, &slot->bot);
    tr_client_destroy(slot->bot.client);
    slot->bot.client = NULL;
    worker->replicas -= slot->counted.replicas;
    slot->counted.replicas = 0;
    worker->due_ns[index_of(slot)] = UINT64_MAX;
    worker->sockets[index_of(slot)].fd = -1;
    set_stage(slot, stage);
}

static void count_traffic(tr_bot_slot *slot, uint64_t now_ns) {
    const tr_client_stats *stats = tr_client_get_stats(slot->bot.client), *counted = &slot->counted;
    uint64_t *counts = slot->bot.worker->counters.counts;
    counts[TR_COUNTER_UPDATES] += stats->updates - counted->updates;
    counts[TR_COUNTER_BYTES_RECEIVED] += stats->bytes_received - counted->bytes_received;
    counts[TR_COUNTER_BYTES_SENT] += stats->bytes_sent - counted->bytes_sent;
    counts[TR_COUNTER_PACKETS_RECEIVED] += stats->packets_received - counted->packets_received;
    slot->bot.worker->replicas += (uint64_t)stats->replicas - counted->replicas;
    if (stats->tick != counted->tick) slot->tick_heard_ns = now_ns;
    /* Until the welcome has come, the server judges whether a join makes progress. */
    if (stats->tick == 0 || stats->replicas != counted->replicas) slot->progress_ns = now_ns;
    slot->counted = *stats;
}

static void count_predictions(tr_bot_slot *slot) {
    const tr_smoothing_stats *stats = tr_client_get_smoothing_stats(slot->bot.client);
    uint64_t *counts = slot->bot.worker->counters.counts;
    counts[TR_COUNTER_PREDICTED_TICKS] += stats->predicted_ticks - slot->counted_smoothing.predicted_ticks;
    counts[TR_COUNTER_CORRECTIONS] += stats->corrections - slot->counted_smoothing.corrections;
    slot->counted_smoothing = *stats;
}

static void become_ready(tr_bot_slot *slot, uint64_t now_ns) {
    tr_worker *worker = slot->bot.worker;
    set_stage(slot, TR_BOT_PLAYING);
    worker->counters.counts[slot->started ? TR_COUNTER_REJOINS : TR_COUNTER_JOINS]++;
    if (worker->schema != tr_client_schema(slot->bot.client)) {
        if (worker->schema) tr_schema_release(worker->schema);
        worker->schema = tr_schema_retain(tr_client_schema(slot->bot.client));
    }
    if (slot->started) return;

    slot->started = true;
    tr_histogram_record(&worker->counters.timings[TR_TIMING_JOIN], now_ns - slot->dialled_ns);
    if (worker->behaviour->start) worker->behaviour->start(worker->behaviour->user, &slot->bot);
}

static void lose(tr_bot_slot *slot, const char *reason) {
    tr_error_samples_add(&slot->bot.worker->counters.disconnects, reason, 1);
    tr_bot_slot_clear(slot, TR_BOT_LOST);
}

static void follow_state(tr_bot_slot *slot, tr_client_state state, uint64_t now_ns) {
    const tr_client *client = slot->bot.client;
    if (state == TR_CLIENT_READY) {
        if (slot->stage != TR_BOT_PLAYING) become_ready(slot, now_ns);
    } else if (state == TR_CLIENT_CLOSED && tr_client_close_code(client) == TR_CLOSE_LEFT) {
        tr_bot_slot_clear(slot, TR_BOT_FINISHED);
    } else if (state == TR_CLIENT_CLOSED) {
        lose(slot, tr_client_close_reason(client));
    } else if (slot->stage == TR_BOT_PLAYING) {
        tr_error_samples_add(&slot->bot.worker->counters.disconnects, tr_client_close_reason(client), 1);
        set_stage(slot, TR_BOT_REJOINING);
    } else if (!slot->started && tr_elapsed(slot->progress_ns, now_ns) > JOIN_LIMIT_S * TR_NS_PER_S) {
        lose(slot, "connected, but came no nearer to being ready for a minute");
    }
}

static void count_lag(const tr_bot_slot *slot, uint64_t now_ns) {
    tr_worker *worker = slot->bot.worker;
    uint64_t due_ns = worker->due_ns[index_of(slot)];
    if (due_ns && due_ns <= now_ns) tr_histogram_record(&worker->counters.timings[TR_TIMING_LAG], now_ns - due_ns);
}

void tr_bot_slot_poll(tr_bot_slot *slot, bool readable, uint64_t now_ns) {
    tr_client *client = slot->bot.client;
    if (!client) return;

    count_lag(slot, now_ns);
    tr_client_withhold_input(client, slot->bot.worker->phase == TR_RUN_VERIFYING);
    tr_client_state state = tr_client_poll_at(client, now_ns, readable);
    count_traffic(slot, now_ns);
    if (slot->bot.worker->options->predict) count_predictions(slot);
    follow_state(slot, state, now_ns);
    if (!slot->bot.client) return;
    slot->bot.worker->sockets[index_of(slot)].fd = tr_client_fd(client);
    tr_bot_wake(&slot->bot);
}

void tr_bot_slot_sample(tr_bot_slot *slot, uint64_t now_ns) {
    if (slot->stage != TR_BOT_PLAYING || slot->counted.rtt_ns == 0) return;

    tr_histogram *timings = slot->bot.worker->counters.timings;
    tr_histogram_record(&timings[TR_TIMING_RTT], slot->counted.rtt_ns);
    tr_histogram_record(&timings[TR_TIMING_STALENESS], now_ns - slot->tick_heard_ns + slot->counted.rtt_ns / 2);
}

void tr_bot_wake(tr_bot *bot) {
    if (bot->client) bot->worker->due_ns[index_of((tr_bot_slot *)bot)] = tr_client_deadline_ns(bot->client);
}

void tr_bot_finish(tr_bot *bot) {
    tr_bot_slot *slot = (tr_bot_slot *)bot;
    if (!bot->client || slot->finished) return;

    slot->finished = true;
    if (!bot->worker->options->verify) tr_client_close(bot->client);
    tr_bot_wake(bot);
}

void tr_bot_fail(tr_bot *bot, const char *format, ...) {
    char text[TR_ERROR_SAMPLE_SIZE];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    tr_error_samples_add(&bot->worker->counters.failures, text, 1);
    bot->worker->counters.counts[TR_COUNTER_FAILURES]++;
}

void tr_bot_count_call(tr_bot *bot, tr_status status, uint64_t latency_ns) {
    tr_bot_counters *counters = &bot->worker->counters;
    if (status == TR_ERR_CLOSED) return;

    counters->counts[TR_COUNTER_CALLS]++;
    if (status) counters->counts[TR_COUNTER_CALLS_FAILED]++;
    if (latency_ns) tr_histogram_record(&counters->timings[TR_TIMING_RPC], latency_ns);
}

/* One bot's life in its crew: joining, being polled and counted, and leaving. */
#include <stdarg.h>

#include "client/bots/worker.h"
#include "client/core/internal.h"

enum { JOIN_LIMIT_S = 60 };

static uint32_t index_of(const tr_seat *seat) {
    return (uint32_t)(seat - seat->bot.crew->seats);
}

static void set_stage(tr_seat *seat, tr_bot_stage stage) {
    uint32_t *stages = seat->bot.crew->tally.stages;
    stages[seat->stage]--;
    stages[seat->stage = stage]++;
}

void tr_seat_init(tr_seat *seat, tr_crew *crew, uint32_t number) {
    tr_random seeds = {crew->options->network.seed};
    tr_random own = {tr_random_next(&seeds) + number};
    seat->bot = (tr_bot){.number = number, .random = {tr_random_next(&own)}, .crew = crew};
    crew->due_ns[index_of(seat)] = UINT64_MAX;
    crew->sockets[index_of(seat)] = (struct pollfd){.fd = -1, .events = POLLIN};
    crew->tally.stages[TR_BOT_WAITING]++;
}

static tr_status mint_token(void *user, tr_string *token, tr_error *error) {
    const tr_seat *seat = user;
    char name[32];
    snprintf(name, sizeof name, "bot-%u", seat->bot.number);

    tr_local_token_options player = TR_LOCAL_TOKEN_OPTIONS_INIT;
    player.data_dir = seat->bot.crew->options->data_dir;
    player.world = seat->bot.crew->options->world;
    player.client_id = seat->client_id;
    player.name = name;
    return tr_local_token_mint(&player, token, error);
}

static tr_client *create_client(tr_seat *seat, tr_error *error) {
    const tr_crew *crew = seat->bot.crew;
    tr_string token = {0};
    if (mint_token(seat, &token, error)) return NULL;

    tr_client_options options = TR_CLIENT_OPTIONS_INIT;
    options.token = token.data;
    options.token_size = token.length;
    options.conditions = tr_network_flags_conditions(&crew->options->network);
    options.conditions.seed = (uint32_t)tr_random_next(&seat->bot.random);
    tr_client *client = crew->behaviour->create(crew->behaviour->user, &seat->bot, &options, error);
    tr_string_free(&token);
    return client;
}

void tr_seat_fill(tr_seat *seat, tr_bot_stage stage) {
    tr_crew *crew = seat->bot.crew;
    *seat = (tr_seat){.bot = seat->bot, .stage = seat->stage};
    seat->client_id = tr_token_fresh_client_id();
    seat->dialled_ns = tr_client_now_ns();

    tr_error error;
    tr_client *client = seat->bot.client = create_client(seat, &error);
    set_stage(seat, client ? stage : TR_BOT_LOST);
    if (!client) {
        tr_notes_add(&crew->tally.disconnects, error.message, 1);
        return;
    }
    if (crew->options->rejoin) tr_client_set_token_source(client, mint_token, seat);
    if (crew->options->predict) tr_client_enable_smoothing(client, NULL, NULL);
    tr_client_offer_schema(client, crew->schema);
    tr_seat_serve(seat, false, tr_client_now_ns());
}

void tr_seat_vacate(tr_seat *seat, tr_bot_stage stage) {
    tr_crew *crew = seat->bot.crew;
    if (seat->bot.client && crew->behaviour->stop) crew->behaviour->stop(crew->behaviour->user, &seat->bot);
    tr_client_destroy(seat->bot.client);
    seat->bot.client = NULL;
    crew->replicas -= seat->counted.replicas;
    seat->counted.replicas = 0;
    crew->due_ns[index_of(seat)] = UINT64_MAX;
    crew->sockets[index_of(seat)].fd = -1;
    set_stage(seat, stage);
}

static void count_traffic(tr_seat *seat, uint64_t now_ns) {
    const tr_client_stats *stats = tr_client_get_stats(seat->bot.client), *counted = &seat->counted;
    uint64_t *counters = seat->bot.crew->tally.counters;
    counters[TR_TALLY_UPDATES] += stats->updates - counted->updates;
    counters[TR_TALLY_BYTES_RECEIVED] += stats->bytes_received - counted->bytes_received;
    counters[TR_TALLY_BYTES_SENT] += stats->bytes_sent - counted->bytes_sent;
    counters[TR_TALLY_PACKETS_RECEIVED] += stats->packets_received - counted->packets_received;
    seat->bot.crew->replicas += (uint64_t)stats->replicas - counted->replicas;
    if (stats->tick != counted->tick) seat->tick_heard_ns = now_ns;
    seat->counted = *stats;
}

static void count_predictions(tr_seat *seat) {
    const tr_smoothing_stats *stats = tr_client_get_smoothing_stats(seat->bot.client);
    uint64_t *counters = seat->bot.crew->tally.counters;
    counters[TR_TALLY_PREDICTED_TICKS] += stats->predicted_ticks - seat->counted_smoothing.predicted_ticks;
    counters[TR_TALLY_CORRECTIONS] += stats->corrections - seat->counted_smoothing.corrections;
    seat->counted_smoothing = *stats;
}

static void become_ready(tr_seat *seat, uint64_t now_ns) {
    tr_crew *crew = seat->bot.crew;
    set_stage(seat, TR_BOT_PLAYING);
    crew->tally.counters[seat->started ? TR_TALLY_REJOINS : TR_TALLY_JOINS]++;
    if (crew->schema != seat->bot.client->known_schema) {
        if (crew->schema) tr_schema_release(crew->schema);
        crew->schema = tr_schema_retain(seat->bot.client->known_schema);
    }
    if (seat->started) return;

    seat->started = true;
    tr_histogram_record(&crew->tally.timings[TR_TIMING_JOIN], now_ns - seat->dialled_ns);
    if (crew->behaviour->start) crew->behaviour->start(crew->behaviour->user, &seat->bot);
}

static void lose(tr_seat *seat, const char *reason) {
    tr_notes_add(&seat->bot.crew->tally.disconnects, reason, 1);
    tr_seat_vacate(seat, TR_BOT_LOST);
}

static void follow_state(tr_seat *seat, tr_client_state state, uint64_t now_ns) {
    const tr_client *client = seat->bot.client;
    if (state == TR_CLIENT_READY) {
        if (seat->stage != TR_BOT_PLAYING) become_ready(seat, now_ns);
    } else if (state == TR_CLIENT_CLOSED && tr_client_close_code(client) == TR_CLOSE_LEFT) {
        tr_seat_vacate(seat, TR_BOT_FINISHED);
    } else if (state == TR_CLIENT_CLOSED) {
        lose(seat, tr_client_close_reason(client));
    } else if (seat->stage == TR_BOT_PLAYING) {
        tr_notes_add(&seat->bot.crew->tally.disconnects, tr_client_close_reason(client), 1);
        set_stage(seat, TR_BOT_REJOINING);
    } else if (!seat->started && now_ns - seat->dialled_ns > JOIN_LIMIT_S * TR_NS_PER_S) {
        lose(seat, "connected, but was not ready within a minute");
    }
}

static void count_lag(const tr_seat *seat, uint64_t now_ns) {
    tr_crew *crew = seat->bot.crew;
    uint64_t due_ns = crew->due_ns[index_of(seat)];
    if (due_ns && due_ns <= now_ns) tr_histogram_record(&crew->tally.timings[TR_TIMING_LAG], now_ns - due_ns);
}

void tr_seat_serve(tr_seat *seat, bool readable, uint64_t now_ns) {
    tr_client *client = seat->bot.client;
    if (!client) return;

    count_lag(seat, now_ns);
    client->withholds_input = seat->bot.crew->phase == TR_RUN_VERIFYING;
    if (readable) tr_client_receive(client, now_ns);
    tr_client_state state = tr_client_advance(client, now_ns);
    count_traffic(seat, now_ns);
    if (client->motion) count_predictions(seat);
    follow_state(seat, state, now_ns);
    if (!seat->bot.client) return;
    seat->bot.crew->sockets[index_of(seat)].fd = tr_client_fd(client);
    tr_bot_wake(&seat->bot);
}

void tr_seat_sample(tr_seat *seat, uint64_t now_ns) {
    if (seat->stage != TR_BOT_PLAYING || seat->counted.rtt_ns == 0) return;

    tr_histogram *timings = seat->bot.crew->tally.timings;
    tr_histogram_record(&timings[TR_TIMING_RTT], seat->counted.rtt_ns);
    tr_histogram_record(&timings[TR_TIMING_STALENESS], now_ns - seat->tick_heard_ns + seat->counted.rtt_ns / 2);
}

void tr_bot_wake(tr_bot *bot) {
    if (bot->client) bot->crew->due_ns[index_of((tr_seat *)bot)] = tr_client_deadline_ns(bot->client);
}

void tr_bot_finish(tr_bot *bot) {
    tr_seat *seat = (tr_seat *)bot;
    if (!bot->client || seat->finished) return;

    seat->finished = true;
    if (!bot->crew->options->verify) tr_client_close(bot->client);
    tr_bot_wake(bot);
}

void tr_bot_fail(tr_bot *bot, const char *format, ...) {
    char text[TR_NOTE_SIZE];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    tr_notes_add(&bot->crew->tally.failures, text, 1);
    bot->crew->tally.counters[TR_TALLY_FAILURES]++;
}

void tr_bot_count_call(tr_bot *bot, tr_status status, uint64_t latency_ns) {
    tr_tally *tally = &bot->crew->tally;
    if (status == TR_ERR_CLOSED) return;

    tally->counters[TR_TALLY_CALLS]++;
    if (status) tally->counters[TR_TALLY_CALLS_FAILED]++;
    if (latency_ns) tr_histogram_record(&tally->timings[TR_TIMING_RPC], latency_ns);
}

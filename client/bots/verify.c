#include "client/bots/verify.h"

#include <inttypes.h>

#include "base/memory.h"
#include "client/bots/compare.h"
#include "client/bots/worker.h"

/* The world may have been paused between two steps of one change, such as a move and the interest that follows it, or
 * before the server has found a write through a kept pointer. So a difference counts only if it outlasts a whole round
 * of the server's check for those, which three attempts in different rounds make sure of. */
enum { ATTEMPTS = 3, ASK_AGAIN_MS = 200, ROUND_MAX_S = 5 };

static tr_status set_paused(tr_admin_client *admin, const char *world, bool paused, tr_error *error) {
    const char *verb = paused ? "pause" : "resume";
    json_t *body = paused ? json_pack("{si}", "seconds", TR_PAUSE_LEASE_S) : NULL;
    tr_string path = {0};
    tr_string_set(&path, "/v1/worlds/");
    tr_append_url_part(&path, world);
    tr_string_appendf(&path, "/%s", verb);
    tr_status status = tr_admin_client_request(admin, "POST", path.data, body, NULL, error);
    tr_string_free(&path);
    json_decref(body);
    return status ? tr_fail_within(error, status, "cannot %s the world %s", verb, world) : TR_OK;
}

/* Without --world, all of them, since a game may have moved the bots from the one that they joined. */
tr_status tr_worlds_pause(tr_admin_client *admin, const tr_bots_options *options, json_t *paused, tr_error *error) {
    json_t *answer;
    tr_status status = tr_admin_client_request(admin, "GET", "/v1/worlds", NULL, &answer, error);
    const json_t *worlds = json_object_get(answer, "worlds");
    for (size_t i = 0; !status && i < json_array_size(worlds); i++) {
        const json_t *world = json_array_get(worlds, i);
        json_t *name = json_object_get(world, "name");
        if (!json_is_string(name) || json_is_true(json_object_get(world, "paused"))) continue;
        if (options->world && strcmp(options->world, json_string_value(name)) != 0) continue;
        json_array_append(paused, name);
        status = set_paused(admin, json_string_value(name), true, error);
    }
    json_decref(answer);
    return status;
}

static tr_status set_all_paused(tr_admin_client *admin, const json_t *worlds, bool paused, tr_error *error) {
    tr_status outcome = TR_OK;
    for (size_t i = 0; i < json_array_size(worlds); i++) {
        tr_status status = set_paused(admin, json_string_value(json_array_get(worlds, i)), paused, error);
        if (status) outcome = status;
    }
    return outcome;
}

tr_status tr_worlds_renew_pause(tr_admin_client *admin, const json_t *paused, tr_error *error) {
    return set_all_paused(admin, paused, true, error);
}

tr_status tr_worlds_resume(tr_admin_client *admin, const json_t *paused, tr_error *error) {
    return set_all_paused(admin, paused, false, error);
}

static void fail_run(tr_verifier *verifier, tr_worker *worker, const tr_error *error) {
    tr_bot_fail(&worker->slots[0].bot, "cannot verify: %s", error->message);
    verifier->failed = true;
}

static void enqueue(tr_verifier *verifier, const tr_worker *worker, tr_unverified subject, uint64_t now_ns) {
    subject.ask_ns = now_ns + ASK_AGAIN_MS * TR_NS_PER_MS;
    verifier->queue[verifier->pushed++ % worker->slot_count] = subject;
}

static void begin(tr_verifier *verifier, tr_worker *worker, uint64_t now_ns) {
    verifier->give_up_ns = now_ns + TR_VERIFY_PATIENCE_S * TR_NS_PER_S;
    verifier->queue = tr_alloc(worker->slot_count, sizeof *verifier->queue);
    for (uint32_t i = 0; i < worker->slot_count; i++) enqueue(verifier, worker, (tr_unverified){.slot = i}, now_ns);
    for (int i = 0; i < TR_VERIFY_LANES && !verifier->failed; i++) {
        tr_error error;
        verifier->lanes[i].admin = tr_admin_client_open(worker->options->data_dir, TR_VERIFY_PATIENCE_S * 1000, &error);
        if (!verifier->lanes[i].admin) fail_run(verifier, worker, &error);
    }
}

static void record(tr_bot_counters *counters, const tr_comparison *comparison) {
    counters->counts[TR_COUNTER_VERIFIED_CLIENTS]++;
    counters->counts[TR_COUNTER_VERIFIED_ACTORS] += comparison->actors;
    counters->counts[TR_COUNTER_VERIFIED_VALUES] += comparison->values;
    counters->counts[TR_COUNTER_MISMATCHES] += comparison->mismatches;
    tr_error_samples_merge(&counters->mismatches, &comparison->samples);
}

static bool is_last_attempt(tr_unverified *subject, const json_t *answer, uint64_t now_ns) {
    json_int_t write_checks = json_integer_value(json_object_get(answer, "write_checks"));
    if (write_checks == subject->write_checks && now_ns < subject->attempt_ns + ROUND_MAX_S * TR_NS_PER_S) return false;
    subject->write_checks = write_checks;
    subject->attempt_ns = now_ns;
    return ++subject->attempts == ATTEMPTS;
}

/* `answer` is NULL if the server does not know the client just now, as while it rejoins. */
static void judge(tr_verifier *verifier, tr_worker *worker, tr_unverified subject, const json_t *answer,
                  uint64_t now_ns) {
    const tr_bot_slot *slot = &worker->slots[subject.slot];
    if (!slot->bot.client) return;

    tr_comparison comparison = {0};
    bool settled = json_is_true(json_object_get(answer, "settled")) && slot->stage == TR_BOT_PLAYING;
    if (settled) {
        tr_compare_holdings(slot->bot.client, answer, &comparison);
        verifier->give_up_ns = now_ns + TR_VERIFY_PATIENCE_S * TR_NS_PER_S;
    } else {
        tr_comparison_note(&comparison, slot->client_id, "its traffic did not settle while the world was paused");
    }
    if (settled ? comparison.mismatches == 0 || is_last_attempt(&subject, answer, now_ns)
                : now_ns >= verifier->give_up_ns) {
        record(&worker->counters, &comparison);
    } else {
        enqueue(verifier, worker, subject, now_ns);
    }
}

static void ask_next(tr_verifier *verifier, const tr_worker *worker, tr_verify_lane *lane, uint64_t now_ns) {
    const tr_unverified *next = &verifier->queue[verifier->popped % worker->slot_count];
    if (verifier->popped == verifier->pushed || now_ns < next->ask_ns) return;

    char path[64];
    snprintf(path, sizeof path, "/v1/clients/%" PRIu64 "/expected", worker->slots[next->slot].client_id);
    tr_admin_client_begin_get(lane->admin, path);
    lane->subject = *next;
    lane->busy = true;
    verifier->popped++;
}

static void take_answer(tr_verifier *verifier, tr_worker *worker, tr_verify_lane *lane, uint64_t now_ns) {
    json_t *answer;
    tr_error error;
    if (!tr_admin_client_poll(lane->admin, &answer, &error)) return;

    lane->busy = false;
    if (answer || error.status == TR_ERR_NOT_FOUND) {
        judge(verifier, worker, lane->subject, answer, now_ns);
    } else {
        fail_run(verifier, worker, &error);
    }
    json_decref(answer);
}

bool tr_verifier_step(tr_verifier *verifier, tr_worker *worker) {
    uint64_t now_ns = tr_client_now_ns();
    if (!verifier->queue) begin(verifier, worker, now_ns);

    bool busy = false;
    for (tr_verify_lane *lane = verifier->lanes; lane < verifier->lanes + TR_VERIFY_LANES && !verifier->failed;
         lane++) {
        if (!lane->busy) ask_next(verifier, worker, lane, now_ns);
        if (lane->busy) take_answer(verifier, worker, lane, now_ns);
        busy |= lane->busy;
    }
    return verifier->failed || (!busy && verifier->popped == verifier->pushed);
}

void tr_verifier_free(tr_verifier *verifier) {
    for (int i = 0; i < TR_VERIFY_LANES; i++) tr_admin_client_close(verifier->lanes[i].admin);
    free(verifier->queue);
}

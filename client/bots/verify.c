#include "client/bots/verify.h"

#include <inttypes.h>

#include "client/bots/compare.h"
#include "client/bots/crew.h"

/* The world may have been paused between two steps of one change, such as a move and the interest that follows it; so a
 * difference counts only if it is still there a few ticks later. */
enum { ATTEMPTS = 3, ASK_AGAIN_MS = 200, REQUEST_LIMIT_MS = 30000, SPARE_S = 5 };

uint32_t tr_verify_limit_s(const tr_bots_options *options) {
    return (uint32_t)(60 + options->count / 20);
}

static tr_status post_to_world(tr_admin_client *admin, const char *world, const char *verb, const json_t *body,
                               tr_error *error) {
    tr_string path = {0};
    tr_string_set(&path, "/v1/worlds/");
    tr_append_url_part(&path, world);
    tr_string_appendf(&path, "/%s", verb);
    tr_status status = tr_admin_client_request(admin, "POST", path.data, body, NULL, error);
    tr_string_free(&path);
    return status ? tr_fail_within(error, status, "cannot %s the world %s", verb, world) : TR_OK;
}

/* Without --world, all of them, since a game may have moved the bots from the one that they joined. */
tr_status tr_worlds_pause(tr_admin_client *admin, const tr_bots_options *options, json_t *paused, tr_error *error) {
    json_t *answer, *body = json_pack("{si}", "seconds", (int)tr_verify_limit_s(options) + SPARE_S);
    tr_status status = tr_admin_client_request(admin, "GET", "/v1/worlds", NULL, &answer, error);
    const json_t *worlds = json_object_get(answer, "worlds");
    for (size_t i = 0; !status && i < json_array_size(worlds); i++) {
        const json_t *world = json_array_get(worlds, i);
        json_t *name = json_object_get(world, "name");
        if (!json_is_string(name) || json_is_true(json_object_get(world, "paused"))) continue;
        if (options->world && strcmp(options->world, json_string_value(name)) != 0) continue;
        json_array_append(paused, name);
        status = post_to_world(admin, json_string_value(name), "pause", body, error);
    }
    json_decref(answer);
    json_decref(body);
    return status;
}

tr_status tr_worlds_resume(tr_admin_client *admin, const json_t *paused, tr_error *error) {
    tr_status outcome = TR_OK;
    for (size_t i = 0; i < json_array_size(paused); i++) {
        tr_status status = post_to_world(admin, json_string_value(json_array_get(paused, i)), "resume", NULL, error);
        if (status) outcome = status;
    }
    return outcome;
}

static void fail_run(tr_crew *crew, const char *cause) {
    tr_bot_fail(&crew->seats[0].bot, "cannot verify: %s", cause);
}

static void begin(tr_verifier *verifier, tr_crew *crew, uint64_t now_ns) {
    tr_error error;
    verifier->give_up_ns = now_ns + (tr_verify_limit_s(crew->options) - SPARE_S) * TR_NS_PER_S;
    verifier->admin = tr_admin_client_open(crew->options->data_dir, REQUEST_LIMIT_MS, &error);
    if (!verifier->admin) fail_run(crew, error.message);
    for (uint32_t i = 0; verifier->admin && i < crew->seat_count; i++) {
        tr_vector_push(&verifier->waiting, (tr_unverified){.seat = i, .ask_ns = now_ns + ASK_AGAIN_MS * TR_NS_PER_MS});
    }
}

static void record(tr_tally *tally, const tr_comparison *comparison) {
    tally->counters[TR_TALLY_VERIFIED_CLIENTS]++;
    tally->counters[TR_TALLY_VERIFIED_ACTORS] += comparison->actors;
    tally->counters[TR_TALLY_VERIFIED_VALUES] += comparison->values;
    tally->counters[TR_TALLY_MISMATCHES] += comparison->mismatches;
    tr_notes_merge(&tally->mismatches, &comparison->notes);
}

/* Returns whether the verdict is final. */
static bool judge(tr_seat *seat, tr_unverified *entry, const json_t *answer, bool out_of_time) {
    tr_comparison comparison = {0};
    bool settled = json_is_true(json_object_get(answer, "settled")) && seat->stage == TR_BOT_PLAYING;
    if (settled) {
        tr_compare_holdings(seat->bot.client, json_object_get(answer, "actors"), &comparison);
    } else {
        tr_comparison_note(&comparison, seat->client_id, "its traffic did not settle while the world was paused");
    }
    bool final = comparison.mismatches == 0 || out_of_time || (settled && ++entry->attempts == ATTEMPTS);
    if (final) record(&seat->bot.crew->tally, &comparison);
    return final;
}

/* Returns whether this bot is done with. */
static bool ask_about(tr_verifier *verifier, tr_crew *crew, tr_unverified *entry, uint64_t now_ns) {
    tr_seat *seat = &crew->seats[entry->seat];
    bool out_of_time = now_ns >= verifier->give_up_ns;
    if (!seat->bot.client) return true;
    if (seat->stage != TR_BOT_PLAYING) return judge(seat, entry, NULL, out_of_time);

    char path[64];
    snprintf(path, sizeof path, "/v1/clients/%" PRIu64 "/expected", seat->client_id);
    json_t *answer;
    tr_error error;
    tr_status status = tr_admin_client_request(verifier->admin, "GET", path, NULL, &answer, &error);
    if (status) fail_run(crew, error.message);
    if (status == TR_ERR_IO) verifier->unreachable = true;
    bool done = status || judge(seat, entry, answer, out_of_time);
    json_decref(answer);
    return done;
}

bool tr_verifier_step(tr_verifier *verifier, tr_crew *crew) {
    uint64_t now_ns = tr_client_now_ns();
    if (!verifier->give_up_ns) begin(verifier, crew, now_ns);
    if (verifier->waiting.count == 0 || verifier->unreachable) return true;

    uint32_t at = verifier->cursor++ % verifier->waiting.count;
    tr_unverified *entry = &verifier->waiting.items[at];
    if (now_ns < entry->ask_ns) return false;
    entry->ask_ns = now_ns + ASK_AGAIN_MS * TR_NS_PER_MS;
    if (ask_about(verifier, crew, entry, now_ns)) tr_vector_swap_remove(&verifier->waiting, at);
    return false;
}

void tr_verifier_free(tr_verifier *verifier) {
    tr_admin_client_close(verifier->admin);
    tr_vector_free(&verifier->waiting);
}

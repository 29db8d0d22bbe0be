/* The scenario of README.md, through the C client and its typed views. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <troupe/smoothing.h>

#include "gallery.client.h"

enum { CLIENT_ID = 77, LATENCY_MS = 60, WALKING_TICKS = 45, STANDING_TICKS = 15, WALKS_MAX = 10 };

typedef struct reply {
    bool came;
    tr_status status;
    int32_t number;
} reply;

static tr_client *client;
static Everything sample;
static struct {
    char welcome[16];
    bool shown, shown_the_sample, kept_changed;
    tr_id awaited_removal;
    const char *removal;
} heard;

static void play_a_frame(void) {
    tr_client_wait(client, 16);
    if (tr_client_poll(client) != TR_CLIENT_CLOSED) return;
    fprintf(stderr, "closed: %s\n", tr_client_close_reason(client));
    exit(1);
}

#define WAIT_UNTIL(condition) \
    while (!(condition)) play_a_frame()

static const VisitorReplica *pawn(void) {
    return Visitor_view(client, tr_client_pawn(client));
}

static const char *truth(bool value) {
    return value ? "true" : "false";
}

static void report(const char *format, ...) {
    char text[200];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    Visitor_Report_Send(pawn(), text);
}

static bool is_sample(const Everything *value) {
    return tr_value_equal(Everything_type(), value, &sample);
}

void Guest_Welcome_Implementation(const GuestReplica *self, const char *text) {
    (void)self;
    snprintf(heard.welcome, sizeof heard.welcome, "%s", text);
}

void Visitor_Shown_Implementation(const VisitorReplica *self, const Everything *value) {
    (void)self;
    heard.shown = true;
    heard.shown_the_sample = is_sample(value);
}

int32_t Visitor_Double_Implementation(const VisitorReplica *self, int32_t number) {
    (void)self;
    return 2 * number;
}

static void on_update(void *user, tr_client *from, tr_replica *replica, const tr_change *changes, uint32_t count) {
    (void)user, (void)from, (void)replica;
    for (uint32_t i = 0; i < count; i++) heard.kept_changed |= strcmp(changes[i].property->name, "kept") == 0;
}

static void on_remove(void *user, tr_client *from, tr_replica *replica, tr_removal reason) {
    (void)user, (void)from;
    if (replica->id == heard.awaited_removal) heard.removal = tr_removal_name(reason);
}

static void on_number(void *user, tr_status status, const int32_t *number) {
    *(reply *)user = (reply){true, status, number ? *number : 0};
}

static void on_kept(void *user, tr_status status, const Everything *value) {
    *(reply *)user = (reply){true, status, value && is_sample(value)};
}

static reply measure(const char *text) {
    reply answer = {0};
    Visitor_Measure_Send(pawn(), text, on_number, &answer);
    WAIT_UNTIL(answer.came);
    return answer;
}

static void join(void) {
    WAIT_UNTIL(pawn() && *heard.welcome);
    const tr_replica *replica = tr_client_pawn(client);
    report("join %s %s %s", replica->cls->name, truth(tr_replica_is_owned(replica)), heard.welcome);
}

static tr_id follow_a_reference(void) {
    Visitor_Carve_Send(pawn());
    WAIT_UNTIL(tr_client_find(client, pawn()->statue.bits));
    const tr_replica *bust = tr_client_find(client, pawn()->statue.bits);
    const StatueReplica *statue = Statue_view(client, bust);
    report("reference %s %g %s %s", bust->cls->name, statue->polish,
           truth(statue->base.attach_parent.bits == tr_client_pawn(client)->id), truth(tr_replica_is_owned(bust)));
    return bust->id;
}

static void build_sample(tr_id bust) {
    sample = (Everything){true,
                          INT8_MIN,
                          UINT8_MAX,
                          UINT16_MAX,
                          INT32_MIN,
                          UINT32_MAX,
                          INT64_MIN,
                          UINT64_MAX,
                          .real = 0.25f,
                          .precise = 0.1,
                          .name = tr_name_intern("hall"),
                          .style = STYLE_BAROQUE,
                          .place = {1, -2, 0.5f},
                          .pair = {-1, 2},
                          .favourite = {bust},
                          .kind = BustReplica_class()};
    tr_string_set(&sample.text, "\xef\xbb\xbfé🎭<b>");
    tr_string_set(&sample.caption.string, "Hall");
    Plaque *plaque = Everything_plaques_add(&sample);
    tr_string_set(&plaque->title, "Dawn");
    plaque->year = 1650;
    *Everything_counts_put(&sample, STYLE_BAROQUE) = 2;
    *Everything_counts_put(&sample, STYLE_PLAIN) = 1;
    Everything_tags_add(&sample, "b");
    Everything_tags_add(&sample, "a");
}

static void send_every_value(void) {
    reply echo = {0};
    Visitor_Keep_Send(pawn(), &sample, on_kept, &echo);
    WAIT_UNTIL(echo.came && heard.shown && pawn()->kept.flag);
    report("values %s %s %s", truth(echo.number), truth(heard.shown_the_sample), truth(is_sample(&pawn()->kept)));
}

static void change_containers(void) {
    heard.kept_changed = false;
    Visitor_Rearrange_Send(pawn());
    WAIT_UNTIL(heard.kept_changed);
    const Everything *kept = &pawn()->kept;
    const Plaque *first = Everything_plaques_at(kept, 0), *second = Everything_plaques_at(kept, 1);
    report("containers %s:%d,%s:%d %u %d %s%s%s", tr_string_text(&first->title), first->year,
           tr_string_text(&second->title), second->year, Everything_counts_count(kept),
           *Everything_counts_find(kept, STYLE_BAROQUE), Everything_tags_has(kept, "a") ? "a" : "",
           Everything_tags_has(kept, "b") ? ",b" : "", Everything_tags_has(kept, "c") ? ",c" : "");

    reply count = {0};
    Visitor_Count_Send(pawn(), 5000, on_number, &count);
    WAIT_UNTIL(count.came && VisitorReplica_numbers_count(pawn()) == 5000);
    report("growth %d %d", count.number, *VisitorReplica_numbers_at(pawn(), 4999));
}

static void call_both_ways(void) {
    static char text[30001];
    for (size_t i = 0; i + 1 < sizeof text; i++) text[i] = "é"[i % 2];
    reply length = measure(text), refusal = measure("");
    Visitor_Quiz_Send(pawn(), 21);
    WAIT_UNTIL(pawn()->answer.length);
    report("calls %d %s %s", length.number, tr_status_name(refusal.status), tr_string_text(&pawn()->answer));
}

static void await_removal(tr_id id) {
    heard.awaited_removal = id;
    heard.removal = NULL;
    WAIT_UNTIL(heard.removal);
}

static void remove_and_misuse(tr_id bust) {
    Visitor_Smash_Send(pawn());
    await_removal(bust);
    report("removal %s %s %s", heard.removal, truth(!tr_client_find(client, pawn()->statue.bits)),
           truth(!tr_client_find(client, pawn()->kept.favourite.bits)));

    tr_transform place;
    report("misuse %s %s %s", truth(Visitor_Count_Send(pawn(), 0, NULL, NULL) != TR_OK),
           truth(tr_client_set_action(client, "Dosh", true, NULL) != TR_OK),
           truth(!tr_client_render_transform(client, tr_client_find(client, bust), &place)));
}

static void lean(void) {
    tr_client_set_axis(client, "Lean", -1, NULL);
    WAIT_UNTIL(pawn()->lean != 0);
    report("input %g", pawn()->lean);
}

static void steer(float tick) {
    tr_input input = {.jump = tick >= 10 && tick <= 12};
    if (tick < WALKING_TICKS) tr_input_set_move(&input, tr_vec3_make(cosf(tick / 9), sinf(tick / 9), 0));
    tr_input_set_look(&input, (tr_rotation){.yaw = 7.3f * tick});
    tr_client_set_input(client, &input);
}

/* Returns the corrections. */
static unsigned walk_the_circle(bool *led) {
    tr_smoothing_stats before = *tr_client_get_smoothing_stats(client), now = before;
    while (now.predicted_ticks - before.predicted_ticks < WALKING_TICKS + STANDING_TICKS) {
        steer((float)(now.predicted_ticks - before.predicted_ticks));
        play_a_frame();
        tr_transform drawn;
        tr_client_render_transform(client, tr_client_pawn(client), &drawn);
        *led |= tr_vec3_distance(drawn.location, pawn()->base.base.base.location) > 0.05f;
        now = *tr_client_get_smoothing_stats(client);
    }
    return (unsigned)(now.corrections - before.corrections);
}

static void walk(void) {
    bool led = false;
    unsigned corrections = 1;
    for (int i = 0; i < WALKS_MAX && corrections; i++) corrections = walk_the_circle(&led);
    report("walk %s %u", truth(led), corrections);
}

static void rejoin(void) {
    report("restart");
    await_removal(tr_client_pawn(client)->id);
    WAIT_UNTIL(tr_client_get_state(client) == TR_CLIENT_READY && pawn());
    int32_t length = measure("back").number;
    report("rejoin %s %s %d", truth(tr_client_id(client) == CLIENT_ID), truth(heard.removal), length);
}

static tr_status mint(void *data_dir, tr_string *token, tr_error *error) {
    tr_local_token_options player = TR_LOCAL_TOKEN_OPTIONS_INIT;
    player.data_dir = data_dir;
    player.client_id = CLIENT_ID;
    return tr_local_token_mint(&player, token, error);
}

int main(int argc, char **argv) {
    tr_client_events events = TR_CLIENT_EVENTS_INIT;
    events.on_update = on_update;
    events.on_remove = on_remove;
    tr_client_options options = TR_CLIENT_OPTIONS_INIT;
    options.events = &events;
    options.token_source = mint;
    options.user = argv[argc - 1];
    options.module = gallery_client_module();
    options.conditions.latency_ms = LATENCY_MS;

    tr_error error;
    client = tr_client_create(&options, &error);
    if (!client || tr_client_enable_smoothing(client, NULL, &error) != TR_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    join();
    tr_id bust = follow_a_reference();
    build_sample(bust);
    send_every_value();
    change_containers();
    call_both_ways();
    remove_and_misuse(bust);
    lean();
    walk();
    rejoin();
    measure("goodbye");
    tr_client_destroy(client);
    tr_value_destroy(Everything_type(), &sample);
    return 0;
}

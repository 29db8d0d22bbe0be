/* troupe replay */
#include <fcntl.h>
#include <math.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/json_text.h"
#include "base/memory.h"
#include "base/options.h"
#include "base/table_output.h"
#include "replication/replica/event_json.h"
#include "server/tools/replay_server.h"
#include "server/tools/tools.h"

#define UNSET UINT64_MAX
#define TICK_MAX 0x1p63

static const char *const ENDINGS[] = {"whole", "cut short", "damaged"};

typedef struct viewing {
    const char *path;
    tr_playback *playback;
    uint64_t at, from, to, awaited, rate;
    bool json, events, summary, serve;
    tr_replay_server_options server;
} viewing;

static void print_event(const viewing *self, json_t *event) {
    tr_event_print(event, tr_playback_tick(self->playback), self->json);
    json_decref(event);
}

static tr_links links_of(const viewing *self) {
    return tr_replica_set_links(tr_playback_mirror(self->playback));
}

static void on_spawn(void *user, tr_replica *replica) {
    const viewing *self = user;
    tr_links links = links_of(self);
    print_event(self, tr_event_spawn(tr_playback_tick(self->playback), replica, &links));
}

static void on_update(void *user, tr_replica *replica, const tr_change *changes, uint32_t count) {
    const viewing *self = user;
    tr_links links = links_of(self);
    print_event(self, tr_event_update(tr_playback_tick(self->playback), replica, changes, count, &links));
}

static void on_remove(void *user, tr_replica *replica, tr_removal reason) {
    const viewing *self = user;
    print_event(self, tr_event_remove(tr_playback_tick(self->playback), replica, reason));
}

static tr_status on_call(void *user, tr_replica *replica, tr_call *call) {
    const viewing *self = user;
    tr_links links = links_of(self);
    print_event(self, tr_event_rpc(tr_playback_tick(self->playback), replica, call, &links));
    return TR_OK;
}

static tr_status print_events(viewing *self, tr_error *error) {
    tr_replica *replica;
    for (uint32_t cursor = 0; (replica = tr_replica_set_next(tr_playback_mirror(self->playback), &cursor));) {
        on_spawn(self, replica);
    }
    if (self->at != UNSET) return TR_OK;
    const tr_replica_set_listener listener = {
        .user = self, .on_spawn = on_spawn, .on_update = on_update, .on_remove = on_remove, .on_call = on_call};
    tr_status status = tr_playback_advance(self->playback, self->to, &listener, error);
    if (status != TR_OK) return status;
    const tr_replay_summary *summary = tr_playback_summary(self->playback);
    const char *ending = self->to < summary->last_tick ? "stopped"
                         : summary->ending             ? ENDINGS[summary->ending]
                                                       : "over";
    print_event(self, json_pack("{ss so}", "event", "closed", "reason", json_sprintf("the replay is %s", ending)));
    return TR_OK;
}

static json_t *count_classes(const tr_replica_set *mirror) {
    json_t *counts = json_object();
    const tr_replica *replica;
    for (uint32_t cursor = 0; (replica = tr_replica_set_next(mirror, &cursor));) {
        json_int_t count = json_integer_value(json_object_get(counts, replica->cls->name));
        json_object_set_new(counts, replica->cls->name, json_integer(count + 1));
    }
    return counts;
}

static json_t *describe(const viewing *self) {
    const tr_replay_summary *summary = tr_playback_summary(self->playback);
    char started[32] = "";
    struct tm date;
    if (gmtime_r(&(time_t){(time_t)summary->started_unix_s}, &date)) strftime(started, sizeof started, "%FT%TZ", &date);
    double milliseconds = round((double)(summary->last_tick - summary->first_tick + 1) * 1000 / summary->tick_hz);
    return json_pack("{so so ss si sI sI sf si sI ss so}", "world", tr_json_text(tr_string_text(&summary->world)),
                     "level", tr_json_text(tr_string_text(&summary->level)), "started", started, "tick_hz",
                     (int)summary->tick_hz, "first_tick", (json_int_t)summary->first_tick, "last_tick",
                     (json_int_t)summary->last_tick, "seconds", milliseconds / 1000, "checkpoints",
                     (int)summary->checkpoints, "bytes", (json_int_t)summary->good_bytes, "ending",
                     ENDINGS[summary->ending], "first_objects", count_classes(tr_playback_mirror(self->playback)));
}

static void print_summary(const viewing *self) {
    json_t *summary = describe(self);
    if (self->json) {
        tr_console_print_json(stdout, summary);
    } else {
        tr_print_members(summary);
    }
    json_decref(summary);
}

static tr_status serve(viewing *self, tr_error *error) {
    self->server.last_tick = TR_MIN(self->to, tr_playback_summary(self->playback)->last_tick);
    self->server.awaited = (uint32_t)self->awaited;
    self->server.rate = (uint32_t)self->rate;
    return tr_replay_server_run(self->playback, &self->server, error);
}

static bool wants_events(const viewing *self) {
    if (self->summary || self->serve) return false;
    return self->json || self->events || self->at != UNSET || self->from != UNSET || self->to != UNSET;
}

static tr_status view(viewing *self, tr_error *error) {
    const tr_replay_summary *summary = tr_playback_summary(self->playback);
    uint64_t start = self->at != UNSET ? self->at : self->from != UNSET ? self->from : summary->first_tick;
    tr_status status = tr_playback_seek(self->playback, start, error);
    if (status == TR_OK && self->to < start) status = tr_playback_seek(self->playback, self->to, error);
    if (status != TR_OK) return status;
    if (self->serve) return serve(self, error);
    if (wants_events(self)) return print_events(self, error);
    print_summary(self);
    return TR_OK;
}

/* What comes before damage is still shown. */
static tr_status view_bytes(viewing *self, tr_bytes bytes, tr_error *error) {
    self->playback = tr_playback_open(bytes, error);
    if (!self->playback) return TR_ERR_INVALID;
    tr_status status = view(self, error);
    const tr_replay_summary *summary = tr_playback_summary(self->playback);
    if (summary->ending == TR_REPLAY_DAMAGED) {
        status = tr_fail(error, TR_ERR_INVALID, "it is damaged after byte %zu, so it plays only to tick %llu",
                         summary->good_bytes, (unsigned long long)summary->last_tick);
    }
    tr_playback_close(self->playback);
    return status;
}

static tr_status view_open_file(viewing *self, int file, tr_error *error) {
    struct stat about;
    if (fstat(file, &about) != 0 || !S_ISREG(about.st_mode)) return tr_fail(error, TR_ERR_IO, "it is not a file");
    if (about.st_size == 0) return tr_fail(error, TR_ERR_INVALID, "it is empty");
    size_t size = (size_t)about.st_size;
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    if (bytes == MAP_FAILED) return tr_fail(error, TR_ERR_IO, "%m");
    tr_status status = view_bytes(self, (tr_bytes){bytes, size}, error);
    munmap(bytes, size);
    return status;
}

static int view_file(viewing *self) {
    tr_error error;
    int file = open(self->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    tr_status status = file < 0 ? tr_fail(&error, TR_ERR_IO, "%m") : view_open_file(self, file, &error);
    if (file >= 0) close(file);
    return status == TR_OK ? TR_EXIT_OK : tr_console_fail("%s: %s", self->path, error.message);
}

static const char *find_conflict(const viewing *self, const tr_words *words) {
    if (words->count != 1) return "give one replay file";
    if (self->at != UNSET && (self->from != UNSET || self->to != UNSET || self->serve)) {
        return "--tick cannot go with --from, --to or --serve";
    }
    if (self->from != UNSET && self->to < self->from) return "--to comes before --from";
    return self->serve + self->summary + self->events > 1 ? "give only one of --summary, --events and --serve" : NULL;
}

int tr_tool_replay(int argc, char **argv) {
    viewing self = {.at = UNSET, .from = UNSET, .to = UNSET, .awaited = 1, .rate = 1000000};
    self.server = (tr_replay_server_options){.data = "troupe-replay", .listen = "127.0.0.1:7777"};
    const tr_flag flags[] = {
        {"summary", NULL, "Print the summary, even with --json", .on = &self.summary},
        {"events", NULL, "Print the events as lines for people", .on = &self.events},
        {"json", NULL, "Print the events as troupe join --json does", .on = &self.json},
        {"tick", "N", "Print only what there is at the end of this tick", .whole = &self.at, .max = TICK_MAX},
        {"from", "N", "Start at the end of this tick", .whole = &self.from, .max = TICK_MAX},
        {"to", "N", "Stop at the end of this tick", .whole = &self.to, .max = TICK_MAX},
        {"serve", NULL, "Play it to clients that connect", .on = &self.serve},
        {"data", "DIR", "The folder for its key and server.json (troupe-replay)", .text = &self.server.data},
        {"listen", "ADDR:PORT", "Where it serves (127.0.0.1:7777)", .text = &self.server.listen},
        {"public-address", "ADDR:PORT", "What tokens name, if that differs", .text = &self.server.public_address},
        {"wait", "N", "Spectators to wait for before playing (1)", .whole = &self.awaited, .max = 1024},
        {"rate", "BYTES", "Bytes a second for each spectator (1000000)", .whole = &self.rate, .min = 1000, .max = 1e9},
    };
    tr_words words = {0};
    const tr_usage usage = {"replay FILE [OPTION]...",
                            "Sums up a replay, prints its events, or serves it to spectators. It needs no game module.",
                            flags, TR_COUNT(flags), .words = &words};
    int status = tr_flags_parse(&usage, argc, argv);
    if (status != TR_FLAGS_PARSED) return status;
    const char *conflict = find_conflict(&self, &words);
    if (conflict) return tr_usage_fail(argv[0], "%s", conflict);
    self.path = words.items[0];
    return view_file(&self);
}

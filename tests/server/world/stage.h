/* A world of the classes in cast.h, driven as a daemon drives it, with clients on a perfect network. */
#pragma once

#include "cast.generated.h"
#include "replication/replica/replica_set.h"
#include "server/world/world.h"
#include "tests/support/network.h"
#include "tests/support/unit.h"

enum { STAGE_HZ = 30, GUESTS_MAX = 8 };

typedef struct guest {
    tr_connection *connection;
    tr_world *world;
    tr_replica_set *mirror;
    route up, down;
    tr_input_sender inputs;
    tr_string heard; /* calls and removals, as "Tell removed(destroyed)" */
} guest;

typedef struct stage_state {
    tr_game *game;
    tr_world *world, *other_world;
    tr_writer *writer;
    uint64_t tick;
    guest guests[GUESTS_MAX];
    uint32_t guest_count, priorities_asked;
    tr_string journal, log;
    bool quiet; /* no journal */
    /* Runs after an event whose entry in the journal would be `cue`. */
    const char *cue;
    void (*on_cue)(void *self);
    char folder[64];
} stage_state;

extern stage_state stage;

int stage_open(void **state);
int stage_close(void **state);
#define STAGE_TEST(name) cmocka_unit_test_setup_teardown(name, stage_open, stage_close)

/* Writes a file into the stage's folder, and gives its path, which lasts until the next call. */
const char *stage_write(const char *name, const char *text);
/* Replaces the game and the world. `setting` and `path` may be NULL. False, with no world, on an error. */
bool stage_reload(const tr_game_setting *setting, const char *path, tr_error *error);
void stage_load(const char *json);
void stage_run(uint32_t ticks);

void stage_note(const void *self, const char *event);
void stage_on(const char *cue, void (*on_cue)(void *self));
void stage_forget(void);

/* Compares the text with what is expected, and empties it. */
#define assert_said(string, expected)                          \
    do {                                                       \
        assert_string_equal(tr_string_text(string), expected); \
        tr_string_set(string, "");                             \
    } while (0)
#define assert_journal(expected) assert_said(&stage.journal, expected)
#define assert_at(vector, ex, ey, ez) \
    do {                              \
        tr_vec3 at_ = (vector);       \
        assert_near(at_.x, ex, 1e-3); \
        assert_near(at_.y, ey, 1e-3); \
        assert_near(at_.z, ez, 1e-3); \
    } while (0)

#define SPAWN(Class, ...) TR_SPAWN(Class, stage.world, __VA_ARGS__)
/* A pointer that is kept across ticks must be made writable again. */
#define EDIT(object) ((__typeof__(object))tr_object_edit(object))
#define ACTOR(object) ((tr_actor *)tr_object_edit(object))

/* Connects, and joins unless the game refuses. */
guest *guest_join(uint64_t client_id, const char *name);
void guest_drop(guest *who, tr_close_code code);
const tr_player_controller *guest_controller(const guest *who);
const Puppet *guest_pawn(const guest *who);
const tr_replica *guest_copy(const guest *who, const void *object);
/* A property of its copy of the object, which it must hold. */
const void *guest_value(const guest *who, const void *object, const char *property);
int32_t guest_int(const guest *who, const void *object, const char *property);
tr_status guest_call(guest *who, const void *object, const char *function, void *const *args, tr_reply reply);
/* Sends the same input for each of some ticks. */
void guest_hold(guest *who, tr_input input, uint32_t ticks);

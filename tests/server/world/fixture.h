/* A world of the classes in test_actors.h, driven as a daemon drives it, with clients on a perfect network. */
#pragma once

#include "replication/replica/replica_set.h"
#include "server/world/world.h"
#include "test_actors.generated.h"
#include "tests/support/network.h"
#include "tests/support/unit.h"

enum { FIXTURE_HZ = 30, PLAYERS_MAX = 8 };

typedef struct test_player {
    tr_connection *connection;
    tr_world *world;
    tr_replica_set *replicas;
    route up, down;
    tr_input_sender inputs;
    tr_string heard; /* calls and removals, as "Tell removed(destroyed)" */
} test_player;

typedef struct fixture_state {
    tr_game *game;
    tr_world *world, *other_world;
    tr_writer *writer;
    uint64_t tick;
    test_player players[PLAYERS_MAX];
    uint32_t player_count, priorities_asked;
    tr_string journal, log;
    bool quiet; /* no journal */
    /* Runs after an event whose entry in the journal would be `trigger`. */
    const char *trigger;
    void (*on_trigger)(void *self);
    void (*on_relevancy)(void *self); /* runs inside Picky's hook */
    char folder[64];
} fixture_state;

extern fixture_state fixture;

int fixture_open(void **state);
int fixture_close(void **state);
#define FIXTURE_TEST(name) cmocka_unit_test_setup_teardown(name, fixture_open, fixture_close)

/* Writes a file into the fixture's folder, and gives its path, which lasts until the next call. */
const char *fixture_write(const char *name, const char *text);
/* Replaces the game and the world. `setting` and `path` may be NULL. False, with no world, on an error. */
bool fixture_reload(const tr_game_setting *setting, const char *path, tr_error *error);
void fixture_load(const char *json);
void fixture_run(uint32_t ticks);

void fixture_note(const void *self, const char *event);
void fixture_on(const char *trigger, void (*on_trigger)(void *self));
void fixture_forget(void);

/* Compares the text with what is expected, and empties it. */
#define assert_said(string, expected)                          \
    do {                                                       \
        assert_string_equal(tr_string_text(string), expected); \
        tr_string_set(string, "");                             \
    } while (0)
#define assert_journal(expected) assert_said(&fixture.journal, expected)
#define assert_at(vector, ex, ey, ez) \
    do {                              \
        tr_vec3 at_ = (vector);       \
        assert_near(at_.x, ex, 1e-3); \
        assert_near(at_.y, ey, 1e-3); \
        assert_near(at_.z, ez, 1e-3); \
    } while (0)

#define SPAWN(Class, ...) TR_SPAWN(Class, fixture.world, __VA_ARGS__)
/* A pointer that is kept across ticks must be made writable again. */
#define EDIT(object) ((__typeof__(object))tr_object_edit(object))
#define ACTOR(object) ((tr_actor *)tr_object_edit(object))

/* Connects, and joins unless the game refuses. */
test_player *player_join(uint64_t client_id, const char *name);
void player_drop(test_player *who, tr_close_code code);
const tr_player_controller *player_controller(const test_player *who);
const Puppet *player_pawn(const test_player *who);
const tr_replica *player_copy(const test_player *who, const void *object);
/* A property of its copy of the object, which it must hold. */
const void *player_value(const test_player *who, const void *object, const char *property);
int32_t player_int(const test_player *who, const void *object, const char *property);
tr_status player_call(test_player *who, const void *object, const char *function, void *const *args, tr_reply reply);
/* Sends the same input for each of some ticks. */
void player_hold(test_player *who, tr_input input, uint32_t ticks);

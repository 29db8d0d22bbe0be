#include "base/random.h"
#include "replication/authority/inspect.h"
#include "server/services/replays/playback.h"
#include "server/services/replays/replay_writer.h"
#include "tests/server/storage/vault_fixture.h"

enum { TICKS = 120, CHECKPOINT_TICKS = 17 };

typedef struct recorded {
    tr_string bytes;
    uint64_t first_tick;
    uint64_t digests[TICKS]; /* of what was published at the end of each tick */
    uint32_t sizes[TICKS];   /* of the file then */
    uint32_t creaks;
} recorded;

/* A reference whose target is gone, or does not replicate, has its id or a withheld one, and counts as null. */
static tr_id id_if_replicated(void *world, tr_ref id) {
    return tr_net_of(tr_world_find(world, id.bits)) ? id.bits : 0;
}

static bool is_compared(const tr_property *property) {
    return property->flags & TR_PROPERTY_REPLICATED && tr_property_is_visible(property, TR_AUDIENCE_REPLAY) &&
           !tr_property_is_initial_only(property, TR_AUDIENCE_REPLAY);
}

/* The two sides have types of their own, so values meet as text. A sum does not depend on order. */
static uint64_t digest_of(tr_id id, const tr_property *property, const void *value, tr_links links) {
    tr_string text = {0};
    tr_string_appendf(&text, "%s=", property->name);
    tr_value_to_text(property->type, value, &links, &text);
    uint64_t digest = id;
    for (uint32_t i = 0; i < text.length; i++) digest = tr_random_next(&(tr_random){digest + (uint8_t)text.data[i]});
    tr_string_free(&text);
    return digest;
}

static uint64_t digest_published(void) {
    uint64_t digest = 0;
    uint32_t cursor = 0;
    for (const tr_object *object; (object = tr_heap_next(tr_world_heap(fixture.world), &cursor));) {
        for (uint32_t i = 0; tr_net_of(object) && i < object->cls->property_count; i++) {
            const tr_property *property = object->cls->properties[i];
            if (!is_compared(property)) continue;
            void *value = tr_alloc(1, property->type->size);
            tr_authority_read_published(tr_world_authority(fixture.world), tr_net_of(object), property, value);
            digest += digest_of(tr_id_of(object), property, value,
                                (tr_links){.id_of = id_if_replicated, .user = fixture.world});
            tr_value_destroy(property->type, value);
            free(value);
        }
    }
    return digest;
}

static uint64_t digest_played(const tr_playback *playback) {
    uint64_t digest = 0;
    uint32_t cursor = 0;
    for (const tr_replica *replica; (replica = tr_replica_set_next(tr_playback_mirror(playback), &cursor));) {
        for (uint32_t i = 0; i < replica->cls->property_count; i++) {
            const tr_property *property = replica->cls->properties[i];
            if (!is_compared(property)) continue;
            digest += digest_of(replica->id, property, (const char *)replica->object + property->offset,
                                tr_replica_set_links(tr_playback_mirror(playback)));
        }
    }
    return digest;
}

static void meddle(Chest *chest, tr_random *random, recorded *made) {
    switch (tr_random_below(random, 16)) {
    case 0: tr_actor_destroy(chest); break;
    case 1: chest->twin = tr_ref_to(TR_SPAWN(Chest, fixture.world, .location = {1e3f, 0, 0})); break;
    case 2: Chest_ledger_add(chest)->amount = (int16_t)tr_random_below(random, 1000); break;
    case 3: Chest_Enchant(chest, 5); break;
    case 4: chest->commentary++; break;
    case 5: chest->base.net_update_frequency = 4; break;
    case 6: chest->base.net_dormancy = TR_DORMANCY_ALL; break;
    case 7: made->creaks += Chest_Creak_Send(chest, 1) == TR_OK; break;
    case 8: chest->first_seen++; break;
    default: chest->base.location.x += (float)tr_random_between(random, -1, 2);
    }
}

static recorded *record(void) {
    recorded *made = tr_alloc(1, sizeof *made);
    tr_random random = {7};
    tr_replay_writer recording;
    tr_replay_writer_start(&recording, fixture.game, fixture.world, 0, &made->bytes);
    made->first_tick = fixture.tick + 1;
    for (uint32_t i = 0; i < TICKS; i++) {
        if (i % 10 == 0) tr_world_spawn(fixture.world, i % 20 ? TR_CLASS(Counter) : TR_CLASS(Chest), NULL);
        TR_EACH(Chest, chest, fixture.world) {
            if (i > 0) meddle(tr_object_edit(chest), &random, made);
        }
        fixture_tick();
        assert_int_equal(tr_replay_writer_add_tick(&recording, fixture.tick, CHECKPOINT_TICKS, &made->bytes, NULL),
                         TR_OK);
        made->digests[i] = digest_published();
        made->sizes[i] = made->bytes.length;
    }
    tr_replay_writer_end(&recording, &made->bytes);
    return made;
}

static void discard(recorded *made) {
    tr_string_free(&made->bytes);
    free(made);
}

static tr_playback *open_first(const recorded *made, size_t size) {
    return tr_playback_open((tr_bytes){(const uint8_t *)made->bytes.data, size}, NULL);
}

typedef struct audience {
    int held;
    uint32_t creaks;
} audience;

static void on_spawn(void *user, tr_replica *replica) {
    (void)replica;
    ((audience *)user)->held++;
}

static void on_update(void *user, tr_replica *replica, const tr_change *changes, uint32_t count) {
    (void)user, (void)replica, (void)changes;
    assert_int_not_equal(count, 0);
}

static void on_remove(void *user, tr_replica *replica, tr_removal reason) {
    (void)replica;
    assert_int_equal(reason, TR_REMOVAL_DESTROYED);
    ((audience *)user)->held--;
}

static tr_status on_call(void *user, tr_replica *replica, tr_call *call) {
    (void)replica, (void)call;
    ((audience *)user)->creaks++;
    return TR_OK;
}

static void every_tick_is_as_published_whether_played_or_sought(void **state) {
    (void)state;
    recorded *made = record();
    tr_playback *played = open_first(made, made->bytes.length), *sought = open_first(made, made->bytes.length);
    const tr_replay_summary *summary = tr_playback_summary(played);
    assert_int_equal(summary->ending, TR_REPLAY_WHOLE);
    assert_int_equal(summary->first_tick, made->first_tick);
    assert_int_equal(summary->checkpoints, TICKS / CHECKPOINT_TICKS + 1);

    assert_int_equal(tr_playback_seek(played, made->first_tick, NULL), TR_OK);
    audience heard = {.held = (int)tr_replica_set_get_info(tr_playback_mirror(played))->replicas};
    const tr_replica_set_listener listener = {
        .user = &heard, .on_spawn = on_spawn, .on_update = on_update, .on_remove = on_remove, .on_call = on_call};
    for (uint32_t i = 0; i < TICKS; i++) {
        assert_int_equal(tr_playback_advance(played, made->first_tick + i, &listener, NULL), TR_OK);
        assert_int_equal(digest_played(played), made->digests[i]);
        assert_int_equal(heard.held, tr_replica_set_get_info(tr_playback_mirror(played))->replicas);
        assert_int_equal(tr_playback_seek(sought, made->first_tick + TICKS - 1 - i, NULL), TR_OK);
        assert_int_equal(digest_played(sought), made->digests[TICKS - 1 - i]);
    }
    assert_true(made->creaks > 10);
    assert_int_equal(heard.creaks, made->creaks);
    tr_playback_close(played);
    tr_playback_close(sought);
    discard(made);
}

static void a_large_worlds_checkpoint_is_spread_over_ticks_and_is_exact(void **state) {
    (void)state;
    for (int i = 0; i < 1500; i++) tr_string_appendf(&TR_SPAWN(Chest, fixture.world)->label, "%0200d", i);
    for (int i = 0; i < 500; i++) tr_world_spawn(fixture.world, TR_CLASS(Counter), NULL);
    tr_string bytes = {0};
    tr_replay_writer recording;
    tr_replay_writer_start(&recording, fixture.game, fixture.world, 0, &bytes);
    for (int checkpoints = 0; checkpoints < 2;) {
        const tr_connection *playing = recording.playing.connection;
        uint32_t before = bytes.length;
        fixture_tick();
        tr_replay_writer_add_tick(&recording, fixture.tick, 1, &bytes, NULL);
        assert_true(bytes.length - before < 150000);
        checkpoints += recording.playing.connection != playing;
    }
    tr_replay_writer_end(&recording, &bytes);
    tr_playback *playback = tr_playback_open((tr_bytes){(const uint8_t *)bytes.data, bytes.length}, NULL);
    assert_int_equal(tr_playback_seek(playback, fixture.tick, NULL), TR_OK);
    assert_int_equal(digest_played(playback), digest_published());
    tr_playback_close(playback);
    tr_string_free(&bytes);
}

/* It must reach the last tick that lies wholly before `at`, and be right where it stops. */
static void assert_plays_up_to(const recorded *made, tr_playback *playback, uint32_t at, tr_replay_ending ending) {
    assert_int_equal(playback != NULL, at >= made->sizes[0]);
    if (!playback) return;
    const tr_replay_summary *summary = tr_playback_summary(playback);
    uint64_t last = summary->last_tick - made->first_tick;
    assert_int_equal(summary->ending, ending);
    uint64_t next = last + 1; /* that wrote anything */
    while (next < TICKS && made->sizes[next] == made->sizes[last]) next++;
    assert_true(next == TICKS || made->sizes[next] > at);
    assert_int_equal(tr_playback_seek(playback, summary->last_tick, NULL), TR_OK);
    assert_int_equal(digest_played(playback), made->digests[last]);
    tr_playback_close(playback);
}

static void a_file_plays_up_to_a_cut_or_a_flipped_bit(void **state) {
    (void)state;
    recorded *made = record();
    for (uint32_t at = 0; at + 32 < made->bytes.length; at += 211) {
        assert_plays_up_to(made, open_first(made, at), at, TR_REPLAY_CUT_SHORT);
        made->bytes.data[at] ^= (char)(1 << at % 8);
        assert_plays_up_to(made, open_first(made, made->bytes.length), at, TR_REPLAY_DAMAGED);
        made->bytes.data[at] ^= (char)(1 << at % 8);
    }
    discard(made);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(every_tick_is_as_published_whether_played_or_sought),
        FIXTURE_TEST(a_large_worlds_checkpoint_is_spread_over_ticks_and_is_exact),
        FIXTURE_TEST(a_file_plays_up_to_a_cut_or_a_flipped_bit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

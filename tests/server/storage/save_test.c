#include "server/world/save/save.h"

#include "base/memory.h"
#include "base/random.h"
#include "tests/server/storage/vault_fixture.h"

static tr_unpacker field_of(const tr_string *bytes, const char *key) {
    tr_unpacker in = tr_unpacker_make(bytes->data, bytes->length), fields;
    assert_int_equal(tr_checked_record_take_head(&in, "troupe-save", &(uint32_t){2}, &fields, NULL), TR_OK);
    return tr_checked_record_field(fields, key);
}

static void furnish(void) {
    Chest *chest = TR_SPAWN(Chest, fixture.world, .location = {1, 2, 3});
    chest->holds = TR_CLASS(Relic);
    tr_string_set(&Chest_ledger_add(chest)->who, "Ann");
    *Chest_stock_put(chest, "rope") = 4;
    Chest_Enchant(chest, 9);
    tr_actor_set_life_span(chest, 100);
    tr_actor_attach(chest, tr_world_find_named(fixture.world, "first"), NULL,
                    tr_attach_rules_all(TR_ATTACH_KEEP_WORLD));
    tr_actor_destroy(tr_world_find_named(fixture.world, "second"));
    tr_pawn_spawn_default_controller(TR_SPAWN(Hero, fixture.world, .location = {5, 5, 9}));
    for (int i = 0; i < 3; i++) fixture_tick();
}

static void a_cut_or_a_flipped_bit_is_damage(void **state) {
    (void)state;
    tr_string bytes = write_world(fixture.world);
    tr_error error;
    for (uint32_t at = 0; at < bytes.length; at += at < 64 || at + 64 > bytes.length ? 1 : 61) {
        assert_null(read_bytes(&bytes, at, &error));
        assert_int_equal(error.status, TR_ERR_INVALID);
        bytes.data[at] ^= (char)(1 << at % 8);
        assert_null(read_bytes(&bytes, bytes.length, &error));
        assert_int_equal(error.status, TR_ERR_INVALID);
        bytes.data[at] ^= (char)(1 << at % 8);
    }
    tr_string_free(&bytes);
}

/* The checksum hides the reader from damage, so this gets past it. The sanitizers are the judges. */
static void a_wrong_save_with_a_right_checksum_is_refused_or_restored(void **state) {
    (void)state;
    furnish();
    tr_string bytes = write_world(fixture.world);
    uint32_t first = (uint32_t)(field_of(&bytes, "players").at - (const uint8_t *)bytes.data);
    uint32_t refused = 0, restored = 0, rounds = getenv("SAVE_ROUNDS") ? (uint32_t)atol(getenv("SAVE_ROUNDS")) : 150;
    tr_random random = {1};
    while (refused + restored < rounds) {
        uint32_t at = first + tr_random_below(&random, bytes.length - first - TR_CHECKSUM_SIZE - 2);
        char flip = (char)(1 << tr_random_below(&random, 8));
        bytes.data[at] ^= flip;
        reseal(&bytes, 0, bytes.length);
        tr_error error;
        tr_save *save = read_bytes(&bytes, bytes.length, &error);
        *(save ? &restored : &refused) += 1;
        if (save) tr_world_destroy(restore(save));
        bytes.data[at] ^= flip;
    }
    assert_true(refused > 10 && restored > 10);
    tr_string_free(&bytes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_cut_or_a_flipped_bit_is_damage),
        FIXTURE_TEST(a_wrong_save_with_a_right_checksum_is_refused_or_restored),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

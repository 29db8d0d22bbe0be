/* Does any cost grow faster than its work? Each case runs at a size and at ten times that size, and the figure is how
 * much more one unit of its work costs at the larger: 1 if the cost is in proportion, and 10 if it is quadratic. Caches
 * alone may make it 2 or 3. Prints a line of JSON; with an argument, a table of the cases whose names contain it. */
#include <stdio.h>

#include "base/random.h"
#include "replication/authority/inspect.h"
#include "tests/bench/growth/rig.h"

enum { REPEATS = 2, TICKS = 100 };

static rig bench;
static TR_VECTOR(const void *) objects;
static tr_random dice;

/* Each case sets up, starts the clock, and returns how many units of work it then did. */

/* Actors. */

static const tr_attach_rules KEEP = {TR_ATTACH_KEEP_RELATIVE, TR_ATTACH_KEEP_RELATIVE, TR_ATTACH_KEEP_RELATIVE};

static void spawn_crates(uint32_t count, float spacing_m) {
    for (uint32_t i = 0; i < count; i++)
        tr_vector_push(&objects, TR_SPAWN(Crate, bench.world, .location = {spacing_m * (float)i, 0, 0}));
}

static void begin(void) {
    rig_join(&bench, 1);
    rig_start_clock(&bench);
}

static uint32_t settle(uint32_t units) {
    rig_settle(&bench);
    return units;
}

static uint32_t spawn(uint32_t n) {
    begin();
    spawn_crates(n, 0);
    return settle(n);
}

static uint32_t destroy_in_order(void) {
    begin();
    for (uint32_t i = 0; i < objects.count; i++) tr_actor_destroy(objects.items[i]);
    return settle(objects.count);
}

static uint32_t destroy(uint32_t n) {
    spawn_crates(n, 0);
    return destroy_in_order();
}

static uint32_t for_each_crate(uint32_t n, void (*act)(Crate *crate, uint32_t index)) {
    spawn_crates(n, 0);
    begin();
    for (uint32_t i = 0; i < n; i++) act(TR_EDIT(Crate, objects.items[i]), i);
    return settle(n);
}

#define CRATE_CASE(name, action)                           \
    static void name##_one(Crate *crate, uint32_t index) { \
        (void)index;                                       \
        action;                                            \
    }                                                      \
    static uint32_t name(uint32_t n) {                     \
        return for_each_crate(n, name##_one);              \
    }

CRATE_CASE(change, crate->number++)
CRATE_CASE(hide, crate->base.hidden = true)
CRATE_CASE(move_away, crate->base.location.x = 1000)
CRATE_CASE(sleep_all, tr_actor_set_net_dormancy(crate, TR_DORMANCY_ALL))
CRATE_CASE(tear_off, tr_actor_tear_off(crate))
CRATE_CASE(set_timer, tr_actor_set_life_span(crate, 100 + (float)(index % 97)))
CRATE_CASE(own_all, if (index) tr_actor_set_owner(crate, objects.items[0]))
CRATE_CASE(own_chain, if (index) tr_actor_set_owner(crate, objects.items[index - 1]))
CRATE_CASE(attach_all, if (index) tr_actor_attach(crate, objects.items[0], NULL, KEEP))
CRATE_CASE(attach_chain, if (index) tr_actor_attach(crate, objects.items[index - 1], NULL, KEEP))
CRATE_CASE(tick_in_chain, if (index) tr_tick_add_prerequisite(crate, objects.items[index - 1]))

static uint32_t destroy_owner_chain(uint32_t n) {
    own_chain(n);
    return destroy_in_order();
}

static uint32_t destroy_attached_chain(uint32_t n) {
    attach_chain(n);
    return destroy_in_order();
}

static uint32_t destroy_attached(uint32_t n) {
    attach_all(n);
    return destroy_in_order();
}

/* Components, all of one actor. */

static uint32_t add_components(uint32_t n) {
    const Crate *crate = TR_SPAWN(Crate, bench.world);
    begin();
    for (uint32_t i = 0; i < n; i++) tr_vector_push(&objects, tr_actor_add_component(crate, TR_CLASS(Gadget), NULL));
    return settle(n);
}

static uint32_t index_components(uint32_t n) {
    add_components(n);
    rig_start_clock(&bench);
    uint32_t count = 0;
    while (tr_actor_component_at(tr_component_actor(objects.items[0]), count)) count++;
    return count;
}

static uint32_t destroy_components(uint32_t n) {
    add_components(n);
    rig_start_clock(&bench);
    for (uint32_t i = n; i-- > 0;) tr_component_destroy(objects.items[i]);
    return settle(n);
}

static uint32_t destroy_with_components(uint32_t n) {
    add_components(n);
    rig_start_clock(&bench);
    tr_actor_destroy(tr_component_actor(objects.items[0]));
    return settle(n);
}

/* Views. */

static uint32_t join_full_view(uint32_t n) {
    spawn_crates(n, 0);
    begin();
    rig_join(&bench, 1);
    return n;
}

/* Every player sees every other, so the work is in the pairs. */
static uint32_t join_together(uint32_t n) {
    rig_start_clock(&bench);
    rig_join(&bench, n);
    return n * n;
}

static uint32_t idle_view(uint32_t n) {
    spawn_crates(n, 0);
    begin();
    for (uint32_t i = 0; i < TICKS; i++) rig_step(&bench);
    return TICKS * n;
}

static uint32_t verify_among(uint32_t n) {
    spawn_crates(n, 5);
    rig_join(&bench, 1);
    begin();
    tr_id_list ids = {0};
    for (uint32_t i = 0; i < TICKS; i++) tr_connection_list_candidates(bench.clients.items[1]->connection, &ids);
    tr_vector_free(&ids);
    return TICKS;
}

/* Containers. */

static Store *fill_store(uint32_t n) {
    Store *store = TR_SPAWN(Store, bench.world);
    for (int32_t i = 0; i < (int32_t)n; i++) {
        *Store_numbers_add(store) = i;
        *Store_table_put(store, i) = i;
    }
    return store;
}

static uint32_t map_put(uint32_t n) {
    rig_start_clock(&bench);
    fill_store(n);
    return n;
}

static uint32_t map_remove_middle(uint32_t n) {
    Store *store = fill_store(n);
    rig_start_clock(&bench);
    for (uint32_t left = n; left > 0; left--) Store_table_remove(store, *Store_table_key_at(store, left / 2));
    return n;
}

static uint32_t map_read_after_removals(uint32_t n) {
    Store *store = fill_store(n);
    for (int32_t key = 0; key < (int32_t)n; key += 10) Store_table_remove(store, key);
    rig_start_clock(&bench);
    uint32_t count = 0;
    while (Store_table_value_at(store, count)) count++;
    return count;
}

static uint32_t each_tick(Store *store, void (*act)(Store *store)) {
    begin();
    for (uint32_t i = 0; i < TICKS; i++) {
        act(TR_EDIT(Store, store));
        rig_step(&bench);
    }
    return TICKS;
}

static uint32_t any_below(uint32_t limit) {
    return tr_random_below(&dice, limit);
}

static void change_item(Store *store) {
    *Store_numbers_edit(store, any_below(store->numbers.count)) ^= 1;
}

static void append_item(Store *store) {
    *Store_numbers_add(store) = (int32_t)any_below(1000);
}

static void shift_queue(Store *store) {
    Store_numbers_remove(store, 0);
    append_item(store);
}

static void insert_in_middle(Store *store) {
    *Store_numbers_insert(store, 1000) = (int32_t)any_below(1000);
}

static void replace_entry(Store *store) {
    Store_table_remove(store, *Store_table_key_at(store, any_below(Store_table_count(store))));
    Store_table_put(store, -(int32_t)any_below(INT32_MAX));
}

static void change_word(Store *store) {
    tr_string_appendf(Store_words_edit(store, any_below(store->words.count)), "s");
}

static void append_reference(Store *store) {
    *Store_actors_add(store) = tr_ref_to(objects.items[any_below(objects.count)]);
}

#define STORE_CASE(act)                       \
    static uint32_t act##_case(uint32_t n) {  \
        return each_tick(fill_store(n), act); \
    }

STORE_CASE(change_item)
STORE_CASE(append_item)
STORE_CASE(shift_queue)
STORE_CASE(insert_in_middle)
STORE_CASE(replace_entry)

static uint32_t change_word_case(uint32_t n) {
    Store *store = fill_store(0);
    for (uint32_t i = 0; i < n; i++) tr_string_appendf(Store_words_add(store), "word %u", i);
    return each_tick(store, change_word);
}

static uint32_t append_reference_case(uint32_t n) {
    Store *store = fill_store(0);
    spawn_crates(n, 5);
    for (uint32_t i = 0; i < n; i++) append_reference(store);
    return each_tick(store, append_reference);
}

/* Large values. */

static uint32_t send_large_text(uint32_t n) {
    Store *store = fill_store(0);
    begin();
    Store_FillNote(TR_EDIT(Store, store), (int32_t)n);
    return settle(n);
}

static uint32_t send_large_array(uint32_t n) {
    Store *store = fill_store(0);
    begin();
    Store_FillBytes(TR_EDIT(Store, store), (int32_t)n);
    return settle(n);
}

static uint32_t send_to_clients(uint32_t n) {
    Store *store = fill_store(0);
    rig_join(&bench, n);
    rig_start_clock(&bench);
    Store_FillNote(TR_EDIT(Store, store), 256 * 1024);
    return settle(n);
}

CRATE_CASE(send_many_large, tr_string_appendf(&crate->note, "%2000u", index))

static uint32_t cancel_many_large(uint32_t n) {
    spawn_crates(n, 0);
    begin();
    for (uint32_t i = 0; i < n; i++) send_many_large_one(TR_EDIT(Crate, objects.items[i]), i);
    rig_step(&bench);
    rig_start_clock(&bench);
    for (uint32_t i = 0; i < n; i++) tr_actor_destroy(objects.items[i]);
    return settle(n);
}

typedef struct growth_case {
    const char *name;
    uint32_t (*run)(uint32_t n);
    uint32_t n;
    /* One write to a container. All of its items must be compared, so its time is for each item, and it has a second
     * figure for the bytes that were sent. */
    bool is_write;
} growth_case;

static const growth_case CASES[] = {
    {"actors: spawn", spawn, 2000, false},
    {"actors: destroy", destroy, 2000, false},
    {"actors: write", change, 2000, false},
    {"actors: sleep", sleep_all, 2000, false},
    {"actors: tear off", tear_off, 2000, false},
    {"actors: set a timer", set_timer, 2000, false},
    {"actors: give to one owner", own_all, 2000, false},
    {"actors: chain of owners", own_chain, 2000, false},
    {"actors: destroy a chain of owners", destroy_owner_chain, 2000, false},
    {"actors: attach to one parent", attach_all, 2000, false},
    {"actors: destroy parent and children", destroy_attached, 2000, false},
    {"actors: chain of attachments", attach_chain, 2000, false},
    {"actors: destroy an attached chain", destroy_attached_chain, 2000, false},
    {"actors: chain of prerequisites", tick_in_chain, 500, false},
    {"components: add", add_components, 1000, false},
    {"components: read by index", index_components, 1000, false},
    {"components: destroy", destroy_components, 1000, false},
    {"components: destroy their actor", destroy_with_components, 1000, false},
    {"views: join", join_full_view, 2000, false},
    {"views: join together, each pair", join_together, 20, false},
    {"views: hide", hide, 2000, false},
    {"views: leave range", move_away, 2000, false},
    {"views: idle", idle_view, 2000, false},
    {"views: verify one of them", verify_among, 2000, false},
    {"maps: put", map_put, 10000, false},
    {"maps: remove from the middle", map_remove_middle, 10000, false},
    {"maps: read after removals", map_read_after_removals, 10000, false},
    {"writes: change an item", change_item_case, 10000, true},
    {"writes: append", append_item_case, 10000, true},
    {"writes: shift a queue", shift_queue_case, 10000, true},
    {"writes: insert at one place", insert_in_middle_case, 10000, true},
    {"writes: replace a map's entry", replace_entry_case, 10000, true},
    {"writes: change a string", change_word_case, 2000, true},
    {"writes: append a reference", append_reference_case, 2000, true},
    {"large values: a string", send_large_text, 1 << 20, false},
    {"large values: an array", send_large_array, 1 << 18, false},
    {"large values: to many clients", send_to_clients, 5, false},
    {"large values: many at once", send_many_large, 1000, false},
    {"large values: cancel many", cancel_many_large, 1000, false},
};

typedef struct unit_cost {
    double ns, bytes;
} unit_cost;

/* The least of a few runs. */
static unit_cost measure(const growth_case *it, uint32_t n) {
    unit_cost best = {INFINITY, 0};
    for (int run = 0; run < REPEATS; run++) {
        dice = (tr_random){1};
        objects.count = 0;
        rig_open(&bench);
        double units = it->run(n);
        best.ns = fmin(best.ns, (double)rig_server_ns(&bench) / units / (it->is_write ? n : 1));
        best.bytes = (double)bench.sent_bytes / units;
        rig_close(&bench);
    }
    return best;
}

int main(int argc, char **argv) {
    for (size_t i = 0; i < TR_COUNT(CASES); i++) {
        const growth_case *it = &CASES[i];
        if (argc > 1 && !strstr(it->name, argv[1])) continue;
        unit_cost small = measure(it, it->n), large = measure(it, 10 * it->n);
        if (argc > 1) {
            printf("%-38s %8u %10.2f %10.2f ns %5.1f", it->name, it->n, small.ns, large.ns, large.ns / small.ns);
            printf(it->is_write ? " %8.0f %8.0f bytes\n" : "\n", small.bytes, large.bytes);
        } else {
            printf("%s\"%s\":%.2f", i ? "," : "{", it->name, large.ns / small.ns);
            if (it->is_write) printf(",\"%s, bytes\":%.2f", it->name, large.bytes / small.bytes);
        }
    }
    if (argc == 1) printf("}\n");
    tr_vector_free(&objects);
    return 0;
}

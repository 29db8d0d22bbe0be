/* What shapes cost. With --measure it prints times, which no test depends on. */
#include <malloc.h>
#include <time.h>

#include "server/world/collision/collision.h"
#include "tests/server/world/collision/collision_fixture.h"

enum { RESTING = 50000, WALKERS = 1000, FIELD_M = 1000 };

static tr_vec3 anywhere(tr_random *random, float z) {
    double x = tr_random_between(random, 0, FIELD_M), y = tr_random_between(random, 0, FIELD_M);
    return (tr_vec3){(float)x, (float)y, z};
}

static void scatter_crates(fixture *f, int count) {
    tr_random random = {1};
    for (int i = 0; i < count; i++) {
        const tr_actor *crate = TR_SPAWN(tr_actor, f->world, .location = anywhere(&random, 0.5f), .rotation.yaw = i);
        add_box(crate, (tr_vec3){0.5f, 0.5f, 0.5f})->response = i % 100 ? TR_RESPONSE_BLOCK : TR_RESPONSE_OVERLAP;
    }
    fixture_run(f, 2);
}

static void scatter_walkers(fixture *f, const tr_class *cls, int count) {
    tr_random random = {2};
    for (int i = 0; i < count; i++) TR_SPAWN_CLASS(cls, f->world, .location = anywhere(&random, 0));
}

static void walk_in_circles(fixture *f, int ticks) {
    for (int tick = 0; tick < ticks; tick++) {
        tr_vec3 direction = tr_rotation_forward((tr_rotation){.yaw = 3.0f * (float)(f->tick % 120)});
        TR_EACH(tr_pawn, pawn, f->world) tr_pawn_add_movement_input(pawn, direction, 1);
        fixture_run(f, 1);
    }
}

FIXTURE_TEST(shapes_at_rest_are_in_no_list_that_a_tick_reads) {
    scatter_crates(f, RESTING);
    const tr_collision *collision = f->world->collision;
    assert_int_equal(collision->scene.slots.count, RESTING);
    assert_int_equal(tr_world_get_stats(f->world).ticking, 0);
    assert_int_equal(collision->overlaps.dirty.count + collision->unsent.count + collision->moving.count, 0);
    const tr_tree *tree = &collision->scene.layers[TR_CHANNEL_STATIC].tree;
    assert_in_range(tree->nodes.items[tree->root].height, 16, 29);
}

FIXTURE_TEST(a_search_enters_no_tree_of_a_channel_that_it_excludes_or_that_ignores_it) {
    scatter_crates(f, 10);
    scatter_walkers(f, TR_CLASS(tr_character), 10);
    tr_shape_component *smoke = add_sphere(TR_SPAWN(tr_actor, f->world, .owner = NULL), 1, TR_RESPONSE_IGNORE);
    const tr_scene *scene = &f->world->collision->scene;
    tr_probe probe = {.posed = tr_posed_shape_upright(tr_shape_sphere(2 * FIELD_M), (tr_vec3){0, 0, 0}),
                      .filter = {TR_CHANNEL_VISIBILITY, ~TR_CHANNEL_BIT(TR_CHANNEL_PAWN), 0}};
    tr_scene_search search;
    tr_scene_search_begin(&search, scene, &probe, 0, (tr_vec3){0, 0, 0});
    int found = 0;
    for (const tr_collider *collider; tr_scene_search_next(&search, &collider);) found++;
    assert_int_equal(found, 10);
    assert_ptr_equal(search.query.nodes, scene->layers[TR_CHANNEL_STATIC].tree.nodes.items);

    TR_EDIT(tr_shape_component, smoke)->channel = TR_CHANNEL_DYNAMIC;
    tr_shape_component_set_response(smoke, TR_CHANNEL_VISIBILITY, TR_RESPONSE_BLOCK);
    assert_true(tr_world_line_trace(f->world, (tr_vec3){0, 0, 5}, (tr_vec3){0, 0, 0.5f}, NULL, NULL));
    assert_false(scene->occupied & TR_CHANNEL_BIT(TR_CHANNEL_BODY));
}

FIXTURE_TEST(walking_among_shapes_leaves_memory_flat) {
    scatter_crates(f, 5000);
    scatter_walkers(f, TR_CLASS(tr_character), 100);
    walk_in_circles(f, 240);
    size_t before = mallinfo2().uordblks;
    walk_in_circles(f, 480);
    assert_in_range(mallinfo2().uordblks, 0, before + 1024);
}

static double cpu_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static double tick_us(const tr_class *walker, int crates) {
    void *state;
    fixture_open(&state);
    scatter_crates(state, crates);
    if (walker) scatter_walkers(state, walker, WALKERS);
    int ticks = walker ? 240 : 10000;
    walk_in_circles(state, ticks / 4);
    double start = cpu_us();
    walk_in_circles(state, ticks);
    double each = (cpu_us() - start) / ticks;
    fixture_close(&state);
    return each;
}

static double trace_us(void) {
    enum { TRACES = 50000 };
    void *state;
    fixture_open(&state);
    scatter_crates(state, RESTING);
    tr_random random = {3};
    double start = cpu_us();
    for (int i = 0; i < TRACES; i++) {
        tr_vec3 from = anywhere(&random, 0.5f), way = tr_vec3_scale(tr_rotation_forward((tr_rotation){.yaw = i}), 50);
        tr_world_line_trace(((fixture *)state)->world, from, tr_vec3_add(from, way), NULL, NULL);
    }
    double each = (cpu_us() - start) / TRACES;
    fixture_close(&state);
    return each;
}

typedef enum land { GROUND_PLANE, ONE_BOX, HEIGHT_FIELD, TRIANGLES } land;

static void add_land(fixture *f, land kind) {
    const tr_actor *actor = TR_SPAWN(tr_actor, f->world, .owner = NULL);
    if (kind == ONE_BOX) add_box(actor, (tr_vec3){125, 125, 4});
    if (kind < HEIGHT_FIELD) return;
    tr_mesh *hills = make_hills(501);
    tr_mesh *loose = tr_mesh_create(hills->vertices, hills->vertex_count, hills->indices, hills->triangle_count, NULL);
    add_mesh(actor, kind == TRIANGLES ? loose : hills);
    tr_mesh_release(hills);
    tr_mesh_release(loose);
}

static fixture *open_with_walkers(land kind) {
    fixture *f = fixture_create(FIXTURE_HZ, 0, NULL);
    add_land(f, kind);
    tr_random random = {4};
    for (int i = 0; i < 200; i++) {
        double x = tr_random_between(&random, -90, 90), y = tr_random_between(&random, -90, 90);
        TR_SPAWN(tr_character, f->world, .location = {(float)x, (float)y, 9});
    }
    walk_in_circles(f, 60);
    return f;
}

static double walk_on_us(land kind) {
    fixture *f = open_with_walkers(kind);
    double start = cpu_us();
    walk_in_circles(f, 480);
    double each = (cpu_us() - start) / 480;
    fixture_destroy(f);
    return each;
}

/* They start in one spot, and each keeps turning by a random amount. */
static double crowd_us(void) {
    enum { TICKS = 300 };
    fixture *f = fixture_create(FIXTURE_HZ, 0, NULL);
    tr_random random = {5};
    float headings[WALKERS];
    for (int i = 0; i < WALKERS; i++) headings[i] = (float)tr_random_between(&random, 0, 360);
    double start = cpu_us();
    for (int tick = 0, spawned = 0; tick < TICKS; tick++) {
        for (; spawned < TR_MIN(13 * tick, WALKERS); spawned++) TR_SPAWN(tr_character, f->world, .owner = NULL);
        float *heading = headings;
        TR_EACH(tr_pawn, pawn, f->world) {
            *heading += (float)tr_random_between(&random, -6, 6);
            tr_pawn_add_movement_input(pawn, tr_rotation_forward((tr_rotation){.yaw = *heading++}), 1);
        }
        fixture_run(f, 1);
    }
    double each = (cpu_us() - start) / TICKS;
    fixture_destroy(f);
    return each;
}

/* Across a room with one wall, for the level alone. */
static double trace_past_us(int pawns) {
    enum { TRACES = 200000 };
    fixture *f = fixture_create(FIXTURE_HZ, 0, NULL);
    spawn_wall(f, (tr_vec3){0, 0, 1}, (tr_vec3){0.2f, 3, 1});
    tr_random random = {6};
    tr_vec3 places[200];
    for (int i = 0; i < 200; i++) {
        places[i] = tr_vec3_sub(tr_vec3_scale(anywhere(&random, 0), 0.04f), (tr_vec3){20, 20, -1.6f});
        if (i < pawns) TR_SPAWN(tr_character, f->world, .location = {places[i].x, places[i].y, 0});
    }
    const tr_query *query = TR_QUERY(.channel = TR_CHANNEL_VISIBILITY, .only = TR_CHANNEL_BIT(TR_CHANNEL_STATIC));
    double start = cpu_us();
    for (int i = 0; i < TRACES; i++) tr_world_line_trace(f->world, places[i % 200], places[i / 200 % 200], query, NULL);
    double each = (cpu_us() - start) / TRACES;
    fixture_destroy(f);
    return each;
}

static double load_hills_us(uint32_t samples) {
    double start = cpu_us();
    tr_mesh_release(make_hills(samples));
    return cpu_us() - start;
}

static int measure(void) {
    print_message("a tick, empty                            %8.2f us\n", tick_us(NULL, 0));
    print_message("a tick, 50,000 boxes at rest             %8.2f us\n", tick_us(NULL, RESTING));
    print_message("a tick, 1,000 default pawns in the open  %8.2f us\n", tick_us(TR_CLASS(tr_default_pawn), 0));
    print_message("a tick, 1,000 characters among the boxes %8.2f us\n", tick_us(TR_CLASS(tr_character), RESTING));
    print_message("a trace of 50 m among the boxes          %8.2f us\n", trace_us());
    print_message("a trace for the level, with no pawns     %8.2f us\n", trace_past_us(0));
    print_message("the same among 200                       %8.2f us\n", trace_past_us(200));
    print_message("a tick, 1,000 characters from one spot   %8.2f us\n", crowd_us());
    print_message("a tick, 200 characters on the ground     %8.2f us\n", walk_on_us(GROUND_PLANE));
    print_message("the same on one box                      %8.2f us\n", walk_on_us(ONE_BOX));
    print_message("on a height field of 500,000 triangles   %8.2f us\n", walk_on_us(HEIGHT_FIELD));
    print_message("on a mesh of the same triangles          %8.2f us\n", walk_on_us(TRIANGLES));
    print_message("making 50,000 triangles                  %8.0f us\n", load_hills_us(159));
    print_message("making 500,000 triangles                 %8.0f us\n", load_hills_us(501));
    return 0;
}

int main(int argc, char **argv) {
    if (argc > 1 && !strcmp(argv[1], "--measure")) return measure();
    const struct CMUnitTest tests[] = {
        fixture_test(shapes_at_rest_are_in_no_list_that_a_tick_reads),
        fixture_test(a_search_enters_no_tree_of_a_channel_that_it_excludes_or_that_ignores_it),
        fixture_test(walking_among_shapes_leaves_memory_flat),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include <stdlib.h>
#include <unistd.h>

#include "server/host/settings/settings.h"
#include "tests/support/unit.h"

#define WORDS(...) ((char *[]){__VA_ARGS__, NULL})

static tr_settings settings;
static tr_error error;
static char path[] = "/tmp/troupe-settings-XXXXXX";

static tr_status load(const char *file_text, char **variables, char **flags) {
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(file_text, file);
    fclose(file);
    char *argv[32] = {"trouped", "--config", path}, *none[] = {NULL};
    tr_invocation invocation = {.argc = 3, .argv = argv, .environment = variables ? variables : none};
    while (flags && *flags) argv[invocation.argc++] = *flags++;
    return tr_settings_load(&settings, &invocation, &error);
}

static void expect_error(const char *file_text, char **variables, char **flags, const char *words) {
    assert_int_not_equal(load(file_text, variables, flags), TR_OK);
    assert_contains(error.message, words);
}

TEST(the_defaults_are_the_promised_ones) {
    assert_int_equal(load("", NULL, NULL), TR_OK);
    assert_string_equal(tr_address_format(&settings.net.listen).text, "127.0.0.1:7777");
    assert_string_equal(tr_address_format(&settings.admin.listen).text, "127.0.0.1:7780");
    assert_string_equal(settings.server.data, "troupe-data");
    assert_int_equal(settings.server.tick_rate, 30);
    assert_int_equal(settings.server.max_clients, 1024);
    assert_int_equal(settings.net.rate_max, 100000);
    assert_int_equal(settings.net.rate_min, 32000);
    assert_int_equal(settings.net.protocol_id, TR_PROTOCOL_ID_DEFAULT);
}

TEST(flags_win_over_variables_and_variables_over_the_file) {
    const char *file = "[server]\ntick_rate = 10\nthreads = 2\nmax_clients = 3\n[game]\nScore = 1\n";
    char **variables = WORDS("TROUPE_TICK_RATE=20", "TROUPE_SERVER_THREADS=5", "TROUPE_GAME_SCORE=2", "TROUPE_DATA=");
    assert_int_equal(load(file, variables, WORDS("--tick-rate=60", "--check-writes", "--set", "net.timeout=4")), TR_OK);
    assert_int_equal(settings.server.tick_rate, 60);
    assert_int_equal(settings.server.threads, 5);
    assert_int_equal(settings.server.max_clients, 3);
    assert_int_equal(settings.net.timeout, 4);
    assert_true(settings.server.check_writes);
    assert_int_equal(settings.game.count, 1);
    assert_string_equal(settings.game.items[0].value, "2");
}

TEST(a_file_as_people_write_it_reads_like_a_clean_one) {
    static tr_settings clean;
    assert_int_equal(load("[server]\ntick_rate=60\nlevel=a # b.json\n[log]\nlevel=debug\n", NULL,
                          WORDS("--level", "/tmp/a #b.json", "--admin", "off")),
                     TR_OK);
    clean = settings;
    assert_int_equal(
        load("\xef\xbb\xbf# Notes\r\n[ Server ]\r\n\tTick-Rate =\u00a060  # fast\r\n  level = \"a #b.json\"\r\n\r\n"
             "[admin]\rlisten: OFF ; unused\r[LOG]\nlevel = Debug",
             NULL, NULL),
        TR_OK);
    assert_memory_equal(&settings, &clean, sizeof clean);
}

TEST(a_mistake_names_its_place_its_bounds_and_a_near_miss) {
    expect_error("\n[server]\ntick_rate = 500\n", NULL, NULL, ":3: server.tick_rate is \"500\"; expected 1 to 240");
    expect_error("[server]\ntick_rat = 5\n", NULL, NULL,
                 ":2: there is no setting server.tick_rat; did you mean server.tick_rate?");
    expect_error("[server]\nlisten = 1\n", NULL, NULL, "did you mean net.listen?");
    expect_error("[server]\nthreads = 1\nthreads = 2\n", NULL, NULL, ":3: server.threads was already set on line 2");
    expect_error("[server]\nthreads\nnone = 1\n", NULL, NULL, ":2: expected [section] or key = value");
    expect_error(
        "", WORDS("TROUPE_LOG_LEVEL=debgu"), NULL,
        "TROUPE_LOG_LEVEL: log.level is \"debgu\"; expected debug, info, warning or error; did you mean debug?");
    expect_error("", WORDS("TROUPE_TICKRATE=5"), NULL,
                 "TROUPE_TICKRATE: no such setting; did you mean TROUPE_TICK_RATE?");
    expect_error("", NULL, WORDS("--set", "goal=3"), "a game mode's property is game.goal");
    expect_error("", NULL, WORDS("--threds", "2"), "did you mean --threads?");
    expect_error("", NULL, WORDS("--threads", "-1"), "--threads: server.threads is \"-1\"");
    expect_error("", NULL, WORDS("--threads", "--check"), "--threads needs a value");
    expect_error("", NULL, WORDS("--set", "server.worlds=a, ../b"), "\"../b\" is not a world's name");
    expect_error("", NULL, WORDS("--set", "server.worlds=a,b,a"), "\"a\" is named twice");
    expect_error("", NULL, WORDS("--public-address", "0.0.0.0:7"), "players cannot dial 0.0.0.0:7");
}

TEST(other_programs_variables_are_left_alone) {
    assert_int_equal(
        load("", WORDS("TROUPE_BUILD=build", "TROUPE_ADMIN_PORT=tcp://10.0.0.1:7780", "TROUPE_GAME_SERVICE_HOST=x"),
             NULL),
        TR_OK);
    assert_int_equal(settings.game.count, 0);
    assert_int_equal(load("", WORDS("TROUPE_HOME=/opt/troupe", "TROUPE_PATH=/opt/troupe/bin"), NULL), TR_OK);
}

TEST(a_long_line_is_read_whole_or_refused) {
    char file[5100];
    snprintf(file, sizeof file, "[server]\nlevel = /%01000d\n", 7);
    assert_int_equal(load(file, NULL, NULL), TR_OK);
    assert_int_equal(strlen(settings.server.level), 1001);
    snprintf(file, sizeof file, "[server]\nlevel = /%05000d\n", 7);
    expect_error(file, NULL, NULL, ":2: the line is longer than");
}

TEST(the_worlds_are_walked_in_order_however_they_are_spaced) {
    static const tr_settings spaced = {.server.worlds = " main,, yard\tcave, "};
    static const char *const names[] = {"main", "yard", "cave"};
    tr_world_cursor world = {0};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        assert_true(tr_settings_next_world(&spaced, &world));
        assert_string_equal(world.name, names[i]);
    }
    assert_false(tr_settings_next_world(&spaced, &world));
}

static const char *game_value(const char *line) {
    char file[200];
    snprintf(file, sizeof file, "[game]\n%s\n", line);
    if (load(file, NULL, NULL) != TR_OK) fail_msg("%s", error.message);
    return settings.game.items[0].value;
}

TEST(a_value_is_whole_or_refused) {
    assert_string_equal(game_value("motd = \"Fun ; games #1\" ; shown at login"), "Fun ; games #1");
    assert_string_equal(game_value("names = (\"a ; b\", c) # two"), "(\"a ; b\", c)");
    assert_string_equal(game_value("motd = \"say \\\"hi\\\" twice\""), "\"say \\\"hi\\\" twice\"");
    assert_string_equal(game_value("motd = 'Tis C# # really"), "'Tis C#");
    assert_string_equal(game_value("tint = #FF8800"), "#FF8800");
    assert_string_equal(game_value("gold = 5 #a lot"), "5");
    assert_contains(settings.game.items[0].place, ":2");
    expect_error("[game]\nmotd = Server #1 in Europe\n", NULL, NULL,
                 ":2: game.motd: \"#1 in Europe\" could be a comment");
    expect_error("[server]\nmax_clients = 1.000\n", NULL, NULL, ":2: server.max_clients is \"1.000\"");
    expect_error("[game]\nmotd = caf\xe9\n", NULL, NULL, "line 2 is not UTF-8");
}

TEST(a_games_variable_is_not_taken_for_one_of_kubernetes) {
    char **variables =
        WORDS("TROUPE_GAME_PORTALS=5", "TROUPE_GAME_PORT=udp://10.0.0.1:7777", "TROUPE_GAME_HOME_PORT=Oslo",
              "TROUPE_GAME_PORT_7777_UDP_ADDR=10.0.0.1", "TROUPE_GAME_SERVICE_FEE=2");
    assert_int_equal(load("", variables, NULL), TR_OK);
    assert_int_equal(settings.game.count, 3);
    assert_string_equal(settings.game.items[0].key, "portals");
}

int main(void) {
    close(mkstemp(path));
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_defaults_are_the_promised_ones),
        cmocka_unit_test(flags_win_over_variables_and_variables_over_the_file),
        cmocka_unit_test(a_file_as_people_write_it_reads_like_a_clean_one),
        cmocka_unit_test(a_mistake_names_its_place_its_bounds_and_a_near_miss),
        cmocka_unit_test(other_programs_variables_are_left_alone),
        cmocka_unit_test(a_long_line_is_read_whole_or_refused),
        cmocka_unit_test(the_worlds_are_walked_in_order_however_they_are_spaced),
        cmocka_unit_test(a_value_is_whole_or_refused),
        cmocka_unit_test(a_games_variable_is_not_taken_for_one_of_kubernetes),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    unlink(path);
    return failures;
}

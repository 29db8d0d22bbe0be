#include <jansson.h>
#include <stdio.h>

#include "server/host/log.h"
#include "tests/support/unit.h"

typedef struct capture {
    FILE *file;
    tr_log *log;
    char text[16384];
} capture;

static void begin(capture *out, tr_log_format format) {
    out->file = tmpfile();
    assert_non_null(out->file);
    out->log = tr_log_open(fileno(out->file));
    tr_log_configure(out->log, TR_LOG_INFO, format);
}

static unsigned finish(capture *out) {
    tr_log_close(out->log);
    assert_int_equal(fseek(out->file, 0, SEEK_SET), 0);
    out->text[fread(out->text, 1, sizeof out->text - 1, out->file)] = '\0';
    fclose(out->file);
    unsigned lines = 0;
    for (const char *at = out->text; *at; at++) lines += *at == '\n';
    return lines;
}

TEST(a_players_text_stays_text_on_one_line) {
    for (tr_log_format format = TR_LOG_TEXT; format <= TR_LOG_JSON; format++) {
        capture out;
        begin(&out, format);
        tr_log_entry entry = {.level = TR_LOG_WARNING, .world = "main", .has_client = true, .client_id = UINT64_MAX};
        tr_log_write(out.log, entry, "%s", "é\n\033[2J\"\\\xff\xc2\x9b\xe2\x80\xae\xe2\x80\xa8\xe2\x81\xa6!");
        tr_log_say(out.log, TR_LOG_DEBUG, "below the level");
        assert_int_equal(finish(&out), 1);
        if (format == TR_LOG_TEXT) {
            assert_contains(
                out.text,
                "Z warning [main] client 18446744073709551615: é  [2J\"\\\ufffd\\u009b\\u202e\\u2028\\u2066!\n");
            continue;
        }
        json_t *line = json_loads(out.text, 0, NULL);
        assert_non_null(line);
        assert_string_equal(json_string_value(json_object_get(line, "message")),
                            "é  [2J\"\\\ufffd\\u009b\\u202e\\u2028\\u2066!");
        assert_string_equal(json_string_value(json_object_get(line, "client")), "18446744073709551615");
        json_decref(line);
    }
}

TEST(a_flood_on_one_topic_is_limited_and_hides_no_other) {
    capture out;
    begin(&out, TR_LOG_TEXT);
    unsigned attempts = 0;
    for (; tr_log_dropped(out.log) < 1000; attempts++) {
        tr_log_write(out.log, (tr_log_entry){.level = TR_LOG_INFO, .topic = TR_TOPIC_CLIENTS}, "flood");
    }
    tr_log_write(out.log, (tr_log_entry){.level = TR_LOG_INFO, .topic = TR_TOPIC_GAME}, "still heard");
    assert_int_equal(finish(&out), attempts - 1000 + 1);
    assert_true(attempts >= 1000 + TR_LOG_LIMITED_PER_S);
    assert_contains(out.text, "still heard");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_players_text_stays_text_on_one_line),
        cmocka_unit_test(a_flood_on_one_topic_is_limited_and_hides_no_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

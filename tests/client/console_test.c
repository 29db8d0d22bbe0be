#include "base/console.h"

#include "tests/support/unit.h"

static void assert_shown_as(const char *text, const char *expected) {
    tr_string shown = {0};
    tr_append_inert(&shown, text, strlen(text));
    assert_string_equal(tr_string_text(&shown), expected);
    tr_string_free(&shown);
}

TEST(ordinary_text_is_unchanged) {
    assert_shown_as("", "");
    assert_shown_as("Zoë says 你好 🎈 \\ \"", "Zoë says 你好 🎈 \\ \"");
}

TEST(controls_are_spelt_out) {
    assert_shown_as("\033[2J\r\n\a\x7f", "\\u001b[2J\\u000d\\u000a\\u0007\\u007f");
    assert_shown_as("a\xc2\x9bm", "a\\u009bm");
}

TEST(changes_of_direction_are_spelt_out) {
    const char reversed[] = {'a', '\xe2', '\x80', '\xae', 'z', 0};
    assert_shown_as(reversed, "a\\u202ez");
}

TEST(stray_bytes_are_replaced) {
    assert_shown_as("\x9bm", "\xef\xbf\xbdm");
    assert_shown_as("\xc0\x9b", "\xef\xbf\xbd\xef\xbf\xbd");
    assert_shown_as("x\xe4", "x\xef\xbf\xbd");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ordinary_text_is_unchanged),
        cmocka_unit_test(controls_are_spelt_out),
        cmocka_unit_test(changes_of_direction_are_spelt_out),
        cmocka_unit_test(stray_bytes_are_replaced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

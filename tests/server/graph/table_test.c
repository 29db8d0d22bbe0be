/* Data tables, as people and spreadsheets save them. */
#include "fixture.h"

#define WITH_TABLE(file, row_name)                                                                                   \
    CLASS("'structs': {'Weapon': {'damage': {'type': 'float', 'Range': [0, 5000]}, 'shots_left': {'type': 'int32', " \
          "'Default': 6}, 'heavy': 'bool', 'note': 'string'}}, 'tables': {'Weapons': {'file': '" file                \
          "', 'row': 'Weapon'}}, " RUN("'then': '@row', 'nodes': {'row': {'node': 'Get Data Table Row', 'Table': "   \
                                       "'Weapons', 'Row Name': '" row_name                                           \
                                       "', 'Then': " SAY("'@row.Out Row'") ", 'Row Not Found': " SAY("'none'") "}}"))

static const char axe[] = "(damage=12.5, shots_left=6, heavy=true, note=\"a, \\\"b\\\"\")";

static void reads(const char *csv) {
    the.table = csv;
    fixture_load(WITH_TABLE("rows.csv", "axe"));
    assert_string_equal(fixture_run(0), axe);
}

static void refuses(const char *csv, const char *cause) {
    the.table = csv;
    fixture_refuses(WITH_TABLE("rows.csv", "axe"), cause);
    assert_contains(the.error.message, "test.graph.json: table \"Weapons\": rows.csv");
}

TEST(a_row_has_its_tables_type_or_is_not_found) {
    the.table = "{\"axe\": {\"damage\": 12.5, \"heavy\": true, \"note\": \"a, \\\"b\\\"\"}}";
    fixture_load(WITH_TABLE("rows.json", "axe"));
    assert_string_equal(fixture_run(0), axe);
    the.table = "[{\"Name\": \"axe\", \"damage\": 12.5, \"heavy\": true, \"note\": \"a, \\\"b\\\"\"}]";
    fixture_load(WITH_TABLE("rows.json", "axe"));
    assert_string_equal(fixture_run(0), axe);
    fixture_load(WITH_TABLE("rows.json", "bow"));
    assert_string_equal(fixture_run(0), "none");
    fixture_refuses(WITH_TABLE("row.json", "axe"), "did you mean rows.json?");
}

TEST(spreadsheets_of_any_country_read_alike) {
    reads("name,damage,heavy,note\nbow,1,false,\naxe,12.5,true,\"a, \"\"b\"\"\"");
    reads("\xef\xbb\xbf---,Damage,Shots Left,Heavy,Note,,\r\n,,,,,,\r\naxe,12.5,,TRUE,\"a, \"\"b\"\"\",,\r\n\r\n");
    reads("Name;damage;# remarks;heavy;note\raxe;12,5;too strong?;1;\"a, \"\"b\"\"\"\r");
    reads("sep=;\nName;damage;heavy;note\naxe;1,25E+1;True;a, \"b\"\n");
    reads("damage\tname\theavy\tnote\n 12.50\xc2\xa0\taxe \ttrue\ta, \"b\"\n");
    reads("\"name\", \"damage\", \"heavy\", \"note\"\n\"axe\", \"12,5\", \"true\", \"a, \"\"b\"\"\"\n");
}

TEST(what_could_be_misread_is_refused_with_its_line) {
    refuses("name;damage\naxe;1,250\n", "line 2: column damage: '1,250' could be read in two ways");
    refuses("name;shots_left\naxe;1.000\n", "two ways");
    refuses("name;damage\naxe;1.250\nbow;2,5\n", "line 3 has a decimal comma, so the point in line 2");
    refuses("name,damage\naxe,12,5\n", "line 2: column 3 has a value but no heading");
    refuses("name,damage\naxe,50%\n", "expected a number");
    refuses("name,damage\naxe,-1\n", "line 2: column damage");
    refuses("name,damge\naxe,1\n", "did you mean damage?");
    refuses("Weapons of 2024,,\nname,damage\n", "the first row must be the header");
    refuses("name,damage,Damage\n", "two columns are damage");
    refuses("name,note\naxe,\"two\nlines\"\naxe,\n", "line 4: two rows are named 'axe'");
    refuses("name,note\n,x\n", "a row has no name");
    refuses("name,note\naxe,\"open\n", "never closed");
    refuses("name,note\naxe,caf\xe9\n", "CSV UTF-8");
    refuses("", "empty");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        fixture_test(a_row_has_its_tables_type_or_is_not_found),
        fixture_test(spreadsheets_of_any_country_read_alike),
        fixture_test(what_could_be_misread_is_refused_with_its_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

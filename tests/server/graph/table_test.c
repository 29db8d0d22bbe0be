/* Data tables, as people and spreadsheets save them. */
#include <troupe/serialize.h>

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
    refuses("name,shots_left\naxe,100%\n", "expected int32");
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

/* The table of that declaration, in its text form, or the refusal. */
static const char *read_as(const char *members, const char *file, const char *more, const char *content) {
    char graph[1000];
    snprintf(graph, sizeof graph, CLASS("'structs': {'Row': {%s}}, 'tables': {'T': {'file': '%s', 'row': 'Row'%s}}"),
             members, file, more);
    the.table = content;
    if (!fixture_try(graph)) return the.error.message;
    const tr_table *table = tr_graph_set_table_at(the.set, 0);
    tr_value_to_text(table->type, &table->rows, NULL, &the.log);
    return tr_string_text(&the.log);
}

static const char *cell_as(const char *type, const char *sheet) {
    char members[100];
    snprintf(members, sizeof members, "'v': '%s'", type);
    return read_as(members, "rows.csv", "", sheet);
}

TEST(a_sheets_other_numbers_say_what_a_comma_or_point_means) {
    assert_contains(cell_as("float", "name;v\na;1,125\nb;0,5\n"), "(\"a\", (v=1.125))");
    assert_contains(cell_as("float", "name;v\na;1.125\nb;0.5\n"), "(\"a\", (v=1.125))");
    assert_contains(cell_as("float", "name,v\na,1.125\n"), "(v=1.125)");
    assert_contains(cell_as("float", "name;v\na;1.250\nb;980\n"),
                    "line 2: column v: \"1.250\" could be read in two ways");
    assert_contains(cell_as("float", "name;v\na;1.250,5\n"), "(v=1250.5)");
    assert_contains(cell_as("int32", "name;v\na;1\u00a0250\nb;\u22121.000.000\n"), "(v=1250)), (\"b\", (v=-1000000)");
    assert_contains(read_as("'v': 'int32', 'w': 'float'", "rows.csv", "", "name;v;w\na;1.250;0,5\n"),
                    "(v=1250, w=0.5)");
    assert_contains(cell_as("int32", "name,v\na,1\nb,2\nTotal,3\n"), "line 4: \"Total\" adds up");
    assert_contains(cell_as("int32", "name;v\na;1.000.00\n"), "expected a number");
    assert_contains(cell_as("array<float>", "name;v\na;(0,5, 2,5)\n"), "two ways");
    assert_contains(cell_as("array<float>", "name,v\na,\"(0,5, 2,5)\"\n"), "two ways");
    assert_contains(cell_as("array<float>", "name;v\na;(0,5)\n"), "two ways");
    assert_contains(cell_as("tr_vec3", "name;v\na;(1,2,3)\n"), "(x=1, y=2, z=3)");
}

TEST(everyday_spellings_are_read_in_sheets_and_json) {
    assert_contains(cell_as("bool", "name,v\na,Yes\n"), "(v=true)");
    assert_contains(cell_as("float", "name;v\na;12,5 %\n"), "(v=0.125)");
    assert_contains(cell_as("tr_color", "name,v\na,#FF8800\n"), "(r=255, g=136, b=0, a=255)");
    assert_contains(cell_as("string", "name;\"# a, b, c\";v\na;x;5\" nail\n"), "(v=\"5\\\" nail\")");
    assert_contains(
        read_as("'p': 'float', 'c': 'tr_color'", "rows.json", "", "{\"a\": {\"p\": \"15%\", \"c\": \"#00000080\"}}"),
        "(p=0.15, c=(r=0, g=0, b=0, a=128))");
    assert_contains(
        read_as("'size': {'type': 'tr_vec3', 'Default': [1, 2, 3]}", "rows.csv", "", "name,size\na,(x=8)\n"),
        "(x=8, y=2, z=3)");
}

TEST(unreals_exports_are_read) {
    const char *members = "'name': 'text', 'size': 'tr_vec3'";
    const char *expected = "((\"030101\", (name=\"Oak log\", size=(x=1, y=2.5, z=3))))";
    assert_string_equal(read_as(members, "rows.csv", "",
                                "---,Name,Size\n030101,\"NSLOCTEXT(\"\"\"\", \"\"K1\"\", \"\"Oak "
                                "log\"\")\",\"(X=1.000000,Y=2.500000,Z=3.000000)\"\n"),
                        expected);
    assert_string_equal(
        read_as(members, "rows.json", "",
                "[{\"Name\": \"030101\", \"name\": \"Oak log\", \"Size\": {\"X\": 1, \"Y\": 2.5, \"Z\": 3}}]"),
        expected);
}

TEST(the_column_that_names_the_rows_is_never_guessed) {
    const char *item = "'id': 'string', 'name': 'string'", *sheet = "id,Name\nsword_01,Iron Sword\n";
    assert_contains(read_as(item, "rows.csv", "", sheet), "either id or Name could name the rows");
    assert_contains(read_as(item, "rows.csv", ", 'key': 'id'", sheet), "((\"sword_01\", ");
    assert_contains(read_as("'name': 'string'", "rows.csv", "", sheet), "((\"sword_01\", (name=\"Iron Sword\")))");
    assert_contains(read_as("'price': 'int32', 'label': 'string'", "rows.csv", "", "prise,label\n5,x\n"),
                    "did you mean price?");
    assert_contains(cell_as("int32", "axe,5\nbow,7\n"), "there is no header row");
    assert_contains(cell_as("string", "name\tv\na\t\"Halt\nb\tor else\"\n"), "line 2: the quote that opens column 2");
}

TEST(a_table_may_name_its_encoding) {
    assert_contains(read_as("'v': 'string'", "rows.csv", ", 'encoding': 'windows-1252'", "name,v\na,caf\xe9\n"),
                    "caf\u00e9");
    assert_contains(read_as("'v': 'string'", "rows.csv", ", 'encoding': 'klingon'", "name,v\n"), "unknown encoding");
}

TEST(a_null_default_is_no_default) {
    assert_contains(read_as("'v': {'type': 'string', 'Default': null}", "rows.csv", "", "name,v\na,\n"), "(v=\"\")");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        fixture_test(a_row_has_its_tables_type_or_is_not_found),
        fixture_test(spreadsheets_of_any_country_read_alike),
        fixture_test(what_could_be_misread_is_refused_with_its_line),
        fixture_test(a_sheets_other_numbers_say_what_a_comma_or_point_means),
        fixture_test(everyday_spellings_are_read_in_sheets_and_json),
        fixture_test(unreals_exports_are_read),
        fixture_test(the_column_that_names_the_rows_is_never_guessed),
        fixture_test(a_table_may_name_its_encoding),
        fixture_test(a_null_default_is_no_default),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

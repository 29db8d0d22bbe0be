/* What troupe-gen accepts and refuses, and what it says. */
#include "reflect/gen/analysis.h"
#include "reflect/gen/emit.h"
#include "reflect/gen/headers.h"
#include "tests/support/unit.h"

static const char prelude[] =
    "TCLASS() typedef struct tr_object { int x; } tr_object;\n"
    "TENUM() typedef enum Lock { LOCK_NONE, LOCK_CODE } Lock;\n"
    "TSTRUCT() typedef struct Score { TPROPERTY() int32_t value; } Score;\n"
    "TCLASS() typedef struct Actor { tr_object base; TPROPERTY() float net_priority; } Actor;\n"
    "TFUNCTION(BlueprintNativeEvent) void Actor_Tick(Actor *self, float delta_s);\n"
    "TFUNCTION() void Actor_Kill(Actor *self);\n"
    "TCLASS() typedef struct Door { Actor base; } Door;\n";

static void read_headers(gen_run *run, void *text) {
    gen_read_macros(run, "#define GIVEN 1\n#undef WITHHELD\n");
    gen_list_text(run, "engine.h", prelude, strlen(prelude));
    gen_list_text(run, "game.h", text, strlen(text));
}

/* The messages and then, if there was no error, the generated code. The caller frees it. */
static char *generate(const char *text) {
    char *said;
    size_t size;
    gen_run run = {.messages = open_memstream(&said, &size)};
    gen_attempt(&run, read_headers, (void *)text);
    if (gen_analyse(&run) && gen_attempt(&run, gen_emit, NULL)) {
        list_each (output, &run.outputs) fputs(output->text, run.messages);
    }
    fclose(run.messages);
    gen_run_free(&run);
    return said;
}

/* The error must be the only one, and stand at the text's `@`. */
static void refused(const char *marked_text, const char *cause) {
    char text[512], place[64];
    int before = (int)strcspn(marked_text, "@");
    snprintf(text, sizeof text, "%.*s%s", before, marked_text, marked_text + before + 1);
    int line = 1, column = 1;
    for (int i = 0; i < before; i++) {
        line += text[i] == '\n';
        column = text[i] == '\n' ? 1 : column + 1;
    }
    snprintf(place, sizeof place, "game.h:%d:%d: error: ", line, column);
    char *said = generate(text);
    assert_contains(said, place);
    assert_contains(said, cause);
    assert_string_equal(strchr(said, '\n'), "\n");
    free(said);
}

static void yields(const char *text, const char *code) {
    char *said = generate(text);
    assert_contains(said, code);
    if (strstr(said, "error:")) fail_msg("%s", said);
    free(said);
}

#define CLASS(specifiers, members) "TCLASS(" specifiers ") typedef struct C { Actor base; " members " } C;"
#define STRUCT(members) "TSTRUCT() typedef struct S { " members " } S;"

TEST(a_near_miss_gets_a_suggestion) {
    refused(CLASS("", "TPROPERTY(@Replicatd) int x;"), "did you mean Replicated?");
    refused(CLASS("@NetPriorty=2", ""), "did you mean NetPriority?");
    refused(CLASS("", "TPROPERTY(Replicated, Condition=@OwnrOnly) int x;"), "did you mean OwnerOnly?");
    refused(CLASS("", "TPROPERTY() @Scor x;"), "did you mean Score?");
    refused("TCLASS() typedef struct C { @tr_character base; } C;", "need #include <troupe/server.h>");
    refused(CLASS("", "TPROPERTY() TREF(@Dor) x;"), "did you mean Door?");
    refused(CLASS("", "TPROPERTY(Default=@LOCK_COD) Lock x;"), "did you mean LOCK_CODE?");
    refused(CLASS("Defaults=(@net_priorty=1)", ""), "did you mean net_priority?");
    refused("TFUNCTION(Override) void @Door_Tik(Door *self, float delta_s);", "did you mean Tick?");
    yields("TFUNCTION(meta=(Catgory=A)) void A_B(void);",
           "warning: Catgory is kept as a key of your own; did you mean");
}

TEST(contradictory_and_misplaced_specifiers_are_refused) {
    refused("TFUNCTION(Server, @Client) void Door_F(Door *self);", "Server and Client contradict");
    refused("TFUNCTION(Server, Reliable, @Unreliable) void Door_F(Door *self);", "contradict");
    refused("TFUNCTION(@Reliable) void Door_F(Door *self);", "Reliable needs one of: Server Client NetMulticast");
    refused("TFUNCTION(Client, @RateLimit=1) void Door_F(Door *self);", "RateLimit needs Server");
    refused(CLASS("", "TPROPERTY(@Condition=OwnerOnly) int x;"), "Condition needs one of: Replicated");
    refused(CLASS("", "TPROPERTY(SaveGame, @savegame) int x;"), "given twice");
    refused(CLASS("", "TPROPERTY(@Server) int x;"), "Server is a function specifier");
    refused(CLASS("", "TPROPERTY(Replicated=@true) int x;"), "takes no value");
    refused(CLASS("", "TPROPERTY(@NetMotion=Location) int x;"), "the engine's own");
    refused(STRUCT("TPROPERTY(@Replicated) int x;"), "a struct replicates whole");
}

TEST(values_must_fit_their_type) {
    refused(CLASS("NetPriority=@high", ""), "expected a number");
    refused(CLASS("@NetPriority", ""), "needs a value");
    refused(CLASS("RotationBits=@25", ""), "from 4 to 24");
    refused(STRUCT("TPROPERTY(Default=@256) uint8_t x;"), "it takes 0 to 255");
    refused(STRUCT("TPROPERTY(Default=@9223372036854775808) int64_t x;"), "fits int64");
    refused(STRUCT("TPROPERTY(Default=@1.5) int x;"), "whole number");
    refused(STRUCT("TPROPERTY(Default=@11, Range=(0, 10)) int x;"), "it takes 0 to 10");
    refused(STRUCT("TPROPERTY(Range=@(2, 1)) int x;"), "the range is empty");
    refused(STRUCT("TPROPERTY(Precision=@0) float x;"), "above 0");
    refused(STRUCT("TPROPERTY(@Precision=0.1) int x;"), "needs a float");
    refused(STRUCT("TPROPERTY(@Range=(0, 1)) tr_string x;"), "needs a number");
    refused(STRUCT("TPROPERTY(Default=@yes) bool x;"), "true or false");
    refused(STRUCT("TPROPERTY(Default=(1, @2)) Score x;"), "only 1 members");
    refused(STRUCT("TPROPERTY(Default=@Actor) TSUBCLASS(Door) x;"), "takes a class<Door>");
}

TEST(what_cannot_be_reflected_is_refused_with_its_mend) {
    refused(STRUCT("TPROPERTY() @Door *x;"), "use TREF(Door)");
    refused(STRUCT("TPROPERTY() const @char *x;"), "use tr_string");
    refused(STRUCT("TPROPERTY() @char x[8];"), "use tr_string");
    refused(STRUCT("TPROPERTY() @size_t x;"), "fixed size");
    refused(STRUCT("TPROPERTY() @tr_array x;"), "TARRAY(T)");
    refused(STRUCT("TPROPERTY() @Door x;"), "TREF(Door)");
    refused(STRUCT("TPROPERTY() int @x : 3;"), "bit-field");
    refused(STRUCT("TPROPERTY() int x[@UNSEEN];"), "must be a constant");
    refused(STRUCT("TPROPERTY() void @(*x)(void);"), "TDELEGATE");
    refused(STRUCT("TPROPERTY() @union { int a; } x;"), "declare a TSTRUCT");
    refused("TCLASS() typedef struct C { @TPROPERTY() int x; } C;", "opens with its parent");
    refused("TCLASS() typedef struct C { @Score base; } C;", "not a TCLASS");
    refused(CLASS("", "TPROPERTY() int @net_priority;"), "already inherits");
    refused("TSTRUCT() typedef struct { int x; } @Score;", "already marked, at engine.h:3");
    refused("TINTERFACE() typedef struct I @{ int x; } I;", "only functions");
    refused("TDELEGATE(Returns=bool) typedef tr_multicast @D;", "cannot return");
    refused("TFUNCTION() void A_B(int n, @...);", "variadic");
    refused("TFUNCTION() void @Lonely(void);", "Scope_Lonely");
}

TEST(no_marker_is_passed_over_in_silence) {
    refused("typedef struct S {\n    @TPROPERTY() int x;\n    TPROPERTY() int y;\n} S;", "belongs in a struct marked");
    refused(STRUCT("int x @TPROPERTY() int y;"), "is a ';' missing");
    refused(STRUCT("struct { @TPROPERTY() int y; } x;"), "nested");
    refused("#define HEALTH @TPROPERTY() int health;", "expands no macros");
    refused("#ifdef DEBUG\n@" STRUCT("") "\n#endif", "conditional of line 1");
    refused("TENUM() typedef enum E { A,\n#if X\n@B\n#endif\n} E;", "conditional of line 2");
    refused("@/* TSTRUCT()", "never ends");
    refused("TSTRUCT() typedef struct S @{ TPROPERTY() int x;", "has no '}'");
}

TEST(rpcs_keep_their_rules) {
    refused("TFUNCTION(Server, Unreliable) int @Door_F(Door *self);", "only a Reliable Server or Client RPC");
    refused("TFUNCTION(NetMulticast, Reliable) int @Door_F(Door *self);", "only a Reliable Server or Client RPC");
    refused("TFUNCTION(Server) void Door_F(Door *self, int *@out);", "cannot write to out");
    refused("TFUNCTION(Server) void @Door_F(Door *door);", "must be self");
    refused("TFUNCTION(Server, Reliable, @Timeout=1) void Door_F(Door *self);", "returns nothing");
    refused("TFUNCTION(Server) void @Door_F(Door *self) {}", "Door_F_Implementation");
}

TEST(an_override_is_marked_and_matches) {
    refused("TFUNCTION() void @Door_Tick(Door *self, float delta_s);", "mark it TFUNCTION(Override)");
    refused("TFUNCTION(Override) void @Door_Tick(Door *self);", "1 parameter after self");
    refused("TFUNCTION(Override) void Door_Tick(Door *self, double @delta_s);", "whose delta_s is float");
    refused("TFUNCTION(Override) bool @Door_Tick(Door *self, float delta_s);", "must return void");
    refused("TFUNCTION(Override) void Door_Tick(const Door *@self, float delta_s);", "must not be const");
    refused("TFUNCTION(Override) void @Door_Kill(Door *self);", "neither an event nor an RPC");
}

#define OPERATOR(signs, declaration) "TFUNCTION(meta=(ScriptOperator=" signs ")) " declaration

TEST(script_operators_are_checked_when_the_game_is_built) {
    refused("TFUNCTION(meta=(@ScriptOperator=\"+\")) int Door_Add(Door *self, int n);", "Add of Door is not static");
    refused(OPERATOR("@\"+;**\"", "Score Score_Add(Score a, int n);"), "unknown operator '**'");
    refused(OPERATOR("@\"+;+=\"", "int Score_Add(Score a, int n);"), "operator '+=': Score_Add must return Score");
    refused(OPERATOR("@\"==\"", "int Score_Same(Score a, Score b);"), "must return bool");
    refused(OPERATOR("@\"neg\"", "Score Score_Neg(Score a, int n);"), "take only the struct");
    refused(OPERATOR("@\"*\"", "Score Score_Scale(int n, Score a);"), "take a struct first");
    yields(OPERATOR("\"+;-;*;/;%;&;|;^;>>;<<;+=;-=;*=;/=;%=;&=;|=;^=;>>=;<<=\"", "Score Any_F(const Score *a, int n);"),
           ".scope = \"Any\"");
    yields(OPERATOR("\"==;!=;<;<=;>;>=\"", "bool Score_F(Score a, float b);"), ".result = \"bool\"");
}

#define WILD(lists)                       \
    "TFUNCTION(CustomThunk, meta=(" lists \
    ")) void Bag_F(tr_array *items, TMAP(int, int) *map, tr_heap *heap, int item);"

TEST(wildcard_lists_are_checked_when_the_game_is_built) {
    refused(WILD("@ArrayParm=\"itms\", MapParam=map"), "Bag_F has no \"itms\"; did you mean items?");
    refused(WILD("ArrayParm=items, @MapParam=items"),
            "items, which is declared as array<any>; list it under ArrayParm");
    refused(WILD("ArrayParm=items, @ArrayTypeDependentParams=\"items, item\""), "a space beside item");
    refused(WILD("ArrayParm=items, @ArrayTypeDependentParams=\"items|item\""), "'|' after items");
    refused(WILD("@TiedParams=\"item|heap\""), "has no \"heap\"");
    yields(WILD("ArrayParm=items, MapParam=map, MapKeyParam=\"items,item\""), "Bag_F_Thunk");
}

TEST(ordinary_c_is_no_obstacle) {
    static const char *const neighbours[] = {
        "\xef\xbb\xbf#pragma once\r\n// TCLASS() in a comment \\\r\n TENUM() still\r\n",
        "static inline const char *f(void) { if (1) { return \"TCLASS() }\"; } return '}' ? \"\" : \"\\\"\"; }\n",
        "#define TWICE(x) \\\n    ((x) * 2)\n#error can't\n",
        "#if 0\nTCLASS() broken\n#elif defined(__cplusplus) || WITHHELD + 0 == 5 && 0\nextern \"C\" {\n#endif\n",
        "#include <not/there.h>\ntypedef int (*callback)(int);\ntypedef union { int a; } u;\n",
    };
    for (size_t i = 0; i < TR_COUNT(neighbours); i++) {
        char text[512];
        snprintf(text, sizeof text, "%s" STRUCT("TPROPERTY() int x;"), neighbours[i]);
        yields(text, "offsetof(S, x)");
    }
}

TEST(conditionals_that_can_be_known_are_followed) {
    yields("#ifndef GAME_H\n#define GAME_H\n" STRUCT("") "\n#endif", "S_type");
    yields("#if !defined(GAME_H)\n#define GAME_H\n" STRUCT("") "\n#endif", "S_type");
    yields("#if GIVEN > 0 && !defined WITHHELD\n" STRUCT("") "\n#else\nTCLASS()\n#endif", "S_type");
    yields("#ifdef WITHHELD\nTCLASS()\n#else\n" STRUCT("") "\n#endif", "S_type");
}

TEST(constants_are_worked_out_as_c_does) {
    yields("enum { A = 3, B };\n#define N (B * 2 + 7 / 2)\n" STRUCT("TPROPERTY() float x[N];"), "\"float[11]\"");
    yields(STRUCT("TPROPERTY(Default=0x10 | 1 << 1) int x;"), "{\"Default\", \"18\"}");
    yields(STRUCT("TPROPERTY(Default=-1 / 4.0f, meta=(ClampMin=\"-1\")) float x;"), "{\"Default\", \"-0.25\"}");
    refused(STRUCT("TPROPERTY(Default=@UINT8_MAX + 1, Range=(INT8_MIN, UINT8_MAX)) int x;"), "it takes -128 to 255");
    refused("#define LOOP LOOP + LOOP\n" STRUCT("TPROPERTY() int x[@LOOP];"), "must be a constant");
}

TEST(text_cannot_break_out_of_its_literal) {
    yields("/** \"a\" \\ ?"
           "?/ \xc3\xa9 */ " STRUCT(""),
           "\"\\\"a\\\" \\\\ ?\\?/ \\303\\251\"");
}

TEST(one_run_reports_several_errors) {
    char *said = generate(CLASS("", "TPROPERTY(One) int x; TPROPERTY(Two) int y;") "TFUNCTION(Three) void A_B(void);");
    assert_contains(said, "specifier One");
    assert_contains(said, "specifier Two");
    assert_contains(said, "specifier Three");
    free(said);
}

TEST(a_struct_with_no_reflected_member_cannot_travel_or_be_saved) {
#define PURSE "TSTRUCT() typedef struct Purse { int gold; } Purse; "
    refused(PURSE "TCLASS() struct A { Actor base; TPROPERTY(@Replicated) Purse p; };", "nothing of Purse");
    refused(PURSE "TSTRUCT() typedef struct Bag { TPROPERTY() TARRAY(Purse) all; } Bag; "
                  "TCLASS() struct A { Actor base; TPROPERTY(@SaveGame) Bag b; };",
            "nothing of Purse");
    refused(PURSE "TFUNCTION(Server) void Door_Pay(Door *self, Purse @p);", "nothing of Purse");
    yields(PURSE "TCLASS() struct A { Actor base; TPROPERTY() Purse p; };", "A_class");
}

TEST(text_that_is_not_utf8_is_refused_where_it_would_reach_the_game) {
    refused("TCLASS() struct A { Actor base; TPROPERTY(Default=@\"Caf\xe9\") tr_string s; };",
            "save the header with the encoding UTF-8");
    refused("/** Caf\xe9 */ @TCLASS() struct A { Actor base; };", "not UTF-8");
    yields("/* Caf\xe9 */ TCLASS() struct A { Actor base; };", "A_class");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_near_miss_gets_a_suggestion),
        cmocka_unit_test(contradictory_and_misplaced_specifiers_are_refused),
        cmocka_unit_test(values_must_fit_their_type),
        cmocka_unit_test(what_cannot_be_reflected_is_refused_with_its_mend),
        cmocka_unit_test(no_marker_is_passed_over_in_silence),
        cmocka_unit_test(rpcs_keep_their_rules),
        cmocka_unit_test(an_override_is_marked_and_matches),
        cmocka_unit_test(script_operators_are_checked_when_the_game_is_built),
        cmocka_unit_test(wildcard_lists_are_checked_when_the_game_is_built),
        cmocka_unit_test(ordinary_c_is_no_obstacle),
        cmocka_unit_test(conditionals_that_can_be_known_are_followed),
        cmocka_unit_test(constants_are_worked_out_as_c_does),
        cmocka_unit_test(text_cannot_break_out_of_its_literal),
        cmocka_unit_test(one_run_reports_several_errors),
        cmocka_unit_test(a_struct_with_no_reflected_member_cannot_travel_or_be_saved),
        cmocka_unit_test(text_that_is_not_utf8_is_refused_where_it_would_reach_the_game),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

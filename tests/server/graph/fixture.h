/* Loads graphs from text, in which ' stands for ", and runs them on a heap of their own. */
#pragma once

#include "machine.generated.h"
#include "server/graph/loader.h"
#include "tests/support/unit.h"

/* A class Test, of that JSON, and one whose Run event has that body. */
#define CLASS(json) "{'class': 'Test', 'parent': 'Machine', " json "}"
#define RUN(body) "'events': {'Run': {" body "}}"
#define SAY(value) "{'node': 'Say', 'value': " value "}"
#define SAY_THEN(value, then) "{'node': 'Say', 'value': " value ", 'Then': " then "}"

typedef struct fixture {
    tr_graph_set *set;
    tr_heap *heap;
    Machine *object; /* a Test */
    tr_error error;
    tr_string log;
    tr_string expansion;     /* each function's, as JSON */
    const char *table;       /* rows.csv and rows.json; as it stands */
    const char *second_file; /* more.graph.json */
} fixture;

extern fixture the;

/* Each replaces what was loaded before. */
bool fixture_try(const char *text);
void fixture_load(const char *text);
void fixture_refuses(const char *text, const char *cause);
bool fixture_revise(const char *text);
Machine *fixture_make(const char *cls);
/* Empties the journal, raises Run, and gives the journal. */
const char *fixture_run(int32_t n);
void fixture_resume(const char *ticket);
int fixture_clear(void **state);

#define fixture_test(test) cmocka_unit_test_teardown(test, fixture_clear)

/* Shorthand for the tests of this folder. */
#pragma once

#include <troupe/json.h>

#include "fixture.generated.h"
#include "reflect/value_internal.h"
#include "tests/support/unit.h"

#define TEST_WITH_HEAP(name) cmocka_unit_test_setup_teardown(name, heap_set_up, heap_tear_down)

/* Lists as a pointer and a count, for declarations. */
#define LIST(type, ...) (const type[]){__VA_ARGS__}, sizeof((const type[]){__VA_ARGS__}) / sizeof(type)
#define META(...) {LIST(tr_meta_entry, __VA_ARGS__)}

#define assert_ok(expression)                                     \
    do {                                                          \
        if ((expression) != TR_OK) fail_msg("%s", error.message); \
    } while (0)

#define assert_refused(expression, status, part) \
    do {                                         \
        assert_int_equal(expression, status);    \
        assert_contains(error.message, part);    \
    } while (0)

extern tr_error error;
extern tr_heap *heap;
/* A child of the fixture's registry, made afresh for each test. */
extern tr_registry *registry;
/* Ids are the bits of references. */
extern tr_links links;

int heap_set_up(void **state);
int heap_tear_down(void **state);

const tr_type *type_of(const char *spelling);
void *create(const tr_class *cls);
/* A value, read from its text form, that lasts to the end of the test. */
tr_value value_of(const char *spelling, const char *text);
/* These last until the next call of either. */
const char *text_of(tr_value value);
const char *json_of(tr_value value);

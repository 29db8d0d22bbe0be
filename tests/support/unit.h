/* cmocka, with the headers that it needs first and the checks that it lacks. */
#pragma once

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))

#define assert_near(actual, expected, tolerance)                                               \
    do {                                                                                       \
        double actual_ = (actual), expected_ = (expected);                                     \
        if (!(fabs(actual_ - expected_) <= (tolerance))) {                                     \
            fail_msg("%s is %.9g; expected %.9g +- " #tolerance, #actual, actual_, expected_); \
        }                                                                                      \
    } while (0)

#define assert_contains(text, part)                                               \
    do {                                                                          \
        const char *text_ = (text), *part_ = (part);                              \
        if (!strstr(text_, part_)) fail_msg("\"%s\" lacks \"%s\"", text_, part_); \
    } while (0)

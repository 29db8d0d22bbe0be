/* How errors are passed on. A function that can fail returns a tr_status and fills a tr_error. Its callers wrap the
 * call in TR_TRY, which returns the status if it is an error. A function that must also release something does its
 * steps in a second function, and releases after that returns. Context is added with tr_fail_within. */
#pragma once

#include <troupe/status.h>

#define TR_TRY(expression)                \
    do {                                  \
        tr_status tried = (expression);   \
        if (tried != TR_OK) return tried; \
    } while (0)

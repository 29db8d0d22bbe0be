/* Returns from the calling function if a status is an error. */
#pragma once

#include <troupe/status.h>

#define TR_TRY(expression)                \
    do {                                  \
        tr_status tried = (expression);   \
        if (tried != TR_OK) return tried; \
    } while (0)

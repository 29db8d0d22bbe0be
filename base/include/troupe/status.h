/* Results and errors. A function that can fail returns a status for the program, and fills the caller's tr_error,
 * which may be NULL, with a cause for the person. Running out of memory aborts. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define TR_BEGIN_DECLS extern "C" {
#define TR_END_DECLS }
#else
#define TR_BEGIN_DECLS
#define TR_END_DECLS
#endif

/* A program calls into a Windows DLL with no mark at all, so one header serves the DLL and the static library. */
#if !defined(TR_API) && defined(__GNUC__) && !defined(_WIN32)
#define TR_API __attribute__((visibility("default")))
#elif !defined(TR_API)
#define TR_API
#endif

#if defined(__MINGW32__) && !defined(__clang__)
#define TR_PRINTF(format_index, first_index) __attribute__((format(gnu_printf, format_index, first_index)))
#elif defined(__GNUC__)
#define TR_PRINTF(format_index, first_index) __attribute__((format(printf, format_index, first_index)))
#else
#define TR_PRINTF(format_index, first_index)
#endif

TR_BEGIN_DECLS

/* The numbers travel in RPC replies, so new ones go at the end. */
typedef enum tr_status {
    TR_OK,
    TR_ERR_INVALID,   /* malformed, or makes no sense */
    TR_ERR_TYPE,      /* a value of the wrong type */
    TR_ERR_RANGE,     /* a value outside its bounds */
    TR_ERR_NOT_FOUND, /* an unknown name, or a handle to something gone */
    TR_ERR_EXISTS,
    TR_ERR_DENIED, /* not allowed for this caller */
    TR_ERR_LIMIT,  /* larger than a stated limit; trying again will not help */
    TR_ERR_FULL,   /* back-pressure; try again later */
    TR_ERR_STATE,  /* not possible now */
    TR_ERR_TIMEOUT,
    TR_ERR_CLOSED,
    TR_ERR_VERSION,
    TR_ERR_IO,
} tr_status;

typedef struct tr_error {
    tr_status status;
    char message[508];
} tr_error;

/* A short constant word, such as "not_found". */
TR_API const char *tr_status_name(tr_status status);

/* Fills `error`, unless it is NULL, with the status and a formatted message. Returns `status`. */
TR_API tr_status tr_fail(tr_error *error, tr_status status, const char *format, ...) TR_PRINTF(3, 4);
/* Puts the formatted context and ": " before the message that `error` already holds. Returns `status`. */
TR_API tr_status tr_fail_within(tr_error *error, tr_status status, const char *format, ...) TR_PRINTF(3, 4);

TR_END_DECLS

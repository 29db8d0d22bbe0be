#include <troupe/value.h>

#include <stdatomic.h>

#include "base/mutex.h"
#include "base/string_map.h"
#include "base/utf8.h"

enum { UNTRUSTED_LENGTH_MAX = 255, UNTRUSTED_COUNT_MAX = 1 << 18 };

/* Page N holds the texts of ids 2^N to 2^(N+1) - 1. Pages never move, so reading takes no lock. */
static const char **pages[32];
static _Atomic uint32_t last_id;

static tr_mutex lock = TR_MUTEX_INIT;
static tr_string_map known;
static uint32_t untrusted_count;

static unsigned page_of(uint32_t id) {
    return 31 - (unsigned)__builtin_clz(id);
}

static tr_name find(const char *bytes, size_t length) {
    uint32_t index = tr_string_map_index(&known, bytes, length);
    return (tr_name){index == TR_NONE ? 0 : index + 1};
}

static tr_name add(const char *bytes, size_t length) {
    char *text = memcpy(tr_alloc(length + 1, 1), bytes, length);
    tr_string_map_add(&known, text, NULL);
    uint32_t id = known.entries.count;
    unsigned page = page_of(id);
    if (!pages[page]) pages[page] = tr_alloc((size_t)1 << page, sizeof *pages[page]);
    pages[page][id - (1u << page)] = text;
    atomic_store_explicit(&last_id, id, memory_order_release);
    return (tr_name){id};
}

tr_name tr_name_intern(const char *text) {
    if (!text || !*text) return (tr_name){0};
    tr_mutex_lock(&lock);
    tr_name name = find(text, strlen(text));
    if (!name.id) name = add(text, strlen(text));
    tr_mutex_unlock(&lock);
    return name;
}

tr_name tr_name_find(const char *text) {
    if (!text || !*text) return (tr_name){0};
    tr_mutex_lock(&lock);
    tr_name name = find(text, strlen(text));
    tr_mutex_unlock(&lock);
    return name;
}

static tr_status admit(const char *bytes, size_t length, tr_error *error) {
    if (length > UNTRUSTED_LENGTH_MAX) {
        return tr_fail(error, TR_ERR_LIMIT, "a name of %zu bytes is over the limit of %d", length,
                       UNTRUSTED_LENGTH_MAX);
    }
    if (memchr(bytes, 0, length) || !tr_utf8_valid(bytes, length)) {
        return tr_fail(error, TR_ERR_INVALID, "a name must be UTF-8 without NUL");
    }
    if (untrusted_count == UNTRUSTED_COUNT_MAX) {
        return tr_fail(error, TR_ERR_LIMIT, "the allowance of %d names from outside is used up", UNTRUSTED_COUNT_MAX);
    }
    untrusted_count++;
    return TR_OK;
}

tr_status tr_name_intern_untrusted(const char *bytes, size_t length, tr_name *name, tr_error *error) {
    if (length == 0) {
        *name = (tr_name){0};
        return TR_OK;
    }
    tr_mutex_lock(&lock);
    tr_name found = find(bytes, length);
    tr_status status = found.id ? TR_OK : admit(bytes, length, error);
    if (status == TR_OK) *name = found.id ? found : add(bytes, length);
    tr_mutex_unlock(&lock);
    return status;
}

const char *tr_name_text(tr_name name) {
    if (name.id == 0 || name.id > atomic_load_explicit(&last_id, memory_order_acquire)) return "";
    unsigned page = page_of(name.id);
    return pages[page][name.id - (1u << page)];
}

/* Interned names. An id is a fixed hash of the text, so it is the same in every process and does not reveal what other
 * worlds have interned. Only when two texts collide does the later one take its next hash.
 *
 * The table from ids to texts is open-addressed, and only grows. Writers hold the lock; readers take none. */
#include <troupe/value.h>

#include "base/mutex.h"
#include "base/string_map.h"
#include "base/try.h"
#include "base/u64_map.h"
#include "base/utf8.h"
#include "reflect/value_internal.h"

enum { UNTRUSTED_LENGTH_MAX = 255, UNTRUSTED_COUNT_MAX = 1 << 18, FIRST_CAPACITY = 1024 };

/* A name lasts as long as the process, so each client id has an allowance. That is never more than a small share of
 * what all clients have left, so the total is bounded, and only thousands of ids together could use it up. */
enum { CLIENT_BYTES_MAX = 64 * 1024, ALL_CLIENTS_BYTES_MAX = 64 * 1024 * 1024, SHARES = 512 };

typedef struct entry {
    uint32_t id, length;
    char text[];
} entry;

typedef struct table {
    const struct table *outgrown; /* never freed, since a reader may still be in it */
    uint32_t count, capacity;
    _Atomic(const entry *) cells[];
} table;

static _Atomic(table *) current;
static tr_mutex lock = TR_MUTEX_INIT;
static uint32_t untrusted_count;
static size_t spent_by_all_clients;
static tr_u64_map spent_by_client; /* bytes of its allowance, for each client that has added a name */

/* The cell that holds `id`, or the empty one where it belongs. Strangers can choose ids, so places use the seed. */
static _Atomic(const entry *) *cell_for(table *names, uint32_t id) {
    uint32_t at = (uint32_t)tr_hash_mix(tr_hash_seed(), id);
    for (;; at++) {
        _Atomic(const entry *) *cell = &names->cells[at & (names->capacity - 1)];
        const entry *held = atomic_load(cell);
        if (!held || held->id == id) return cell;
    }
}

static const entry *entry_with_id(uint32_t id) {
    table *names = atomic_load(&current);
    const entry *held = names ? atomic_load(cell_for(names, id)) : NULL;
    return held && held->id == id ? held : NULL; /* a writer may just have filled the empty cell */
}

/* Whether the text is interned. `name` is its name, or the one that it would get. */
static bool find(const char *bytes, size_t length, tr_name *name) {
    for (uint64_t attempt = 1;; attempt++) {
        name->id = (uint32_t)(tr_hash_bytes(attempt, bytes, length) >> 32);
        if (name->id == 0) continue;
        const entry *held = entry_with_id(name->id);
        if (!held) return false;
        if (held->length == length && memcmp(held->text, bytes, length) == 0) return true;
    }
}

static table *grow(table *old) {
    uint32_t capacity = old ? 2 * old->capacity : FIRST_CAPACITY;
    table *names = tr_alloc(1, sizeof *names + capacity * sizeof *names->cells);
    *names = (table){old, old ? old->count : 0, capacity};
    for (uint32_t i = 0; old && i < old->capacity; i++) {
        const entry *held = atomic_load(&old->cells[i]);
        if (held) atomic_store(cell_for(names, held->id), held);
    }
    atomic_store(&current, names);
    return names;
}

static void add(const char *bytes, size_t length, tr_name name) {
    table *names = atomic_load(&current);
    if (!names || names->count == names->capacity / 2) names = grow(names);
    entry *added = tr_alloc(1, sizeof *added + length + 1);
    *added = (entry){name.id, (uint32_t)length};
    memcpy(added->text, bytes, length);
    atomic_store(cell_for(names, name.id), added);
    names->count++;
}

tr_name tr_name_find(const char *text) {
    tr_name name;
    return text && *text && find(text, strlen(text), &name) ? name : (tr_name){0};
}

tr_name tr_name_intern(const char *text) {
    tr_name name = tr_name_find(text);
    if (name.id || !text || !*text) return name;
    tr_mutex_lock(&lock);
    if (!find(text, strlen(text), &name)) add(text, strlen(text), name);
    tr_mutex_unlock(&lock);
    return name;
}

static tr_status check_text(const char *bytes, size_t length, tr_error *error) {
    if (length > UNTRUSTED_LENGTH_MAX) {
        return tr_fail(error, TR_ERR_LIMIT, "a name of %zu bytes is over the limit of %d", length,
                       UNTRUSTED_LENGTH_MAX);
    }
    if (memchr(bytes, 0, length) || !tr_utf8_valid(bytes, length)) {
        return tr_fail(error, TR_ERR_INVALID, "a name must be UTF-8 without NUL");
    }
    return TR_OK;
}

static tr_status admit(const char *bytes, size_t length, tr_error *error) {
    TR_TRY(check_text(bytes, length, error));
    if (untrusted_count == UNTRUSTED_COUNT_MAX) {
        return tr_fail(error, TR_ERR_LIMIT, "the allowance of %d names from outside is used up", UNTRUSTED_COUNT_MAX);
    }
    untrusted_count++;
    return TR_OK;
}

static tr_status intern_untrusted(const char *bytes, size_t length, tr_name *name, tr_error *error) {
    tr_name found = {0};
    if (length > 0 && !find(bytes, length, &found)) {
        TR_TRY(admit(bytes, length, error));
        add(bytes, length, found);
    }
    *name = found;
    return TR_OK;
}

tr_status tr_name_intern_untrusted(const char *bytes, size_t length, tr_name *name, tr_error *error) {
    tr_mutex_lock(&lock);
    tr_status status = intern_untrusted(bytes, length, name, error);
    tr_mutex_unlock(&lock);
    return status;
}

/* With its entry and its share of the table. */
static size_t cost_of(size_t length) {
    return length + 48;
}

static uint32_t spent_by(uint64_t client_id) {
    uint32_t spent = tr_u64_map_get(&spent_by_client, client_id);
    return spent == TR_NONE ? 0 : spent;
}

tr_status tr_name_check_for_client(uint64_t client_id, const char *bytes, size_t length, size_t *cost,
                                   tr_error *error) {
    if (length == 0 || find(bytes, length, &(tr_name){0})) return TR_OK;
    TR_TRY(check_text(bytes, length, error));
    *cost += cost_of(length);
    tr_mutex_lock(&lock);
    size_t left = ALL_CLIENTS_BYTES_MAX - TR_MIN(spent_by_all_clients, ALL_CLIENTS_BYTES_MAX);
    bool fits = spent_by(client_id) + *cost <= TR_MIN(left / SHARES, CLIENT_BYTES_MAX);
    tr_mutex_unlock(&lock);
    if (fits) return TR_OK;
    return tr_fail(error, TR_ERR_LIMIT,
                   "this client has used its allowance for names that the server does not know; send text that players "
                   "make up as a string");
}

tr_name tr_name_intern_for_client(uint64_t client_id, const char *bytes, size_t length) {
    tr_name name = {0};
    if (length == 0 || find(bytes, length, &name)) return name;
    tr_mutex_lock(&lock);
    if (!find(bytes, length, &name)) {
        add(bytes, length, name);
        tr_u64_map_put(&spent_by_client, client_id, spent_by(client_id) + (uint32_t)cost_of(length));
        spent_by_all_clients += cost_of(length);
    }
    tr_mutex_unlock(&lock);
    return name;
}

const char *tr_name_text(tr_name name) {
    const entry *held = name.id ? entry_with_id(name.id) : NULL;
    return held ? held->text : "";
}

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "reflect/value_internal.h"

#define SERIAL_MAX ((UINT64_C(1) << TR_ID_SERIAL_BITS) - 1)

tr_id_text tr_id_format(tr_id id) {
    tr_id_text out;
    snprintf(out.text, sizeof out.text, "%" PRIu64 "-%" PRIu64, id >> TR_ID_SERIAL_BITS, id & SERIAL_MAX);
    return out;
}

/* Gives what follows the digits, or NULL. */
static const char *scan_decimal(const char *text, uint64_t max, uint64_t *number) {
    if (!isdigit((unsigned char)*text)) return NULL;
    for (*number = 0; isdigit((unsigned char)*text); text++) {
        *number = *number * 10 + (uint64_t)(*text - '0');
        if (*number > max) return NULL;
    }
    return text;
}

bool tr_id_parse(const char *text, tr_id *id) {
    uint64_t epoch, serial;
    text = text ? scan_decimal(text, UINT64_MAX >> TR_ID_SERIAL_BITS, &epoch) : NULL;
    text = text && *text == '-' ? scan_decimal(text + 1, SERIAL_MAX, &serial) : NULL;
    if (!text || *text) return false;
    *id = epoch << TR_ID_SERIAL_BITS | serial;
    return true;
}

tr_id tr_links_id(const tr_links *links, tr_ref ref) {
    return ref.bits && links && links->id_of ? links->id_of(links->user, ref) : 0;
}

tr_status tr_links_ref(const tr_links *links, const tr_type *type, tr_id id, tr_ref *ref, tr_error *error) {
    *ref = (tr_ref){0};
    return id && links && links->ref_of ? links->ref_of(links->user, id, type->target, ref, error) : TR_OK;
}

tr_status tr_links_class(const tr_links *links, const tr_type *type, const char *name, size_t length, tr_class_ref *cls,
                         tr_error *error) {
    const tr_registry *registry = links && links->registry ? links->registry : tr_type_record_of(type)->owner;
    char terminated[TR_IDENTIFIER_MAX + 2] = {0};
    memcpy(terminated, name, TR_MIN(length, sizeof terminated - 1));
    *cls = strlen(terminated) == length ? tr_registry_find_class(registry, terminated) : NULL;
    if (!*cls) return tr_registry_miss(registry, "class", terminated, error);
    if (tr_class_is(*cls, type->target)) return TR_OK;
    return tr_fail(error, TR_ERR_TYPE, "%s is not a %s", terminated, type->target->name);
}

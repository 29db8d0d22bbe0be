/* Reading metadata. It needs no registry, so troupe-gen links it too. */
#include <strings.h>
#include <troupe/type.h>

#include "base/number.h"

const char *tr_meta_find(const tr_meta *meta, const char *key) {
    for (uint32_t i = 0; i < meta->count; i++) {
        if (strcasecmp(meta->entries[i].key, key) == 0) return meta->entries[i].value;
    }
    return NULL;
}

double tr_meta_number(const tr_meta *meta, const char *key, double fallback) {
    const char *text = tr_meta_find(meta, key);
    double number;
    return text && tr_number_parse(text, &number) ? number : fallback;
}

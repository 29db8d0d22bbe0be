/* Hashes of a level's JSON that are the same on every machine and in every release. They guard against accidents only.
 */
#include <ctype.h>
#include <strings.h>

#include "base/random.h"
#include "server/world/level.h"

static uint64_t mix(uint64_t hash, uint64_t word) {
    return tr_random_next(&(tr_random){tr_random_next(&(tr_random){hash}) ^ word});
}

uint64_t tr_fingerprint_text(uint64_t hash, const char *text) {
    for (; *text; text++) hash = mix(hash, (uint8_t)*text);
    return mix(hash, 0);
}

static uint64_t hash_member(const char *key, const json_t *value) {
    uint64_t hash = tr_fingerprint_json(value);
    for (; *key; key++) hash = mix(hash, (uint8_t)tolower((uint8_t)*key));
    return hash;
}

uint64_t tr_fingerprint_json(const json_t *json) {
    if (!json) return 0;
    if (json_is_string(json)) return tr_fingerprint_text(JSON_STRING, json_string_value(json));
    if (json_is_number(json)) {
        double number = json_number_value(json);
        uint64_t bits;
        memcpy(&bits, &number, sizeof bits);
        return mix(JSON_REAL, bits);
    }
    uint64_t hash = json_typeof(json);
    for (size_t i = 0; i < json_array_size(json); i++) hash = mix(hash, tr_fingerprint_json(json_array_get(json, i)));
    const char *key;
    const json_t *value;
    json_object_foreach((json_t *)json, key, value) hash += hash_member(key, value);
    return hash;
}

void tr_placement_fingerprint(tr_placement *placement, const json_t *components) {
    uint64_t location = 0, rotation = 0, rest = tr_fingerprint_json(components);
    const char *key;
    const json_t *value;
    json_object_foreach(placement->props, key, value) {
        uint64_t *part = strcasecmp(key, "location") == 0   ? &location
                         : strcasecmp(key, "rotation") == 0 ? &rotation
                                                            : &rest;
        *part += hash_member(key, value);
    }
    placement->fingerprints[TR_FINGERPRINT_WHOLE] = mix(mix(location, rotation), rest);
    placement->fingerprints[TR_FINGERPRINT_LOCATION] = location;
    placement->fingerprints[TR_FINGERPRINT_REST] = rest;
}

/* Any file that is given to `troupe level import` is refused with a cause, or else makes a level whose meshes read
 * back. The first bytes choose the reader, so the seeds lead to glTF, Tiled's JSON and XML, and PNG. */
#include <stdio.h>
#include <unistd.h>

#include "base/random.h"
#include "server/tools/level/output.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t size_max);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t size_max, unsigned seed);

typedef struct slot {
    json_t *owner, *value;
    const char *key; /* or NULL, in an array */
    size_t index;
} slot;

typedef TR_VECTOR(slot) slots;

static void list_slots(json_t *json, slots *all) {
    const char *key;
    json_t *value;
    json_object_foreach(json, key, value) {
        tr_vector_push(all, ((slot){json, value, key, 0}));
        list_slots(value, all);
    }
    for (size_t i = 0; i < json_array_size(json); i++) {
        tr_vector_push(all, ((slot){json, json_array_get(json, i), NULL, i}));
        list_slots(json_array_get(json, i), all);
    }
}

/* Removes a value, or replaces it with an awkward one or a copy of another, which may bring its key along. */
static void change_a_value(json_t *json, tr_random *dice) {
    static const char *const VALUES[] = {"0",    "1",     "2",          "3",    "-1",   "0.5",  "1e9", "1e-30", "5121",
                                         "5126", "65536", "4294967295", "null", "true", "\"\"", "[]",  "{}"};
    slots all = {0};
    list_slots(json, &all);
    if (all.count == 0) return;
    slot to = all.items[tr_random_next(dice) % all.count], from = all.items[tr_random_next(dice) % all.count];
    uint64_t way = tr_random_next(dice) % 8;
    json_t *value = way < 3 ? json_deep_copy(from.value)
                            : json_loads(VALUES[tr_random_next(dice) % TR_COUNT(VALUES)], JSON_DECODE_ANY, NULL);
    if (way == 7) {
        (void)(to.key ? json_object_del(to.owner, to.key) : json_array_remove(to.owner, to.index));
    } else if (to.key) {
        json_object_set(to.owner, way < 2 && from.key ? from.key : to.key, value);
    } else {
        json_array_set(to.owner, to.index, value);
    }
    json_decref(value);
    tr_vector_free(&all);
}

/* Most changes to the bytes of JSON get no further than its parser. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t size_max, unsigned seed) {
    json_t *json = seed % 4 ? json_loadb((const char *)data, size, 0, NULL) : NULL;
    if (!json) return LLVMFuzzerMutate(data, size, size_max);
    change_a_value(json, &(tr_random){seed});
    if (json_dumpb(json, NULL, 0, JSON_COMPACT) <= size_max)
        size = json_dumpb(json, (char *)data, size_max, JSON_COMPACT);
    json_decref(json);
    return size;
}

static void write_file(const char *path, const uint8_t *data, size_t size) {
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(data, 1, size, file) != size || fclose(file) != 0) abort();
}

static void check_result(const tr_import *import, const tr_level_output *output) {
    json_t *level = json_loadb(output->text.data, output->text.length, JSON_ALLOW_NUL | JSON_REJECT_DUPLICATES, NULL);
    if (json_array_size(json_object_get(level, "actors")) != import->actors.count) abort();
    json_decref(level);
    for (uint32_t i = 0; i < import->mesh_files.count; i++) {
        tr_blob bytes = import->mesh_files.items[i].bytes;
        tr_mesh *mesh = tr_mesh_from_bytes(bytes.data, bytes.size, NULL);
        if (!mesh) abort();
        tr_mesh_release(mesh);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char folder[] = "/tmp/troupe-fuzz-XXXXXX";
    if (!mkdtemp(folder)) abort();
    bool is_raw = size > 0 && data[0] == 0;
    tr_file_name source = tr_file_in(folder, is_raw ? "source.raw" : "source"), out = tr_file_in(folder, "level.json");
    write_file(source.text, data, size);

    tr_import_options options = TR_IMPORT_OPTIONS_INIT;
    options.bytes_max = 8 << 20;
    options.triangles_max = 20000;
    tr_error error = {0};
    tr_import import;
    tr_level_output output = {0};
    tr_import_init(&import, &options, &error);
    if (tr_import_read(&import, source.text) == TR_OK && tr_level_output_prepare(&output, &import, out.text) == TR_OK) {
        check_result(&import, &output);
    } else if (!error.message[0]) {
        abort();
    }
    tr_level_output_free(&output);
    tr_import_free(&import);
    unlink(source.text);
    rmdir(folder);
    return 0;
}

/* Any file that is given to `troupe level import` is refused with a cause, or else makes a level whose meshes read
 * back. The first bytes choose the reader, so the seeds lead to glTF, Tiled's JSON and XML, and PNG. */
#include <stdio.h>
#include <unistd.h>

#include "server/tools/level/output.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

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

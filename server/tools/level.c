/* troupe level: levels made from an editor's files, and what a level holds. */
#include <inttypes.h>

#include "base/number.h"
#include "base/try.h"
#include "server/host/game_loader.h"
#include "server/tools/level/output.h"
#include "server/tools/level/show.h"
#include "server/tools/tools.h"

static const char synopsis[] =
    "level import FILE... --out LEVEL.json   makes a level, with its meshes in LEVEL.meshes\n"
    "       troupe level show LEVEL.json [--json]          lists a level's actors and meshes";
static const char about[] =
    "FILE is glTF 2.0 (.gltf, .glb), a map from Tiled (.tmj, .json, .tmx), or a 16-bit height map\n"
    "(.png, .r16, .raw). Several make one level. A mesh blocks unless its custom property `collision`\n"
    "is false, and so does a Tiled layer of that name. A node or object with a `class` is an actor.\n"
    "Importing again keeps the actors' names, so saves still fit, and all that was written by hand.";

typedef struct request {
    tr_words words;
    const char *out, *game;
    bool json;
    tr_import_options options;
    tr_loaded_game loaded;
} request;

static tr_status take_centre(void *user, const tr_flag *flag, const char *value, tr_error *error) {
    (void)flag;
    double at[3];
    const char *rest = value;
    for (size_t i = 0; i < 3; i++) {
        rest = tr_number_scan(rest, &at[i]);
        if (!rest || *rest != (i < 2 ? ',' : '\0') || !(fabs(at[i]) <= TR_IMPORT_DISTANCE_MAX_M))
            return tr_fail(error, TR_ERR_TYPE, "--at: expected three numbers of metres, as 0,0,-20");
        rest += i < 2;
    }
    ((request *)user)->options.centre = (tr_vec3){(float)at[0], (float)at[1], (float)at[2]};
    return TR_OK;
}

static int read_request(int argc, char **argv, request *asked) {
    tr_import_options *options = &asked->options;
    const tr_flag flags[] = {
        {"out", "LEVEL.json", "The level to write, or to bring up to date", .text = &asked->out},
        {"game", "GAME", "Check the level's classes and properties against this module", .text = &asked->game},
        {"root", "FOLDER", "Let FILE name files anywhere in this folder (its own)", .text = &options->root},
        {"spacing", "METRES", "Height maps: between samples (1)", .number = &options->spacing_m, .min = 0.001,
         .max = 10000},
        {"height", "METRES", "Height maps: from black to white (100)", .number = &options->height_m, .min = 0.001,
         .max = 50000},
        {"at", "X,Y,Z", "Height maps: where the middle is, at the height of black (0,0,0)", .take = take_centre},
        {"columns", "N", "Raw height maps: the samples in a row, unless it is square", .whole = &options->raw_columns,
         .min = 2, .max = 1 << 24},
        {"big-endian", NULL, "Raw height maps: the high byte comes first", .on = &options->raw_is_big_endian},
        {"tile-size", "METRES", "Tiled: the width of a tile (1)", .number = &options->tile_m, .min = 0.001,
         .max = 10000},
        {"wall-height", "METRES", "Tiled: of walls without the custom property wall_height (3)",
         .number = &options->wall_height_m, .min = 0.001, .max = 10000},
        {"json", NULL, "Print what show lists as JSON", .on = &asked->json},
    };
    int exit_status = tr_flags_parse(
        &(tr_usage){synopsis, about, flags, TR_COUNT(flags), .words = &asked->words, .user = asked}, argc, argv);
    if (exit_status != TR_FLAGS_PARSED) return exit_status;
    const char *verb = asked->words.count ? asked->words.items[0] : "";
    if (strcmp(verb, "show") == 0)
        return asked->words.count == 2 && !asked->out ? TR_FLAGS_PARSED
                                                      : tr_usage_fail("level", "show takes one level, and no --out");
    if (strcmp(verb, "import") != 0) return tr_usage_fail("level", "expected import or show");
    if (asked->words.count < 2) return tr_usage_fail("level", "give the file to import");
    return asked->out && *asked->out ? TR_FLAGS_PARSED : tr_usage_fail("level", "give --out, the level to write");
}

static tr_status check_draft(void *game, const tr_level_output *output, tr_error *error) {
    tr_status status = tr_level_check(game, output->path, output->text.data, output->text.length, error);
    return status == TR_OK ? TR_OK : tr_fail_within(error, status, "%s would not load", output->path);
}

static void report(const tr_import *import, const tr_level_output *output) {
    for (size_t i = 0; i < json_array_size(import->notes); i++)
        tr_console_print(stderr, "troupe: note: %s", json_string_value(json_array_get(import->notes, i)));
    uint32_t actors = import->actors.count, meshes = import->mesh_files.count;
    tr_console_print(stdout, "%s: %u actor%s, %u mesh%s, %" PRIu64 " triangles", output->path, actors,
                     actors == 1 ? "" : "s", meshes, meshes == 1 ? "" : "es", import->triangles_written);
    if (output->actors_kept)
        tr_console_print(stdout, "%s also keeps %zu %s written into it by hand", output->path, output->actors_kept,
                         output->actors_kept == 1 ? "actor that was" : "actors that were");
}

static tr_status import_files(const request *asked, tr_error *error) {
    tr_import import;
    tr_level_output output = {0};
    tr_import_init(&import, &asked->options, error);
    tr_status status = TR_OK;
    for (uint32_t i = 1; status == TR_OK && i < asked->words.count; i++)
        status = tr_import_read(&import, asked->words.items[i]);
    if (status == TR_OK) status = tr_level_output_prepare(&output, &import, asked->out);
    if (status == TR_OK)
        status = tr_level_output_write(&output, &import, asked->game ? check_draft : NULL, asked->loaded.game);
    if (status == TR_OK) report(&import, &output);
    tr_level_output_free(&output);
    tr_import_free(&import);
    return status;
}

static tr_status show(const request *asked, tr_error *error) {
    const char *path = asked->words.items[1];
    tr_level *level = asked->game ? tr_level_load(asked->loaded.game, path, error) : NULL;
    json_t *description = level || !asked->game ? tr_level_describe(path, error) : NULL;
    tr_level_release(level);
    if (!description) return TR_ERR_INVALID;
    if (asked->json) {
        tr_console_print_json(stdout, description);
    } else {
        tr_level_print_description(description);
    }
    json_decref(description);
    return TR_OK;
}

int tr_tool_level(int argc, char **argv) {
    request asked = {.options = TR_IMPORT_OPTIONS_INIT};
    int exit_status = read_request(argc, argv, &asked);
    if (exit_status != TR_FLAGS_PARSED) return exit_status;

    tr_error error;
    tr_status status = asked.game ? tr_game_load_classes(&asked.loaded, asked.game, &error) : TR_OK;
    if (status == TR_OK) status = (asked.out ? import_files : show)(&asked, &error);
    tr_game_unload(&asked.loaded);
    return status == TR_OK ? TR_EXIT_OK : tr_console_fail("%s", error.message);
}

/* Any text, read as a game's header, gives code or errors. With no include folders, it can reach no file. */
#include "reflect/gen/analysis.h"
#include "reflect/gen/emit.h"
#include "reflect/gen/headers.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char core[] = "TCLASS() typedef struct tr_object { int x; } tr_object;\n"
                           "TSTRUCT() typedef struct tr_vec3 { TPROPERTY() float x, y, z; } tr_vec3;\n";

typedef struct input {
    const char *text;
    size_t size;
} input;

static void read_input(gen_run *run, void *subject) {
    const input *given = subject;
    gen_read_macros(run, "");
    gen_list_text(run, "core.h", core, sizeof core - 1);
    gen_list_text(run, "game.h", given->text, given->size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *said;
    size_t said_size;
    gen_run run = {.messages = open_memstream(&said, &said_size),
                   .client = size % 4 == 1,
                   .typescript = size % 8 == 2,
                   .csharp = size % 4 == 3};
    gen_attempt(&run, read_input, &(input){(const char *)data, size});
    bool succeeded = gen_analyse(&run) && gen_attempt(&run, gen_emit, NULL);
    fclose(run.messages);
    if (succeeded ? run.outputs.count == 0 : said_size == 0) abort();
    free(said);
    gen_run_free(&run);
    return 0;
}

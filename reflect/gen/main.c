#include "base/options.h"
#include "reflect/gen/analysis.h"
#include "reflect/gen/emit.h"
#include "reflect/gen/files.h"
#include "reflect/gen/headers.h"
#include "reflect/gen/specifiers.h"

typedef struct request {
    gen_run *run;
    const char *out, *depfile;
    gen_text macros; /* -D and -U, as directives */
    LIST(const char *) headers;
    bool wants_specifiers, wants_version;
} request;

static tr_status take_preprocessor_flag(void *user, const tr_flag *flag, const char *value, tr_error *error) {
    (void)error;
    request *asked = user;
    gen_run *run = asked->run;
    int length = (int)strcspn(value, "=");
    switch (flag->name[0]) {
    case 'I': list_push(run, &run->include_folders, value); break;
    case 'U': gen_put(run, &asked->macros, "#undef %s\n", value); break;
    default: gen_put(run, &asked->macros, "#define %.*s %s\n", length, value, value[length] ? value + length + 1 : "1");
    }
    return TR_OK;
}

static void take_header(void *user, const char *path) {
    request *asked = user;
    list_push(asked->run, &asked->headers, path);
}

static int read_options(request *asked, int argc, char **argv) {
    gen_run *run = asked->run;
    const tr_flag flags[] = {
        {"out", "DIR", "where NAME.generated.h, NAME.generated.c and troupe.module.c go", .text = &asked->out},
        {"I", "DIR", "another folder to find #includes in", .take = take_preprocessor_flag},
        {"D", "NAME[=VALUE]", "define a macro, for #if and for constants", .take = take_preprocessor_flag},
        {"U", "NAME", "say that a macro is not defined", .take = take_preprocessor_flag},
        {"module", "NAME", "the module's name, unless TMODULE gives it; by default the first header's",
         .text = &run->module},
        {"client", NULL, "write MODULE.client.h and .c instead: replica structs and RPC senders for a C client",
         .on = &run->client},
        {"typescript", NULL, "write MODULE.d.ts instead: the game's types, for the troupe-client package",
         .on = &run->typescript},
        {"csharp", NULL, "write Module.cs instead: the game's replicas, for Unity and .NET", .on = &run->csharp},
        {"no-entry", NULL, "leave out troupe_module, for a module that is linked into a program", .on = &run->no_entry},
        {"library", NULL, "for a module that others build on: export its functions and mirror its include paths",
         .on = &run->library},
        {"depfile", "FILE", "write a rule for make that names every header read", .text = &asked->depfile},
        {"specifiers", NULL, "list the specifiers", .on = &asked->wants_specifiers},
        {"version", NULL, "print the version", .on = &asked->wants_version},
    };
    const tr_usage usage = {"--out DIR [OPTION]... HEADER...",
                            "Writes the reflection code for a game's marked headers. Give all of them in one run.",
                            flags,
                            TR_COUNT(flags),
                            .take_word = take_header,
                            .user = asked,
                            .program = "troupe-gen"};
    return tr_flags_parse(&usage, argc, argv);
}

static int wrong_usage(const char *cause) {
    fprintf(stderr, "troupe-gen: %s (see troupe-gen --help)\n", cause);
    return TR_EXIT_USAGE;
}

/* Troupe's headers are in PREFIX/include when we are PREFIX/bin/troupe-gen. */
static void add_own_headers(gen_run *run) {
    tr_string path = {0};
    tr_installed_path("include", &path);
    list_push(run, &run->include_folders, gen_copy(run, path.data, path.length));
    tr_string_free(&path);
}

static void read_macros(gen_run *run, void *text) {
    gen_read_macros(run, text);
}

static void read_header(gen_run *run, void *path) {
    gen_list_file(run, path);
}

static bool generate(gen_run *run, const request *asked) {
    add_own_headers(run);
    gen_attempt(run, read_macros, (void *)gen_text_of(&asked->macros));
    list_each (path, &asked->headers) gen_attempt(run, read_header, (void *)*path);
    return gen_analyse(run) && gen_attempt(run, gen_emit, NULL) &&
           gen_attempt(run, gen_write_outputs, (void *)asked->out) &&
           (!asked->depfile || gen_attempt(run, gen_write_depfile, (void *)asked->depfile));
}

static int answer(const request *asked) {
    if (asked->wants_version) puts("troupe-gen " TR_VERSION);
    if (asked->wants_specifiers) tr_specifiers_print(stdout);
    if (asked->wants_version || asked->wants_specifiers) return TR_EXIT_OK;
    if (!asked->out || !asked->out[0]) return wrong_usage("--out DIR is required");
    if (asked->run->client + asked->run->typescript + asked->run->csharp > 1)
        return wrong_usage("--client, --typescript and --csharp each need a run of their own");
    if (asked->headers.count == 0) return wrong_usage("no header was given");
    return generate(asked->run, asked) ? TR_EXIT_OK : TR_EXIT_FAILURE;
}

int main(int argc, char **argv) {
    gen_run run = {.messages = stderr};
    request asked = {.run = &run};
    int status = read_options(&asked, argc, argv);
    if (status == TR_FLAGS_PARSED) status = answer(&asked);
    gen_run_free(&run);
    return status;
}

#include <getopt.h>
#include <limits.h>
#include <unistd.h>

#include "reflect/gen/analysis.h"
#include "reflect/gen/emit.h"
#include "reflect/gen/files.h"
#include "reflect/gen/headers.h"
#include "reflect/gen/specifiers.h"

enum { EXIT_USAGE = 2, KEEP_GOING = -1 };

static const char usage[] =
    "Usage: troupe-gen --out DIR [OPTION]... HEADER...\n"
    "Writes the reflection code for a game's marked headers. Give all of them in one run.\n"
    "\n"
    "  --out DIR        where NAME.generated.h, NAME.generated.c and troupe.module.c go\n"
    "  -I DIR           another folder to find #includes in\n"
    "  -D NAME[=VALUE]  define a macro, for #if and for constants\n"
    "  -U NAME          say that a macro is not defined\n"
    "  --module NAME    the module's name, unless TMODULE gives it; by default the first header's\n"
    "  --client         write MODULE.client.h and .c instead: replica structs and RPC senders for a C client\n"
    "  --no-entry       leave out troupe_module, for a module that is linked into a program\n"
    "  --library        for a module that others build on: export its functions and mirror its include paths\n"
    "  --depfile FILE   write a rule for make that names every header read\n"
    "  --specifiers     list the specifiers\n"
    "  --version, --help\n";

static const struct option options[] = {
    {"out", required_argument, NULL, 'o'},  {"module", required_argument, NULL, 'm'},
    {"client", no_argument, NULL, 'c'},     {"no-entry", no_argument, NULL, 'n'},
    {"library", no_argument, NULL, 'l'},    {"depfile", required_argument, NULL, 'd'},
    {"specifiers", no_argument, NULL, 's'}, {"version", no_argument, NULL, 'v'},
    {"help", no_argument, NULL, 'h'},       {0},
};

typedef struct request {
    char *out, *depfile;
    gen_text macros; /* -D and -U, as directives */
} request;

static int wrong_usage(const char *cause) {
    if (cause) fprintf(stderr, "troupe-gen: %s\n", cause);
    fputs("Try troupe-gen --help.\n", stderr);
    return EXIT_USAGE;
}

static void add_definition(gen_run *run, request *asked, const char *definition) {
    int length = (int)strcspn(definition, "=");
    gen_put(run, &asked->macros, "#define %.*s %s\n", length, definition,
            definition[length] ? definition + length + 1 : "1");
}

static int read_options(gen_run *run, request *asked, int argc, char **argv) {
    for (int option; (option = getopt_long(argc, argv, "I:D:U:h", options, NULL)) != -1;) {
        switch (option) {
        case 'o': asked->out = optarg; break;
        case 'd': asked->depfile = optarg; break;
        case 'm': run->module = optarg; break;
        case 'c': run->client = true; break;
        case 'n': run->no_entry = true; break;
        case 'l': run->library = true; break;
        case 'I': list_push(run, &run->include_folders, optarg); break;
        case 'D': add_definition(run, asked, optarg); break;
        case 'U': gen_put(run, &asked->macros, "#undef %s\n", optarg); break;
        case 's': tr_specifiers_print(stdout); return EXIT_SUCCESS;
        case 'v': puts("troupe-gen " TR_VERSION); return EXIT_SUCCESS;
        case 'h': fputs(usage, stdout); return EXIT_SUCCESS;
        default: return wrong_usage(NULL);
        }
    }
    if (!asked->out || !asked->out[0]) return wrong_usage("--out DIR is required");
    return optind == argc ? wrong_usage("no header was given") : KEEP_GOING;
}

/* Troupe's headers are in PREFIX/include when we are PREFIX/bin/troupe-gen. */
static void add_own_headers(gen_run *run) {
    char path[PATH_MAX];
    char *slash = realpath("/proc/self/exe", path) ? strrchr(path, '/') : NULL;
    if (!slash) return;
    *slash = '\0';
    slash = strrchr(path, '/');
    list_push(run, &run->include_folders, gen_format(run, "%.*s/include", slash ? (int)(slash - path) : 0, path));
}

static void read_macros(gen_run *run, void *text) {
    gen_read_macros(run, text);
}

static void read_header(gen_run *run, void *path) {
    gen_list_file(run, path);
}

static bool generate(gen_run *run, const request *asked, char **paths) {
    add_own_headers(run);
    gen_attempt(run, read_macros, (void *)gen_text_of(&asked->macros));
    for (; *paths; paths++) gen_attempt(run, read_header, *paths);
    return gen_analyse(run) && gen_attempt(run, gen_emit, NULL) && gen_attempt(run, gen_write_outputs, asked->out) &&
           (!asked->depfile || gen_attempt(run, gen_write_depfile, asked->depfile));
}

int main(int argc, char **argv) {
    gen_run run = {.messages = stderr};
    request asked = {0};
    int status = read_options(&run, &asked, argc, argv);
    if (status == KEEP_GOING) status = generate(&run, &asked, argv + optind) ? EXIT_SUCCESS : EXIT_FAILURE;
    gen_run_free(&run);
    return status;
}

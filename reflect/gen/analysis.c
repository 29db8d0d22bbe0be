#include "reflect/gen/analysis.h"

#include <ctype.h>

static const char *identifier_from(gen_run *run, const char *text) {
    char *name = gen_format(run, "%s%s", isalpha((unsigned char)text[0]) ? "" : "game_", text);
    for (char *at = name; *at; at++) {
        if (!isalnum((unsigned char)*at)) *at = '_';
    }
    return name;
}

/* TMODULE has the first word, then --module, then the first header's name. */
static void name_module(gen_run *run, void *subject) {
    (void)subject;
    const gen_header *naming = NULL;
    list_each (header, &run->listed) {
        if (!(*header)->module) continue;
        if (naming && !same(naming->module, (*header)->module)) {
            gen_fail(run, NULL, "%s is in the module %s, and %s in %s; one run makes one module", naming->path,
                     naming->module, (*header)->path, (*header)->module);
        }
        naming = *header;
    }
    run->module =
        naming ? naming->module : identifier_from(run, run->module ? run->module : run->listed.items[0]->stem);
}

static bool reaches_module(gen_run *run, gen_header *header, const char *module) {
    if (header->visit == run->walk) return false;
    header->visit = run->walk;
    if (header->module && same(header->module, module)) return true;
    list_each (included, &header->includes) {
        if (reaches_module(run, *included, module)) return true;
    }
    return false;
}

static bool builds_on(gen_run *run, const char *module, const char *other) {
    run->walk++;
    list_each (header, &run->headers) {
        if ((*header)->module && same((*header)->module, module) && reaches_module(run, *header, other)) return true;
    }
    return false;
}

/* Of the modules that the headers include, the parent is the one that builds on all of the others. */
static void find_parent_module(gen_run *run, void *subject) {
    (void)subject;
    list_each (header, &run->headers) {
        const char *module = (*header)->module, *parent = run->parent_module;
        if (!module || same(module, run->module) || same(module, GEN_CORE_MODULE)) continue;
        if (parent && (same(parent, module) || builds_on(run, parent, module))) continue;
        if (parent && !builds_on(run, module, parent)) {
            gen_fail(run, NULL, "the headers include both %s and %s, and a module builds on one other", parent, module);
        }
        run->parent_module = module;
    }
}

static void resolve_overrides(gen_run *run) {
    list_each (decl, &run->decls) {
        list_each (function, &(*decl)->functions) gen_attempt(run, gen_resolve_override, *function);
    }
}

bool gen_analyse(gen_run *run) {
    if (run->error_count > 0 || !gen_attempt(run, name_module, NULL)) return false;
    gen_attempt(run, find_parent_module, NULL);
    list_each (decl, &run->decls) gen_attempt(run, gen_resolve_decl, *decl);
    list_each (function, &run->functions) gen_attempt(run, gen_resolve_function, *function);
    if (run->error_count > 0) return false;

    resolve_overrides(run);
    if (run->error_count > 0) return false;
    list_each (header, &run->headers) {
        /* A client also gets what it inherits from the engine, so that needs its final values too. */
        if (!(*header)->listed && !run->client && !run->typescript && !run->csharp) continue;
        list_each (decl, &(*header)->decls) gen_attempt(run, gen_check_decl, *decl);
        list_each (function, &(*header)->functions) gen_attempt(run, gen_check_function, *function);
    }
    return run->error_count == 0;
}

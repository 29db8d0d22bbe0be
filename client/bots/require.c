/* --require: FIGURE, one of < <= > >= == !=, and a number. */
#include "base/memory.h"
#include "base/suggest.h"
#include "client/bots/report.h"

enum { PATH_SIZE = 64 };

typedef struct threshold {
    char path[PATH_SIZE];
    bool allows_less, allows_equal, allows_more;
    double bound;
} threshold;

static const json_t *find(const json_t *node, const char *path, tr_near_miss *miss) {
    size_t size = strcspn(path, ".");
    const json_t *child = json_object_getn(node, path, size);
    if (child) return path[size] ? find(child, path + size + 1, miss) : child;

    if (miss) miss->word = path;
    for (void *at = json_object_iter((json_t *)node); miss && at; at = json_object_iter_next((json_t *)node, at)) {
        tr_near_miss_offer(miss, json_object_iter_key(at));
    }
    return NULL;
}

double tr_report_number(const json_t *report, const char *path) {
    const json_t *figure = find(report, path, NULL);
    return json_is_true(figure) ? 1 : json_number_value(figure);
}

static bool parse(const char *text, threshold *out) {
    char relation[3];
    int used = 0;
    if (sscanf(text, " %63[a-z0-9_.] %2[<>=!] %lf %n", out->path, relation, &out->bound, &used) != 3) return false;

    bool differs = strcmp(relation, "!=") == 0;
    out->allows_less = relation[0] == '<' || differs;
    out->allows_more = relation[0] == '>' || differs;
    out->allows_equal = strchr(relation, '=') && !differs;
    bool known = (relation[1] == '=' || !relation[1]) && strcmp(relation, "!") != 0;
    return known && !text[used] && isfinite(out->bound);
}

/* It has every figure that a real one can have. */
static json_t *blank_report(void) {
    tr_run_results *results = tr_alloc(1, sizeof *results);
    json_t *report = tr_report_make(&(tr_bots_options){.processes = 1, .verify = true}, results);
    free(results);
    return report;
}

tr_status tr_requirement_check(const char *requirement, tr_error *error) {
    threshold limit;
    if (!parse(requirement, &limit)) {
        return tr_fail(error, TR_ERR_INVALID, "--require is \"%s\"; expected the form rpc_ms.p99<100", requirement);
    }
    json_t *report = blank_report();
    tr_near_miss miss = {.word = limit.path};
    const json_t *figure = find(report, limit.path, &miss);
    tr_status status = TR_OK;
    if (!figure || json_is_object(figure) || json_is_array(figure)) {
        status = tr_fail(error, TR_ERR_NOT_FOUND, "--require: %s is not a number in the report%s", limit.path,
                         tr_near_miss_hint(&miss).text);
    }
    json_decref(report);
    return status;
}

void tr_requirement_apply(const char *requirement, json_t *report, json_t *problems) {
    threshold limit;
    const json_t *figure = parse(requirement, &limit) ? find(report, limit.path, NULL) : NULL;
    if (!json_is_number(figure) && !json_is_boolean(figure)) {
        json_array_append_new(problems, json_sprintf("required %s, but it was not measured", requirement));
        return;
    }
    double value = tr_report_number(report, limit.path);
    bool met = value < limit.bound ? limit.allows_less : value > limit.bound ? limit.allows_more : limit.allows_equal;
    if (!met) json_array_append_new(problems, json_sprintf("required %s, but it was %.10g", requirement, value));
}

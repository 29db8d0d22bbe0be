/* The inspector's files, built into the daemon as they are. They are open: the page asks for the token. */
#include "server/services/admin/routes.h"

#define HTML "text/html; charset=utf-8"
#define CSS "text/css; charset=utf-8"
#define SCRIPT "text/javascript; charset=utf-8"
#define SVG "image/svg+xml"

#define EACH_ASSET(X)             \
    X(index, html, HTML)          \
    X(style, css, CSS)            \
    X(icon, svg, SVG)             \
    X(actor, js, SCRIPT)          \
    X(actor_list, js, SCRIPT)     \
    X(api, js, SCRIPT)            \
    X(bans, js, SCRIPT)           \
    X(camera, js, SCRIPT)         \
    X(charts, js, SCRIPT)         \
    X(clients, js, SCRIPT)        \
    X(dialog, js, SCRIPT)         \
    X(dom, js, SCRIPT)            \
    X(editors, js, SCRIPT)        \
    X(explain, js, SCRIPT)        \
    X(legend, js, SCRIPT)         \
    X(level, js, SCRIPT)          \
    X(link, js, SCRIPT)           \
    X(main, js, SCRIPT)           \
    X(map, js, SCRIPT)            \
    X(navigation, js, SCRIPT)     \
    X(notice, js, SCRIPT)         \
    X(paint, js, SCRIPT)          \
    X(pixel_plot, js, SCRIPT)     \
    X(players, js, SCRIPT)        \
    X(poll, js, SCRIPT)           \
    X(property_field, js, SCRIPT) \
    X(relief, js, SCRIPT)         \
    X(schema, js, SCRIPT)         \
    X(snapshot, js, SCRIPT)       \
    X(state, js, SCRIPT)          \
    X(summary, js, SCRIPT)        \
    X(traffic, js, SCRIPT)        \
    X(worlds, js, SCRIPT)

/* The assembler reads the file, and ends it with a zero. */
#define EMBED(stem, suffix, type)                                                 \
    extern const char tr_asset_##stem[] __attribute__((visibility("hidden")));    \
    __asm__(".pushsection .rodata\n"                                              \
            ".globl tr_asset_" #stem "\n"                                         \
            ".hidden tr_asset_" #stem "\n"                                        \
            "tr_asset_" #stem ":\n"                                               \
            ".incbin \"server/services/admin/inspector/" #stem "." #suffix "\"\n" \
            ".byte 0\n"                                                           \
            ".popsection");
EACH_ASSET(EMBED)

#define ROW(stem, suffix, type) {#stem "." #suffix, type, tr_asset_##stem},
static const struct {
    const char *name, *content_type, *text;
} assets[] = {EACH_ASSET(ROW)};

tr_status tr_route_inspector(tr_exchange *exchange) {
    const char *name = *exchange->name ? exchange->name : "index.html";
    for (size_t i = 0; i < TR_COUNT(assets); i++) {
        if (strcmp(assets[i].name, name) != 0) continue;
        exchange->request->content_type = assets[i].content_type;
        exchange->request->text = tr_string_borrow(assets[i].text);
        return TR_OK;
    }
    return tr_fail(exchange->error, TR_ERR_NOT_FOUND, "the inspector has no file \"%s\"", name);
}

/* What a world tells its log. */
#include <stdarg.h>
#include <stdio.h>

#include "server/world/world.h"

enum { LINE_MAX_BYTES = 1000 };

static void TR_PRINTF(4, 0)
    write_line(const tr_world *world, tr_log_level level, bool by_client, const char *format, va_list arguments) {
    const tr_game_options *options = &world->game->options;
    if (!options->log) return;
    char text[LINE_MAX_BYTES + 1];
    vsnprintf(text, sizeof text, format, arguments);
    options->log(options->user, world->name, level, by_client, text);
}

void tr_world_log(const tr_world *world, tr_log_level level, const char *format, ...) {
    if (TR_GUARD_WORLD(TR_READS, world) != TR_OK || TR_GUARD_GIVEN(format) != TR_OK) return;
    va_list arguments;
    va_start(arguments, format);
    write_line(world, level, false, format, arguments);
    va_end(arguments);
}

void tr_world_log_limited(const tr_world *world, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_line(world, TR_LOG_WARNING, true, format, arguments);
    va_end(arguments);
}

tr_label tr_label_of(const void *object) {
    const tr_object *base = object;
    tr_label label;
    if (base->name.id) {
        snprintf(label.text, sizeof label.text, "%s \"%s\"", base->cls->name, tr_name_text(base->name));
    } else {
        snprintf(label.text, sizeof label.text, "%s %s", base->cls->name, tr_id_format(tr_id_of(object)).text);
    }
    return label;
}

void tr_call_back(tr_call *call) {
    tr_error error = {0};
    call->error = &error;
    tr_status status = call->function->flags & TR_FUNCTION_RPC ? tr_call_send(call, (tr_reply){0}) : tr_call_run(call);
    if (status != TR_OK && error.message[0]) {
        tr_world_log_limited(tr_world_of(call->self), "%s of %s failed: %s", call->function->name,
                             tr_label_of(call->self).text, error.message);
    }
    call->error = NULL;
}

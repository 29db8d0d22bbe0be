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

bool tr_check_object(const void *object, const tr_class *cls, const char *function) {
    if (!object || !((const tr_object *)object)->heap) return false;
    if (tr_class_is(tr_class_of(object), cls)) return tr_is_alive(object);
    tr_world_log_limited(tr_world_of(object), "%s needs a %s, and was given %s", function, cls->name,
                         tr_label_of(object).text);
    return false;
}

static bool takes_just(const tr_function *function, const char *parameter) {
    if (!parameter) return function->param_count == 0;
    return function->param_count == 1 && strcmp(function->params[0]->type->name, parameter) == 0;
}

bool tr_check_callback(const void *object, const tr_function *function, const char *parameter, const char *use) {
    bool is_member = function && function->owner && tr_class_is(tr_class_of(object), function->owner);
    if (is_member && takes_just(function, parameter)) return true;
    tr_world_log_limited(tr_world_of(object), "%s cannot call %s: it needs a function of %s that takes %s", use,
                         function ? function->name : "NULL", tr_class_of(object)->name,
                         parameter ? parameter : "nothing");
    return false;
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

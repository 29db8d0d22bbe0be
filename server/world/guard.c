#include "server/world/guard.h"

#include <stdarg.h>
#include <stdio.h>

#include "server/world/activity.h"
#include "server/world/world.h"

tr_status tr_guard_refuse(const char *function, const tr_world *world, tr_status status, const char *format, ...) {
    if (!world) world = tr_activity_world();
    if (!world) return status;
    char cause[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    tr_world_log_limited(world, "%s: %s", function, cause);
    return status;
}

tr_status tr_guard_given(const char *function, const void *argument, const char *what) {
    return argument ? TR_OK : tr_guard_refuse(function, NULL, TR_ERR_INVALID, "`%s` is NULL", what);
}

tr_status tr_guard_world(const char *function, tr_use use, const tr_world *world) {
    if (!world) return tr_guard_given(function, world, "world");
    if (use == TR_READS || !world->is_read_only) return TR_OK;
    return tr_guard_refuse(function, world, TR_ERR_STATE, "a relevancy, priority or dormancy hook may change nothing");
}

static const char *name_of(const tr_class *cls) {
    return cls ? cls->name : "tr_actor or tr_component";
}

tr_status tr_guard_object(const char *function, tr_use use, const tr_class *cls, const void *object) {
    const tr_object *base = object;
    if (!base)
        return tr_guard_refuse(function, NULL, TR_ERR_NOT_FOUND, "it needs a %s, and was given NULL", name_of(cls));
    const tr_world *world = tr_world_of(object);
    if (!world) return tr_guard_refuse(function, NULL, TR_ERR_TYPE, "that %s is in no world", base->cls->name);
    if (cls ? !tr_class_is(base->cls, cls) : !tr_is_actor_or_component(world, base)) {
        return tr_guard_refuse(function, world, TR_ERR_TYPE, "it needs a %s, and was given %s", name_of(cls),
                               tr_label_of(object).text);
    }
    if (use == TR_READS) return TR_OK;
    bool is_ending = use == TR_CHANGES && tr_is_actor_or_component(world, base) && !tr_is_alive(object);
    if (is_ending || tr_object_is_pending_kill(object)) {
        return tr_guard_refuse(function, world, TR_ERR_NOT_FOUND, "%s has been destroyed", tr_label_of(object).text);
    }
    return tr_guard_world(function, use, world);
}

bool tr_function_takes_just(const tr_function *callback, const char *parameter) {
    if (!callback) return false;
    if (!parameter) return callback->param_count == 0;
    return callback->param_count == 1 && strcmp(callback->params[0]->type->name, parameter) == 0;
}

tr_status tr_guard_callback(const char *function, const void *object, const tr_function *callback,
                            const char *parameter) {
    bool is_member = callback && callback->owner && tr_class_is(tr_class_of(object), callback->owner);
    if (is_member && tr_function_takes_just(callback, parameter)) return TR_OK;
    return tr_guard_refuse(function, tr_world_of(object), TR_ERR_TYPE,
                           "it needs a function of %s that takes %s, and was given %s", tr_class_of(object)->name,
                           parameter ? parameter : "nothing", callback ? callback->name : "NULL");
}

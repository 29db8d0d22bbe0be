/* Who in a world subscribes to which topic. A subscription that ends, by itself or with its object, only loses its
 * object. A sweep removes those when the count has doubled, so subscribing takes constant time for that on average. */
#include "base/utf8.h"
#include "server/world/world.h"

enum { TOPIC_BYTES_MAX = 255, SUBSCRIPTIONS_MAX = 65536, SWEEP_LEAST = 64 };

bool tr_function_takes_message(const tr_function *function, const tr_type *type) {
    if (!function || function->param_count != 1 || function->params[0]->flags & TR_PARAM_OUT) return false;
    const tr_type *taken = function->params[0]->type;
    return type ? taken == type : taken->kind == TR_KIND_STRUCT && !(taken->flags & TR_TYPE_HAS_REFS);
}

tr_status tr_topic_check(const char *topic, tr_error *error) {
    size_t length = topic ? strlen(topic) : 0;
    if (length > 0 && length <= TOPIC_BYTES_MAX && tr_utf8_valid(topic, length)) return TR_OK;
    return tr_fail(error, TR_ERR_INVALID, "a topic is 1 to %d bytes of UTF-8", TOPIC_BYTES_MAX);
}

static void free_topic(tr_message_topic *topic) {
    tr_vector_free(&topic->subscriptions);
    free(topic->name);
    free(topic);
}

static void sweep(tr_world *world) {
    tr_jobs *jobs = &world->jobs;
    tr_string_map old = jobs->topics;
    jobs->topics = (tr_string_map){0};
    jobs->subscription_count = 0;
    for (uint32_t i = 0; i < old.entries.count; i++) {
        tr_message_topic *topic = old.entries.items[i].value;
        uint32_t kept = 0;
        for (uint32_t at = 0; at < topic->subscriptions.count; at++) {
            tr_subscription subscription = topic->subscriptions.items[at];
            if (tr_heap_get(world->heap, subscription.object, NULL)) topic->subscriptions.items[kept++] = subscription;
        }
        topic->subscriptions.count = kept;
        jobs->subscription_count += kept;
        if (kept) {
            tr_string_map_add(&jobs->topics, topic->name, topic);
        } else {
            free_topic(topic);
        }
    }
    tr_string_map_free(&old);
    jobs->count_after_sweep = jobs->subscription_count;
}

static tr_subscription *find(const tr_world *world, const char *name, tr_subscription wanted) {
    const tr_message_topic *topic = tr_string_map_get(&world->jobs.topics, name);
    for (uint32_t i = 0; topic && i < topic->subscriptions.count; i++) {
        tr_subscription *known = &topic->subscriptions.items[i];
        if (tr_ref_equal(known->object, wanted.object) && known->function->slot == wanted.function->slot) return known;
    }
    return NULL;
}

void tr_topics_add(tr_world *world, const char *topic, tr_subscription subscription) {
    if (find(world, topic, subscription)) return;
    tr_message_topic *known = tr_string_map_get(&world->jobs.topics, topic);
    if (!known) {
        known = tr_alloc(1, sizeof *known);
        known->name = tr_strdup(topic);
        tr_string_map_add(&world->jobs.topics, known->name, known);
    }
    tr_vector_push(&known->subscriptions, subscription);
    world->jobs.subscription_count++;
    world->change_count++;
}

static tr_status check_subscription(const char *caller, const void *self, const char *topic,
                                    const tr_function *function) {
    tr_error error;
    if (tr_topic_check(topic, &error) != TR_OK)
        return tr_guard_refuse(caller, tr_world_of(self), error.status, "%s", error.message);
    if (tr_function_takes_message(function, NULL) && function->owner && tr_class_is(tr_class_of(self), function->owner))
        return TR_OK;
    return tr_guard_refuse(caller, tr_world_of(self), TR_ERR_TYPE,
                           "it needs a function of %s that takes one struct without references, and was given %s",
                           tr_class_of(self)->name, function ? function->name : "NULL");
}

tr_status tr_topic_subscribe(const void *self, const char *topic, const tr_function *function) {
    TR_TRY(TR_GUARD_ANY(TR_CHANGES, self));
    TR_TRY(check_subscription(__func__, self, topic, function));
    tr_world *world = tr_world_of(self);
    const tr_jobs *jobs = &world->jobs;
    uint32_t sweep_at = TR_CLAMP(2 * jobs->count_after_sweep, SWEEP_LEAST, SUBSCRIPTIONS_MAX);
    if (jobs->subscription_count >= sweep_at && !jobs->is_delivering) sweep(world);
    tr_subscription subscription = {tr_ref_to(self), function};
    if (jobs->subscription_count >= SUBSCRIPTIONS_MAX && !find(world, topic, subscription)) {
        return tr_guard_refuse(__func__, world, TR_ERR_FULL, "the world has %d subscriptions", SUBSCRIPTIONS_MAX);
    }
    tr_topics_add(world, topic, subscription);
    return TR_OK;
}

tr_status tr_topic_unsubscribe(const void *self, const char *topic, const tr_function *function) {
    TR_TRY(TR_GUARD_ANY(TR_ENDS, self));
    TR_TRY(check_subscription(__func__, self, topic, function));
    tr_subscription *known = find(tr_world_of(self), topic, (tr_subscription){tr_ref_to(self), function});
    if (!known) return TR_ERR_NOT_FOUND;
    known->object = (tr_ref){0};
    tr_world_of(self)->change_count++;
    return TR_OK;
}

/* Those who subscribe meanwhile come too late for this one. */
static tr_status call_subscribers(tr_world *world, void *user) {
    const tr_message_job *message = user;
    const tr_message_topic *topic = tr_string_map_get(&world->jobs.topics, message->topic.data);
    world->jobs.is_delivering = true;
    for (uint32_t i = 0, count = topic->subscriptions.count; i < count; i++) {
        tr_subscription subscription = topic->subscriptions.items[i];
        tr_object *object = (tr_object *)tr_heap_get(world->heap, subscription.object, NULL);
        if (!object || !tr_function_takes_message(subscription.function, message->value.type)) continue;
        tr_error cause = {0};
        tr_status status = tr_message_call(object, subscription.function, &message->value, &cause);
        bool is_away = status == TR_ERR_DENIED && subscription.function->flags & TR_FUNCTION_CLIENT;
        if (status != TR_OK && !is_away) tr_world_log_limited(world, "a message was dropped: %s", cause.message);
        tr_world_apply_writes(world);
    }
    world->jobs.is_delivering = false;
    if (world->jobs.subscription_count >= TR_MAX(2 * world->jobs.count_after_sweep, SWEEP_LEAST)) sweep(world);
    return TR_OK;
}

void tr_topics_deliver(tr_world *world, const tr_message_job *message) {
    if (tr_string_map_get(&world->jobs.topics, message->topic.data))
        tr_world_run(world, call_subscribers, (void *)message);
}

void tr_topics_free(tr_jobs *jobs) {
    for (uint32_t i = 0; i < jobs->topics.entries.count; i++) free_topic(jobs->topics.entries.items[i].value);
    tr_string_map_free(&jobs->topics);
}

/* What a save holds of a world's jobs: who waits for each, the messages that have yet to leave, and subscriptions. It
 * holds no request, so no header reaches the disk. Values are JSON, under the name of their type. */
#include "server/world/save/jobs.h"

#include <troupe/node.h>

#include "reflect/serialize/id_refs.h"

enum { WAITER_FIELDS = 8, MESSAGE_FIELDS = 6, SUBSCRIPTION_FIELDS = 3, PARTS = 4 };

static void write_value(tr_save_writer *to, tr_value value) {
    tr_string json = {0};
    if (value.type) tr_value_to_json(value.type, value.data, &to->links, &json);
    tr_pack_text(to->out, value.type ? value.type->name : "");
    tr_pack_text(to->out, tr_string_text(&json));
    tr_string_free(&json);
}

static void write_waiter(tr_save_writer *to, const tr_job_waiter *waiter) {
    tr_pack_array(to->out, WAITER_FIELDS);
    tr_pack_uint(to->out, waiter->number);
    tr_pack_bool(to->out, waiter->queue == TR_QUEUE_MESSAGES);
    tr_save_write_ref(to, waiter->object);
    tr_pack_text(to->out, waiter->then->name);
    write_value(to, waiter->context);
    tr_pack_text(to->out, tr_name_text(waiter->ticket));
    tr_string kept = {0};
    if (waiter->ticket.id) {
        const void *object = tr_heap_get(to->world->heap, waiter->object, NULL);
        to->world->game->options.waits->write(waiter->then, object, waiter->ticket, &to->links, &kept);
    }
    tr_pack_text(to->out, tr_string_text(&kept));
    tr_string_free(&kept);
}

static bool holds(const tr_save_writer *to, tr_ref ref) {
    const void *object = tr_heap_get(to->world->heap, ref, NULL);
    return object && tr_save_holds(to, object);
}

static int compare_waiters(const void *a, const void *b) {
    const tr_job_waiter *first = a, *second = b;
    return (first->number > second->number) - (first->number < second->number);
}

static void write_waiters(tr_save_writer *to) {
    const tr_jobs *jobs = &to->world->jobs;
    TR_VECTOR(tr_job_waiter) saved = {0};
    for (uint32_t i = 0; i < jobs->waiters.count; i++) {
        tr_job_waiter waiter = jobs->waiters.items[i];
        if (waiter.then && holds(to, waiter.object)) tr_vector_push(&saved, waiter);
    }
    if (saved.count) qsort(saved.items, saved.count, sizeof *saved.items, compare_waiters);
    tr_pack_array(to->out, saved.count);
    for (uint32_t i = 0; i < saved.count; i++) write_waiter(to, &saved.items[i]);
    tr_vector_free(&saved);
}

static void write_messages(tr_save_writer *to) {
    const tr_job_list *waiting = &to->world->jobs.outboxes[TR_QUEUE_MESSAGES].jobs;
    tr_pack_array(to->out, waiting->count);
    for (uint32_t i = 0; i < waiting->count; i++) {
        const tr_message_job *message = &waiting->items[i]->message;
        tr_pack_array(to->out, MESSAGE_FIELDS);
        tr_pack_uint(to->out, waiting->items[i]->number);
        tr_pack_text(to->out, tr_string_text(&message->topic));
        tr_pack_uint(to->out, message->client_id);
        tr_pack_text(to->out, tr_name_text(message->function));
        write_value(to, message->value);
    }
}

typedef struct listed_subscription {
    const char *topic;
    const tr_subscription *subscription;
} listed_subscription;

/* By topic, and within one as they lie in its list. */
static int compare_subscriptions(const void *a, const void *b) {
    const listed_subscription *first = a, *second = b;
    if (first->topic != second->topic) return strcmp(first->topic, second->topic);
    return (first->subscription > second->subscription) - (first->subscription < second->subscription);
}

static void write_subscriptions(tr_save_writer *to) {
    const tr_string_map *topics = &to->world->jobs.topics;
    TR_VECTOR(listed_subscription) saved = {0};
    for (uint32_t i = 0; i < topics->entries.count; i++) {
        const tr_message_topic *topic = topics->entries.items[i].value;
        for (uint32_t at = 0; at < topic->subscriptions.count; at++) {
            const tr_subscription *subscription = &topic->subscriptions.items[at];
            if (holds(to, subscription->object))
                tr_vector_push(&saved, (listed_subscription){topic->name, subscription});
        }
    }
    if (saved.count) qsort(saved.items, saved.count, sizeof *saved.items, compare_subscriptions);
    tr_pack_array(to->out, saved.count);
    for (uint32_t i = 0; i < saved.count; i++) {
        tr_pack_array(to->out, SUBSCRIPTION_FIELDS);
        tr_pack_text(to->out, saved.items[i].topic);
        tr_save_write_ref(to, saved.items[i].subscription->object);
        tr_pack_text(to->out, saved.items[i].subscription->function->name);
    }
    tr_vector_free(&saved);
}

void tr_save_write_jobs(tr_save_writer *to) {
    tr_pack_array(to->out, PARTS);
    tr_pack_uint(to->out, to->world->jobs.last_number);
    write_waiters(to);
    write_messages(to);
    write_subscriptions(to);
}

typedef struct reader {
    tr_save *save;
    tr_world *world; /* NULL while it only checks */
    const tr_links *links;
    tr_unpacker in;
} reader;

/* It always passes over the value. */
static tr_status read_value(reader *from, tr_value *value, tr_error *error) {
    const char *name = tr_save_text(from->save, &from->in);
    tr_bytes json = tr_unpack_string(&from->in);
    *value = (tr_value){0};
    if (!*name) return TR_OK;
    const tr_type *type = tr_registry_type(from->links->registry, name, error);
    if (!type || type->flags & TR_TYPE_WILDCARD) return tr_fail(error, TR_ERR_TYPE, "there is no type %.100s", name);
    *value = tr_value_create(type, NULL);
    return tr_value_from_json(type, value->data, (const char *)json.data, json.size, from->links, error);
}

static tr_object *find_object(const reader *from, const tr_saved_object *saved) {
    tr_ref ref = {0};
    if (!from->world || from->links->ref_of(from->links->user, saved->id, NULL, &ref, NULL) != TR_OK) return NULL;
    return tr_heap_edit(from->world->heap, ref, NULL);
}

static const tr_saved_object *read_object(reader *from) {
    tr_id id = tr_unpack_uint(&from->in);
    return id >= 2 * TR_SAVE_LAPSED ? tr_save_find(from->save, id) : NULL;
}

static tr_status check_then(const tr_class *cls, const tr_job_waiter *waiter, tr_error *error) {
    const tr_function *then = waiter->then;
    if (!then) return tr_fail(error, TR_ERR_NOT_FOUND, "%s has no such function", cls->name);
    bool is_for_message = waiter->queue == TR_QUEUE_MESSAGES;
    bool is_for_http = !is_for_message && then->param_count && then->params[0]->type == TR_TYPE(tr_http_response);
    const tr_property *answer;
    TR_TRY(tr_then_check(cls, then, is_for_http ? TR_TYPE(tr_http_response) : TR_TYPE(tr_outcome), waiter->context.type,
                         &answer, error));
    if (!is_for_message || !answer || answer->type == TR_TYPE(tr_player_location)) return TR_OK;
    return tr_fail(error, TR_ERR_TYPE, "its answer is no tr_player_location");
}

static tr_status read_kept(const reader *from, const tr_saved_object *saved, tr_job_waiter *waiter, const char *kept,
                           tr_error *error) {
    const tr_wait_codec *codec = from->save->options.game->options.waits;
    waiter->then = codec ? tr_class_find_function(saved->cls, TR_GRAPH_RESUME) : NULL;
    if (!waiter->then) return tr_fail(error, TR_ERR_NOT_FOUND, "it is no longer a graph");
    tr_object *object = find_object(from, saved);
    return codec->read(waiter->then, saved->cls, object, waiter->ticket, object ? from->links : NULL, kept, error);
}

static void read_waiter(reader *from) {
    tr_save *save = from->save;
    tr_unpack_tuple(&from->in, WAITER_FIELDS);
    tr_job_waiter waiter = {.number = tr_unpack_uint(&from->in), .is_lost = true};
    waiter.queue = tr_unpack_bool(&from->in) ? TR_QUEUE_MESSAGES : TR_QUEUE_WORK;
    const tr_saved_object *saved = read_object(from);
    const char *then = tr_name_text(tr_name_intern(tr_save_text(save, &from->in)));
    tr_error cause;
    tr_status status = read_value(from, &waiter.context, &cause);
    waiter.ticket = tr_name_intern(tr_save_text(save, &from->in));
    const char *kept = tr_save_text(save, &from->in);
    if (from->in.failed || !saved) {
        tr_value_free(&waiter.context);
        return;
    }
    waiter.then = tr_migration_function(saved->cls, then);
    if (status == TR_OK && waiter.ticket.id) status = read_kept(from, saved, &waiter, kept, &cause);
    if (status == TR_OK && !waiter.ticket.id) status = check_then(saved->cls, &waiter, &cause);
    if (status != TR_OK)
        tr_migration_lose(&save->migration, "%s: it awaits a job with %s: %s", saved->former->name, then,
                          cause.message);
    waiter.object = tr_ref_to(find_object(from, saved));
    if (status == TR_OK && waiter.object.bits && waiter.number && !tr_world_awaits_job(from->world, waiter.number)) {
        tr_jobs_add_waiter(&from->world->jobs, waiter);
    } else {
        tr_value_free(&waiter.context);
    }
}

static void prepare_receipt(tr_world *world, tr_job *job) {
    uint32_t index = tr_u64_map_get(&world->jobs.by_number, job->number);
    if (index == TR_NONE) {
        job->number = 0; /* its sender was not saved */
        return;
    }
    tr_job_waiter *waiter = &world->jobs.waiters.items[index];
    const void *object = tr_heap_get(world->heap, waiter->object, NULL);
    waiter->is_lost =
        tr_job_prepare_answer(job, object, waiter->then, waiter->context, TR_TYPE(tr_player_location), NULL) != TR_OK;
}

static void read_message(reader *from) {
    tr_job *job = tr_job_create(TR_JOB_MESSAGE);
    tr_unpack_tuple(&from->in, MESSAGE_FIELDS);
    job->number = tr_unpack_uint(&from->in);
    tr_unpack_text(&from->in, &job->message.topic);
    job->message.client_id = tr_unpack_uint(&from->in);
    job->message.function = tr_name_intern(tr_save_text(from->save, &from->in));
    tr_error cause;
    bool fits = read_value(from, &job->message.value, &cause) == TR_OK;
    if (!fits && !from->in.failed) tr_migration_lose(&from->save->migration, "a message: %s", cause.message);
    if (!from->world || !fits) {
        tr_job_destroy(job);
        return;
    }
    if (job->message.value.type) job->size = tr_value_encoded_size(job->message.value);
    prepare_receipt(from->world, job);
    tr_jobs_enqueue(&from->world->jobs, job);
}

static void read_subscription(reader *from) {
    tr_string topic = {0};
    tr_unpack_tuple(&from->in, SUBSCRIPTION_FIELDS);
    tr_unpack_text(&from->in, &topic);
    const tr_saved_object *saved = read_object(from);
    const char *name = tr_save_text(from->save, &from->in);
    const tr_function *function = saved ? tr_migration_function(saved->cls, name) : NULL;
    if (saved && !tr_function_takes_message(function, NULL)) {
        tr_migration_lose(&from->save->migration, "%s: it subscribes with %s, which %s cannot run", saved->former->name,
                          name, saved->cls->name);
    } else if (saved && find_object(from, saved)) {
        tr_topics_add(from->world, tr_string_text(&topic), (tr_subscription){find_object(from, saved)->ref, function});
    }
    tr_string_free(&topic);
}

/* One that set-up events have just made again, and that the save could have held, gives way to the save. */
static void end_repeated_subscriptions(const reader *from) {
    const tr_string_map *topics = &from->world->jobs.topics;
    for (uint32_t i = 0; i < topics->entries.count; i++) {
        const tr_message_topic *topic = topics->entries.items[i].value;
        for (uint32_t at = 0; at < topic->subscriptions.count; at++) {
            tr_subscription *made = &topic->subscriptions.items[at];
            const tr_saved_object *saved =
                tr_save_find(from->save, tr_id_of(tr_heap_get(from->world->heap, made->object, NULL)));
            if (saved && tr_class_find_function(saved->former, made->function->name)) made->object = (tr_ref){0};
        }
    }
}

static void read_each(reader *from, void (*read)(reader *from)) {
    for (uint32_t left = tr_unpack_array(&from->in); left > 0 && !from->in.failed; left--) read(from);
}

static void read_jobs(reader *from) {
    from->in = tr_save_section(from->save, "jobs");
    if (from->in.failed) return; /* it is optional */
    tr_unpack_tuple(&from->in, PARTS);
    uint64_t last_number = tr_unpack_uint(&from->in);
    if (from->world) from->world->jobs.last_number = last_number;
    if (from->world) end_repeated_subscriptions(from);
    read_each(from, read_waiter);
    read_each(from, read_message);
    read_each(from, read_subscription);
    from->save->is_malformed |= from->in.failed;
}

void tr_save_check_jobs(tr_save *save) {
    tr_links links = {.registry = tr_game_registry(save->options.game), .ref_of = tr_id_as_ref};
    read_jobs(&(reader){.save = save, .links = &links});
}

void tr_save_restore_jobs(tr_save *save, tr_world *world, const tr_links *links) {
    read_jobs(&(reader){.save = save, .world = world, .links = links});
}

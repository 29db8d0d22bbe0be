/* Carries messages between the host's worlds. */
#include "server/host/internal.h"

/* One that is hidden may have had its last save, and would lose what it got. */
static void list_recipients(tr_host *host) {
    host->recipients.count = 0;
    for (uint32_t i = 0; i < host->worlds.count; i++) {
        if (!host->worlds.items[i]->is_hidden) tr_vector_push(&host->recipients, host->worlds.items[i]->world);
    }
}

static uint32_t route_from(tr_host *host, tr_world *from, bool *has_listed) {
    tr_job_list *messages = &host->messages;
    host->counters.messages_refused += tr_world_take_jobs(from, TR_QUEUE_MESSAGES, messages);
    uint32_t count = messages->count;
    if (count && !*has_listed) list_recipients(host);
    *has_listed |= count > 0;
    for (uint32_t i = 0; i < count; i++) {
        tr_job *message = messages->items[i];
        tr_message_deliver(message, from, host->recipients.items, host->recipients.count);
        host->counters.messages_undelivered += message->failure != TR_FAILURE_NONE;
        tr_job_destroy(message);
    }
    host->counters.messages += count;
    messages->count = 0;
    return count;
}

void tr_host_route_last_messages(tr_host *host, tr_world *from) {
    route_from(host, from, &(bool){false});
}

void tr_host_route_messages(tr_host *host) {
    bool has_listed = false;
    for (uint32_t round = 0; round < TR_MESSAGE_ROUNDS_MAX; round++) {
        uint32_t routed = 0;
        for (uint32_t i = 0; i < host->worlds.count; i++)
            routed += route_from(host, host->worlds.items[i]->world, &has_listed);
        if (!routed) return;
    }
}

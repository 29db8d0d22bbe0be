#include "replication/authority/watchers.h"

#include <assert.h>

#include "replication/authority/connection_state.h"

enum {
    WIDELY_WATCHED_SHARE = 8, /* by at least one connection in this many */
    PREFETCH_AHEAD = 8,
};

void tr_watchers_free(tr_watchers *watchers) {
    tr_vector_free(&watchers->seated);
    tr_vector_free(&watchers->groups);
    tr_vector_free(&watchers->widely_watched);
}

uint32_t tr_watchers_take_seat(tr_watchers *watchers, tr_connection *connection) {
    uint32_t seat = watchers->first_free_seat;
    while (seat < watchers->seated.count && watchers->seated.items[seat]) seat++;
    if (seat == watchers->seated.count) tr_vector_push(&watchers->seated, NULL);
    watchers->seated.items[seat] = connection;
    watchers->first_free_seat = seat + 1;
    return seat;
}

void tr_watchers_free_seat(tr_watchers *watchers, uint32_t seat) {
    watchers->seated.items[seat] = NULL;
    watchers->first_free_seat = TR_MIN(watchers->first_free_seat, seat);
}

static uint64_t seat_bit(uint32_t seat) {
    return UINT64_C(1) << seat % 64;
}

/* The link to the seat's group, or to where that would be. */
static uint32_t *find_link(const tr_watchers *watchers, uint32_t *link, uint32_t seat) {
    tr_watcher_group *groups = watchers->groups.items;
    while (*link && groups[*link].first_seat + TR_GROUP_SEATS <= seat) link = &groups[*link].next;
    return link;
}

static void reserve_group(tr_watchers *watchers) {
    if (watchers->free_group) return;
    watchers->free_group = TR_MAX(watchers->groups.count, 1);
    tr_vector_reserve_lines(&watchers->groups, watchers->free_group + 1);
    watchers->groups.count = watchers->free_group + 1;
    tr_vector_last(&watchers->groups) = (tr_watcher_group){0};
}

void tr_watchers_add(tr_watchers *watchers, uint32_t *list, uint32_t seat) {
    reserve_group(watchers);
    tr_watcher_group *groups = watchers->groups.items;
    uint32_t *link = find_link(watchers, list, seat);
    if (!*link || groups[*link].first_seat > seat) {
        uint32_t index = watchers->free_group;
        watchers->free_group = groups[index].next;
        groups[index] = (tr_watcher_group){.first_seat = seat - seat % TR_GROUP_SEATS, .next = *link};
        *link = index;
    }
    groups[*link].seats[seat % TR_GROUP_SEATS / 64] |= seat_bit(seat);
}

/* TR_GROUP_WORDS if all are clear. */
static unsigned first_word(const tr_watcher_group *group) {
    unsigned word = 0;
    while (word < TR_GROUP_WORDS && !group->seats[word]) word++;
    return word;
}

void tr_watchers_remove(tr_watchers *watchers, uint32_t *list, uint32_t seat) {
    uint32_t *link = find_link(watchers, list, seat), index = *link;
    tr_watcher_group *group = &watchers->groups.items[index];
    assert(tr_watchers_contain(watchers, index, seat));
    group->seats[seat % TR_GROUP_SEATS / 64] &= ~seat_bit(seat);
    if (first_word(group) < TR_GROUP_WORDS) return;
    *link = group->next;
    group->next = watchers->free_group;
    watchers->free_group = index;
}

bool tr_watchers_contain(const tr_watchers *watchers, uint32_t list, uint32_t seat) {
    uint32_t index = *find_link(watchers, &list, seat);
    if (!index) return false;
    const tr_watcher_group *group = &watchers->groups.items[index];
    return group->first_seat <= seat && group->seats[seat % TR_GROUP_SEATS / 64] & seat_bit(seat);
}

tr_watcher tr_watcher_first(const tr_authority *authority, tr_net_index net) {
    tr_watcher watcher = {.net = net, .rest.next = tr_net_object_at(authority, net)->watchers};
    tr_watcher_next(authority, &watcher);
    return watcher;
}

void tr_watcher_next(const tr_authority *authority, tr_watcher *watcher) {
    tr_watcher_group *rest = &watcher->rest;
    if (first_word(rest) == TR_GROUP_WORDS && rest->next) *rest = authority->watchers.groups.items[rest->next];
    unsigned word = first_word(rest);
    watcher->connection = NULL;
    if (word == TR_GROUP_WORDS) return;
    uint32_t seat = rest->first_seat + 64 * word + (uint32_t)__builtin_ctzll(rest->seats[word]);
    rest->seats[word] &= rest->seats[word] - 1;
    watcher->connection = authority->watchers.seated.items[seat];
    watcher->channel_id = tr_view_find(&watcher->connection->view, watcher->net);
    assert(watcher->channel_id != TR_NONE);
}

static uint32_t count_watchers(const tr_watchers *watchers, uint32_t list) {
    uint32_t count = 0;
    for (; list; list = watchers->groups.items[list].next) {
        for (unsigned word = 0; word < TR_GROUP_WORDS; word++)
            count += tr_bit_count(watchers->groups.items[list].seats[word]);
    }
    return count;
}

static void visit_by_connection(tr_connection *connection, const tr_net_index *nets, uint32_t count,
                                tr_watcher_visitor *visit) {
    const tr_authority *authority = connection->authority;
    for (uint32_t i = 0; i < count + PREFETCH_AHEAD; i++) {
        if (i < count) tr_view_prefetch_find(&connection->view, nets[i]);
        if (i < PREFETCH_AHEAD) continue;
        tr_net_index net = nets[i - PREFETCH_AHEAD];
        if (tr_watchers_contain(&authority->watchers, tr_net_object_at(authority, net)->watchers, connection->seat))
            visit(connection, net);
    }
}

/* A loop interchange. Going from view to view waits for memory at each, so those nets that most views hold are taken
 * together, a view at a time. */
void tr_watchers_visit_all(tr_authority *authority, const tr_net_index *nets, uint32_t count,
                           tr_watcher_visitor *visit) {
    tr_watchers *watchers = &authority->watchers;
    watchers->widely_watched.count = 0;
    tr_vector_reserve(&watchers->widely_watched, count);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t watching = count_watchers(watchers, tr_net_object_at(authority, nets[i])->watchers);
        if (watching * WIDELY_WATCHED_SHARE > authority->connections.count) {
            tr_vector_push(&watchers->widely_watched, nets[i]);
            continue;
        }
        TR_EACH_WATCHER (watcher, authority, nets[i]) visit(watcher.connection, nets[i]);
    }
    for (uint32_t i = 0; watchers->widely_watched.count && i < authority->connections.count; i++) {
        visit_by_connection(authority->connections.items[i], watchers->widely_watched.items,
                            watchers->widely_watched.count, visit);
    }
}

#include "replication/authority/priority.h"

#include "replication/authority/connection_state.h"

/* Only the ratios of priorities matter. The distances are Unreal's. */
#define PRIORITY_MIN 0.001f
#define PRIORITY_MAX 1e6f
/* A multiplier for records that hold others up: a call needs its object's state, and a removal frees a channel. */
#define URGENCY 8.0f

#define CLOSE_M 5.0f
#define NEAR_M 20.0f
#define MIDDLE_M 31.62f
#define SIGHT_M 80.0f
#define COS_45_DEGREES 0.70710678f

/* By table, since which way a crowd's members lie cannot be predicted. */
static float factor_by_sight(const tr_viewer *viewer, tr_vec3 location) {
    static const float BEHIND[] = {1, 0.4f, 0.2f}, AHEAD[] = {1, 0.4f, 2, 2};
    tr_vec3 towards = tr_vec3_sub(location, viewer->location);
    float distance = tr_vec3_length(towards), ahead = tr_vec3_dot(towards, viewer->forward);
    bool is_watched = (distance < SIGHT_M) & (ahead > distance * COS_45_DEGREES);
    const float factors[] = {AHEAD[2 * is_watched + (distance > MIDDLE_M)],
                             BEHIND[(distance > CLOSE_M) + (distance > NEAR_M)]};
    return factors[ahead < 0];
}

float tr_usual_priority(const tr_connection *connection, tr_net_index net) {
    const tr_authority *authority = connection->authority;
    const tr_net_object *net_object = tr_net_object_at(authority, net);
    float priority = net_object->policy.priority;
    while (net != connection->viewer.target && net_object->policy.parent) {
        net = net_object->policy.parent;
        net_object = tr_net_object_at(authority, net);
    }
    if (net == connection->viewer.target || net_object->policy.instigator == connection) return priority * 4;
    if (net_object->policy.scope != TR_SCOPE_DISTANCE) return priority;
    return priority * factor_by_sight(&connection->viewer, tr_net_object_location(net_object));
}

float tr_channel_priority(const tr_connection *connection, uint32_t channel_id) {
    const tr_net_channel *channel = &connection->view.channels.items[channel_id];
    bool has_hook = tr_net_object_at(connection->authority, channel->net)->policy.flags & TR_POLICY_PRIORITY_HOOK;
    float priority = has_hook ? tr_view_rare(&connection->view, channel_id).hook_priority
                              : tr_usual_priority(connection, channel->net);
    priority = priority >= PRIORITY_MIN ? TR_MIN(priority, PRIORITY_MAX) : PRIORITY_MIN;

    bool urgent =
        channel->state == TR_CHANNEL_REMOVE ||
        (channel->relevancy_flags & TR_RELEVANCY_PINNED &&
         tr_view_tick(&connection->view, channel->acked) < tr_view_rare(&connection->view, channel_id).required_tick);
    return urgent ? TR_MAX(priority, 1) * URGENCY : priority;
}

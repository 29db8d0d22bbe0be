/* How fast an update that is waiting gains on the others. Only ratios matter. The distances are Unreal's. */
#include "replication/authority/view.h"

#define PRIORITY_MIN 0.001f
#define PRIORITY_MAX 1e6f
/* For what others wait on: a call needs its object's state, and a removal frees a channel. */
#define URGENCY 8.0f

#define CLOSE_M 5.0f
#define NEAR_M 20.0f
#define MIDDLE_M 31.62f
#define SIGHT_M 80.0f
#define COS_45_DEGREES 0.70710678f

static float factor_by_sight(const tr_viewer *viewer, tr_vec3 location) {
    tr_vec3 towards = tr_vec3_sub(location, viewer->location);
    float distance = tr_vec3_length(towards), ahead = tr_vec3_dot(towards, viewer->forward);
    if (ahead < 0) return distance > NEAR_M ? 0.2f : distance > CLOSE_M ? 0.4f : 1;
    if (distance < SIGHT_M && ahead > distance * COS_45_DEGREES) return 2;
    return distance > MIDDLE_M ? 0.4f : 1;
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
    const tr_channel *channel = &connection->view.channels.items[channel_id];
    const tr_channel_extra *extra = &connection->view.extras.items[channel_id];
    bool has_hook = tr_net_object_at(connection->authority, channel->net)->policy.flags & TR_POLICY_PRIORITY_HOOK;
    float priority = has_hook ? extra->hook_priority : tr_usual_priority(connection, channel->net);
    priority = priority >= PRIORITY_MIN ? TR_MIN(priority, PRIORITY_MAX) : PRIORITY_MIN;

    bool urgent = channel->send_flags & TR_DUTY_REMOVE ||
                  (channel->relevancy_flags & TR_RELEVANCY_PINNED && channel->acked_tick < extra->required_tick);
    return urgent ? TR_MAX(priority, 1) * URGENCY : priority;
}

/* Keeps a track for each place and property that the program has asked about, and none for the rest. */
#include "client/core/smoothing.h"

/* A walk over a value's numbers, which either fills a blend or empties one. */
typedef struct blending {
    tr_blend blend;
    bool writes;
    uint32_t numbers, rotations;
} blending;

static void blend_number(blending *walk, const tr_type *type, void *value) {
    double *number = &walk->blend.numbers[walk->numbers++];
    if (type->kind == TR_KIND_FLOAT) {
        if (walk->writes) *(float *)value = (float)*number;
        *number = *(float *)value;
    } else if (type->kind == TR_KIND_DOUBLE) {
        if (walk->writes) *(double *)value = *number;
        *number = *(double *)value;
    } else {
        if (walk->writes) tr_value_set_int(type, value, llround(*number));
        *number = (double)tr_value_get_int(type, value);
    }
}

/* False if the type holds something that does not blend, or too much. */
static bool blend_value(blending *walk, const tr_type *type, void *value) {
    if (type->kind >= TR_KIND_INT8 && type->kind <= TR_KIND_DOUBLE) {
        if (walk->numbers == TR_COUNT(walk->blend.numbers)) return false;
        blend_number(walk, type, value);
        return true;
    }
    for (uint32_t i = 0; type->kind == TR_KIND_FIXED_ARRAY && i < type->length; i++) {
        if (!blend_value(walk, type->element, (char *)value + (size_t)i * type->element->size)) return false;
    }
    if (type->kind != TR_KIND_STRUCT) return type->kind == TR_KIND_FIXED_ARRAY;
    if (!strcmp(type->name, "tr_rotation") && type->size == sizeof(tr_rotation)) {
        if (walk->writes) *(tr_rotation *)value = tr_quat_to_rotation(walk->blend.rotation);
        if (!walk->writes) walk->blend.rotation = tr_quat_from_rotation(*(tr_rotation *)value);
        return walk->rotations++ == 0;
    }
    for (uint32_t i = 0; i < type->structure->property_count; i++) {
        const tr_property *member = type->structure->properties[i];
        if (!blend_value(walk, member->type, (char *)value + member->offset)) return false;
    }
    return true;
}

static bool read_property(const tr_replica *replica, const tr_property *property, tr_blend *blend) {
    blending walk = {.blend.rotation.w = 1};
    bool blends = blend_value(&walk, property->type, (char *)replica->object + property->offset);
    *blend = walk.blend;
    return blends;
}

static tr_blend blend_of(const tr_transform *transform) {
    tr_vec3 at = transform->location, scale = transform->scale;
    return (tr_blend){{at.x, at.y, at.z, scale.x, scale.y, scale.z}, tr_quat_from_rotation(transform->rotation)};
}

void tr_interpolation_free(tr_interpolation *interpolation) {
    tr_vector_free(&interpolation->tracks);
    tr_u64_map_free(&interpolation->first_by_id);
    *interpolation = (tr_interpolation){0};
}

static tr_interp_track *track_at(const tr_interpolation *interpolation, uint32_t index) {
    return index && index != TR_NONE ? &interpolation->tracks.items[index] : NULL;
}

static tr_interp_track *first_track(const tr_interpolation *interpolation, tr_id id) {
    return track_at(interpolation, tr_u64_map_get(&interpolation->first_by_id, id));
}

static tr_interp_track *find_track(const tr_interpolation *interpolation, tr_id id, const tr_property *property) {
    tr_interp_track *entry = first_track(interpolation, id);
    while (entry && entry->property != property) entry = track_at(interpolation, entry->next);
    return entry;
}

const tr_interp_track *tr_interpolation_find_place(const tr_interpolation *interpolation, tr_id id) {
    return id ? find_track(interpolation, id, NULL) : NULL;
}

static tr_interp_track *add_track(tr_client *client, const tr_replica *replica, const tr_property *property) {
    tr_interpolation *interpolation = &client->motion->interpolation;
    if (!interpolation->first_free) {
        if (interpolation->tracks.count == 0) tr_vector_push(&interpolation->tracks, (tr_interp_track){0});
        interpolation->first_free = interpolation->tracks.count;
        tr_vector_push(&interpolation->tracks, (tr_interp_track){0});
    }
    uint32_t index = interpolation->first_free;
    tr_interp_track *entry = track_at(interpolation, index);
    interpolation->first_free = entry->next;
    *entry = (tr_interp_track){.property = property,
                               .next = tr_u64_map_get(&interpolation->first_by_id, replica->id),
                               .id = replica->id,
                               .first_tick = replica->tick};
    tr_u64_map_put(&interpolation->first_by_id, replica->id, index);
    return entry;
}

/* A component updates at its actor's rate. */
static uint32_t declared_interval(const tr_client *client, const tr_replica *replica, tr_interp_track *entry) {
    if (!entry->frequency_hz) entry->frequency_hz = tr_replica_get(replica, "net_update_frequency", "float");
    const float *frequency_hz = entry->frequency_hz;
    const tr_ref *actor = frequency_hz ? NULL : tr_replica_get(replica, "actor", "ref<tr_actor>");
    if (actor) frequency_hz = tr_replica_get(tr_client_find(client, actor->bits), "net_update_frequency", "float");
    return tr_update_interval(client->motion->clock.tick_hz, frequency_hz ? *frequency_hz : 0);
}

static void start_track(const tr_client *client, const tr_replica *replica, tr_interp_track *entry,
                        tr_track_sample sample) {
    tr_track_start(&entry->track, sample, declared_interval(client, replica, entry));
    entry->track.never_extrapolates = entry->property != NULL;
}

void tr_interpolation_forget(tr_client *client, tr_id id) {
    tr_interpolation *interpolation = &client->motion->interpolation;
    uint32_t index = tr_u64_map_get(&interpolation->first_by_id, id);
    while (track_at(interpolation, index)) {
        tr_interp_track *entry = track_at(interpolation, index);
        uint32_t next = entry->next;
        entry->next = interpolation->first_free;
        entry->was_slow = false;
        interpolation->first_free = index;
        index = next;
    }
    tr_u64_map_remove(&interpolation->first_by_id, id);
    tr_spawns_forget(client, id);
}

/* The first three numbers are the location. The others are a component's scale, or a rider's place on its base. */
static bool sample_place(const tr_client *client, const tr_replica *replica, const tr_interp_track *entry,
                         tr_track_sample *sample) {
    tr_transform relative;
    tr_id parent;
    if (!tr_client_read_place(client, replica, &relative, &parent)) return false;
    bool rides = !parent && entry->movement_base && entry->movement_base->bits && entry->movement_base_offset;
    if (rides) relative.scale = *entry->movement_base_offset;
    *sample = (tr_track_sample){
        (double)replica->tick, blend_of(&relative), rides ? entry->movement_base->bits : parent, rides, false, false};
    return true;
}

static tr_vec3 vec3_at(const tr_blend *value, int first) {
    return (tr_vec3){(float)value->numbers[first], (float)value->numbers[first + 1], (float)value->numbers[first + 2]};
}

static tr_id parent_of(const tr_track_sample *sample) {
    return sample->rides ? 0 : sample->frame;
}

static void update_place(tr_client *client, const tr_replica *replica, tr_interp_track *entry) {
    const tr_clock *clock = &client->motion->clock;
    tr_track_sample sample;
    if (!sample_place(client, replica, entry, &sample)) return;
    if (entry->last_move_tick && *entry->last_move_tick != entry->last_move_tick_seen) {
        entry->last_move_tick_seen = *entry->last_move_tick;
        uint16_t age = (uint16_t)(replica->tick - entry->last_move_tick_seen);
        if (age <= TR_MIN(2u * clock->tick_hz, replica->tick)) sample.tick -= age;
    }
    uint8_t teleports = entry->teleports ? *entry->teleports : 0;
    sample.snaps = teleports != entry->teleports_seen ||
                   parent_of(&sample) != parent_of(tr_track_newest(&entry->track)) ||
                   tr_track_is_teleport(&entry->track, clock, (uint64_t)sample.tick, vec3_at(&sample.value, 0));
    tr_track_add(&entry->track, clock, sample);
    entry->teleports_seen = teleports;
}

/* Every update is a sample of every track, changed or not, so that each learns the actor's true rate. */
void tr_interpolation_on_update(tr_client *client, const tr_replica *replica) {
    tr_interpolation *interpolation = &client->motion->interpolation;
    for (tr_interp_track *entry = first_track(interpolation, replica->id); entry;
         entry = track_at(interpolation, entry->next)) {
        tr_track_sample sample = {.tick = (double)replica->tick};
        tr_track_set_interval(&entry->track, declared_interval(client, replica, entry));
        if (!entry->property) {
            update_place(client, replica, entry);
        } else if (read_property(replica, entry->property, &sample.value)) {
            tr_track_add(&entry->track, &client->motion->clock, sample);
        }
    }
}

/* NULL if the replica has no place. The pointer lasts until another track is added. */
static tr_interp_track *track_place(tr_client *client, const tr_replica *replica) {
    tr_interp_track *entry = replica ? find_track(&client->motion->interpolation, replica->id, NULL) : NULL;
    if (entry || !tr_client_read_place(client, replica, &(tr_transform){0}, &(tr_id){0})) return entry;

    entry = add_track(client, replica, NULL);
    entry->is_component = tr_replica_is(replica, "tr_scene_component");
    entry->is_pawn = tr_replica_is(replica, "tr_pawn");
    entry->teleports = tr_replica_get(replica, "teleports", "uint8");
    entry->teleports_seen = entry->teleports ? *entry->teleports : 0;
    entry->last_move_tick = tr_replica_get(replica, "last_move_tick", "uint16");
    entry->last_move_tick_seen = entry->last_move_tick ? *entry->last_move_tick : 0;
    entry->movement_base = tr_replica_get(replica, "movement_base", "ref<tr_actor>");
    entry->movement_base_offset = tr_replica_get(replica, "movement_base_offset", "tr_vec3");
    tr_track_sample sample;
    if (sample_place(client, replica, entry, &sample)) start_track(client, replica, entry, sample);
    return entry;
}

/* One walk from a replica up the frames that it is in. Each of those is read at its own delay, or all are forecast for
 * one tick, so what is in a frame stays there whatever the two update rates are. */
typedef struct reading {
    tr_client *client;
    const double *forecast_tick; /* NULL for what is to be drawn */
    int links_left;              /* shared, since frames may form a cycle for a moment */
} reading;

/* One link's own part. */
typedef struct local_place {
    tr_id id;
    tr_track_sample sample;
    bool is_component, is_pawn;
    tr_track_sample earlier, later; /* what `sample` is a blend of, by this share */
    float share;
} local_place;

static bool locate(reading *r, const tr_replica *replica, tr_located *located);

/* A body's rotation in one of its samples, as it is with the base drawn at `frame`. */
static tr_quat turned_with_base(reading *r, const tr_replica *base, tr_pose frame, const tr_track_sample *sample) {
    reading at_its_tick = {r->client, &sample->tick, r->links_left};
    tr_located then;
    bool is_known = locate(&at_its_tick, base, &then);
    r->links_left = at_its_tick.links_left;
    tr_pose pose = {.rotation = sample->value.rotation};
    return is_known ? tr_pose_compose(frame, tr_pose_relative(then.pose, pose)).rotation : pose.rotation;
}

/* A pawn keeps its aim, but a body turns with its base. A rider whose base is absent is drawn in the world. */
static void place_rider(reading *r, const local_place *local, tr_located *located) {
    const tr_replica *base = tr_client_find(r->client, local->sample.frame);
    tr_located frame;
    if (!locate(r, base, &frame)) return;
    located->pose.location = tr_pose_compose(frame.pose, tr_pose_at(vec3_at(&local->sample.value, 3))).location;
    located->is_slow = frame.is_slow;
    if (local->is_pawn) return;

    located->pose.rotation = turned_with_base(r, base, frame.pose, &local->later);
    if (local->earlier.is_guess || local->share >= 1) return;
    tr_quat before = turned_with_base(r, base, frame.pose, &local->earlier);
    located->pose.rotation = tr_quat_slerp(before, located->pose.rotation, local->share);
}

/* As on the server, a socket's scale reaches its components, and not the actors that are attached to it. */
static bool place_in_frame(reading *r, const local_place *local, tr_located *located) {
    const tr_track_sample *sample = &local->sample;
    tr_vec3 scale = local->is_component ? vec3_at(&sample->value, 3) : (tr_vec3){1, 1, 1};
    *located = (tr_located){{vec3_at(&sample->value, 0), sample->value.rotation}, scale, local->id, false};
    if (sample->rides) place_rider(r, local, located);
    if (!parent_of(sample)) return true;

    tr_located frame;
    if (!locate(r, tr_client_find(r->client, sample->frame), &frame)) return false;
    tr_pose relative = located->pose;
    if (local->is_component) {
        tr_vec3 at = relative.location;
        relative.location = (tr_vec3){at.x * frame.scale.x, at.y * frame.scale.y, at.z * frame.scale.z};
        scale = (tr_vec3){scale.x * frame.scale.x, scale.y * frame.scale.y, scale.z * frame.scale.z};
    }
    *located = (tr_located){tr_pose_compose(frame.pose, relative), scale, frame.root, frame.is_slow};
    return true;
}

static local_place local_of(const tr_interp_track *entry, const tr_track_sample *sample) {
    return (local_place){entry->id, *sample, entry->is_component, entry->is_pawn, *sample, *sample, 1};
}

/* Getting on or off a base is blended in the world. If an older sample's parent has gone, the newest sample stands in.
 */
static bool place_span(reading *r, const tr_interp_track *entry, tr_track_span span, tr_located *located) {
    local_place from = local_of(entry, span.from), to = local_of(entry, span.to),
                newest = local_of(entry, tr_track_newest(&entry->track));
    if (tr_track_same_frame(span.from, span.to)) {
        from.sample.value = tr_track_blend(span);
        from.later = to.sample;
        from.share = (float)span.share;
        if (place_in_frame(r, &from, located)) return true;
        return newest.sample.frame != from.sample.frame && place_in_frame(r, &newest, located);
    }
    tr_located before;
    if (!place_in_frame(r, &to, located)) return false;
    if (!place_in_frame(r, &from, &before)) return true;
    located->pose.location = tr_vec3_lerp(before.pose.location, located->pose.location, (float)span.share);
    located->pose.rotation = tr_quat_slerp(before.pose.rotation, located->pose.rotation, (float)span.share);
    return true;
}

/* Whether it is the base that the pawn is boarding, or a frame that that is in. */
static bool is_led(const tr_client_motion *motion, tr_id id) {
    const tr_boarding *boarding = &motion->prediction.boarding;
    tr_id link = boarding->lead > 0 ? boarding->base : 0;
    for (int depth = 0; link && link != id && depth < TR_ATTACHMENT_DEPTH_MAX; depth++) {
        const tr_interp_track *entry = tr_interpolation_find_place(&motion->interpolation, link);
        link = entry ? tr_track_newest(&entry->track)->frame : 0;
    }
    return link == id;
}

static bool locate(reading *r, const tr_replica *replica, tr_located *located) {
    const tr_clock *clock = &r->client->motion->clock;
    tr_interp_track *entry = r->links_left-- > 0 ? track_place(r->client, replica) : NULL;
    if (!entry) return false;
    if (r->forecast_tick)
        return place_span(r, entry, tr_track_forecast(&entry->track, clock, *r->forecast_tick), located);

    tr_transform predicted;
    tr_spawn_drawing drawing = tr_spawns_draw(r->client, replica, entry->first_tick, &predicted);
    if (drawing == TR_SPAWN_DRAWN) *located = (tr_located){tr_pose_of(&predicted), predicted.scale, replica->id, false};
    if (drawing != TR_SPAWN_OTHER) return drawing == TR_SPAWN_DRAWN;

    tr_track_span span = tr_track_read(&entry->track, clock);
    bool is_slow = entry->track.lag > 0 || tr_track_interval(&entry->track) > 1;
    if (is_led(r->client->motion, replica->id)) {
        const tr_boarding *boarding = &r->client->motion->prediction.boarding;
        double lead = boarding->lead * (entry->track.lag + boarding->ahead);
        span = tr_track_forecast(&entry->track, clock, entry->track.shown.tick + lead);
        is_slow = true;
    }
    bool is_placed = place_span(r, entry, span, located);
    if (is_placed) located->is_slow |= is_slow;
    tr_pose pose = is_placed ? located->pose : tr_pose_at((tr_vec3){0, 0, 0});
    if (!tr_prediction_place(r->client, replica, &pose)) return is_placed;
    *located = (tr_located){pose, {1, 1, 1}, replica->id, true};
    return true;
}

bool tr_interpolation_locate(tr_client *client, const tr_replica *replica, tr_located *located) {
    return locate(&(reading){client, NULL, 2 * TR_ATTACHMENT_DEPTH_MAX}, replica, located);
}

bool tr_interpolation_forecast(tr_client *client, const tr_replica *replica, double tick, tr_located *located) {
    return locate(&(reading){client, &tick, 2 * TR_ATTACHMENT_DEPTH_MAX}, replica, located);
}

bool tr_client_render_transform(tr_client *client, const tr_replica *replica, tr_transform *transform) {
    tr_client_motion *motion = client->motion;
    if (!motion || !tr_clock_is_running(&motion->clock)) return tr_client_locate(client, replica, transform);
    tr_located located;
    if (!tr_interpolation_locate(client, replica, &located)) return false;
    *transform = (tr_transform){located.pose.location, tr_quat_to_rotation(located.pose.rotation), located.scale};

    tr_interp_track *entry = track_place(client, replica);
    entry->drawn_tick = motion->interpolation.drawn_tick = motion->clock.render_tick;
    motion->interpolation.drawn_boarding = motion->prediction.boarding;
    entry->drawn_location = located.pose.location;
    entry->was_predicted = motion->prediction.predictor.started && replica->id == motion->prediction.setup.pawn;
    entry->was_slow = located.is_slow && !entry->is_component;
    return true;
}

static tr_status check_property(const tr_replica *replica, const tr_property *property, const char *type,
                                tr_blend *value, tr_error *error) {
    const char *owner = replica->cls->name, *name = property->name;
    if (strcmp(property->type->name, type) != 0) {
        return tr_fail(error, TR_ERR_TYPE, "%s.%s is %s, not %s", owner, name, property->type->name, type);
    }
    if (!tr_meta_find(&property->meta, "Interpolate")) {
        return tr_fail(error, TR_ERR_INVALID, "%s.%s is not marked Interpolate", owner, name);
    }
    if (read_property(replica, property, value)) return TR_OK;
    return tr_fail(error, TR_ERR_TYPE, "%s.%s is %s; only up to six numbers and a rotation can be interpolated", owner,
                   name, type);
}

tr_status tr_client_render_value(tr_client *client, const tr_replica *replica, const char *property, const char *type,
                                 void *value, tr_error *error) {
    if (!replica) return tr_fail(error, TR_ERR_NOT_FOUND, "there is no replica");
    const tr_property *found = tr_class_find_property(replica->cls, property);
    if (!found) return tr_fail(error, TR_ERR_NOT_FOUND, "%s has no property %s", replica->cls->name, property);
    blending walk = {.writes = true};
    tr_status status = check_property(replica, found, type, &walk.blend, error);
    if (status) return status;

    if (client->motion && tr_clock_is_running(&client->motion->clock)) {
        tr_interp_track *entry = find_track(&client->motion->interpolation, replica->id, found);
        if (!entry) {
            entry = add_track(client, replica, found);
            start_track(client, replica, entry, (tr_track_sample){.tick = (double)replica->tick, .value = walk.blend});
        }
        walk.blend = tr_track_blend(tr_track_read(&entry->track, &client->motion->clock));
    }
    blend_value(&walk, found->type, value);
    return TR_OK;
}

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

static tr_transform transform_of(const tr_blend *blend) {
    const double *n = blend->numbers;
    return (tr_transform){{(float)n[0], (float)n[1], (float)n[2]},
                          tr_quat_to_rotation(blend->rotation),
                          {(float)n[3], (float)n[4], (float)n[5]}};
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

static void start_track(const tr_client *client, const tr_replica *replica, tr_interp_track *entry,
                        const tr_blend *value) {
    const char *frequency = tr_class_meta(replica->cls, "NetUpdateFrequency");
    uint32_t interval = tr_update_interval(client->motion->clock.tick_hz, frequency ? strtod(frequency, NULL) : 0);
    tr_track_start(&entry->track, replica->tick, value, interval);
    entry->track.never_extrapolates = entry->property != NULL;
}

static tr_interp_track *add_track(tr_client *client, const tr_replica *replica, const tr_property *property,
                                  const tr_blend *value) {
    tr_interpolation *interpolation = &client->motion->interpolation;
    if (!interpolation->first_free) {
        if (interpolation->tracks.count == 0) tr_vector_push(&interpolation->tracks, (tr_interp_track){0});
        interpolation->first_free = interpolation->tracks.count;
        tr_vector_push(&interpolation->tracks, (tr_interp_track){0});
    }
    uint32_t index = interpolation->first_free;
    tr_interp_track *entry = track_at(interpolation, index);
    interpolation->first_free = entry->next;
    *entry = (tr_interp_track){.property = property, .next = tr_u64_map_get(&interpolation->first_by_id, replica->id)};
    tr_u64_map_put(&interpolation->first_by_id, replica->id, index);
    start_track(client, replica, entry, value);
    return entry;
}

void tr_interpolation_forget(tr_client *client, tr_id id) {
    tr_interpolation *interpolation = &client->motion->interpolation;
    uint32_t index = tr_u64_map_get(&interpolation->first_by_id, id);
    for (tr_interp_track *entry; (entry = track_at(interpolation, index));) {
        uint32_t next = entry->next;
        entry->next = interpolation->first_free;
        interpolation->first_free = index;
        index = next;
    }
    tr_u64_map_remove(&interpolation->first_by_id, id);
}

static void sample_place(tr_client *client, const tr_replica *replica, tr_interp_track *entry) {
    const tr_clock *clock = &client->motion->clock;
    tr_transform relative;
    tr_id parent;
    if (!tr_client_read_place(client, replica, &relative, &parent)) return;
    tr_blend value = blend_of(&relative);
    uint8_t teleports = entry->teleports ? *entry->teleports : 0;
    if (parent == entry->parent) {
        bool snaps = teleports != entry->teleports_seen ||
                     tr_track_is_teleport(&entry->track, clock, replica->tick, relative.location);
        tr_track_add(&entry->track, clock, replica->tick, &value, snaps);
    } else {
        /* Offsets from two different parents do not blend. */
        start_track(client, replica, entry, &value);
    }
    entry->parent = parent;
    entry->teleports_seen = teleports;
}

/* Every update is a sample of every track, changed or not, so that each learns the actor's true rate. */
void tr_interpolation_on_update(tr_client *client, const tr_replica *replica) {
    tr_interpolation *interpolation = &client->motion->interpolation;
    for (tr_interp_track *entry = first_track(interpolation, replica->id); entry;
         entry = track_at(interpolation, entry->next)) {
        tr_blend value;
        if (!entry->property) {
            sample_place(client, replica, entry);
        } else if (read_property(replica, entry->property, &value)) {
            tr_track_add(&entry->track, &client->motion->clock, replica->tick, &value, false);
        }
    }
}

/* NULL if the replica has no place. */
static tr_interp_track *track_place(tr_client *client, const tr_replica *replica) {
    tr_interp_track *entry = find_track(&client->motion->interpolation, replica->id, NULL);
    tr_transform relative;
    tr_id parent;
    if (entry || !tr_client_read_place(client, replica, &relative, &parent)) return entry;

    tr_blend value = blend_of(&relative);
    entry = add_track(client, replica, NULL, &value);
    entry->parent = parent;
    entry->teleports = tr_replica_get(replica, "teleports", "uint8");
    entry->teleports_seen = entry->teleports ? *entry->teleports : 0;
    return entry;
}

/* `forecast_tick` is NULL for what is to be drawn. */
static bool read_place(tr_client *client, const tr_replica *replica, const double *forecast_tick, tr_transform *place,
                       tr_id *parent) {
    const tr_clock *clock = &client->motion->clock;
    tr_interp_track *entry = replica ? track_place(client, replica) : NULL;
    if (!entry) return false;
    tr_blend value =
        forecast_tick ? tr_track_forecast(&entry->track, clock, *forecast_tick) : tr_track_read(&entry->track, clock);
    *place = transform_of(&value);
    *parent = !forecast_tick && tr_prediction_place(client, replica, place) ? 0 : entry->parent;
    return true;
}

static bool locate(tr_client *client, const tr_replica *replica, const double *forecast_tick, tr_transform *transform) {
    if (!client->motion || !tr_clock_is_running(&client->motion->clock))
        return tr_client_locate(client, replica, transform);
    tr_id parent;
    if (!read_place(client, replica, forecast_tick, transform, &parent)) return false;
    for (int depth = 0; parent && depth < TR_ATTACHMENT_DEPTH_MAX; depth++) {
        tr_transform outer;
        if (!read_place(client, tr_client_find(client, parent), forecast_tick, &outer, &parent)) return false;
        *transform = tr_transform_compose(&outer, transform);
    }
    return parent == 0;
}

bool tr_client_render_transform(tr_client *client, const tr_replica *replica, tr_transform *transform) {
    return locate(client, replica, NULL, transform);
}

bool tr_interpolation_forecast(tr_client *client, const tr_replica *replica, double tick, tr_transform *transform) {
    return locate(client, replica, &tick, transform);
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
        if (!entry) entry = add_track(client, replica, found, &walk.blend);
        walk.blend = tr_track_read(&entry->track, &client->motion->clock);
    }
    blend_value(&walk, found->type, value);
    return TR_OK;
}

#include <troupe/node.h>

#include "server/graph/waits.h"
#include "server/world/save/save_format.h"
#include "server/world/world.h"

typedef enum keeping {
    KEEP_NEVER,
    KEEP_ALWAYS,    /* SaveGame */
    KEEP_REFERENCE, /* unless it names nothing */
    KEEP_CHANGED,   /* the engine's others: while they are the default, they follow a new build's */
} keeping;

typedef struct kept_property {
    const tr_property *property;
    keeping keeping;
} kept_property;

typedef struct class_plan {
    TR_VECTOR(kept_property) properties;
    bool is_transient, has_game_data;
} class_plan;

struct tr_save_plan {
    tr_string description;
    TR_VECTOR(class_plan) classes; /* by index */
    const tr_function *resume;     /* of some graph class, if there is one */
};

static bool is_in_worlds(const tr_class *cls) {
    return tr_class_is(cls, TR_CLASS(tr_actor)) || tr_class_is(cls, TR_CLASS(tr_component));
}

static keeping keeping_of(const tr_property *property, bool is_engines) {
    if (property->flags & TR_PROPERTY_SAVE_GAME) return KEEP_ALWAYS;
    if (tr_property_is_transient(property)) return KEEP_NEVER;
    if (tr_type_is_of_references(property->type)) return KEEP_REFERENCE;
    return is_engines ? KEEP_CHANGED : KEEP_NEVER;
}

static class_plan plan_class(const tr_class *cls) {
    class_plan plan = {.is_transient = tr_class_is_transient(cls)};
    uint32_t first_of_game = tr_first_game_property(cls);
    for (uint32_t i = 0; i < cls->property_count; i++) {
        kept_property kept = {cls->properties[i], keeping_of(cls->properties[i], i < first_of_game)};
        if (kept.keeping != KEEP_NEVER) tr_vector_push(&plan.properties, kept);
        plan.has_game_data |= kept.keeping == KEEP_ALWAYS && i >= first_of_game;
    }
    return plan;
}

tr_save_plan *tr_save_plan_create(const tr_game *game) {
    const tr_registry *registry = tr_game_registry(game);
    tr_save_plan *plan = tr_alloc(1, sizeof *plan);
    tr_registry_describe(registry, &(tr_description_filter){.keep_class = is_in_worlds}, &plan->description);
    for (uint32_t i = 0; i < tr_registry_class_count(registry); i++) {
        const tr_class *cls = tr_registry_class_at(registry, i);
        tr_vector_push(&plan->classes, is_in_worlds(cls) ? plan_class(cls) : (class_plan){0});
        if (!plan->resume) plan->resume = tr_class_find_function(cls, TR_GRAPH_RESUME);
    }
    return plan;
}

void tr_save_plan_destroy(tr_save_plan *plan) {
    for (uint32_t i = 0; i < plan->classes.count; i++) tr_vector_free(&plan->classes.items[i].properties);
    tr_vector_free(&plan->classes);
    tr_string_free(&plan->description);
    free(plan);
}

typedef struct writer {
    const tr_save_plan *plan;
    const tr_world *world;
    tr_string *out;
    uint32_t *ordinals;
    TR_VECTOR(const tr_property *) chosen;
} writer;

static void write_value(const writer *to, const tr_type *type, const void *value);

static void write_members(const writer *to, const tr_struct *structure, const char *value) {
    tr_pack_array(to->out, structure->property_count);
    for (uint32_t i = 0; i < structure->property_count; i++) {
        const tr_property *member = structure->properties[i];
        if (tr_property_is_transient(member)) {
            tr_pack_nil(to->out);
        } else {
            write_value(to, member->type, value + member->offset);
        }
    }
}

static void write_entries(const writer *to, const tr_type *type, const tr_map *map) {
    tr_pack_map(to->out, tr_map_count(map));
    for (uint32_t i = 0; i < tr_map_count(map); i++) {
        write_value(to, type->key, tr_map_key_at(type, map, i));
        write_value(to, type->element, tr_map_value_at(type, map, i));
    }
}

static const void *element_at(const tr_type *type, const void *value, uint32_t index) {
    if (type->kind == TR_KIND_FIXED_ARRAY) return (const char *)value + (size_t)index * type->element->size;
    return type->kind == TR_KIND_SET ? tr_set_at(type, value, index) : tr_array_at(type, value, index);
}

static void write_elements(const writer *to, const tr_type *type, const void *value) {
    uint32_t count = type->kind == TR_KIND_FIXED_ARRAY ? type->length
                     : type->kind == TR_KIND_SET       ? tr_set_count(value)
                                                       : ((const tr_array *)value)->count;
    tr_pack_array(to->out, count);
    for (uint32_t i = 0; i < count; i++) write_value(to, type->element, element_at(type, value, i));
}

/* As tr_value_to_msgpack, but for Transient members. */
static void write_value(const writer *to, const tr_type *type, const void *value) {
    if (type->structure) {
        write_members(to, type->structure, value);
    } else if (type->key) {
        write_entries(to, type, value);
    } else if (type->element) {
        write_elements(to, type, value);
    } else {
        tr_value_to_msgpack(type, value, &to->world->links, to->out);
    }
}

static const class_plan *plan_of(const writer *to, const void *object) {
    return &to->plan->classes.items[tr_class_of(object)->index];
}

static bool is_saved(const writer *to, const void *object) {
    if (!tr_is_alive(object) || tr_engine_state_of(object)->stage < TR_STAGE_REGISTERED) return false;
    return !plan_of(to, object)->is_transient || tr_actor_is_essential(object);
}

static bool differs(const writer *to, const tr_object *object, const tr_property *property) {
    const char *value = (const char *)object + property->offset;
    const char *usual = (const char *)object->cls->defaults + property->offset;
    if (property->type->kind == TR_KIND_REF) return tr_heap_get(to->world->heap, *(const tr_ref *)value, NULL);
    if (property->type->flags & TR_TYPE_PLAIN) return memcmp(value, usual, property->type->size) != 0;
    return !tr_value_equal(property->type, value, usual);
}

/* What a level sets is written even if it has gone back to the default, or the level would set it again. */
static void write_values(writer *to, const tr_object *object, const json_t *level_props) {
    const class_plan *plan = plan_of(to, object);
    bool is_set_up_anew = tr_has_flag(object, TR_FLAG_BUILT_IN) || object == (const void *)to->world->mode;
    to->chosen.count = 0;
    for (uint32_t i = 0; i < plan->properties.count; i++) {
        kept_property kept = plan->properties.items[i];
        if (kept.keeping == KEEP_CHANGED && is_set_up_anew) continue;
        if (kept.keeping == KEEP_ALWAYS || differs(to, object, kept.property) ||
            (level_props && tr_level_member(level_props, kept.property->name))) {
            tr_vector_push(&to->chosen, kept.property);
        }
    }
    tr_pack_map(to->out, to->chosen.count);
    for (uint32_t i = 0; i < to->chosen.count; i++) {
        const tr_property *property = to->chosen.items[i];
        tr_pack_uint(to->out, property->index);
        write_value(to, property->type, (const char *)object + property->offset);
    }
}

static void write_times(const writer *to, const tr_timer *timer) {
    tr_pack_uint(to->out, timer->due_ns - TR_MIN(timer->due_ns, to->world->clock.now_ns));
    tr_pack_uint(to->out, timer->period_ns);
}

static void write_timers(const writer *to, const void *object) {
    const tr_cold_data *cold = tr_engine_state_of(object)->cold;
    const tr_timer *first = cold ? cold->timers : NULL;
    uint32_t count = 0;
    for (const tr_timer *timer = first; timer; timer = timer->next) count += !tr_timer_is_of_graph(timer);
    tr_pack_array(to->out, count);
    for (const tr_timer *timer = first; timer; timer = timer->next) {
        if (tr_timer_is_of_graph(timer)) continue;
        tr_pack_array(to->out, 3);
        tr_pack_text(to->out, timer->function->name);
        write_times(to, timer);
    }
}

static bool is_saved_wait(const writer *to, const tr_timer *timer) {
    return tr_timer_is_of_graph(timer) && is_saved(to, timer->object);
}

static void write_waits(const writer *to) {
    const tr_timers *timers = &to->world->timers;
    uint32_t count = 0;
    for (uint32_t i = 0; i < timers->heap.count; i++) count += is_saved_wait(to, timers->heap.items[i]);
    tr_pack_array(to->out, count);
    tr_string kept = {0};
    for (uint32_t i = 0; i < timers->heap.count; i++) {
        const tr_timer *timer = timers->heap.items[i];
        if (!is_saved_wait(to, timer)) continue;
        tr_pack_array(to->out, 5);
        tr_pack_uint(to->out, tr_id_of(timer->object));
        tr_pack_text(to->out, tr_name_text(timer->ticket));
        write_times(to, timer);
        tr_string_set(&kept, "");
        tr_graph_wait_write(timer->function, timer->object, timer->ticket, &to->world->links, &kept);
        tr_pack_text(to->out, tr_string_text(&kept));
    }
    tr_string_free(&kept);
}

static void write_tickets(const writer *to) {
    const tr_function *resume = to->plan->resume;
    uint32_t count = 0;
    while (resume && tr_graph_ticket_at(resume, count).id) count++;
    tr_pack_array(to->out, count);
    for (uint32_t i = 0; i < count; i++) tr_pack_text(to->out, tr_name_text(tr_graph_ticket_at(resume, i)));
}

static void write_identity(const writer *to, const tr_object *object) {
    bool is_optional = tr_has_flag(object, TR_FLAG_BUILT_IN) && !plan_of(to, object)->has_game_data;
    tr_pack_uint(to->out, tr_engine_state_of(object)->id);
    tr_pack_text(to->out, object->cls->name);
    tr_pack_text(to->out, tr_name_text(object->name));
    tr_pack_uint(to->out, tr_flags_to_saved(tr_engine_state_of(object)->flags) | (is_optional ? TR_SAVED_OPTIONAL : 0));
}

static void write_place(const writer *to, uint32_t index) {
    if (index == TR_NONE) {
        tr_pack_nil(to->out);
        return;
    }
    const tr_placement *placement = &to->world->level.current->placements.items[index];
    tr_pack_array(to->out, 3);
    tr_pack_text(to->out, placement->cls->name);
    tr_pack_text(to->out, tr_name_text(placement->name));
    tr_pack_uint(to->out, to->ordinals[index]);
}

static void write_components(writer *to, const tr_actor *actor) {
    uint32_t count = 0;
    TR_EACH_COMPONENT(component, actor) count += is_saved(to, component);
    tr_pack_array(to->out, count);
    TR_EACH_COMPONENT(component, actor) {
        if (!is_saved(to, component)) continue;
        tr_pack_array(to->out, TR_SAVE_COMPONENT_FIELDS);
        write_identity(to, &component->base);
        write_values(to, &component->base, NULL);
        write_timers(to, component);
    }
}

static void write_actor(writer *to, const tr_actor *actor) {
    uint32_t index = tr_placement_of(actor);
    tr_pack_array(to->out, TR_SAVE_ACTOR_FIELDS);
    write_identity(to, &actor->base);
    write_place(to, index);
    write_values(to, &actor->base, index == TR_NONE ? NULL : to->world->level.current->placements.items[index].props);
    write_timers(to, actor);
    write_components(to, actor);
}

static void write_actors(writer *to) {
    uint32_t count = 0;
    TR_EACH(tr_actor, actor, to->world) count += is_saved(to, actor);
    tr_pack_array(to->out, count);
    TR_EACH(tr_actor, actor, to->world) {
        if (is_saved(to, actor)) write_actor(to, actor);
    }
}

static bool is_destroyed(const tr_world *world, uint32_t index) {
    return world->level.current->placements.items[index].actor == TR_NONE &&
           !tr_heap_get(world->heap, world->level.placed.items[index], NULL);
}

static void write_destroyed(const writer *to) {
    uint32_t count = 0, placed = to->world->level.placed.count;
    for (uint32_t i = 0; i < placed; i++) count += is_destroyed(to->world, i);
    tr_pack_array(to->out, count);
    for (uint32_t i = 0; i < placed; i++) {
        if (is_destroyed(to->world, i)) write_place(to, i);
    }
}

static void write_players(const writer *to) {
    const tr_players *players = &to->world->players;
    tr_pack_array(to->out, players->logged_in);
    for (uint32_t i = 0; i < players->all.count; i++) {
        const tr_player *player = players->all.items[i];
        if (!player->controller) continue;
        tr_pack_array(to->out, 5);
        tr_pack_uint(to->out, player->login.client_id);
        tr_pack_text(to->out, tr_string_text(&player->login.name));
        tr_pack_text(to->out, tr_string_text(&player->login.options));
        tr_pack_uint(to->out, tr_id_of(player->controller));
        tr_pack_bool(to->out, player->connection);
    }
}

static tr_string *field(const writer *to, const char *key) {
    tr_pack_text(to->out, key);
    return to->out;
}

static void write_fields(writer *to) {
    const tr_world *world = to->world;
    tr_checked_record_write_head(to->out, TR_SAVE_TAG, TR_SAVE_VERSION, 18);
    tr_pack_text(field(to, "world"), world->name);
    tr_pack_uint(field(to, "tick"), world->tick);
    tr_pack_uint(field(to, "last_id"), world->last_id);
    tr_pack_text(field(to, "level"), world->level.current->name);
    tr_pack_text(field(to, "level_file"), world->level.first->path);
    tr_pack_uint(field(to, "time_ns"), world->clock.now_ns);
    tr_pack_float(field(to, "dilation"), world->clock.dilation);
    tr_pack_bool(field(to, "paused"), world->clock.paused);
    tr_pack_uint(field(to, "random"), world->random.state);
    tr_pack_uint(field(to, "players_numbered"), world->players.numbered);
    tr_pack_uint(field(to, "mode"), tr_id_of(world->mode));
    tr_pack_uint(field(to, "state"), tr_id_of(world->state));
    tr_pack_binary(field(to, "schema"), to->plan->description.data, to->plan->description.length);
    field(to, "players");
    write_players(to);
    field(to, "destroyed");
    write_destroyed(to);
    field(to, "actors");
    write_actors(to);
    field(to, "tickets");
    write_tickets(to);
    field(to, "waits");
    write_waits(to);
}

void tr_save_write(const tr_save_plan *plan, const tr_world *world, tr_string *out) {
    writer to = {.plan = plan, .world = world, .out = out, .ordinals = tr_placement_ordinals(world->level.current)};
    uint32_t opened = tr_checked_record_open(out);
    write_fields(&to);
    tr_checked_record_seal(out, opened);
    tr_vector_free(&to.chosen);
    free(to.ordinals);
}

/* A component's life, and finding components. */
#include "server/world/save/restore.h"
#include "server/world/world.h"

static unsigned origin_flag(const tr_actor *actor) {
    if (actor->engine.stage == TR_STAGE_CONSTRUCTING) return TR_FLAG_BUILT_IN;
    if (actor->engine.stage != TR_STAGE_DEFERRED) return 0;
    return tr_actor_is_placed(actor) ? TR_FLAG_BUILT_IN : TR_FLAG_GIVEN;
}

tr_component *tr_component_create(tr_actor *actor, const tr_class *cls, tr_name name) {
    if (tr_is_being_restored(actor)) return tr_restore_component(actor, cls, name);
    return tr_component_create_with_id(actor, cls, 0, name);
}

tr_component *tr_component_create_with_id(tr_actor *actor, const tr_class *cls, tr_id id, tr_name name) {
    tr_component *component = tr_world_create_object(tr_world_of(actor), cls, id, actor->base.ref, name);
    if (TR_AS(tr_scene_component, component)) component->engine.flags |= TR_FLAG_SCENE;
    component->engine.flags |= origin_flag(actor);
    component->actor = actor->base.ref;
    component->component_name = name;
    tr_cold_data *cold = tr_cold_data_of(actor);
    tr_vector_push(&cold->components, component);
    return component;
}

void *tr_actor_add_component_deferred(const void *self, const tr_class *cls, const char *name) {
    if (TR_GUARD(TR_CHANGES, tr_actor, self) != TR_OK) return NULL;
    if (!cls || !tr_class_is(cls, TR_CLASS(tr_component)) || tr_meta_find(&cls->meta, "Abstract")) {
        tr_guard_refuse("tr_actor_add_component", tr_world_of(self), TR_ERR_TYPE, "%s cannot be a component of %s",
                        cls ? cls->name : "NULL", tr_label_of(self).text);
        return NULL;
    }
    return tr_component_create((tr_actor *)self, cls, name ? tr_name_intern(name) : (tr_name){0});
}

void *tr_actor_add_component(const void *self, const tr_class *cls, const char *name) {
    if (TR_GUARD(TR_CHANGES, tr_actor, self) != TR_OK) return NULL;
    tr_component *component = tr_actor_add_component_deferred(self, cls, name);
    if (component) tr_component_register(component);
    return component;
}

tr_status tr_component_register(const void *self) {
    TR_TRY(TR_GUARD(TR_CHANGES, tr_component, self));
    tr_component *component = (tr_component *)self;
    if (component->engine.stage > TR_STAGE_CONSTRUCTING) return TR_OK;
    const tr_actor *actor = tr_owning_actor(component);
    if (!tr_is_alive(actor)) return TR_OK;

    /* Until its actor is registered it waits, at the stage that the actor then looks for. */
    component->engine.stage = actor->engine.stage < TR_STAGE_REGISTERED ? TR_STAGE_CONSTRUCTING : TR_STAGE_REGISTERED;
    if (component->engine.stage != TR_STAGE_REGISTERED) return TR_OK;

    component->engine.flags |= TR_FLAG_REGISTERED;
    tr_net_add(component);
    const tr_pawn *pawn = TR_AS(tr_pawn, actor);
    const tr_controller *controller = pawn ? TR_GET(tr_controller, pawn, pawn->controller) : NULL;
    if (tr_is_valid(controller)) tr_tick_add_prerequisite(component, controller);
    tr_component_OnRegister(component);
    if (actor->engine.stage == TR_STAGE_PLAYING) tr_component_begin_play(component);
    return TR_OK;
}

void tr_component_begin_play(tr_component *component) {
    if (component->engine.stage != TR_STAGE_REGISTERED) return;
    /* One that the save does not hold is either taken back, or begins once the restore is over. */
    if (tr_world_of(component)->restoring && !tr_is_being_restored(component)) return;
    component->engine.stage = TR_STAGE_PLAYING;
    component->engine.flags |= TR_FLAG_BEGUN;
    tr_ticks_refresh(&tr_world_of(component)->ticks, component);
    TR_SET_UP(component, tr_component_BeginPlay(component));
}

/* Returns whether it was set. Clearing it first is what makes each ending event come once. */
static bool take_flag(tr_component *component, unsigned flag) {
    bool was_set = tr_has_flag(component, flag);
    component->engine.flags &= ~flag;
    return was_set;
}

void tr_component_end_play(tr_component *component, tr_end_reason reason) {
    component->engine.stage = TR_STAGE_ENDED;
    if (take_flag(component, TR_FLAG_BEGUN)) tr_component_EndPlay(component, reason);
}

/* Components usually go in order, from one end or the other, so the search spreads out from the last. */
static void leave_gap(tr_cold_data *cold, const tr_component *component) {
    uint32_t count = cold->components.count;
    for (uint32_t step = 0; step < count; step++) {
        uint32_t at = (cold->last_gap + (step % 2 ? count - 1 - step / 2 : step / 2)) % count;
        if (cold->components.items[at] != component) continue;
        cold->components.items[at] = NULL;
        cold->component_gaps++;
        cold->last_gap = at;
        return;
    }
}

void tr_component_remove(tr_component *component) {
    if (take_flag(component, TR_FLAG_REGISTERED)) tr_component_OnUnregister(component);
    /* A callback may have destroyed the actor, and the component with it. */
    if (tr_object_is_pending_kill(component)) return;

    leave_gap(tr_cold_data_of(tr_object_edit(tr_owning_actor(component))), component);
    tr_net_remove(component);
    tr_world_remove_object(component);
}

void tr_component_end(tr_component *component) {
    tr_jobs_end_for(component, false);
    if (!tr_is_alive(component)) return;
    tr_component_end_play(component, TR_END_DESTROYED);
    tr_jobs_end_for(component, true);
    if (tr_has_flag(component, TR_FLAG_SCENE) && !tr_object_is_pending_kill(component)) {
        tr_scene_component_release((tr_scene_component *)component);
    }
    tr_component_remove(component);
}

tr_status tr_component_destroy(const void *self) {
    TR_TRY(TR_GUARD(TR_ENDS, tr_component, self));
    tr_component *component = (tr_component *)self;
    if (tr_is_alive(component) && !tr_is_being_restored(component)) tr_component_end(component);
    return TR_OK;
}

const tr_actor *tr_component_actor(const void *self) {
    if (TR_GUARD(TR_READS, tr_component, self) != TR_OK) return NULL;
    return tr_owning_actor(self);
}

const void *tr_actor_find_component(const void *self, const tr_class *cls) {
    if (TR_GUARD(TR_READS, tr_actor, self) != TR_OK || TR_GUARD_GIVEN(cls) != TR_OK) return NULL;
    TR_EACH_COMPONENT(component, self) {
        if (tr_class_is(component->base.cls, cls)) return component;
    }
    return NULL;
}

const tr_component *tr_actor_find_component_named(const void *self, const char *name) {
    if (TR_GUARD(TR_READS, tr_actor, self) != TR_OK || TR_GUARD_GIVEN(name) != TR_OK) return NULL;
    tr_name known = tr_name_find(name);
    TR_EACH_COMPONENT(component, self) {
        if (known.id && component->component_name.id == known.id) return component;
    }
    return NULL;
}

const tr_component *tr_actor_component_at(const void *self, uint32_t index) {
    if (TR_GUARD(TR_READS, tr_actor, self) != TR_OK) return NULL;
    const tr_cold_data *cold = tr_engine_state_of(self)->cold;
    if (cold && !cold->component_gaps) return index < cold->components.count ? cold->components.items[index] : NULL;
    TR_EACH_COMPONENT(component, self) {
        if (index-- == 0) return component;
    }
    return NULL;
}

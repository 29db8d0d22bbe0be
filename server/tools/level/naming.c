/* A save knows a level's actor by its name, so a name must stay with its actor from one import to the next, whatever
 * else is added or removed. The first of these that applies decides:
 *
 *   1. A custom property gives its name.
 *   2. The earlier level had its source: it stays as it was, named or not.
 *   3. No other actor has its editor's name.
 *   4. No other has its source, such as "/Cellar/Door", which then is its name.
 *   5. It has no name. A save finds it by its place and properties, or reports it lost, and never guesses.
 *
 * Twins, which share a source, are not numbered, since order is what editors do not keep. */
#include "base/json_text.h"
#include "base/try.h"
#include "server/tools/level/import.h"
#include "server/world/level.h"

#define SAME_PLACE_M 0.01

enum { BY_HAND = -1 };

typedef struct naming {
    tr_import *import;
    json_t *names, *sources; /* how many actors have each */
    json_t *earlier_named;   /* by source: an actor of the earlier level */
    json_t *earlier_unnamed; /* by source: how many */
    json_t *taken;           /* by name: the index of an actor, or BY_HAND */
} naming;

static json_int_t count_of(const json_t *counts, const char *key) {
    return json_integer_value(json_object_get(counts, key));
}

static void count(json_t *counts, const char *key) {
    json_object_set_new(counts, key, json_integer(count_of(counts, key) + 1));
}

static void survey(naming *self, const json_t *earlier_actors) {
    for (uint32_t i = 0; i < self->import->actors.count; i++) {
        count(self->names, self->import->actors.items[i].name);
        count(self->sources, self->import->actors.items[i].source);
    }
    for (size_t i = 0; i < json_array_size(earlier_actors); i++) {
        json_t *actor = json_array_get(earlier_actors, i);
        const char *name = json_string_value(tr_level_member(actor, "name"));
        const char *source = json_string_value(tr_level_member(actor, "source"));
        if (source && name) json_object_set(self->earlier_named, source, actor);
        if (source && !name) count(self->earlier_unnamed, source);
        if (!source && name) json_object_set_new(self->taken, name, json_integer(BY_HAND));
    }
}

static bool is_free(const naming *self, const char *name) {
    return *name && !json_object_get(self->taken, name);
}

static void give(naming *self, uint32_t index, const char *name) {
    json_object_set_new(self->taken, name, json_integer(index));
    json_object_set_new(self->import->actors.items[index].json, "name", json_string(name));
}

static bool is_at(const json_t *actor, tr_vec3 place) {
    const json_t *at = tr_level_member(tr_level_member(actor, "props"), "location");
    return fabs(json_number_value(tr_level_member(at, "x")) - place.x) < SAME_PLACE_M &&
           fabs(json_number_value(tr_level_member(at, "y")) - place.y) < SAME_PLACE_M &&
           fabs(json_number_value(tr_level_member(at, "z")) - place.z) < SAME_PLACE_M;
}

static tr_status take_given_name(naming *self, uint32_t index, const tr_imported_actor *actor) {
    if (count_of(self->taken, actor->name) == BY_HAND) {
        return tr_fail(self->import->error, TR_ERR_EXISTS,
                       "%s: an actor that was written into the level by hand has the name \"%s\" too", actor->label,
                       actor->name);
    }
    if (!actor->is_name_given) return TR_OK;
    if (!is_free(self, actor->name)) {
        return tr_fail(self->import->error, TR_ERR_EXISTS, "%s: name: \"%s\" is also that of %s", actor->label,
                       actor->name, self->import->actors.items[count_of(self->taken, actor->name)].label);
    }
    give(self, index, actor->name);
    return TR_OK;
}

/* Among twins, the one that has stayed in its place is taken to be the one that had the name. */
static void keep_earlier_name(naming *self, uint32_t index, const tr_imported_actor *actor) {
    const json_t *earlier = json_object_get(self->earlier_named, actor->source);
    const char *name = json_string_value(tr_level_member(earlier, "name"));
    if (!name || !*actor->source || !is_free(self, name)) return;
    bool has_twins = count_of(self->sources, actor->source) > 1 || count_of(self->earlier_unnamed, actor->source) > 0;
    if (!has_twins || is_at(earlier, actor->pose.location)) give(self, index, name);
}

static void take_new_name(naming *self, uint32_t index, const tr_imported_actor *actor) {
    if (count_of(self->sources, actor->source) > 1 || count_of(self->earlier_unnamed, actor->source) > 0) return;
    if (count_of(self->names, actor->name) == 1 && is_free(self, actor->name)) {
        give(self, index, actor->name);
    } else if (is_free(self, actor->source)) {
        give(self, index, actor->source);
    }
}

static const char *name_of(const tr_imported_actor *actor) {
    return tr_json_text_at(actor->json, "name");
}

static tr_status choose_names(naming *self) {
    static void (*const RULES[])(naming *, uint32_t, const tr_imported_actor *) = {keep_earlier_name, take_new_name};
    const tr_imported_actor *actors = self->import->actors.items;
    for (uint32_t i = 0; i < self->import->actors.count; i++) TR_TRY(take_given_name(self, i, &actors[i]));
    for (size_t rule = 0; rule < TR_COUNT(RULES); rule++) {
        for (uint32_t i = 0; i < self->import->actors.count; i++) {
            if (!*name_of(&actors[i])) RULES[rule](self, i, &actors[i]);
        }
    }
    for (uint32_t i = 0; i < self->import->actors.count; i++) {
        if (*name_of(&actors[i]) || !*actors[i].name || !json_object_get(self->names, actors[i].name)) continue;
        tr_import_note(self->import,
                       "%s has no name in the level, because a sibling has or had the same one; to name it, give it a "
                       "custom property \"name\"",
                       actors[i].label);
        json_object_del(self->names, actors[i].name);
    }
    return TR_OK;
}

/* An attached actor's location is from its parent, and an editor's is in the world. */
static tr_status write_pose(const naming *self, const tr_imported_actor *actor) {
    json_t *props = json_object_get(actor->json, "props");
    const char *parent = json_string_value(tr_level_member(props, "attach_parent"));
    tr_transform pose = actor->pose;
    if (parent) {
        const json_t *index = json_object_get(self->taken, parent);
        if (!index || json_integer_value(index) == BY_HAND || tr_level_member(props, "attach_socket")) {
            if (tr_level_member(props, "location")) return TR_OK;
            return tr_fail(self->import->error, TR_ERR_NOT_FOUND,
                           "%s: attach_parent: \"%.100s\" is not an imported actor, or has a socket; give a location "
                           "from it as a custom property",
                           actor->label, parent);
        }
        tr_affine from_parent = tr_affine_multiply(
            tr_affine_into(&self->import->actors.items[json_integer_value(index)].pose), tr_affine_out_of(&pose));
        pose = tr_affine_pose(&from_parent);
    }
    tr_pose_to_level_json(&pose, props);
    return TR_OK;
}

static tr_status name_and_place(naming *self) {
    tr_import *import = self->import;
    TR_TRY(choose_names(self));
    for (uint32_t i = 0; i < import->links.count; i++) {
        const tr_imported_actor *target = &import->actors.items[import->links.items[i].actor];
        if (!*name_of(target))
            return tr_fail(import->error, TR_ERR_NOT_FOUND, "%s is referred to, so it needs a name of its own",
                           target->label);
        json_string_set(import->links.items[i].text, name_of(target));
    }
    for (uint32_t i = 0; i < import->actors.count; i++) TR_TRY(write_pose(self, &import->actors.items[i]));
    return TR_OK;
}

tr_status tr_import_name_actors(tr_import *import, const json_t *earlier) {
    naming self = {import, json_object(), json_object(), json_object(), json_object(), json_object()};
    survey(&self, tr_level_member(earlier, "actors"));
    tr_status status = name_and_place(&self);
    json_t *trees[] = {self.names, self.sources, self.earlier_named, self.earlier_unnamed, self.taken};
    for (size_t i = 0; i < TR_COUNT(trees); i++) json_decref(trees[i]);
    return status;
}

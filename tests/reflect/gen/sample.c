#include "base/random.h"
#include "sample.generated.h"

bool Usable_IsReady_Implementation(const Usable *self) {
    return self != NULL;
}

int32_t Box_Shake_Implementation(Box *self, int32_t force) {
    return self->health -= force;
}

const Box *Box_Choose_Implementation(const Box *self, const Box *other, const char *hint, float *confidence) {
    *confidence = 0.75F;
    return strcmp(hint, "other") == 0 ? other : self;
}

bool Box_Unlock_Validate(Box *self, int32_t code) {
    (void)self;
    return code >= 0;
}

void Box_Unlock_Implementation(Box *self, int32_t code) {
    self->last_code = code;
}

tr_string Box_Ask_Implementation(Box *self, const char *question, const Box *about) {
    tr_string answer = {0};
    tr_string_appendf(&answer, "%s %d", question, (about ? about : self)->health);
    return answer;
}

void Box_Measure(const Box *self, float *width, float *total) {
    *width = self->width;
    *total += self->width;
}

void Box_Hear(Box *self, int32_t code, const char *who) {
    self->last_code = code + (int32_t)strlen(who);
}

bool Box_is_even(const void *self, int32_t code) {
    (void)self;
    return code % 2 == 0;
}

tr_status Box_Fill(Box *self, tr_heap *heap, int32_t *host, Box *other, tr_error *error) {
    if (!other || heap != self->base.heap) return tr_fail(error, TR_ERR_NOT_FOUND, "nothing to fill");
    other->health = *host;
    return TR_OK;
}

int32_t Chest_Shake_Implementation(Chest *self, int32_t force) {
    return Chest_Shake_Super(self, force * 2);
}

float Chest_Imagine_Implementation(Chest *self) {
    return Chest_Imagine_Super(self) + 4;
}

void Chest_Unlock_Implementation(Chest *self, int32_t code) {
    Chest_Unlock_Super(self, code + 1000);
}

int32_t Chest_Use_Implementation(Chest *self, int32_t effort) {
    return self->uses += effort;
}

const char *Dice_GetRandomCharacter(int32_t min, int32_t max) {
    return min == max ? "same" : NULL;
}

tr_status Bag_Count_Thunk(tr_call *call) {
    const tr_array *items = tr_arg_in(call, "items", "array<any>").data;
    tr_status status = tr_args_finish(call);
    return status == TR_OK ? tr_call_return(call, "int32", &items->count) : status;
}

tr_string Locker_Rename_Implementation(Locker *self, tr_string title, Locker *twin, tr_string *echo) {
    self->title = title;
    *echo = title;
    if (twin) {
        tr_string inner = Locker_Rename(twin, title, NULL, echo);
        tr_string_free(&inner);
        twin->motto = title;
        tr_string_appendf(&twin->motto, " too");
    }
    return title;
}

void Locker_Stock_Implementation(Locker *self, const char *motto, tr_array notes, const tr_map *knocks) {
    self->motto = tr_string_borrow(motto);
    self->note = *(const Note *)notes.items;
    self->notes = notes;
    self->knocks = *knocks;
    if (motto[0] != '+') return;
    Locker_notes_remove(self, 0);
    *Locker_knocks_put(self, "ann") += 1;
}

#define STORE(type, place, value) (assigns ? (void)((place) = (value)) : tr_value_copy(type, &(place), &(value)))

void Locker_Shuffle_Implementation(Locker *self, const Locker *twin, uint64_t seed, bool assigns, int32_t depth,
                                   tr_string title, tr_array notes, tr_map knocks) {
    const tr_type *string = Locker_knocks_type()->key;
    const Note *given = notes.items;
    tr_random random = {seed};
    for (uint32_t left = tr_random_below(&random, 6); left > 0; left--) {
        Locker *locker = tr_random_chance(&random, 0.7) ? self : tr_object_edit(twin);
        bool has_notes = Locker_notes_count(locker) > 0;
        switch (tr_random_below(&random, 13)) {
        case 0: STORE(string, locker->title, title); break;
        case 1: STORE(Locker_notes_type(), locker->notes, notes); break;
        case 2: STORE(Locker_knocks_type(), locker->knocks, knocks); break;
        case 3:
            if (notes.count > 0) STORE(TR_TYPE(Note), locker->note, given[0]);
            break;
        case 4:
            if (has_notes) STORE(string, Locker_notes_edit(locker, 0)->who, title);
            break;
        case 5: STORE(string, Locker_notes_add(locker)->who, title); break;
        case 6: tr_string_appendf(&locker->title, "+"); break;
        case 7: tr_string_appendf(&locker->note.who, " and a good many more letters"); break;
        case 8: Locker_notes_remove(locker, 0); break;
        case 9: *Locker_knocks_put(locker, tr_string_text(&title)) += 1; break;
        case 10: tr_string_free(&locker->title); break;
        case 11: Locker_knocks_clear(locker); break;
        default:
            if (depth > 0)
                Locker_Shuffle(locker, twin, tr_random_next(&random), assigns, depth - 1, title, notes, knocks);
        }
    }
}

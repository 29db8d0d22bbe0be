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

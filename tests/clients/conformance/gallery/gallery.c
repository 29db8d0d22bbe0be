#include "gallery.generated.h"

#include <string.h>
#include <troupe/serialize.h>

enum { DART_SPEED = 10, DART_LIFE_S = 2 };

void Dart_Tick_Implementation(Dart *self, float delta_s) {
    self->base.location.x += DART_SPEED * delta_s;
}

void Visitor_Throw_Implementation(Visitor *self) {
    tr_vec3 hand = tr_vec3_add(self->base.base.base.location, tr_vec3_make(0, 0, 1));
    Dart *dart = TR_SPAWN(Dart, tr_world_of(self), .location = hand, .owner = self);
    tr_actor_set_life_span(dart, DART_LIFE_S);
}

void Visitor_LearnToDash_Implementation(Visitor *self) {
    tr_movement_component_use_step(TR_FIND_COMPONENT(tr_movement_component, self), &dash_step, &self->dash);
}

void Visitor_Tick_Implementation(Visitor *self, float delta_s) {
    (void)delta_s;
    self->lean = tr_input_get_axis(&self->base.base.input, 0);
}

Everything Visitor_Keep_Implementation(Visitor *self, const Everything *value) {
    tr_value_copy(Everything_type(), &self->kept, value);
    tr_string json = {0};
    tr_value_to_json(Everything_type(), value, NULL, &json);
    tr_world_log(tr_world_of(self), TR_LOG_INFO, "report: kept %s", tr_string_text(&json));
    tr_string_free(&json);

    Visitor_Shown(self, value);
    Everything copy = {0};
    tr_value_copy(Everything_type(), &copy, value);
    return copy;
}

void Visitor_Rearrange_Implementation(Visitor *self) {
    Everything *kept = &self->kept;
    tr_string_set(&Everything_plaques_insert(kept, 0)->title, "Noon");
    Everything_plaques_edit(kept, Everything_plaques_count(kept) - 1)->year++;
    Everything_counts_remove(kept, STYLE_PLAIN);
    *Everything_counts_put(kept, STYLE_BAROQUE) += 1;
    Everything_tags_remove(kept, "b");
    Everything_tags_add(kept, "c");
}

int32_t Visitor_Count_Implementation(Visitor *self, int32_t more) {
    for (int32_t i = 0; i < more; i++) {
        int32_t number = (int32_t)self->numbers.count;
        *(int32_t *)tr_array_add(Visitor_numbers_type(), &self->numbers) = number;
    }
    return (int32_t)self->numbers.count;
}

bool Visitor_Measure_Validate(Visitor *self, const char *text) {
    if (strcmp(text, "rude") == 0) return tr_rpc_kick(self, "mind your language");
    return *text != '\0';
}

int32_t Visitor_Measure_Implementation(Visitor *self, const char *text) {
    (void)self;
    return (int32_t)strlen(text);
}

void Visitor_Carve_Implementation(Visitor *self) {
    Bust *bust = TR_SPAWN(Bust, tr_world_of(self), .location = {0, 0, 2});
    bust->base.polish = 0.5f;
    tr_actor_attach(bust, self, NULL, tr_attach_rules_all(TR_ATTACH_KEEP_RELATIVE));
    self->statue = tr_ref_to(bust);
}

void Visitor_Smash_Implementation(Visitor *self) {
    tr_actor_destroy(TR_GET(Statue, self, self->statue));
}

static void keep_answer(void *user, tr_status status, const int32_t *answer) {
    tr_string *text = &TR_EDIT(Visitor, user)->answer;
    tr_string_set(text, status == TR_OK ? "" : tr_status_name(status));
    if (status == TR_OK) tr_string_appendf(text, "%d", *answer);
}

void Visitor_Quiz_Implementation(Visitor *self, int32_t number) {
    Visitor_Double_Send(self, number, keep_answer, self);
}

void Visitor_Report_Implementation(Visitor *self, const char *text) {
    tr_world_log(tr_world_of(self), TR_LOG_INFO, "report: %s", text);
}

void Gallery_PostLogin_Implementation(Gallery *self, const tr_player_controller *player) {
    (void)self;
    Guest_Welcome(TR_AS(Guest, player), "welcome");
}

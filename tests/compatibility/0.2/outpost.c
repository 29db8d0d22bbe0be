#include "outpost.generated.h"

void Member_Say_Implementation(Member *self, const char *text) {
    tr_topic_publish(self, "chat", TR_VALUE(Line, &(Line){tr_string_borrow(text)}));
}

int32_t Member_Sell_Implementation(Member *self, int32_t weight) {
    tr_deferred_reply reply = tr_rpc_defer(self);
    tr_status status = tr_job_start(self,
                                    TR_JOB(.run = TR_FUNCTION(Ore_Refine), .input = TR_VALUE(Ore, &(Ore){weight}),
                                           .then = TR_FUNCTION(Member_Refined),
                                           .context = TR_VALUE(tr_deferred_reply, &reply)),
                                    NULL);
    if (status != TR_OK) tr_rpc_fail(self, reply, status);
    return 0;
}

Ore Ore_Refine(const Ore *ore) {
    return (Ore){ore->weight / 2};
}

void Member_Refined(Member *self, const tr_outcome *outcome, const Ore *ore, const tr_deferred_reply *reply) {
    Profile *profile = TR_EDIT_PLAYER_DATA(Profile, self);
    if (outcome->ok) profile->gold += ore->weight;
    TR_RPC_ANSWER(self, *reply, &profile->gold);
}

void Member_Delve_Implementation(Member *self, int32_t difficulty) {
    tr_world_open(self, TR_OPEN(.name = "mine", .settings = TR_VALUE(Voyage, &(Voyage){difficulty}),
                                .party = &self->base.client_id, .party_count = 1, .empty_timeout_s = 5));
}

static void run_stride(tr_move *move) {
    ((struct Stride *)move->game_state)->ticks++;
    tr_move_step(move);
}

static const tr_state_member stride_members[] = {TR_STATE_MEMBER(struct Stride, ticks)};
static const tr_custom_step stride_step = TR_CUSTOM_STEP("stride", run_stride, struct Stride, stride_members);

void Scout_BeginPlay_Implementation(Scout *self) {
    tr_movement_component_use_step(TR_FIND_COMPONENT(tr_movement_component, self), &stride_step, &self->stride);
}

void Guard_OnMoveCompleted_Implementation(Guard *self) {
    TR_EDIT(Beacon, tr_world_find_named(tr_world_of(self), "beacon"))->lit_by = self->base.base.pawn;
}

void Beacon_Summon(Beacon *self) {
    tr_world *world = tr_world_of(self);
    const Guard *guard = TR_SPAWN(Guard, world, .owner = NULL);
    tr_controller_possess(guard, TR_SPAWN(tr_character, world, .location = {3, 0, 0}));
    tr_ai_controller_move_to_actor(guard, &self->base, 1);
}

void Beacon_BurnFor(Beacon *self, float seconds) {
    tr_timer_set(self, TR_FUNCTION(Beacon_Fade), seconds);
}

void Beacon_Fade(Beacon *self) {
    self->charge = 0;
}

float Beacon_TimeLeft(const Beacon *self) {
    return tr_timer_remaining_s(self, TR_FUNCTION(Beacon_Fade));
}

void Plateau_OnConstruction_Implementation(Plateau *self) {
    tr_mesh *mesh = tr_mesh_create_height_field((const uint16_t[]){4, 4, 4, 4}, 2, 2, 4, 0.5f, NULL);
    tr_mesh_component_set_mesh(TR_ADD_COMPONENT(tr_mesh_component, self, "ground"), mesh);
    tr_mesh_release(mesh);
}

float Plateau_Height(const Plateau *self) {
    tr_vec3 foot = self->base.location, sky = tr_vec3_add(foot, (tr_vec3){0, 0, 10});
    tr_hit hit;
    return tr_world_line_trace(tr_world_of(self), sky, foot, NULL, &hit) ? hit.point.z : 0;
}

void Rules_PostLogin_Implementation(Rules *self, const tr_player_controller *player) {
    ++*Profile_visits_put(TR_EDIT_PLAYER_DATA(Profile, player), tr_world_name(tr_world_of(self)));
    tr_topic_subscribe(player, "chat", TR_FUNCTION(Member_Hear));
}

/* The default rules, and the match. */
#include "server/world/world.h"

enum { STARTS_TRIED = 8 };
#define START_ROOM_M 0.5f

const tr_game_mode *tr_world_game_mode(const tr_world *world) {
    if (TR_GUARD_WORLD(TR_READS, world) != TR_OK) return NULL;
    return world->mode;
}

const tr_game_state *tr_world_game_state(const tr_world *world) {
    if (TR_GUARD_WORLD(TR_READS, world) != TR_OK) return NULL;
    return world->state;
}

bool tr_game_mode_refuse(const void *self, const char *format, ...) {
    if (TR_GUARD(TR_ENDS, tr_object, self) != TR_OK || TR_GUARD_GIVEN(format) != TR_OK) return false;
    va_list arguments;
    va_start(arguments, format);
    tr_world_set_reject_reason(tr_world_of(self), format, arguments);
    va_end(arguments);
    return false;
}

bool tr_game_mode_PreLogin_Implementation(tr_game_mode *self, const tr_login *login) {
    (void)self, (void)login;
    return true;
}

const tr_player_controller *tr_game_mode_Login_Implementation(tr_game_mode *self, const tr_login *login) {
    (void)login;
    return tr_world_spawn(tr_world_of(self), self->player_controller_class, NULL);
}

static bool is_occupied(const tr_actor *start) {
    tr_pose place = tr_pose_at(tr_actor_world_location(start));
    place.location.z += START_ROOM_M;
    const tr_query *pawns = TR_QUERY(.channel = TR_CHANNEL_PAWN, .only = TR_CHANNEL_BIT(TR_CHANNEL_PAWN));
    return tr_world_overlap_shapes(tr_world_of(start), tr_shape_sphere(START_ROOM_M), place, pawns, NULL, 0) > 0;
}

/* It looks at a few starts in a row from a random one, so a login makes few queries however many the level has. */
const tr_actor *tr_game_mode_ChoosePlayerStart_Implementation(tr_game_mode *self, const tr_controller *controller) {
    (void)controller;
    tr_world *world = tr_world_of(self);
    uint32_t count = tr_world_count(world, TR_CLASS(tr_player_start));
    uint32_t first = tr_world_random_below(world, count), index = 0;
    const tr_actor *candidates[STARTS_TRIED] = {0};
    TR_EACH(tr_player_start, start, world) {
        uint32_t rank = (index + count - first) % count;
        if (rank < STARTS_TRIED) candidates[rank] = &start->base;
        if (rank == STARTS_TRIED - 1 && index >= first) break;
        index++;
    }
    for (uint32_t i = 0; i < STARTS_TRIED && candidates[i]; i++) {
        if (!is_occupied(candidates[i])) return candidates[i];
    }
    return candidates[0];
}

static const tr_pawn *take_waiting_pawn(tr_world *world) {
    tr_ref_list *waiting = &world->players.waiting_pawns;
    const tr_pawn *pawn = NULL;
    uint32_t taken = 0;
    while (taken < waiting->count && !(tr_is_valid(pawn) && !pawn->controller.bits)) {
        pawn = tr_heap_get(world->heap, waiting->items[taken++], NULL);
    }
    waiting->count -= taken;
    if (taken) memmove(waiting->items, waiting->items + taken, waiting->count * sizeof(tr_ref));
    return tr_is_valid(pawn) && !pawn->controller.bits ? pawn : NULL;
}

const tr_pawn *tr_game_mode_SpawnDefaultPawnFor_Implementation(tr_game_mode *self, const tr_controller *controller) {
    tr_world *world = tr_world_of(self);
    const tr_pawn *waiting = TR_AS(tr_player_controller, controller) ? take_waiting_pawn(world) : NULL;
    if (waiting || !self->default_pawn_class) return waiting;

    const tr_actor *start = tr_game_mode_ChoosePlayerStart(self, controller);
    tr_transform at = start ? tr_actor_world_transform(start) : (tr_transform){0};
    tr_pawn *pawn = TR_SPAWN_CLASS(self->default_pawn_class, world, .location = at.location, .rotation = at.rotation,
                                   .owner = controller, .deferred = true);
    if (!pawn) return NULL;
    pawn->auto_possess_ai = TR_AUTO_POSSESS_DISABLED;
    tr_actor_finish_spawning(pawn);
    return pawn;
}

void tr_game_mode_RestartPlayer_Implementation(tr_game_mode *self, const tr_controller *controller) {
    const tr_player_controller *player = TR_AS(tr_player_controller, controller);
    if (!tr_is_valid(controller) || controller->pawn.bits || (player && !player->player)) return;
    if (player) TR_EDIT(tr_player_controller, player)->own_pawn = (tr_ref){0};
    const tr_pawn *pawn = tr_game_mode_SpawnDefaultPawnFor(self, controller);
    if (tr_is_valid(pawn) && tr_is_valid(controller)) tr_controller_possess(controller, pawn);
}

static tr_game_mode *enter_state(const void *self, tr_match_state state) {
    tr_game_mode *mode = tr_object_edit(self);
    mode->match_state = state;
    tr_world_update_state(tr_world_of(mode));
    return mode;
}

tr_status tr_game_mode_start_match(const void *self) {
    TR_TRY(TR_GUARD(TR_CHANGES, tr_game_mode, self));
    if (((const tr_game_mode *)self)->match_state == TR_MATCH_IN_PROGRESS) return TR_OK;
    tr_game_mode *mode = enter_state(self, TR_MATCH_IN_PROGRESS);
    tr_game_mode_MatchStarted(mode);
    TR_EACH(tr_player_controller, player, tr_world_of(mode)) {
        if (mode->match_state != TR_MATCH_IN_PROGRESS) break;
        if (player->player && !player->base.pawn.bits) tr_game_mode_RestartPlayer(mode, &player->base);
    }
    return TR_OK;
}

tr_status tr_game_mode_end_match(const void *self) {
    TR_TRY(TR_GUARD(TR_CHANGES, tr_game_mode, self));
    if (((const tr_game_mode *)self)->match_state != TR_MATCH_IN_PROGRESS) return TR_OK;
    tr_game_mode_MatchEnded(enter_state(self, TR_MATCH_ENDED));
    TR_EACH(tr_controller, controller, tr_world_of(self)) tr_controller_GameHasEnded((tr_controller *)controller);
    return TR_OK;
}

tr_status tr_game_mode_restart_match(const void *self) {
    TR_TRY(TR_GUARD(TR_CHANGES, tr_game_mode, self));
    tr_world *world = tr_world_of(enter_state(self, TR_MATCH_WAITING));
    TR_EACH(tr_controller, controller, world) {
        const tr_pawn *pawn = TR_GET(tr_pawn, controller, controller->pawn);
        bool plays = TR_AS(tr_player_controller, controller) || controller->wants_player_state;
        if (plays && pawn && !tr_actor_is_placed(pawn)) tr_actor_destroy(pawn);
    }
    tr_level_instance_respawn(world);
    TR_EACH(tr_actor, actor, world) {
        if (tr_actor_is_placed(actor) || tr_overrides(actor, TR_FUNCTION(tr_actor_Reset))) {
            tr_actor_Reset((tr_actor *)actor);
        }
    }
    tr_game_mode_start_match(self);
    return TR_OK;
}

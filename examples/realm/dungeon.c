#include "dungeon.generated.h"

#include <math.h>

static const float HUNT_PERIOD_S = 1, BITE_REACH = 1.5f, BITE = 1;

void Monster_BeginPlay_Implementation(Monster *self) {
    tr_timer_repeat(self, TR_FUNCTION(Monster_Hunt), HUNT_PERIOD_S);
}

void Monster_Hunt(Monster *self) {
    const Creature *prey = NULL;
    float nearest = INFINITY;
    TR_EACH(Creature, creature, tr_world_of(self)) {
        float distance = tr_vec3_distance(tr_actor_world_location(self), tr_actor_world_location(creature));
        if (!tr_actor_owning_player(creature) || distance >= nearest) continue;
        prey = creature;
        nearest = distance;
    }
    if (!prey) return;
    const tr_ai_controller *brain = TR_GET(tr_ai_controller, self, self->base.base.base.controller);
    tr_ai_controller_move_to_actor(brain, (const tr_actor *)prey, 1);
    if (nearest <= BITE_REACH) tr_actor_apply_damage(prey, BITE, self);
}

static void add_loot(Purse *purse, const Drop *drop, const char *name) {
    purse->gold += drop->gold;
    ++*Purse_items_put(purse, tr_name_intern(name));
}

void Monster_Defeated_Implementation(Monster *self, const tr_controller *victor) {
    const tr_table *loot = TR_TABLE(Drop, tr_world_of(self), "Loot");
    uint32_t row = tr_table_pick(loot, tr_world_of(self), "chance");
    Hero *hero = victor ? TR_EDIT_PLAYER_DATA(Hero, victor) : NULL;
    if (hero && row != TR_NO_ROW) {
        add_loot(&hero->purse, tr_table_row_at(loot, row), tr_table_row_name_at(loot, row));
        add_loot(&hero->looted, tr_table_row_at(loot, row), tr_table_row_name_at(loot, row));
    }
    tr_actor_destroy(self);
}

bool Dungeon_PreLogin_Implementation(Dungeon *self, const tr_login *login) {
    return login->from_world.length || tr_game_mode_refuse(self, "a dungeon is entered from the town");
}

/* They wait behind the wall across the crypt. */
void Dungeon_MatchStarted_Implementation(Dungeon *self) {
    tr_world *world = tr_world_of(self);
    for (int32_t i = 0; i < 2 * self->depth; i++) {
        TR_SPAWN(Monster, world, .location = {6, 1.5f * (float)(i - self->depth), 1});
    }
}

#include "hero.generated.h"

#include <string.h>

#include "dungeon.generated.h"
#include "town.generated.h"

enum { PARTY_MAX = 4, CHAT_BYTES_MAX = 200 };
static const float REACH = 3, BLOW = 5;

/* The checks and both writes happen within one call, and a checkpoint is between ticks. So a trade is atomic. */
bool Purse_pay(Purse *from, Purse *to, int64_t gold, tr_name item) {
    if (from->gold < gold || (item.id && !Purse_items_find(from, item))) return false;
    from->gold -= gold;
    to->gold += gold;
    if (!item.id) return true;
    if (--*Purse_items_put(from, item) == 0) Purse_items_remove(from, item);
    ++*Purse_items_put(to, item);
    return true;
}

float Creature_TakeDamage_Implementation(Creature *self, float amount, const tr_controller *instigator,
                                         const tr_actor *causer) {
    (void)causer;
    if (self->health <= 0) return 0;
    self->health -= (int32_t)amount;
    if (self->health <= 0) Creature_Defeated(self, instigator);
    return amount;
}

void Creature_Defeated_Implementation(Creature *self, const tr_controller *victor) {
    (void)victor;
    Adventurer *player = TR_EDIT(Adventurer, tr_actor_owning_player(self));
    if (player) Adventurer_GoHome_Implementation(player);
}

static Citizen *citizen_of(const Adventurer *self) {
    return TR_EDIT(Citizen, TR_GET(Citizen, self, self->base.base.player_state));
}

void Adventurer_Sell_Implementation(Adventurer *self, Offer offer) {
    citizen_of(self)->offer = offer;
}

bool Adventurer_Buy_Implementation(Adventurer *self, TREF(Citizen) seller, Offer offer) {
    Citizen *stall = TR_EDIT(Citizen, TR_GET(Citizen, self, seller));
    if (!stall || !offer.item.id || stall->offer.item.id != offer.item.id || stall->offer.price != offer.price)
        return false;
    Hero *buyer = TR_EDIT_PLAYER_DATA(Hero, self), *owner = TR_EDIT_PLAYER_DATA(Hero, stall);
    if (buyer == owner || buyer->purse.gold < offer.price) return false;
    if (!Purse_pay(&owner->purse, &buyer->purse, 0, offer.item)) return false;
    Purse_pay(&buyer->purse, &owner->purse, offer.price, (tr_name){0});
    stall->offer = (Offer){0};
    buyer->trades++;
    return true;
}

bool Adventurer_UseChest_Implementation(Adventurer *self, bool takes, int32_t gold, tr_name item) {
    Chest *chest = TR_EDIT(Chest, tr_world_find_named(tr_world_of(self), "chest"));
    if (!chest) return false;
    Purse *own = &TR_EDIT_PLAYER_DATA(Hero, self)->purse;
    return takes ? Purse_pay(&chest->purse, own, gold, item) : Purse_pay(own, &chest->purse, gold, item);
}

void Adventurer_Say_Implementation(Adventurer *self, const char *text) {
    ChatLine line = {citizen_of(self)->base.player_name, tr_string_borrow(text)};
    if (strlen(text) <= CHAT_BYTES_MAX) tr_topic_publish(self, "chat", TR_VALUE(ChatLine, &line));
}

void Adventurer_Follow_Implementation(Adventurer *self, TREF(Citizen) leader) {
    citizen_of(self)->leader = leader;
}

void Adventurer_Descend_Implementation(Adventurer *self, int32_t depth) {
    uint64_t party[PARTY_MAX] = {self->base.client_id};
    uint32_t count = 1;
    TR_EACH(Adventurer, other, tr_world_of(self)) {
        const Citizen *citizen = TR_GET(Citizen, other, other->base.base.player_state);
        bool follows = other != self && tr_ref_equal(citizen->leader, self->base.base.player_state);
        if (follows && count < PARTY_MAX) party[count++] = other->base.client_id;
    }
    tr_world_open(self, TR_OPEN(.level = "realm-crypt", .settings = TR_VALUE(Difficulty, &(Difficulty){depth}),
                                .party = party, .party_count = count));
}

void Adventurer_GoHome_Implementation(Adventurer *self) {
    tr_world *world = tr_world_of(self);
    if (tr_world_is_transient(world)) tr_player_controller_send_to_world(self, tr_world_home(world), NULL);
}

bool Adventurer_Strike_Implementation(Adventurer *self, TREF(Creature) target) {
    const Creature *own = TR_GET(Creature, self, self->base.base.pawn);
    const Monster *monster = TR_GET(Monster, self, target);
    if (!own || !monster || tr_vec3_distance(tr_actor_world_location(own), tr_actor_world_location(monster)) > REACH)
        return false;
    tr_actor_apply_damage(monster, BLOW, own);
    return true;
}

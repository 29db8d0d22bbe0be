/* Built from the server's own header. It goes through the rest of the library: items, replies, roles and tear-off. */
#include <string.h>

#include "shop_current.client.h"
#include "tests/client/typed/visit.h"

static bool asked, discarded;
static tr_id torn_off;

const tr_module *visit_module(void) {
    return shop_current_client_module();
}

int32_t Shopper_Double_Implementation(const ShopperReplica *self, int32_t number) {
    (void)self;
    return number * 2;
}

static void on_spawn(void *user, tr_client *client, tr_replica *replica) {
    (void)user;
    tr_transform place;
    if (!Balloon_view(client, replica) || !tr_client_locate(client, replica, &place)) return;
    printf("balloon at %g %g %g; role %d\n", place.location.x, place.location.y, place.location.z,
           tr_replica_get_role(replica));
    Shopper_LetGo_Send(Shopper_view(client, tr_client_pawn(client)));
}

static void on_update(void *user, tr_client *client, tr_replica *replica, const tr_change *changes, uint32_t count) {
    (void)user, (void)client, (void)replica;
    for (const tr_change *change = changes; change < changes + count; change++) {
        if (strcmp(change->property->name, "basket") != 0) continue;
        printf("basket had %u; added %d at %u\n", ((const tr_array *)change->old_value)->count,
               change->item_count == 1 && change->items[0].event == TR_ITEM_ADDED, change->items[0].index);
    }
}

static void on_torn_off(void *user, tr_client *client, tr_replica *replica) {
    (void)user, (void)client;
    torn_off = replica->id;
}

const tr_client_events visit_events = {
    .struct_size = sizeof visit_events, .on_spawn = on_spawn, .on_update = on_update, .on_torn_off = on_torn_off};

static void begin(const ShopperReplica *self) {
    printf("pawn role %d; pin %d\n", tr_replica_get_role(tr_view_replica(self)), self->pin);
    printf("too many: %s\n", tr_status_name(Shopper_Buy_Send(self, "figs", 11, NULL, NULL)));
    Shopper_Buy_Send(self, "figs", 2, NULL, NULL);
    Shopper_Quiz_Send(self, 21);
    Shopper_Inflate_Send(self);
}

bool visit_step(tr_client *client) {
    const ShopperReplica *self = Shopper_view(client, tr_client_pawn(client));
    if (!asked) begin(self);
    asked = true;

    tr_replica *balloon = tr_client_find(client, torn_off);
    if (discarded) return !balloon;
    if (!balloon || !self->answer) return false;
    printf("answer %d\n", self->answer);
    printf("torn off; loose %d; role %d\n", Balloon_view(client, balloon)->loose, tr_replica_get_role(balloon));
    tr_client_discard(client, balloon);
    discarded = true;
    return false;
}

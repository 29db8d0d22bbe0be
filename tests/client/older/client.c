#include "shop_older.client.h"
#include "tests/client/typed/visit.h"

static bool asked, answered, thanked;

const tr_module *visit_module(void) {
    return shop_older_client_module();
}

const tr_client_events visit_events = TR_CLIENT_EVENTS_INIT;

void Shopper_OnGold_Implementation(const ShopperReplica *self, const int32_t *old) {
    printf("gold %d -> %d\n", *old, self->gold);
}

void Shopper_Thanked_Implementation(const ShopperReplica *self, const char *item) {
    const Purchase *purchase = ShopperReplica_bag_at(self, 0);
    printf("thanked for %s; basket %s; glad %d\n", item, tr_string_text(&purchase->item), self->mood == MOOD_GLAD);
    thanked = true;
}

static void on_bought(void *user, tr_status status, const int32_t *gold) {
    (void)user;
    printf("reply %s %d\n", tr_status_name(status), gold ? *gold : 0);
    answered = true;
}

bool visit_step(tr_client *client) {
    if (!asked) Shopper_Order_Send(Shopper_view(client, tr_client_pawn(client)), "tea", on_bought, NULL);
    asked = true;
    return answered && thanked;
}

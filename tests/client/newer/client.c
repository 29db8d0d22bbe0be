#include "shop_newer.client.h"
#include "tests/client/typed/visit.h"

static bool asked, answered, thanked;

const tr_module *visit_module(void) {
    return shop_newer_client_module();
}

const tr_client_events visit_events = TR_CLIENT_EVENTS_INIT;

void Customer_OnGold_Implementation(const CustomerReplica *self, const int64_t *old) {
    printf("gold %ld -> %ld\n", (long)*old, (long)self->gold);
}

void Customer_Thanked_Implementation(const CustomerReplica *self, const char *item, int64_t price, int32_t points) {
    const Purchase *purchase = CustomerReplica_basket_at(self, 0);
    printf("thanked for %s; price %ld; points %d\n", item, (long)price, points);
    printf("basket %d %s; wrapped %d; coupons %d; glad %d\n", purchase->count, tr_string_text(&purchase->item),
           purchase->wrapped, self->coupons, self->mood == MOOD_HAPPY);
    thanked = true;
}

static void on_bought(void *user, tr_status status, const int64_t *gold) {
    (void)user;
    printf("reply %s %ld\n", tr_status_name(status), gold ? (long)*gold : 0);
    answered = true;
}

bool visit_step(tr_client *client) {
    if (asked) return answered && thanked;

    const CustomerReplica *self = Customer_view(client, tr_client_pawn(client));
    printf("refund %s\n", tr_status_name(Customer_Refund_Send(self)));
    printf("say %s\n", tr_status_name(Customer_Say_Send(self, 5)));
    Customer_Buy_Send(self, true, 3, "jam", on_bought, NULL);
    asked = true;
    return false;
}

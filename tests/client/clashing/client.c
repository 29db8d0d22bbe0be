#include "shop_clashing.client.h"
#include "tests/client/typed/visit.h"

const tr_module *visit_module(void) {
    return shop_clashing_client_module();
}

static void on_spawn(void *user, tr_client *client, tr_replica *replica) {
    (void)user, (void)client;
    printf("spawn %s\n", replica->cls->name);
}

const tr_client_events visit_events = {.struct_size = sizeof visit_events, .on_spawn = on_spawn};

bool visit_step(tr_client *client) {
    (void)client;
    return true;
}

/* The route that says where the bytes go. */
#include "server/services/admin/routes.h"

static json_t *describe_class_traffic(const tr_host *host, const tr_class *cls, uint64_t bits) {
    json_t *properties = json_object();
    for (uint32_t i = 0; i < cls->property_count; i++) {
        const tr_property *property = cls->properties[i];
        uint64_t bytes =
            property->flags & TR_PROPERTY_REPLICATED ? tr_sessions_bits(tr_host_net(host), cls, property) / 8 : 0;
        if (bytes) json_object_set_new(properties, property->name, tr_json_count(bytes));
    }
    return json_pack("{s:s, s:o, s:o}", "class", cls->name, "bytes", tr_json_count(bits / 8), "properties", properties);
}

json_t *tr_admin_describe_traffic(const tr_host *host) {
    const tr_registry *registry = tr_game_registry(tr_host_game(host)->game);
    json_t *list = json_array();
    for (uint32_t i = 0; i < tr_registry_class_count(registry); i++) {
        const tr_class *cls = tr_registry_class_at(registry, i);
        uint64_t bits = tr_class_replicates(cls) ? tr_sessions_bits(tr_host_net(host), cls, NULL) : 0;
        if (bits) json_array_append_new(list, describe_class_traffic(host, cls, bits));
    }
    return list;
}

tr_status tr_route_traffic(tr_exchange *exchange) {
    double uptime_s = (double)(uv_hrtime() - exchange->admin->started_ns) / TR_NS_PER_S;
    return tr_exchange_answer(exchange, json_pack("{s:o, s:o, s:o}", "uptime_s", tr_json_figure(uptime_s), "bytes_sent",
                                                  tr_json_count(tr_host_gather_stats(exchange->host).net.sent.bytes),
                                                  "classes", tr_admin_describe_traffic(exchange->host)));
}

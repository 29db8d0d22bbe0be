/* Which pages may connect, and whose word is taken for a player's address. Both lists are read from the settings each
 * time, since they are short and SIGHUP may change them. */
#include <strings.h>

#include "server/host/web/internal.h"

typedef struct list_item {
    char text[TR_WEB_HEADER_MAX];
} list_item;

/* False after the last. */
static bool next_item(const char **list, list_item *item) {
    *list += strspn(*list, TR_LIST_SEPARATORS);
    size_t size = strcspn(*list, TR_LIST_SEPARATORS);
    snprintf(item->text, sizeof item->text, "%.*s", (int)size, *list);
    *list += size;
    return size > 0;
}

/* With or without a port or brackets, as proxies differ. */
static bool parse_ip(const char *text, tr_address *address) {
    if (tr_address_parse(text, address, NULL) == TR_OK) return true;
    char with_port[TR_WEB_HEADER_MAX + 8];
    snprintf(with_port, sizeof with_port, strchr(text, ':') && *text != '[' ? "[%s]:0" : "%s:0", text);
    return tr_address_parse(with_port, address, NULL) == TR_OK;
}

typedef struct network {
    tr_address address;
    unsigned long bits;
} network;

static bool parse_network(list_item item, network *out) {
    char *slash = strchr(item.text, '/'), *end = NULL;
    if (slash) *slash = '\0';
    if (!parse_ip(item.text, &out->address) || out->address.port != 0) return false;
    unsigned long all = out->address.family == TR_ADDRESS_IPV6 ? 128 : 32;
    out->bits = slash ? strtoul(slash + 1, &end, 10) : all;
    return out->bits <= all && (!slash || (end > slash + 1 && *end == '\0'));
}

static bool network_has(const network *range, const tr_address *address) {
    size_t whole = range->bits / 8, rest = range->bits % 8;
    if (range->address.family != address->family || memcmp(range->address.ip, address->ip, whole) != 0) return false;
    return rest == 0 || (range->address.ip[whole] ^ address->ip[whole]) >> (8 - rest) == 0;
}

/* Browsers send a scheme, a host and perhaps a port, with nothing after them. */
static bool is_origin(const char *text) {
    const char *host = strstr(text, "://");
    return strcmp(text, "null") == 0 || (host && host > text && host[3] && !strpbrk(host + 3, "/*?#"));
}

tr_status tr_web_check_access(const tr_settings *settings, tr_error *error) {
    list_item item;
    const char *proxies = settings->web.proxies, *origins = settings->web.origins;
    while (next_item(&proxies, &item)) {
        if (parse_network(item, &(network){0})) continue;
        return tr_fail(error, TR_ERR_INVALID,
                       "web.proxies: \"%.100s\" is not an IP address, or a range such as 10.0.0.0/8", item.text);
    }
    while (next_item(&origins, &item)) {
        if (is_origin(item.text)) continue;
        return tr_fail(error, TR_ERR_INVALID,
                       "web.origins: \"%.100s\" is not an origin such as https://example.com, with no path or wildcard",
                       item.text);
    }
    return TR_OK;
}

/* Only a browser sends an origin, and any other program could send whichever it liked. */
bool tr_web_allows_origin(const tr_settings *settings, const char *origin) {
    bool is_restricted = false;
    const char *origins = settings->web.origins;
    list_item item;
    while (next_item(&origins, &item)) {
        if (strcasecmp(item.text, origin) == 0) return true;
        is_restricted = true;
    }
    return !is_restricted || *origin == '\0';
}

bool tr_web_is_proxy(const tr_settings *settings, const tr_address *address) {
    const char *proxies = settings->web.proxies;
    list_item item;
    network range;
    while (next_item(&proxies, &item)) {
        if (parse_network(item, &range) && network_has(&range, address)) return true;
    }
    return false;
}

/* Each proxy appends the address that it heard from. So the list is believed from its end, as far as the first address
 * that is not a proxy's; what lies before that, the player may have made up. */
tr_address tr_web_client_address(const tr_settings *settings, const tr_address *peer, const char *forwarded_for) {
    tr_address client = *peer;
    size_t end = strlen(forwarded_for);
    while (end > 0 && tr_web_is_proxy(settings, &client)) {
        const char *comma = memrchr(forwarded_for, ',', end), *start = comma ? comma + 1 : forwarded_for;
        list_item item;
        tr_address earlier;
        if (!next_item(&start, &item) || !parse_ip(item.text, &earlier)) break;
        client = earlier;
        end = comma ? (size_t)(comma - forwarded_for) : 0;
    }
    return client;
}

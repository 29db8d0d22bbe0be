#include "proto/netcode/address.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#ifdef _WIN32
#include <ws2tcpip.h>
#else
#include <arpa/inet.h>
#endif

static const uint8_t MAPPED_PREFIX[12] = {[10] = 0xff, [11] = 0xff};

static tr_address unmapped(tr_address address) {
    if (address.family != TR_ADDRESS_IPV6 || memcmp(address.ip, MAPPED_PREFIX, sizeof MAPPED_PREFIX) != 0)
        return address;
    tr_address plain = {.family = TR_ADDRESS_IPV4, .port = address.port};
    memcpy(plain.ip, address.ip + sizeof MAPPED_PREFIX, 4);
    return plain;
}

static bool parse_host(const char *text, size_t size, tr_address *address) {
    bool bracketed = size >= 2 && text[0] == '[' && text[size - 1] == ']';
    char host[INET6_ADDRSTRLEN];
    if (size >= sizeof host) return false;
    snprintf(host, sizeof host, "%.*s", (int)size - 2 * bracketed, text + bracketed);
    const char *numeric = strcasecmp(host, "localhost") == 0 ? "127.0.0.1" : host;
    address->family = bracketed ? TR_ADDRESS_IPV6 : TR_ADDRESS_IPV4;
    return inet_pton(bracketed ? AF_INET6 : AF_INET, numeric, address->ip) == 1;
}

tr_status tr_address_parse(const char *text, tr_address *address, tr_error *error) {
    tr_address parsed = {0};
    const char *colon = strrchr(text, ':');
    if (!colon || !parse_host(text, (size_t)(colon - text), &parsed)) {
        return tr_fail(error, TR_ERR_INVALID,
                       "\"%.100s\" is not an IP address and port, such as 127.0.0.1:7777 or [::1]:7777", text);
    }
    const char *digits = colon + 1;
    unsigned long port = strtoul(digits, NULL, 10);
    if (!*digits || digits[strspn(digits, "0123456789")] || port > UINT16_MAX) {
        return tr_fail(error, TR_ERR_RANGE, "the port of \"%.100s\" is not a number from 0 to 65535", text);
    }
    parsed.port = (uint16_t)port;
    *address = unmapped(parsed);
    return TR_OK;
}

tr_address_text tr_address_format(const tr_address *address) {
    bool six = address->family == TR_ADDRESS_IPV6;
    char host[INET6_ADDRSTRLEN];
    inet_ntop(six ? AF_INET6 : AF_INET, address->ip, host, sizeof host);
    tr_address_text out;
    snprintf(out.text, sizeof out.text, six ? "[%s]:%u" : "%s:%u", host, address->port);
    return out;
}

bool tr_address_is_wildcard(const tr_address *address) {
    static const uint8_t zeros[sizeof address->ip];
    return memcmp(address->ip, zeros, sizeof zeros) == 0;
}

tr_address tr_address_from_socket(const struct sockaddr *socket_address) {
    tr_address address = {0};
    if (socket_address->sa_family == AF_INET) {
        const struct sockaddr_in *four = (const void *)socket_address;
        address = (tr_address){.family = TR_ADDRESS_IPV4, .port = ntohs(four->sin_port)};
        memcpy(address.ip, &four->sin_addr, sizeof four->sin_addr);
    } else if (socket_address->sa_family == AF_INET6) {
        const struct sockaddr_in6 *six = (const void *)socket_address;
        address = (tr_address){.family = TR_ADDRESS_IPV6, .port = ntohs(six->sin6_port)};
        memcpy(address.ip, &six->sin6_addr, sizeof six->sin6_addr);
    }
    return unmapped(address);
}

socklen_t tr_address_to_socket(const tr_address *address, struct sockaddr *out) {
    if (address->family == TR_ADDRESS_IPV6) {
        struct sockaddr_in6 six = {.sin6_family = AF_INET6, .sin6_port = htons(address->port)};
        memcpy(&six.sin6_addr, address->ip, sizeof six.sin6_addr);
        memcpy(out, &six, sizeof six);
        return sizeof six;
    }
    struct sockaddr_in four = {.sin_family = AF_INET, .sin_port = htons(address->port)};
    memcpy(&four.sin_addr, address->ip, sizeof four.sin_addr);
    memcpy(out, &four, sizeof four);
    return sizeof four;
}

tr_address tr_address_as_ipv6(const tr_address *address) {
    if (address->family != TR_ADDRESS_IPV4) return *address;
    tr_address mapped = {.family = TR_ADDRESS_IPV6, .port = address->port};
    memcpy(mapped.ip, MAPPED_PREFIX, sizeof MAPPED_PREFIX);
    memcpy(mapped.ip + sizeof MAPPED_PREFIX, address->ip, 4);
    return mapped;
}

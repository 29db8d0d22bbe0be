/* An IP address and port as a plain value. Host names cannot be expressed, since tokens cannot carry them. */
#pragma once

#include <string.h>
#include <troupe/status.h>

#ifdef _WIN32
struct sockaddr;
typedef int socklen_t;
#else
#include <sys/socket.h>
#endif

/* The numbers are netcode's. */
enum { TR_ADDRESS_NONE, TR_ADDRESS_IPV4, TR_ADDRESS_IPV6 };

/* It has no padding and unused bytes are zero, so it can be compared and hashed whole. */
typedef struct tr_address {
    uint8_t ip[16]; /* in written order */
    uint16_t port;
    uint16_t family;
} tr_address;

typedef struct tr_address_text {
    char text[56];
} tr_address_text;

/* Reads "127.0.0.1:7777", "[::1]:7777" or "localhost:7777". */
tr_status tr_address_parse(const char *text, tr_address *address, tr_error *error);
tr_address_text tr_address_format(const tr_address *address);

static inline bool tr_address_equal(const tr_address *a, const tr_address *b) {
    return memcmp(a, b, sizeof *a) == 0;
}

/* 0.0.0.0 or [::]. */
bool tr_address_is_wildcard(const tr_address *address);

/* An IPv4 address mapped into IPv6 comes back as IPv4. */
tr_address tr_address_from_socket(const struct sockaddr *socket_address);
/* `out` must have room for a sockaddr_in6. Returns the size used. */
socklen_t tr_address_to_socket(const tr_address *address, struct sockaddr *out);
/* The form in which a dual-stack IPv6 socket wants it. */
tr_address tr_address_as_ipv6(const tr_address *address);

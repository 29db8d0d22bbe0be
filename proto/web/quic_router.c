/* Every client's address is validated by a Retry (RFC 9000, section 8.1.2), so a forged source costs the server no
 * memory and no signature, and is sent less than it sent.
 *
 * A connection id is 8 random bytes, then the connection's number XORed with their keyed hash, as 8 bytes. So routing
 * needs no table, an id that is not ours shows by its top half, and an onlooker cannot link two ids of one connection.
 */
#include <sodium.h>

#include "base/byte_cursor.h"
#include "base/clock.h"
#include "proto/web/quic.h"

#define RETRY_LIFE_NS (10 * TR_NS_PER_S)

static uint64_t keyed_hash(const tr_quic_secret *secret, const uint8_t *bytes, size_t size) {
    uint64_t hash;
    crypto_shorthash((uint8_t *)&hash, bytes, size, secret->bytes);
    return hash;
}

ngtcp2_cid tr_quic_make_cid(const tr_quic_secret *secret, uint32_t connection) {
    ngtcp2_cid cid = {.datalen = TR_QUIC_CID_SIZE};
    randombytes_buf(cid.data, 8);
    tr_put_uint(cid.data + 8, keyed_hash(secret, cid.data, 8) ^ connection, 8);
    return cid;
}

static bool read_cid(const tr_quic_secret *secret, const uint8_t *cid, size_t size, uint64_t *connection) {
    if (size != TR_QUIC_CID_SIZE) return false;
    *connection = tr_take_uint(&(tr_byte_cursor){.at = cid + 8, .left = 8}, 8) ^ keyed_hash(secret, cid, 8);
    return *connection <= UINT32_MAX;
}

void tr_quic_path_init(ngtcp2_path_storage *storage, const tr_path *path) {
    struct sockaddr_in6 local, remote;
    socklen_t local_size = tr_address_to_socket(&path->local, (struct sockaddr *)&local);
    socklen_t remote_size = tr_address_to_socket(&path->remote, (struct sockaddr *)&remote);
    ngtcp2_path_storage_init(storage, (struct sockaddr *)&local, local_size, (struct sockaddr *)&remote, remote_size,
                             NULL);
}

bool tr_quic_check_token(const tr_quic_secret *secret, uint64_t now_ns, const tr_path *path,
                         const ngtcp2_pkt_hd *header, ngtcp2_cid *original) {
    ngtcp2_path_storage from;
    tr_quic_path_init(&from, path);
    return TR_QUIC_TOKEN_SIZE(*header) > 0 &&
           ngtcp2_crypto_verify_retry_token(original, TR_QUIC_TOKEN(*header), TR_QUIC_TOKEN_SIZE(*header),
                                            secret->bytes, sizeof secret->bytes, header->version, from.path.remote.addr,
                                            from.path.remote.addrlen, &header->dcid, RETRY_LIFE_NS, now_ns) == 0;
}

static void answer(const tr_path *path, const uint8_t *packet, ngtcp2_ssize size, const tr_datagram_sink *sink) {
    if (size > 0) memcpy(sink->reserve(sink->context, path, (size_t)size), packet, (size_t)size);
}

static void send_retry(const tr_quic_secret *secret, uint64_t now_ns, const tr_path *path, const ngtcp2_pkt_hd *header,
                       const tr_datagram_sink *sink) {
    ngtcp2_path_storage from;
    tr_quic_path_init(&from, path);
    ngtcp2_cid next = {.datalen = TR_QUIC_CID_SIZE};
    randombytes_buf(next.data, next.datalen);
    uint8_t token[NGTCP2_CRYPTO_MAX_RETRY_TOKENLEN], packet[TR_QUIC_PACKET_MAX];
    ngtcp2_ssize size = ngtcp2_crypto_generate_retry_token(token, secret->bytes, sizeof secret->bytes, header->version,
                                                           from.path.remote.addr, from.path.remote.addrlen, &next,
                                                           &header->dcid, now_ns);
    if (size < 0) return;
    size = ngtcp2_crypto_write_retry(packet, sizeof packet, header->version, &header->scid, &next, &header->dcid, token,
                                     (size_t)size);
    answer(path, packet, size, sink);
}

static void send_versions(const tr_path *path, const ngtcp2_version_cid *ids, const tr_datagram_sink *sink) {
    uint8_t packet[TR_QUIC_PACKET_MAX];
    uint32_t version = NGTCP2_PROTO_VER_V1;
    ngtcp2_ssize size =
        ngtcp2_pkt_write_version_negotiation(packet, sizeof packet, (uint8_t)randombytes_random(), ids->scid,
                                             ids->scidlen, ids->dcid, ids->dcidlen, &version, 1);
    answer(path, packet, size, sink);
}

tr_quic_route tr_quic_route_packet(const tr_quic_secret *secret, uint64_t now_ns, const tr_path *path, tr_bytes packet,
                                   const tr_datagram_sink *sink) {
    tr_quic_route nowhere = {.kind = TR_QUIC_NOWHERE};
    ngtcp2_version_cid ids;
    int result = packet.size > 0 ? ngtcp2_pkt_decode_version_cid(&ids, packet.data, packet.size, TR_QUIC_CID_SIZE)
                                 : NGTCP2_ERR_INVALID_ARGUMENT;
    uint64_t connection;
    if (result == 0 && read_cid(secret, ids.dcid, ids.dcidlen, &connection))
        return (tr_quic_route){TR_QUIC_CONNECTION, connection};
    if (packet.size < TR_QUIC_PACKET_MAX) return nowhere;
    if (result == NGTCP2_ERR_VERSION_NEGOTIATION || (result == 0 && ids.version > NGTCP2_PROTO_VER_V1)) {
        send_versions(path, &ids, sink);
        return nowhere;
    }

    ngtcp2_pkt_hd header;
    ngtcp2_cid original;
    if (result != 0 || ngtcp2_accept(&header, packet.data, packet.size) != 0) return nowhere;
    if (tr_quic_check_token(secret, now_ns, path, &header, &original)) {
        return (tr_quic_route){TR_QUIC_INITIAL, keyed_hash(secret, ids.dcid, ids.dcidlen)};
    }
    send_retry(secret, now_ns, path, &header, sink);
    return nowhere;
}

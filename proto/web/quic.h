/* Shared by the two files that call ngtcp2. It also bridges that library's releases before and after 1.0. */
#pragma once

#include <netinet/in.h>
#include <ngtcp2/ngtcp2_crypto.h>

#include "proto/web/quic_router.h"

/* What every path that carries QUIC must pass. Ours are never larger. */
enum { TR_QUIC_PACKET_MAX = 1200, TR_QUIC_CID_SIZE = 16 };

#if NGTCP2_VERSION_NUM >= 0x010000
typedef ngtcp2_ccerr tr_quic_close_error;
#define tr_quic_set_application_error ngtcp2_ccerr_set_application_error
#define tr_quic_set_library_error ngtcp2_ccerr_set_liberr
#define TR_QUIC_TOKEN(holder) (holder).token
#define TR_QUIC_TOKEN_SIZE(holder) (holder).tokenlen
#else
typedef ngtcp2_connection_close_error tr_quic_close_error;
#define tr_quic_set_application_error ngtcp2_connection_close_error_set_application_error
#define tr_quic_set_library_error ngtcp2_connection_close_error_set_transport_error_liberr
#define TR_QUIC_TOKEN(holder) (holder).token.base
#define TR_QUIC_TOKEN_SIZE(holder) (holder).token.len
#endif

void tr_quic_path_init(ngtcp2_path_storage *storage, const tr_path *path);
/* A fresh id that routes to that connection. */
ngtcp2_cid tr_quic_make_cid(const tr_quic_secret *secret, uint32_t connection);
/* Whether an Initial packet has a Retry token for that path. Gives the id that the client first chose. */
bool tr_quic_check_token(const tr_quic_secret *secret, uint64_t now_ns, const tr_path *path,
                         const ngtcp2_pkt_hd *header, ngtcp2_cid *original);

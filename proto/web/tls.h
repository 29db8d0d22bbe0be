/* Certificates and TLS sessions, on GnuTLS. */
#pragma once

#include <gnutls/gnutls.h>

#include "proto/web/web.h"

/* Browsers accept a certificate by its hash only if it is valid for less than 14 days. */
enum { TR_SELF_SIGNED_LIFE_S = 13 * 24 * 3600 };

/* A server's certificate and key, or the authorities that a client trusts. It is counted, so that connections outlive
 * a change of certificate, and any thread may retain or release it. */
typedef struct tr_credentials tr_credentials;

/* A chain and its key, both as PEM. NULL on an error. */
tr_credentials *tr_credentials_from_pem(tr_bytes chain, tr_bytes key, tr_error *error);
/* A new ECDSA P-256 key, and a certificate for it that is valid from an hour before `unix_s`. */
tr_credentials *tr_credentials_self_signed(uint64_t unix_s, tr_error *error);
/* Without the system's authorities, which take long to load, only a target's hashes are trusted. */
tr_credentials *tr_credentials_for_client(bool system_authorities);
tr_credentials *tr_credentials_retain(tr_credentials *credentials);
void tr_credentials_release(tr_credentials *credentials);

tr_certificate_hash tr_credentials_hash(const tr_credentials *credentials);
/* The first host name in the certificate that is not a wildcard, or "". */
const char *tr_credentials_host(const tr_credentials *credentials);

/* A client's if there is a target, else a server's. The credentials must outlive it. NULL if GnuTLS refuses. */
gnutls_session_t tr_tls_session_create(const tr_credentials *credentials, const tr_web_target *target, bool is_quic);
/* After a client's handshake: whether the server's certificate is one that the target allows. */
bool tr_tls_session_verify(gnutls_session_t session, const tr_web_target *target);

#include "proto/web/tls.h"

#include <gnutls/crypto.h>
#include <gnutls/x509.h>
#include <stdatomic.h>

#include "base/memory.h"

#define TCP_PRIORITIES "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2"
#define QUIC_PRIORITIES                                                                                             \
    "NORMAL:-VERS-ALL:+VERS-TLS1.3:-CIPHER-ALL:+AES-128-GCM:+AES-256-GCM:+CHACHA20-POLY1305:%DISABLE_TLS13_COMPAT_" \
    "MODE"

enum { CLOCK_SKEW_S = 3600 };

struct tr_credentials {
    atomic_uint references;
    gnutls_certificate_credentials_t gnutls;
    tr_certificate_hash hash;
    char host[TR_WEB_HEADER_MAX];
};

static tr_credentials *credentials_create(void) {
    tr_credentials *credentials = tr_alloc(1, sizeof *credentials);
    atomic_init(&credentials->references, 1);
    if (gnutls_certificate_allocate_credentials(&credentials->gnutls) < 0) abort();
    return credentials;
}

tr_credentials *tr_credentials_retain(tr_credentials *credentials) {
    if (credentials) credentials->references++;
    return credentials;
}

void tr_credentials_release(tr_credentials *credentials) {
    if (!credentials || --credentials->references > 0) return;
    gnutls_certificate_free_credentials(credentials->gnutls);
    free(credentials);
}

static tr_certificate_hash hash_of(const gnutls_datum_t *der) {
    tr_certificate_hash hash = {{0}};
    gnutls_hash_fast(GNUTLS_DIG_SHA256, der->data, der->size, hash.bytes);
    return hash;
}

static void find_host(const gnutls_datum_t *der, char host[TR_WEB_HEADER_MAX]) {
    gnutls_x509_crt_t certificate;
    if (gnutls_x509_crt_init(&certificate) < 0) return;
    int kind = gnutls_x509_crt_import(certificate, der, GNUTLS_X509_FMT_DER);
    for (unsigned index = 0; kind >= 0 && !*host; index++) {
        char name[TR_WEB_HEADER_MAX] = {0};
        kind = gnutls_x509_crt_get_subject_alt_name(certificate, index, name, &(size_t){sizeof name - 1}, NULL);
        if (kind == GNUTLS_SAN_DNSNAME && *name != '*') memcpy(host, name, sizeof name);
    }
    gnutls_x509_crt_deinit(certificate);
}

/* `result` is that of giving them their key. */
static tr_credentials *finish_server_credentials(tr_credentials *credentials, int result, tr_error *error) {
    gnutls_datum_t der;
    if (result >= 0) result = gnutls_certificate_get_crt_raw(credentials->gnutls, 0, 0, &der);
    if (result < 0) {
        tr_fail(error, TR_ERR_INVALID, "%s", gnutls_strerror(result));
        tr_credentials_release(credentials);
        return NULL;
    }
    credentials->hash = hash_of(&der);
    find_host(&der, credentials->host);
    return credentials;
}

static gnutls_datum_t datum_of(tr_bytes bytes) {
    return (gnutls_datum_t){(unsigned char *)bytes.data, (unsigned)bytes.size};
}

tr_credentials *tr_credentials_from_pem(tr_bytes chain, tr_bytes key, tr_error *error) {
    tr_credentials *credentials = credentials_create();
    gnutls_datum_t chain_datum = datum_of(chain), key_datum = datum_of(key);
    int result =
        gnutls_certificate_set_x509_key_mem(credentials->gnutls, &chain_datum, &key_datum, GNUTLS_X509_FMT_PEM);
    return finish_server_credentials(credentials, result, error);
}

static int sign_certificate(gnutls_x509_crt_t certificate, gnutls_x509_privkey_t key, time_t start_s) {
    uint8_t serial[16] = {1};
    int result = gnutls_rnd(GNUTLS_RND_NONCE, serial + 1, sizeof serial - 1);
    if (result >= 0)
        result =
            gnutls_x509_privkey_generate(key, GNUTLS_PK_ECDSA, GNUTLS_CURVE_TO_BITS(GNUTLS_ECC_CURVE_SECP256R1), 0);
    if (result >= 0) result = gnutls_x509_crt_set_version(certificate, 3);
    if (result >= 0) result = gnutls_x509_crt_set_serial(certificate, serial, sizeof serial);
    if (result >= 0) result = gnutls_x509_crt_set_dn(certificate, "CN=troupe", NULL);
    if (result >= 0) result = gnutls_x509_crt_set_activation_time(certificate, start_s);
    if (result >= 0) result = gnutls_x509_crt_set_expiration_time(certificate, start_s + TR_SELF_SIGNED_LIFE_S);
    if (result >= 0) result = gnutls_x509_crt_set_key(certificate, key);
    if (result >= 0) result = gnutls_x509_crt_set_key_usage(certificate, GNUTLS_KEY_DIGITAL_SIGNATURE);
    return result < 0 ? result : gnutls_x509_crt_sign2(certificate, certificate, key, GNUTLS_DIG_SHA256, 0);
}

tr_credentials *tr_credentials_self_signed(uint64_t unix_s, tr_error *error) {
    tr_credentials *credentials = credentials_create();
    gnutls_x509_privkey_t key;
    gnutls_x509_crt_t certificate;
    if (gnutls_x509_privkey_init(&key) < 0 || gnutls_x509_crt_init(&certificate) < 0) abort();
    int result = sign_certificate(certificate, key, (time_t)(unix_s - CLOCK_SKEW_S));
    if (result >= 0) result = gnutls_certificate_set_x509_key(credentials->gnutls, &certificate, 1, key);
    gnutls_x509_crt_deinit(certificate);
    gnutls_x509_privkey_deinit(key);
    return finish_server_credentials(credentials, result, error);
}

tr_credentials *tr_credentials_for_client(bool system_authorities) {
    tr_credentials *credentials = credentials_create();
    if (system_authorities) gnutls_certificate_set_x509_system_trust(credentials->gnutls);
    return credentials;
}

tr_certificate_hash tr_credentials_hash(const tr_credentials *credentials) {
    return credentials->hash;
}

const char *tr_credentials_host(const tr_credentials *credentials) {
    return credentials->host;
}

static bool is_ip_address(const char *host) {
    return strchr(host, ':') || host[strspn(host, "0123456789.")] == '\0';
}

gnutls_session_t tr_tls_session_create(const tr_credentials *credentials, const tr_web_target *target, bool is_quic) {
    gnutls_session_t session;
    if (gnutls_init(&session, (target ? GNUTLS_CLIENT : GNUTLS_SERVER) | GNUTLS_NONBLOCK | GNUTLS_NO_TICKETS) < 0)
        return NULL;
    gnutls_datum_t h3 = {(unsigned char *)"h3", 2};
    int result = gnutls_priority_set_direct(session, is_quic ? QUIC_PRIORITIES : TCP_PRIORITIES, NULL);
    if (result >= 0) result = gnutls_credentials_set(session, GNUTLS_CRD_CERTIFICATE, credentials->gnutls);
    if (result >= 0 && is_quic) result = gnutls_alpn_set_protocols(session, &h3, 1, GNUTLS_ALPN_MANDATORY);
    if (result >= 0 && target && !is_ip_address(target->host)) {
        result = gnutls_server_name_set(session, GNUTLS_NAME_DNS, target->host, strlen(target->host));
    }
    gnutls_handshake_set_timeout(session, 0); /* the owner keeps the deadline */
    if (result >= 0) return session;
    gnutls_deinit(session);
    return NULL;
}

bool tr_tls_session_verify(gnutls_session_t session, const tr_web_target *target) {
    unsigned problems = 0, count = 0;
    if (target->hash_count == 0)
        return gnutls_certificate_verify_peers3(session, target->host, &problems) == 0 && !problems;

    const gnutls_datum_t *chain = gnutls_certificate_get_peers(session, &count);
    if (count == 0) return false;
    tr_certificate_hash hash = hash_of(&chain[0]);
    for (uint32_t i = 0; i < target->hash_count; i++) {
        if (memcmp(&hash, &target->hashes[i], sizeof hash) == 0) return true;
    }
    return false;
}

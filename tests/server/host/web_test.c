#include <gnutls/x509.h>
#include <unistd.h>

#include "server/host/data_folder.h"
#include "server/host/web/internal.h"
#include "tests/support/unit.h"

enum { DAY_S = 24 * 3600 };

static tr_settings settings;

static void set(const char *name, const char *value) {
    assert_int_equal(tr_settings_assign(&settings, name, value, (tr_setting_origin){0}, NULL), TR_OK);
}

static void assert_client_is(const char *peer_text, const char *forwarded_for, const char *expected) {
    tr_address peer;
    assert_int_equal(tr_address_parse(peer_text, &peer, NULL), TR_OK);
    tr_address client = tr_web_client_address(&settings, &peer, forwarded_for);
    tr_address_text found = tr_address_format(&client);
    assert_string_equal(found.text, expected);
}

TEST(a_forwarded_list_is_believed_back_to_the_first_address_that_is_no_proxy) {
    tr_settings_reset(&settings);
    assert_client_is("127.0.0.1:5", "192.0.2.1", "127.0.0.1:5");
    set("web.proxies", "10.0.0.0/9, 2001:db8::/32");
    assert_client_is("10.127.0.1:5", "10.0.0.9, 192.0.2.1", "192.0.2.1:0");
    assert_client_is("10.128.0.1:5", "192.0.2.1", "10.128.0.1:5");
    assert_client_is("10.0.0.1:5", "192.0.2.7,192.0.2.1:80 , 2001:db8::1", "192.0.2.1:80");
    assert_client_is("[2001:db8::2]:5", "[2001:db9::1]:9", "[2001:db9::1]:9");
    assert_client_is("10.0.0.1:5", "192.0.2.1, unknown", "10.0.0.1:5");
    assert_client_is("10.0.0.1:5", "", "10.0.0.1:5");
}

static json_t *hashes_of(const tr_web *web) {
    json_t *ticket = json_object();
    tr_web_describe_ticket(web, ticket);
    json_t *hashes = json_incref(json_object_get(ticket, "certificate_hashes"));
    json_decref(ticket);
    return hashes;
}

static void assert_browsers_accept(const tr_credentials *credentials, uint64_t unix_s) {
    gnutls_session_t session = tr_tls_session_create(credentials, NULL, true);
    void *given;
    gnutls_x509_crt_t *chain;
    unsigned count;
    assert_int_equal(gnutls_credentials_get(session, GNUTLS_CRD_CERTIFICATE, &given), 0);
    assert_int_equal(gnutls_certificate_get_x509_crt(given, 0, &chain, &count), 0);
    time_t start_s = gnutls_x509_crt_get_activation_time(chain[0]),
           end_s = gnutls_x509_crt_get_expiration_time(chain[0]);
    assert_in_range(unix_s, start_s, end_s);
    assert_true(end_s - start_s < 14L * DAY_S);
    gnutls_x509_crt_deinit(chain[0]);
    gnutls_free(chain);
    gnutls_deinit(session);
}

TEST(the_certificate_is_always_valid_and_a_ticket_from_before_a_rotation_names_the_next) {
    tr_settings_reset(&settings);
    set("web.listen", "127.0.0.1:0");
    tr_log *log = tr_log_open(STDERR_FILENO);
    tr_web *web = tr_web_open(&settings, log, NULL);
    uint64_t unix_s = tr_unix_s();
    unsigned rotations = 0;
    for (int step = 0; step < 4 * 20; step++) {
        json_t *before = hashes_of(web);
        unix_s += DAY_S / 4;
        bool rotated = tr_web_rotate_certificate(web, unix_s);
        json_t *after = hashes_of(web);
        assert_true(json_equal(json_array_get(before, rotated), json_array_get(after, 0)));
        assert_browsers_accept(tr_web_quic_credentials(web), unix_s);
        rotations += rotated;
        json_decref(before);
        json_decref(after);
    }
    assert_int_equal(rotations, 3);

    const uint64_t jumps_s[] = {unix_s + 30L * DAY_S, unix_s};
    for (size_t i = 0; i < TR_COUNT(jumps_s); i++) {
        assert_true(tr_web_rotate_certificate(web, jumps_s[i]));
        assert_browsers_accept(tr_web_quic_credentials(web), jumps_s[i]);
    }
    tr_web_close(web);
    tr_log_close(log);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_forwarded_list_is_believed_back_to_the_first_address_that_is_no_proxy),
        cmocka_unit_test(the_certificate_is_always_valid_and_a_ticket_from_before_a_rotation_names_the_next),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

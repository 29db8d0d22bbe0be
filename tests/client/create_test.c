/* What a client does before any server has answered. Its server is a socket that only listens. */
#include <arpa/inet.h>
#include <poll.h>
#include <time.h>
#include <unistd.h>

#include "base/memory.h"
#include "client/core/tooling.h"
#include "client/core/transport.h"
#include "tests/support/unit.h"

typedef struct silent_server {
    int descriptor;
    uint8_t token[TR_TOKEN_SIZE];
    tr_client_options options;
} silent_server;

static int open_server(void **state) {
    silent_server *server = *state = tr_alloc(1, sizeof *server);
    struct sockaddr_in bound = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof bound;
    server->descriptor = socket(AF_INET, SOCK_DGRAM, 0);
    if (bind(server->descriptor, (struct sockaddr *)&bound, size) != 0) return -1;
    getsockname(server->descriptor, (struct sockaddr *)&bound, &size);

    tr_address address = tr_address_from_socket((struct sockaddr *)&bound);
    tr_key key = tr_key_generate();
    tr_token_options terms = {.client_id = 7, .now_s = (uint64_t)time(NULL), .servers = &address, .server_count = 1};
    server->options = (tr_client_options)TR_CLIENT_OPTIONS_INIT;
    server->options.token = server->token;
    server->options.token_size = sizeof server->token;
    return (int)tr_token_mint(&terms, &key, server->token, NULL);
}

static int close_server(void **state) {
    close(((silent_server *)*state)->descriptor);
    free(*state);
    return 0;
}

static void assert_refused(tr_client_options options, const char *cause) {
    tr_error error;
    assert_null(tr_client_create(&options, &error));
    assert_contains(error.message, cause);
}

TEST(bad_options_are_refused_with_their_cause) {
    const tr_client_options good = ((silent_server *)*state)->options;
    tr_client_options bad = good;
    bad.struct_size = 0;
    assert_refused(bad, "struct_size");
    bad = good, bad.struct_size += 8;
    assert_refused(bad, "newer");
    bad = good, bad.token = NULL;
    assert_refused(bad, "needs a token");
    bad = good, bad.token_size = 100;
    assert_refused(bad, "token");
    bad = good, bad.conditions.loss_percent = NAN;
    assert_refused(bad, "loss_percent");
}

TEST(an_older_caller_gets_defaults_for_newer_options) {
    tr_client_options options = ((silent_server *)*state)->options;
    options.struct_size = offsetof(tr_client_options, conditions);
    options.conditions.loss_percent = NAN;
    tr_client *client = tr_client_create(&options, NULL);
    assert_non_null(client);
    tr_client_destroy(client);
}

TEST(it_asks_at_each_deadline_and_closes_when_nobody_answers) {
    silent_server *server = *state;
    tr_client *client = tr_client_create(&server->options, NULL);
    uint64_t start_ns = tr_client_polled_ns(client), now_ns = start_ns;
    while (tr_client_advance(client, now_ns) == TR_CLIENT_CONNECTING) {
        assert_true(tr_client_deadline_ns(client) > now_ns);
        now_ns = tr_client_deadline_ns(client);
    }
    assert_near((double)(now_ns - start_ns) / 1e9, TR_TOKEN_TIMEOUT_DEFAULT_S, 0.5);
    assert_int_equal(poll(&(struct pollfd){server->descriptor, POLLIN, 0}, 1, 5000), 1);
    assert_int_equal(tr_client_close_code(client), TR_CLOSE_TIMEOUT);
    assert_contains(tr_client_close_reason(client), "127.0.0.1");
    assert_int_equal(tr_client_fd(client), -1);
    tr_client_destroy(client);
}

TEST(questions_before_the_server_has_answered_get_nothing) {
    tr_client *client = tr_client_create(&((silent_server *)*state)->options, NULL);
    assert_null(tr_client_pawn(client));
    assert_null(tr_client_types(client));
    assert_null(tr_client_next(client, &(uint32_t){0}));
    assert_false(tr_client_locate(client, tr_client_pawn(client), &(tr_transform){0}));
    assert_int_equal(tr_client_set_action(client, "Fire", true, NULL), TR_ERR_STATE);
    assert_int_equal(tr_client_call_json(client, NULL, "Say", NULL, (tr_reply){0}, NULL), TR_ERR_CLOSED);
    tr_client_destroy(client);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_options_are_refused_with_their_cause),
        cmocka_unit_test(an_older_caller_gets_defaults_for_newer_options),
        cmocka_unit_test(it_asks_at_each_deadline_and_closes_when_nobody_answers),
        cmocka_unit_test(questions_before_the_server_has_answered_get_nothing),
    };
    return cmocka_run_group_tests(tests, open_server, close_server);
}

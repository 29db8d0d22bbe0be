/* For fuzzers: a running world and one real client, in which the input takes over one end's side of the conversation.
 * It can damage that end's real packets, and send bodies and messages of its own through that end's link, so it gets
 * past the handshake and the link's header at no cost. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef enum fuzz_target { FUZZ_SERVER, FUZZ_CLIENT } fuzz_target;

void fuzz_peer(fuzz_target target, const uint8_t *input, size_t size);

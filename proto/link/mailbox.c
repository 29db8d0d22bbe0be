#include "proto/link/mailbox.h"

#include "base/byte_cursor.h"

enum { SIZE_BYTES = 2 };

bool tr_mailbox_put(tr_mailbox *mailbox, tr_bytes message) {
    if (tr_queue_size(&mailbox->letters) + SIZE_BYTES + message.size > TR_MAILBOX_MAX) return false;
    uint8_t *at = tr_queue_extend(&mailbox->letters, SIZE_BYTES + message.size);
    tr_put_raw(tr_put_uint(at, message.size, SIZE_BYTES), message.data, message.size);
    mailbox->count++;
    return true;
}

static tr_bytes first_letter(const tr_mailbox *mailbox) {
    tr_byte_cursor cursor = {.at = tr_queue_front(&mailbox->letters), .left = SIZE_BYTES};
    size_t size = tr_take_uint(&cursor, SIZE_BYTES);
    return (tr_bytes){cursor.at, size};
}

bool tr_mailbox_peek(const tr_mailbox *mailbox, tr_bytes *message) {
    if (mailbox->count == 0) return false;
    *message = first_letter(mailbox);
    return true;
}

void tr_mailbox_pop(tr_mailbox *mailbox) {
    tr_queue_drop(&mailbox->letters, SIZE_BYTES + first_letter(mailbox).size);
    mailbox->count--;
    if (mailbox->old_count > 0) mailbox->old_count--;
}

uint32_t tr_mailbox_sweep(tr_mailbox *mailbox) {
    uint32_t dropped = mailbox->old_count;
    while (mailbox->old_count > 0) tr_mailbox_pop(mailbox);
    mailbox->old_count = mailbox->count;
    return dropped;
}

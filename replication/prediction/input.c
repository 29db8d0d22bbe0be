#include "replication/prediction/input.h"

#include "base/byte_cursor.h"
#include "base/memory.h"

bool tr_input_equal(const tr_input *a, const tr_input *b) {
    return a->move_x == b->move_x && a->move_y == b->move_y && a->yaw == b->yaw && a->pitch == b->pitch &&
           a->actions == b->actions && !memcmp(a->axes, b->axes, sizeof a->axes) && a->view == b->view &&
           a->jump == b->jump;
}

/* Moves `*list` to the start of its next name, and gives that name's length; 0 at the end. */
static size_t next_name(const char **list) {
    static const char separators[] = ";, \t";
    if (!*list) return 0;
    *list += strspn(*list, separators);
    return strcspn(*list, separators);
}

/* ASCII only, so that no locale can make the two ends disagree. */
static char lower(char letter) {
    return letter >= 'A' && letter <= 'Z' ? (char)(letter - 'A' + 'a') : letter;
}

static int index_of(const char *list, const char *name, size_t wanted) {
    for (int index = 0;; index++) {
        size_t length = next_name(&list), same = 0;
        if (length == 0) return -1;
        while (length == wanted && same < length && lower(list[same]) == lower(name[same])) same++;
        if (same == length) return index;
        list += length;
    }
}

int tr_input_name_index(const char *list, const char *name) {
    return index_of(list, name, strlen(name));
}

/* FNV-1a, with the list's terminator. */
static uint32_t hash_list(uint32_t hash, const char *list) {
    for (const char *at = list; at && *at; at++) hash = (hash ^ (uint8_t)*at) * 16777619u;
    return hash * 16777619u;
}

uint16_t tr_input_names_hash(tr_input_names names) {
    return (uint16_t)(hash_list(hash_list(2166136261u, names.actions), names.axes) % UINT16_MAX + 1);
}

/* For each of the first `count` names of `from`, its place in `to`; or -1 if that is not among the first `count`. */
static void map_names(const char *from, const char *to, int *places, int count) {
    for (int i = 0; i < count; i++) {
        size_t length = next_name(&from);
        int place = length ? index_of(to, from, length) : -1;
        places[i] = place < count ? place : -1;
        if (length) from += length;
    }
}

uint16_t tr_input_translate_actions(uint16_t actions, const char *from, const char *to) {
    int places[TR_INPUT_ACTIONS];
    map_names(from, to, places, TR_INPUT_ACTIONS);
    uint16_t translated = 0;
    for (int i = 0; i < TR_INPUT_ACTIONS; i++) {
        if (actions >> i & 1 && places[i] >= 0) translated |= (uint16_t)(1u << places[i]);
    }
    return translated;
}

tr_input tr_input_translate(tr_input input, tr_input_names from, tr_input_names to) {
    tr_input translated = input;
    translated.actions = tr_input_translate_actions(input.actions, from.actions, to.actions);
    int places[TR_INPUT_AXES];
    map_names(from.axes, to.axes, places, TR_INPUT_AXES);
    memset(translated.axes, 0, sizeof translated.axes);
    for (int i = 0; i < TR_INPUT_AXES; i++) {
        if (places[i] >= 0) translated.axes[places[i]] = input.axes[i];
    }
    return translated;
}

void tr_look_message_write(tr_look_message look, uint8_t message[TR_LOOK_MESSAGE_SIZE]) {
    uint8_t *at = tr_put_uint(message, look.serial, 1);
    at = tr_put_uint(at, (uint16_t)look.yaw, 2);
    tr_put_uint(at, (uint16_t)look.pitch, 2);
}

bool tr_look_message_read(tr_bytes message, tr_look_message *look) {
    tr_byte_cursor in = {.at = message.data, .left = message.size};
    look->serial = (uint8_t)tr_take_uint(&in, 1);
    look->yaw = (int16_t)tr_take_uint(&in, 2);
    look->pitch = (int16_t)tr_take_uint(&in, 2);
    return !in.failed && look->serial != 0;
}

#include "replication/prediction/input.h"

#include <strings.h>

#include "base/memory.h"

bool tr_input_equal(const tr_input *a, const tr_input *b) {
    return a->move_x == b->move_x && a->move_y == b->move_y && a->yaw == b->yaw && a->pitch == b->pitch &&
           a->actions == b->actions && !memcmp(a->axes, b->axes, sizeof a->axes) && a->view == b->view &&
           a->jump == b->jump;
}

int tr_input_name_index(const char *list, const char *name) {
    static const char separators[] = ";, \t";
    size_t wanted = strlen(name);
    for (int index = 0; list; index++) {
        list += strspn(list, separators);
        if (!*list) break;
        size_t length = strcspn(list, separators);
        if (length == wanted && !strncasecmp(list, name, length)) return index;
        list += length;
    }
    return -1;
}

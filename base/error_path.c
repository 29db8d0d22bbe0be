#include "base/error_path.h"

#include <inttypes.h>
#include <string.h>

tr_status tr_fail_in_member(tr_error *error, tr_status status, bool *placed, const char *name) {
    if (!error) return status;
    const char *joint = !*placed ? ": " : error->message[0] == '[' ? "" : ".";
    *placed = true;
    return tr_fail(error, status, "%.200s%s%s", name, joint, error->message);
}

tr_status tr_fail_in_item(tr_error *error, tr_status status, bool *placed, uint32_t index) {
    tr_error step;
    tr_fail(&step, status, "[%" PRIu32 "]", index);
    return tr_fail_in_member(error, status, placed, step.message);
}

tr_status tr_fail_in_value(tr_error *error, tr_status status, const char *name) {
    if (!error) return status;
    /* A cause is a sentence, so only a place ends its first word with a colon. */
    size_t length = strcspn(error->message, " ");
    bool placed = length > 0 && error->message[length - 1] == ':';
    return tr_fail_in_member(error, status, &placed, name);
}

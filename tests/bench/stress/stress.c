#include <stdlib.h>
#include <string.h>

#include "stress.generated.h"

static char next_letter(const Store *self) {
    return (char)('a' + tr_world_tick_number(tr_world_of(self)) % 26);
}

void Store_FillNote(Store *self, int32_t size) {
    char line[4096];
    memset(line, next_letter(self), sizeof line);
    tr_string_set(&self->note, "");
    for (int32_t done = 0; done < size; done += sizeof line) tr_string_append(&self->note, line, sizeof line);
}

void Store_FillBytes(Store *self, int32_t size) {
    Store_bytes_resize(self, (uint32_t)size);
    memset(self->bytes.items, next_letter(self), (size_t)size);
}

void Stress_Fill(Stress *self, int32_t count) {
    for (int32_t i = 0; i < count; i++) {
        div_t place = div(i, 250);
        TR_SPAWN(Crate, tr_world_of(self), .location = {4.0f * place.rem, 4.0f * place.quot, 0})->number = i;
    }
}

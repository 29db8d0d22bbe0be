#include "abacus.generated.h"

static void copy_frame(Frame *to, const Frame *from) {
    tr_value_copy(tr_class_find_property(TR_CLASS(Clerk), "frame")->type, to, from);
}

Frame Frame_Echo(const Frame *frame) {
    Frame copy = {0};
    copy_frame(&copy, frame);
    return copy;
}

int32_t Till_RingUp(Till *self, int32_t price) {
    self->sales++;
    return self->total += price;
}

int32_t Till_Total(const Till *self, int32_t tip) {
    return self->total + tip;
}

Bead Clerk_Take_Implementation(Clerk *self, const Frame *frame, const tr_actor *watched) {
    copy_frame(&self->frame, frame);
    self->watched = watched ? watched->base.ref : (tr_ref){0};
    const Bead *beads = frame->beads.items;
    return frame->beads.count ? beads[frame->beads.count - 1] : (Bead){0};
}

/* How a C# game hands its own movement step to the client: a plugin with a function that gives the step's address. */
#include "../conformance/gallery/dash.h"

TR_API const tr_custom_step *gallery_dash_step(void);

const tr_custom_step *gallery_dash_step(void) {
    return &dash_step;
}

/* The list of movement steps for a game that has none of its own. */
#include <troupe/motion.h>

const tr_custom_step *const troupe_steps[] = {NULL};

/* A movement step of the game's own, which both ends compile. */
#pragma once

#include <troupe/motion.h>

/* `count` is a long, so a browser lays this out differently from the server. */
typedef struct Dash {
    long count;
    int32_t cooldown_ticks;
} Dash;

extern const tr_custom_step dash_step;

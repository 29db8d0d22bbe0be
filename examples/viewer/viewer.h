/* The arena from above, on SDL2. It shows the three places where Troupe meets an engine: main.c polls the client once a
 * frame, controls.c gives it the player's input, and scene.c asks it where to draw things. */
#pragma once

#include <SDL.h>
#include <troupe/smoothing.h>

#include "arena.client.h"

enum { TRAILS_MAX = 32 };

/* Drawing in world coordinates: metres, with Y up the screen. */
typedef struct Canvas {
    SDL_Renderer *renderer;
    tr_vec3 centre;
    float pixels_per_metre;
    int width, height;
} Canvas;

typedef struct Trail {
    tr_vec3 from, to;
    Uint64 fired_ms;
} Trail;

typedef struct Viewer {
    tr_client *client;
    SDL_Window *window;
    Canvas canvas;
    bool shows_updates; /* also mark where each fighter's newest update put it */
    bool holds_fire, has_pulled_trigger;
    Uint64 reloaded_ms;
    Trail trails[TRAILS_MAX];
    unsigned trail_count;
} Viewer;

/* controls.c */
void controls_handle(Viewer *viewer, const SDL_Event *event);
void controls_steer(Viewer *viewer);

/* scene.c */
void scene_draw(Viewer *viewer);
/* One line of figures, for the window's title. */
void scene_describe(Viewer *viewer, char *text, size_t size);

/* canvas.c */
tr_vec3 canvas_point_at(const Canvas *canvas, int x, int y);
void canvas_clear(Canvas *canvas);
void canvas_line(const Canvas *canvas, tr_vec3 from, tr_vec3 to, SDL_Color color);
void canvas_disc(const Canvas *canvas, tr_vec3 centre, float radius, SDL_Color color);
void canvas_box(const Canvas *canvas, tr_vec3 centre, tr_vec3 size, float yaw, SDL_Color color);

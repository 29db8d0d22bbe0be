/* Keys and the mouse become the built-in input. The library numbers it, sends it and moves the pawn by it. */
#include "viewer.h"

/* Presses come from events, and not from the keyboard's state, so that a tap within one frame is not missed. */
static void handle_key(Viewer *viewer, SDL_Scancode key, bool down) {
    tr_input input = tr_client_get_input(viewer->client);
    switch (key) {
    case SDL_SCANCODE_SPACE:
        input.jump = down;
        tr_client_set_input(viewer->client, &input);
        break;
    case SDL_SCANCODE_E: tr_client_set_action(viewer->client, "Use", down, NULL); break;
    case SDL_SCANCODE_TAB: viewer->shows_updates ^= down; break;
    case SDL_SCANCODE_ESCAPE: tr_client_close(viewer->client); break;
    default: break;
    }
}

static void zoom(Canvas *canvas, int notches) {
    canvas->pixels_per_metre = SDL_clamp(canvas->pixels_per_metre * powf(1.2f, (float)notches), 4, 120);
}

void controls_handle(Viewer *viewer, const SDL_Event *event) {
    switch (event->type) {
    case SDL_KEYDOWN:
    case SDL_KEYUP:
        if (!event->key.repeat) handle_key(viewer, event->key.keysym.scancode, event->type == SDL_KEYDOWN);
        break;
    case SDL_MOUSEBUTTONDOWN:
    case SDL_MOUSEBUTTONUP:
        tr_client_set_action(viewer->client, event->button.button == SDL_BUTTON_LEFT ? "Fire" : "Rail",
                             event->type == SDL_MOUSEBUTTONDOWN, NULL);
        break;
    case SDL_MOUSEWHEEL: zoom(&viewer->canvas, event->wheel.y); break;
    case SDL_QUIT: tr_client_close(viewer->client); break;
    default: break;
    }
}

void controls_steer(Viewer *viewer) {
    const Uint8 *keys = SDL_GetKeyboardState(NULL);
    tr_vec3 direction = {(float)(keys[SDL_SCANCODE_D] - keys[SDL_SCANCODE_A]),
                         (float)(keys[SDL_SCANCODE_W] - keys[SDL_SCANCODE_S]), 0};
    int x, y;
    SDL_GetMouseState(&x, &y);
    tr_vec3 aim = tr_vec3_sub(canvas_point_at(&viewer->canvas, x, y), viewer->canvas.centre);

    tr_input input = tr_client_get_input(viewer->client);
    tr_input_set_move(&input, direction);
    tr_input_set_look(&input, tr_rotation_facing(aim));
    tr_client_set_input(viewer->client, &input);
}

/* Keys and the mouse become the built-in input. The library numbers it, sends it and moves the pawn by it. */
#include "viewer.h"

/* As the server's fighter.c has them. The reload is a little longer, so that the server is always ready. */
static const float BOLT_SPEED = 25, MUZZLE_DISTANCE = 0.6f, EYE_HEIGHT = 1.6f;
enum { RELOAD_MS = 470 };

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

static void handle_button(Viewer *viewer, Uint8 button, bool down) {
    if (button == SDL_BUTTON_LEFT) {
        viewer->holds_fire = down;
        viewer->has_pulled_trigger |= down;
    } else {
        tr_client_set_action(viewer->client, "Rail", down, NULL);
    }
}

/* Each shot is one press, so the bolt that is predicted here and the server's belong to the same input. */
static void fire(Viewer *viewer, tr_rotation aim) {
    const tr_replica *pawn = tr_client_pawn(viewer->client);
    const FighterReplica *fighter = Fighter_view(viewer->client, pawn);
    tr_transform own;
    if (!fighter || fighter->health == 0 || SDL_GetTicks64() < viewer->reloaded_ms) return;
    if (!tr_client_render_transform(viewer->client, pawn, &own)) return;
    viewer->reloaded_ms = SDL_GetTicks64() + RELOAD_MS;
    tr_vec3 eyes = tr_vec3_add(own.location, (tr_vec3){0, 0, EYE_HEIGHT}), forward = tr_rotation_forward(aim);

    tr_client_set_action(viewer->client, "Fire", true, NULL);
    tr_client_set_action(viewer->client, "Fire", false, NULL);
    tr_spawn_prediction bolt = TR_SPAWN_PREDICTION_INIT;
    bolt.class_name = "Bolt";
    bolt.location = tr_vec3_add(eyes, tr_vec3_scale(forward, MUZZLE_DISTANCE));
    bolt.velocity = tr_vec3_scale(forward, BOLT_SPEED);
    bolt.rotation = aim;
    bolt.radius = 0.1f;
    tr_client_predict_spawn(viewer->client, &bolt, NULL, NULL);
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
    case SDL_MOUSEBUTTONUP: handle_button(viewer, event->button.button, event->type == SDL_MOUSEBUTTONDOWN); break;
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
    if (viewer->holds_fire || viewer->has_pulled_trigger) fire(viewer, tr_input_get_look(&input));
    viewer->has_pulled_trigger = false;
}

/* Draws the replicas. What a thing is comes from its typed view, and where it is from tr_client_render_transform. */
#include <stdio.h>

#include "viewer.h"

enum { TRAIL_MS = 400 };

static const float FIGHTER_RADIUS = 0.4f, FULL_HEALTH = 100;
static const SDL_Color WHITE = {240, 240, 240, 255}, STONE = {112, 120, 134, 255}, DECK = {70, 110, 120, 255};
static const SDL_Color WOOD = {190, 140, 70, 255}, GREEN = {90, 210, 120, 255}, VIOLET = {190, 130, 255, 255};

static SDL_Color team_color(Team team) {
    return team == TEAM_RED    ? (SDL_Color){235, 90, 80, 255}
           : team == TEAM_BLUE ? (SDL_Color){80, 150, 245, 255}
                               : WHITE;
}

static SDL_Color faded(SDL_Color color, float opacity) {
    color.a = (Uint8)(255 * opacity);
    return color;
}

/* A multicast RPC: the generated code calls this by its name. */
void Fighter_RailFired_Implementation(const FighterReplica *self, tr_vec3 from, tr_vec3 to) {
    Viewer *viewer = tr_client_user(tr_view_client(self));
    viewer->trails[viewer->trail_count++ % TRAILS_MAX] = (Trail){from, to, SDL_GetTicks64()};
}

static void draw_scenery(const Viewer *viewer, const tr_replica *replica, const tr_transform *place) {
    const WallReplica *wall = Wall_view(viewer->client, replica);
    const DoorReplica *door = Door_view(viewer->client, replica);
    const PickupReplica *pickup = Pickup_view(viewer->client, replica);
    if (wall) {
        SDL_Color color = Platform_view(viewer->client, replica) ? DECK : STONE;
        if (door) color = faded(WOOD, door->open ? 0.2f : 1);
        canvas_box(&viewer->canvas, place->location, wall->size, place->rotation.yaw, color);
    } else if (pickup) {
        SDL_Color color = faded(pickup->item == ITEM_MEDKIT ? GREEN : VIOLET, pickup->available ? 1 : 0.2f);
        canvas_box(&viewer->canvas, place->location, (tr_vec3){0.6f, 0.6f, 0}, 45, color);
    }
}

static void draw_fighter(const Canvas *canvas, const FighterReplica *fighter, const tr_transform *place, bool is_own) {
    /* From above, height shows as size. */
    float radius = FIGHTER_RADIUS * (1 + 0.2f * SDL_clamp(place->location.z, 0, 5));
    tr_vec3 at = place->location, forward = tr_rotation_forward(place->rotation);
    if (is_own) canvas_disc(canvas, at, radius + 0.1f, WHITE);
    canvas_disc(canvas, at, radius, faded(team_color(fighter->team), fighter->health > 0 ? 1 : 0.3f));
    canvas_line(canvas, at, tr_vec3_add(at, tr_vec3_scale(forward, 2 * radius)), WHITE);
    tr_vec3 bar = {at.x, at.y + radius + 0.35f, 0};
    canvas_box(canvas, bar, (tr_vec3){(float)fighter->health / FULL_HEALTH, 0.12f, 0}, 0, GREEN);
}

static void draw_mover(const Viewer *viewer, const tr_replica *replica, const tr_transform *place) {
    const FighterReplica *fighter = Fighter_view(viewer->client, replica);
    const BoltReplica *bolt = Bolt_view(viewer->client, replica);
    if (bolt) canvas_disc(&viewer->canvas, place->location, 0.15f, team_color(bolt->team));
    if (!fighter) return;

    tr_transform newest;
    if (viewer->shows_updates && tr_client_locate(viewer->client, replica, &newest)) {
        canvas_disc(&viewer->canvas, newest.location, FIGHTER_RADIUS, faded(WHITE, 0.25f));
    }
    draw_fighter(&viewer->canvas, fighter, place, replica == tr_client_pawn(viewer->client));
}

static void draw_each(Viewer *viewer, void (*draw)(const Viewer *, const tr_replica *, const tr_transform *)) {
    uint32_t cursor = 0;
    for (const tr_replica *replica; (replica = tr_client_next(viewer->client, &cursor));) {
        const tr_actor_replica *actor = tr_actor_view(viewer->client, replica);
        tr_transform place;
        if (!actor || (actor->hidden && replica != tr_client_pawn(viewer->client))) continue;
        if (tr_client_render_transform(viewer->client, replica, &place)) draw(viewer, replica, &place);
    }
}

static void draw_trails(const Viewer *viewer) {
    for (unsigned i = 0; i < SDL_min(viewer->trail_count, TRAILS_MAX); i++) {
        const Trail *trail = &viewer->trails[i];
        float age = (float)(SDL_GetTicks64() - trail->fired_ms) / TRAIL_MS;
        if (age < 1) canvas_line(&viewer->canvas, trail->from, trail->to, faded(VIOLET, 1 - age));
    }
}

/* The player's own bolts, until the server's take over from them. */
static void draw_predicted_bolts(const Viewer *viewer) {
    const FighterReplica *own = Fighter_view(viewer->client, tr_client_pawn(viewer->client));
    tr_predicted_spawn bolt;
    uint32_t cursor = 0;
    while (own && tr_client_next_predicted_spawn(viewer->client, &cursor, &bolt)) {
        canvas_disc(&viewer->canvas, bolt.transform.location, 0.15f, team_color(own->team));
    }
}

void scene_draw(Viewer *viewer) {
    tr_transform own;
    if (tr_client_render_transform(viewer->client, tr_client_pawn(viewer->client), &own)) {
        viewer->canvas.centre = own.location;
    }
    canvas_clear(&viewer->canvas);
    draw_each(viewer, draw_scenery);
    draw_trails(viewer);
    draw_each(viewer, draw_mover);
    draw_predicted_bolts(viewer);
}

static int carried(const FighterReplica *fighter, Item item) {
    const int32_t *count = FighterReplica_inventory_find(fighter, item);
    return count ? *count : 0;
}

void scene_describe(Viewer *viewer, char *text, size_t size) {
    tr_client *client = viewer->client;
    const ArenaStateReplica *state =
        ArenaState_view(client, tr_client_find(client, tr_client_player(client).game_state));
    const FighterReplica *own = Fighter_view(client, tr_client_pawn(client));
    if (!state || !own) {
        snprintf(text, size, "Arena | %s", tr_client_state_name(tr_client_get_state(client)));
        return;
    }
    const tr_smoothing_stats *smoothing = tr_client_get_smoothing_stats(client);
    snprintf(text, size,
             "Arena | red %d, blue %d | medkits %d, cells %d | ping %.0f ms, delay %.0f ms, %.0f corrections"
             " | %.0f bolts, %.0f refused",
             state->team_kills[TEAM_RED], state->team_kills[TEAM_BLUE], carried(own, ITEM_MEDKIT),
             carried(own, ITEM_RAIL_CELL), (double)tr_client_get_stats(client)->rtt_ns / 1e6, smoothing->delay_s * 1e3,
             (double)smoothing->corrections, (double)smoothing->predicted_spawns, (double)smoothing->refused_spawns);
}

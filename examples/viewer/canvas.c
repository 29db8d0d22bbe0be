#include "viewer.h"

enum { DISC_SIDES = 24, GRID_METRES = 5 };

static const SDL_Color FLOOR = {22, 25, 31, 255}, GRID = {36, 41, 50, 255};

static SDL_FPoint on_screen(const Canvas *canvas, tr_vec3 point) {
    tr_vec3 offset = tr_vec3_scale(tr_vec3_sub(point, canvas->centre), canvas->pixels_per_metre);
    return (SDL_FPoint){(float)canvas->width / 2 + offset.x, (float)canvas->height / 2 - offset.y};
}

tr_vec3 canvas_point_at(const Canvas *canvas, int x, int y) {
    tr_vec3 offset = {(float)x - (float)canvas->width / 2, (float)canvas->height / 2 - (float)y, 0};
    return tr_vec3_add(canvas->centre, tr_vec3_scale(offset, 1 / canvas->pixels_per_metre));
}

void canvas_line(const Canvas *canvas, tr_vec3 from, tr_vec3 to, SDL_Color color) {
    SDL_FPoint start = on_screen(canvas, from), end = on_screen(canvas, to);
    SDL_SetRenderDrawColor(canvas->renderer, color.r, color.g, color.b, color.a);
    SDL_RenderDrawLineF(canvas->renderer, start.x, start.y, end.x, end.y);
}

void canvas_clear(Canvas *canvas) {
    SDL_GetRendererOutputSize(canvas->renderer, &canvas->width, &canvas->height);
    SDL_SetRenderDrawBlendMode(canvas->renderer, SDL_BLENDMODE_BLEND);
    SDL_SetRenderDrawColor(canvas->renderer, FLOOR.r, FLOOR.g, FLOOR.b, FLOOR.a);
    SDL_RenderClear(canvas->renderer);

    tr_vec3 low = canvas_point_at(canvas, 0, canvas->height), high = canvas_point_at(canvas, canvas->width, 0);
    int lines = (int)(fmaxf(high.x - low.x, high.y - low.y) / GRID_METRES) + 1;
    for (int i = 1; i <= lines; i++) {
        float x = (floorf(low.x / GRID_METRES) + (float)i) * GRID_METRES;
        float y = (floorf(low.y / GRID_METRES) + (float)i) * GRID_METRES;
        canvas_line(canvas, (tr_vec3){x, low.y, 0}, (tr_vec3){x, high.y, 0}, GRID);
        canvas_line(canvas, (tr_vec3){low.x, y, 0}, (tr_vec3){high.x, y, 0}, GRID);
    }
}

static void fill_polygon(const Canvas *canvas, const tr_vec3 *corners, int count, SDL_Color color) {
    SDL_Vertex triangles[3 * DISC_SIDES];
    int used = 0;
    for (int i = 2; i < count; i++) {
        triangles[used++] = (SDL_Vertex){.position = on_screen(canvas, corners[0]), .color = color};
        triangles[used++] = (SDL_Vertex){.position = on_screen(canvas, corners[i - 1]), .color = color};
        triangles[used++] = (SDL_Vertex){.position = on_screen(canvas, corners[i]), .color = color};
    }
    SDL_RenderGeometry(canvas->renderer, NULL, triangles, used, NULL, 0);
}

void canvas_disc(const Canvas *canvas, tr_vec3 centre, float radius, SDL_Color color) {
    tr_vec3 corners[DISC_SIDES];
    for (int i = 0; i < DISC_SIDES; i++) {
        float angle = 2 * TR_PI * (float)i / DISC_SIDES;
        corners[i] = (tr_vec3){centre.x + radius * cosf(angle), centre.y + radius * sinf(angle), 0};
    }
    fill_polygon(canvas, corners, DISC_SIDES, color);
}

void canvas_box(const Canvas *canvas, tr_vec3 centre, tr_vec3 size, float yaw, SDL_Color color) {
    tr_transform frame = {centre, {.yaw = yaw}, size};
    tr_vec3 corners[] = {{-0.5f, -0.5f, 0}, {0.5f, -0.5f, 0}, {0.5f, 0.5f, 0}, {-0.5f, 0.5f, 0}};
    for (int i = 0; i < 4; i++) corners[i] = tr_transform_point(&frame, corners[i]);
    fill_polygon(canvas, corners, 4, color);
}

#include <getopt.h>
#include <stdio.h>

#include "viewer.h"

enum { TITLE_MS = 250, FRAME_MIN_MS = 7, TOKEN_MAX = 4096 };

static const char USAGE[] =
    "Usage: viewer [OPTION]...\n"
    "Plays the arena. WASD walks, the mouse aims, its buttons shoot, Space jumps, E uses a medkit,\n"
    "the wheel zooms, Tab marks the server's newest updates, and Escape leaves.\n\n"
    "  --data DIR         join the server of this data folder (troupe-data)\n"
    "  --token FILE       or the one that this token names\n"
    "  --latency MS       add this round trip\n"
    "  --jitter MS        and up to this much either side of it, each way\n"
    "  --loss PERCENT     and lose this many packets, each way\n"
    "  --no-prediction    wait for the server before moving\n"
    "  --fire             start with the left button held\n"
    "  --seconds N        leave after playing this long\n"
    "  --picture FILE     save the last frame as a BMP file\n";

typedef struct Options {
    const char *data_dir, *token_path, *picture_path;
    tr_link_conditions conditions;
    bool predict, fires;
    float seconds;
} Options;

static bool read_number(const char *text, float *number) {
    char *end;
    *number = strtof(text, &end);
    if (end != text && !*end && *number >= 0) return true;
    fprintf(stderr, "viewer: %s is not a number from 0 up\n", text);
    return false;
}

static bool read_option(Options *options, int letter) {
    switch (letter) {
    case 'd': options->data_dir = optarg; return true;
    case 't': options->token_path = optarg; return true;
    case 'p': options->picture_path = optarg; return true;
    case 'f': options->fires = true; return true;
    case 'n': options->predict = false; return true;
    case 'l': return read_number(optarg, &options->conditions.latency_ms);
    case 'j': return read_number(optarg, &options->conditions.jitter_ms);
    case 'x': return read_number(optarg, &options->conditions.loss_percent);
    case 's': return read_number(optarg, &options->seconds);
    case 'h': fputs(USAGE, stdout); exit(0);
    default: return false;
    }
}

static bool read_options(Options *options, int argc, char **argv) {
    static const struct option known[] = {
        {"data", required_argument, NULL, 'd'},
        {"token", required_argument, NULL, 't'},
        {"picture", required_argument, NULL, 'p'},
        {"no-prediction", no_argument, NULL, 'n'},
        {"latency", required_argument, NULL, 'l'},
        {"jitter", required_argument, NULL, 'j'},
        {"loss", required_argument, NULL, 'x'},
        {"seconds", required_argument, NULL, 's'},
        {"help", no_argument, NULL, 'h'},
        {"fire", no_argument, NULL, 'f'},
        {0},
    };
    for (int letter; (letter = getopt_long(argc, argv, "", known, NULL)) != -1;) {
        if (!read_option(options, letter)) return false;
    }
    return optind == argc;
}

/* A real game asks its backend for the token. */
static tr_status get_token(const Options *options, tr_string *token, tr_error *error) {
    if (!options->token_path) {
        tr_local_token_options player = TR_LOCAL_TOKEN_OPTIONS_INIT;
        player.data_dir = options->data_dir;
        player.name = "viewer";
        return tr_local_token_mint(&player, token, error);
    }
    FILE *file = fopen(options->token_path, "rb");
    if (!file) return tr_fail(error, TR_ERR_IO, "cannot read %s", options->token_path);
    char bytes[TOKEN_MAX];
    tr_string_set_bytes(token, bytes, fread(bytes, 1, sizeof bytes, file));
    fclose(file);
    return TR_OK;
}

static tr_status join(Viewer *viewer, const Options *options, tr_error *error) {
    tr_string token = {0};
    if (get_token(options, &token, error) != TR_OK) return error->status;
    tr_client_options client = TR_CLIENT_OPTIONS_INIT;
    client.token = tr_string_text(&token);
    client.token_size = token.length;
    client.module = arena_client_module();
    client.user = viewer;
    client.conditions = options->conditions;
    viewer->client = tr_client_create(&client, error);
    tr_string_free(&token);
    if (!viewer->client) return error->status;

    tr_smoothing_options smoothing = TR_SMOOTHING_OPTIONS_INIT;
    smoothing.predict = options->predict;
    return tr_client_enable_smoothing(viewer->client, &smoothing, error);
}

static tr_status open_window(Viewer *viewer, tr_error *error) {
    if (SDL_Init(SDL_INIT_VIDEO) == 0) {
        int middle = SDL_WINDOWPOS_CENTERED;
        viewer->window = SDL_CreateWindow("Arena", middle, middle, 1280, 720, SDL_WINDOW_RESIZABLE);
    }
    if (viewer->window) viewer->canvas.renderer = SDL_CreateRenderer(viewer->window, -1, SDL_RENDERER_PRESENTVSYNC);
    return viewer->canvas.renderer ? TR_OK : tr_fail(error, TR_ERR_IO, "cannot open a window: %s", SDL_GetError());
}

static void show_title(Viewer *viewer) {
    char title[200];
    scene_describe(viewer, title, sizeof title);
    SDL_SetWindowTitle(viewer->window, title);
}

/* The order of a frame: input, poll, draw. */
static void play(Viewer *viewer, float seconds) {
    Uint64 ready_ms = 0, titled_ms = 0;
    for (;;) {
        Uint64 now_ms = SDL_GetTicks64();
        for (SDL_Event event; SDL_PollEvent(&event);) controls_handle(viewer, &event);
        controls_steer(viewer);
        if (tr_client_get_state(viewer->client) != TR_CLIENT_READY) ready_ms = now_ms;
        if ((float)(now_ms - ready_ms) > seconds * 1000) tr_client_close(viewer->client);
        if (tr_client_poll(viewer->client) == TR_CLIENT_CLOSED) return;

        scene_draw(viewer);
        SDL_RenderPresent(viewer->canvas.renderer);
        if (now_ms - titled_ms >= TITLE_MS) {
            show_title(viewer);
            titled_ms = now_ms;
        }
        if (SDL_GetTicks64() - now_ms < FRAME_MIN_MS) SDL_Delay(FRAME_MIN_MS); /* where there is no vertical sync */
    }
}

static tr_status save_picture(Viewer *viewer, const char *path, tr_error *error) {
    const Canvas *canvas = &viewer->canvas;
    scene_draw(viewer);
    SDL_Surface *picture = SDL_CreateRGBSurfaceWithFormat(0, canvas->width, canvas->height, 24, SDL_PIXELFORMAT_BGR24);
    bool saved =
        picture &&
        SDL_RenderReadPixels(canvas->renderer, NULL, SDL_PIXELFORMAT_BGR24, picture->pixels, picture->pitch) == 0 &&
        SDL_SaveBMP(picture, path) == 0;
    SDL_FreeSurface(picture);
    return saved ? TR_OK : tr_fail(error, TR_ERR_IO, "cannot save the picture: %s", SDL_GetError());
}

static tr_status run(Viewer *viewer, const Options *options, tr_error *error) {
    if (join(viewer, options, error) != TR_OK || open_window(viewer, error) != TR_OK) return error->status;
    if (options->fires) SDL_PushEvent(&(SDL_Event){.button = {.type = SDL_MOUSEBUTTONDOWN, .button = SDL_BUTTON_LEFT}});
    play(viewer, options->seconds);
    if (tr_client_close_code(viewer->client) != TR_CLOSE_LEFT) {
        return tr_fail(error, TR_ERR_CLOSED, "%s", tr_client_close_reason(viewer->client));
    }
    show_title(viewer);
    puts(SDL_GetWindowTitle(viewer->window));
    return options->picture_path ? save_picture(viewer, options->picture_path, error) : TR_OK;
}

/* The text may quote the server, which must not be able to command the terminal. */
static void complain(const char *text) {
    fputs("viewer: ", stderr);
    for (; *text; text++) fputc(*text >= ' ' && *text <= '~' ? *text : '?', stderr);
    fputc('\n', stderr);
}

int main(int argc, char **argv) {
    Options options = {.data_dir = "troupe-data", .predict = true, .seconds = INFINITY};
    if (!read_options(&options, argc, argv)) {
        fputs(USAGE, stderr);
        return 2;
    }
    Viewer viewer = {.canvas.pixels_per_metre = 24};
    tr_error error;
    tr_status status = run(&viewer, &options, &error);
    if (status != TR_OK) complain(error.message);
    tr_client_destroy(viewer.client);
    SDL_Quit();
    return status != TR_OK;
}

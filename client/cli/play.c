/* Playing from a terminal: its modes, and what the keys do. */
#include <termios.h>
#include <unistd.h>

#include "base/console.h"
#include "base/memory.h"
#include "base/utf8.h"
#include "client/cli/join.h"
#include "client/cli/screen.h"
#include "client/core/tooling.h"

/* A terminal reports no releases, so a key counts as held until its repeats should have come. */
enum { FIRST_HOLD_MS = 550, REPEAT_HOLD_MS = 150, FRAME_MS = 50, PROMPT_MAX = 1000, PROMPT_SHOWN = 70 };
enum { KEY_BACKSPACE = 8, KEY_ESCAPE = 27, KEY_DELETE = 127 };

#define ENTER_SCREEN "\033[?1049h\033[?25l\033[?7l"
#define LEAVE_SCREEN "\033[m\033[?7h\033[?25h\033[?1049l"

struct tr_play {
    tr_join *join;
    struct termios saved;
    tr_screen screen;
    char move_key;
    uint64_t move_until_ns, next_frame_ns;
    bool prompting;
    tr_string prompt, traffic;
};

tr_play *tr_play_begin(tr_join *join) {
    struct termios saved;
    const char *terminal = getenv("TERM");
    if (!isatty(STDOUT_FILENO) || tcgetattr(STDIN_FILENO, &saved) != 0) return NULL;
    if (tcgetpgrp(STDIN_FILENO) != getpgrp() || (terminal && strcmp(terminal, "dumb") == 0)) return NULL;

    struct termios raw = saved;
    raw.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    raw.c_cc[VMIN] = 1;
    raw.c_cc[VSUSP] = raw.c_cc[VQUIT] = _POSIX_VDISABLE; /* they would leave the terminal in this mode */
    tcsetattr(STDIN_FILENO, TCSANOW, &raw);
    fputs(ENTER_SCREEN, stdout);

    tr_play *play = tr_alloc(1, sizeof *play);
    play->join = join;
    play->saved = saved;
    play->screen.map.column_m = 0.5f;
    return play;
}

void tr_play_end(tr_play *play) {
    if (!play) return;

    fputs(LEAVE_SCREEN, stdout);
    fflush(stdout);
    tcsetattr(STDIN_FILENO, TCSAFLUSH, &play->saved);
    tr_screen_free(&play->screen);
    tr_string_free(&play->prompt);
    tr_string_free(&play->traffic);
    free(play);
}

/* Actors come and go so often that they get the bottom line, and leave the log to calls and errors. */
void tr_play_log(tr_play *play, json_t *event) {
    const char *name = json_string_value(json_object_get(event, "event"));
    bool is_traffic = !strcmp(name, "spawn") || !strcmp(name, "remove") || !strcmp(name, "role");
    if (is_traffic) json_object_del(event, "props");

    tr_string line = {0};
    tr_event_describe(event, &line);
    if (is_traffic) {
        tr_string_set(&play->traffic, line.data);
    } else {
        tr_screen_log(&play->screen, line.data);
    }
    tr_string_free(&line);
}

static void set_move(tr_play *play, tr_vec3 direction) {
    tr_input input = tr_client_get_input(play->join->client);
    tr_input_set_move(&input, direction);
    if (direction.x != 0 || direction.y != 0) tr_input_set_look(&input, tr_rotation_facing(direction));
    tr_client_set_input(play->join->client, &input);
}

static bool press_move_key(tr_play *play, char key) {
    static const struct {
        char key;
        float x, y;
    } moves[] = {{'w', 0, 1}, {'s', 0, -1},  {'a', -1, 0}, {'d', 1, 0}, {'y', -1, 1},
                 {'u', 1, 1}, {'b', -1, -1}, {'n', 1, -1}, {'x', 0, 0}};

    for (size_t i = 0; i < TR_COUNT(moves); i++) {
        if (moves[i].key != key) continue;
        uint64_t hold_ms = key == play->move_key ? REPEAT_HOLD_MS : FIRST_HOLD_MS;
        play->move_until_ns = TR_MAX(play->move_until_ns, tr_client_now_ns() + hold_ms * TR_NS_PER_MS);
        play->move_key = key;
        set_move(play, tr_vec3_make(moves[i].x, moves[i].y, 0));
        return true;
    }
    return false;
}

static void tap(tr_play *play, uint16_t actions, bool jump) {
    tr_input released = tr_client_get_input(play->join->client), pressed = released;
    pressed.actions = actions;
    pressed.jump = jump;
    tr_client_set_input(play->join->client, &pressed);
    tr_client_set_input(play->join->client, &released);
}

static void zoom(tr_play *play, float factor) {
    play->screen.map.column_m = TR_CLAMP(play->screen.map.column_m * factor, 0.125f, 64);
}

static void press_game_key(tr_play *play, char key) {
    if (press_move_key(play, key)) return;
    if (key >= '1' && key <= '9') tap(play, (uint16_t)(1u << (key - '1')), false);
    switch (key) {
    case ' ':
    case 'f': tap(play, 1, false); break;
    case 'j': tap(play, 0, true); break;
    case '+':
    case '=': zoom(play, 0.5f); break;
    case '-': zoom(play, 2); break;
    case ':':
    case '/': play->prompting = true; break;
    case 'q': tr_client_close(play->join->client); break;
    default: break;
    }
}

static void run_prompt(tr_play *play) {
    const char *line = tr_string_text(&play->prompt);
    tr_error error = {.message = "that is not UTF-8"};
    json_t *command =
        tr_utf8_valid(line, play->prompt.length) ? tr_prompt_parse(play->join->client, line, &error) : NULL;
    if (command) {
        tr_join_run_command(play->join, command);
    } else {
        tr_screen_log(&play->screen, error.message);
    }
    json_decref(command);
}

static void press_prompt_key(tr_play *play, char key) {
    tr_string *prompt = &play->prompt;
    if (key == '\n' || key == '\r' || key == KEY_ESCAPE) {
        if (key != KEY_ESCAPE && prompt->length) run_prompt(play);
        play->prompting = false;
        tr_string_set(prompt, "");
    } else if ((key == KEY_BACKSPACE || key == KEY_DELETE) && prompt->length) {
        prompt->length = (uint32_t)tr_utf8_valid_length(prompt->data, prompt->length - 1);
        prompt->data[prompt->length] = '\0';
    } else if ((unsigned char)key >= ' ' && key != KEY_DELETE && prompt->length < PROMPT_MAX) {
        tr_string_append(prompt, &key, 1);
    }
}

/* Arrows move, and other special keys do nothing. Returns the place of the sequence's last byte. */
static size_t press_special_key(tr_play *play, const char *bytes, size_t size, size_t at) {
    at += 2;
    while (at + 1 < size && bytes[at] < '@') at++;
    if (!play->prompting && bytes[at] >= 'A' && bytes[at] <= 'D') press_move_key(play, "wsda"[bytes[at] - 'A']);
    return at;
}

void tr_play_take_keys(tr_play *play, const char *bytes, size_t size) {
    for (size_t at = 0; at < size; at++) {
        if (bytes[at] == KEY_ESCAPE && at + 2 < size && (bytes[at + 1] == '[' || bytes[at + 1] == 'O')) {
            at = press_special_key(play, bytes, size, at);
        } else if (play->prompting) {
            press_prompt_key(play, bytes[at]);
        } else {
            press_game_key(play, bytes[at]);
        }
    }
}

static void draw(tr_play *play) {
    tr_client *client = play->join->client;
    tr_string hint = {0}, bottom_line = {0};
    if (play->prompting) {
        const char *typed = tr_string_text(&play->prompt);
        tr_prompt_list(client, typed, &hint);
        tr_string_appendf(&bottom_line, "call: %s_", typed + TR_MAX(play->prompt.length, PROMPT_SHOWN) - PROMPT_SHOWN);
    } else {
        const char *actions = tr_client_input_names(client, "InputActions");
        tr_string_set(&hint, "wasd yubn move  space fire  j jump  +- zoom  : RPC  q quit");
        if (actions) tr_string_appendf(&hint, "  1-9 %s", actions);
        tr_string_set(&bottom_line, tr_string_text(&play->traffic));
    }
    tr_screen_draw(&play->screen, client, tr_string_text(&hint), tr_string_text(&bottom_line));
    tr_string_free(&hint);
    tr_string_free(&bottom_line);
}

uint64_t tr_play_step(tr_play *play, uint64_t now_ns) {
    if (play->move_key && now_ns >= play->move_until_ns) {
        play->move_key = 0;
        set_move(play, tr_vec3_make(0, 0, 0));
    }
    if (now_ns >= play->next_frame_ns) {
        play->next_frame_ns = now_ns + FRAME_MS * TR_NS_PER_MS;
        draw(play);
    }
    return play->next_frame_ns;
}

/* --help and docs/operations/settings.md, both from the table. */
#include "server/host/settings/settings.h"

static const char *placeholder(tr_setting_kind kind) {
    switch (kind) {
    case TR_SETTING_SWITCH: return "";
    case TR_SETTING_NUMBER:
    case TR_SETTING_ID: return " N";
    case TR_SETTING_PATH:
    case TR_SETTING_MODULE: return " PATH";
    case TR_SETTING_ADDRESS:
    case TR_SETTING_ADDRESS_OR_OFF:
    case TR_SETTING_ADDRESSES: return " ADDR:PORT";
    case TR_SETTING_TEXT: return " TEXT";
    default: return " WORD";
    }
}

static void print_entry(FILE *out, const tr_setting *row) {
    fputs("  ", out);
    if (row->flag) fprintf(out, "--%s%s, ", row->flag, placeholder(row->kind));
    fprintf(out, "%s (%s", row->name, tr_setting_bounds(row).text);
    if (*row->fallback) fprintf(out, "; default %s", row->fallback);
    fprintf(out, "%s)\n      %s\n", row->live ? "; live" : "", row->help);
}

void tr_settings_print_help(FILE *out) {
    fputs(
        "Usage: trouped [--config FILE] [FLAG]... [--set SECTION.KEY=VALUE]...\n\n"
        "Runs a game's worlds and replicates them to its players.\n\n"
        "  --config FILE             read settings from an INI file\n"
        "  --set SECTION.KEY=VALUE   give any setting; game.KEY is a property of the game mode\n"
        "  --check                   check the settings, secrets, game and level, and exit\n"
        "  --reference               print the settings as a Markdown page\n"
        "  --help, --version\n\n"
        "Flags win over TROUPE_SECTION_KEY variables, and those over the file. SIGHUP reloads settings marked live.\n",
        out);
    for (int with_flag = 1; with_flag >= 0; with_flag--) {
        fputs(with_flag ? "\nSettings with a flag of their own:\n" : "\nOther settings:\n", out);
        for (const tr_setting *row = tr_setting_table; row < tr_setting_table + tr_setting_count; row++) {
            if ((row->flag != NULL) == with_flag) print_entry(out, row);
        }
    }
}

static void print_row(FILE *out, const tr_setting *row) {
    fprintf(out, "| `%s`", strchr(row->name, '.') + 1);
    if (row->flag) fprintf(out, ", `--%s`", row->flag);
    fprintf(out, " | %s | ", tr_setting_bounds(row).text);
    if (*row->fallback) fprintf(out, "`%s`", row->fallback);
    fprintf(out, " | %s | %s |\n", row->live ? "yes" : "", row->help);
}

void tr_settings_print_reference(FILE *out) {
    fputs("# Settings\n\n"
          "<!-- `make docs/operations/settings.md` writes this page from server/host/settings/settings.c. -->\n\n"
          "Each setting can be given as `--set section.key=value`, as the variable `TROUPE_SECTION_KEY`, or as\n"
          "`key = value` under `[section]` in the file that `--config` names. SIGHUP reloads those marked live.\n"
          "[Operating a server](operating.md) has the rules.\n",
          out);
    for (const tr_setting *row = tr_setting_table; row < tr_setting_table + tr_setting_count; row++) {
        int section = (int)strcspn(row->name, ".");
        if (row == tr_setting_table || strncmp(row->name, row[-1].name, (size_t)section + 1) != 0) {
            fprintf(out, "\n## [%.*s]\n\n| Key and flag | Takes | Default | Live | Meaning |\n|---|---|---|---|---|\n",
                    section, row->name);
        }
        print_row(out, row);
    }
    fputs("\n## [game]\n\n"
          "`mode` names the game mode class. Any other key is a property of that class, and sets it in every world.\n",
          out);
}

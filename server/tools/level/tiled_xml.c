/* Each element becomes an object of its attributes, and joins its parent as it closes. */
#include "server/tools/level/tiled_xml.h"

#include <expat.h>
#include <math.h>

#include "base/json_text.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/utf8.h"
#include "reflect/markup/specifiers.h"

enum { DEPTH_MAX = 256, MEMORY_PER_BYTE = 64 };

static const char NUMBERS[] = "x y width height tilewidth tileheight offsetx offsety rotation id gid firstgid";

typedef struct element {
    json_t *json;
    tr_string text;
} element;

typedef struct converter {
    XML_Parser parser;
    TR_VECTOR(element) open;
    json_t *root;
    const char *refusal;
} converter;

static void refuse(converter *self, const char *cause) {
    self->refusal = cause;
    XML_StopParser(self->parser, XML_FALSE);
}

/* What is no number stays text, for the reader to refuse. */
static json_t *number_or_text(const char *text) {
    double number;
    if (!tr_number_parse(text, &number) || !isfinite(number)) return json_string(text);
    return number == floor(number) && fabs(number) < 0x1p53 ? json_integer((json_int_t)number) : json_real(number);
}

static void start_element(void *user, const char *name, const char **attributes) {
    converter *self = user;
    (void)name;
    json_t *json = json_object();
    for (; *attributes; attributes += 2) {
        const char *key = attributes[0], *value = attributes[1];
        json_object_set_new(json, key, tr_word_among(key, NUMBERS) ? number_or_text(value) : json_string(value));
    }
    tr_vector_push(&self->open, ((element){.json = json}));
    if (self->open.count > DEPTH_MAX) refuse(self, "it is nested over 256 deep");
}

static void take_text(void *user, const char *text, int size) {
    converter *self = user;
    if (self->open.count) tr_string_append(&tr_vector_last(&self->open).text, text, (size_t)size);
}

static void append_to(json_t *parent, const char *key, json_t *item) {
    if (!json_is_array(json_object_get(parent, key))) json_object_set_new(parent, key, json_array());
    json_array_append(json_object_get(parent, key), item);
}

/* Apart by commas or white space. */
static json_t *split_numbers(const char *text) {
    static const char GAPS[] = ", \t\r\n";
    json_t *numbers = json_array();
    for (text += strspn(text, GAPS); *text; text += strspn(text, GAPS)) {
        char word[64];
        size_t length = strcspn(text, GAPS);
        snprintf(word, sizeof word, "%.*s", (int)TR_MIN(length, sizeof word), text);
        json_t *number = number_or_text(word);
        json_array_append_new(numbers, number ? number : json_null());
        text += length;
    }
    return numbers;
}

static json_t *points_of(const json_t *json) {
    json_t *numbers = split_numbers(tr_json_text_at(json, "points")), *points = json_array();
    for (size_t i = 0; i + 1 < json_array_size(numbers); i += 2)
        json_array_append_new(
            points, json_pack("{sOsO}", "x", json_array_get(numbers, i), "y", json_array_get(numbers, i + 1)));
    json_decref(numbers);
    return points;
}

/* Of a <data> or a <chunk>. The oldest encoding, which has no name, is a <tile> for each cell. */
static json_t *cells_of(const element *closed, const char *encoding) {
    if (strcmp(encoding, "csv") == 0) return split_numbers(tr_string_text(&closed->text));
    if (*encoding) return json_string(tr_string_text(&closed->text));
    json_t *cells = json_array(), *tiles = json_object_get(closed->json, "tiles");
    for (size_t i = 0; i < json_array_size(tiles); i++) {
        json_t *gid = json_object_get(json_array_get(tiles, i), "gid");
        json_array_append_new(cells, gid ? json_incref(gid) : json_integer(0));
    }
    return cells;
}

static json_t *value_of(const element *property) {
    const char *type = tr_json_text_at(property->json, "type");
    const char *text = json_object_get(property->json, "value") ? tr_json_text_at(property->json, "value")
                                                                : tr_string_text(&property->text);
    if (strcmp(type, "bool") == 0) return json_boolean(strcmp(text, "true") == 0);
    if (tr_word_among(type, "int float object")) return number_or_text(text);
    bool is_list = strcmp(type, "list") == 0;
    if (!is_list && strcmp(type, "class") != 0) return json_string(text);

    json_t *items = json_object_get(property->json, is_list ? "items" : "properties");
    if (is_list) return items ? json_incref(items) : json_array();
    json_t *members = json_object();
    for (size_t i = 0; i < json_array_size(items); i++) {
        const json_t *member = json_array_get(items, i);
        json_object_set(members, tr_json_text_at(member, "name"), json_object_get(member, "value"));
    }
    return members;
}

static void join(json_t *parent, const char *name, const element *closed) {
    json_t *json = closed->json;
    if (tr_word_among(name, "property item")) {
        json_object_set_new(json, "value", value_of(closed));
        append_to(parent, strcmp(name, "item") == 0 ? "items" : "properties", json);
    } else if (strcmp(name, "properties") == 0) {
        json_object_set(parent, name, json_object_get(json, name));
    } else if (tr_word_among(name, "layer objectgroup imagelayer group")) {
        json_object_set_new(json, "type", json_string(strcmp(name, "layer") == 0 ? "tilelayer" : name));
        append_to(parent, "layers", json);
    } else if (tr_word_among(name, "tileset tile object")) {
        json_object_set(json, "objectgroup", json_array_get(json_object_get(json, "layers"), 0));
        append_to(parent, strcmp(name, "tile") == 0 ? "tiles" : *name == 't' ? "tilesets" : "objects", json);
    } else if (strcmp(name, "chunk") == 0) {
        json_object_set_new(json, "data", cells_of(closed, tr_json_text_at(parent, "encoding")));
        append_to(parent, "chunks", json);
    } else if (strcmp(name, "data") == 0) {
        json_object_set_new(json, "data", cells_of(closed, tr_json_text_at(json, "encoding")));
        json_object_update_missing(parent, json);
    } else if (tr_word_among(name, "polygon polyline")) {
        json_object_set_new(parent, name, points_of(json));
    } else if (tr_word_among(name, "ellipse point capsule")) {
        json_object_set(parent, name, json_true());
    } else if (strcmp(name, "image") == 0) {
        json_object_set(parent, "imagewidth", json_object_get(json, "width"));
        json_object_set(parent, "imageheight", json_object_get(json, "height"));
    } else if (tr_word_among(name, "tileoffset text")) {
        json_object_set(parent, name, json);
    }
}

static json_t *finish_root(const char *name, json_t *json) {
    if (strcmp(name, "map") == 0 && !json_object_get(json, "layers")) json_object_set_new(json, "layers", json_array());
    if (strcmp(name, "template") == 0) {
        json_object_set(json, "object", json_array_get(json_object_get(json, "objects"), 0));
        json_object_set(json, "tileset", json_array_get(json_object_get(json, "tilesets"), 0));
    }
    return json_incref(json);
}

static void end_element(void *user, const char *name) {
    converter *self = user;
    element closed = tr_vector_pop(&self->open);
    if (self->open.count) {
        /* An empty layer of an infinite map has no chunk to show what it is. */
        bool is_infinite = strcmp(tr_json_text_at(self->open.items[0].json, "infinite"), "1") == 0;
        if (is_infinite && strcmp(name, "data") == 0 && !json_object_get(closed.json, "chunks"))
            json_object_set_new(closed.json, "chunks", json_array());
        join(tr_vector_last(&self->open).json, name, &closed);
    } else {
        self->root = finish_root(name, closed.json);
    }
    json_decref(closed.json);
    tr_string_free(&closed.text);
}

/* Entities and default attributes, which make much of little, are declared there. */
static void start_doctype(void *user, const char *name, const char *system, const char *public, int has_declarations) {
    (void)name, (void)system, (void)public;
    if (has_declarations) refuse(user, "its DOCTYPE has declarations, which Tiled never writes");
}

static json_t *parse_xml(tr_blob file, tr_error *error) {
    converter self = {.parser = XML_ParserCreate(NULL)};
    XML_SetUserData(self.parser, &self);
    XML_SetElementHandler(self.parser, start_element, end_element);
    XML_SetCharacterDataHandler(self.parser, take_text);
    XML_SetStartDoctypeDeclHandler(self.parser, start_doctype);
    if (XML_Parse(self.parser, file.data, (int)file.size, XML_TRUE) != XML_STATUS_OK) {
        tr_fail(error, TR_ERR_INVALID, "line %lu: %s", XML_GetCurrentLineNumber(self.parser),
                self.refusal ? self.refusal : XML_ErrorString(XML_GetErrorCode(self.parser)));
        json_decref(self.root);
        self.root = NULL;
    }
    for (uint32_t i = 0; i < self.open.count; i++) {
        json_decref(self.open.items[i].json);
        tr_string_free(&self.open.items[i].text);
    }
    tr_vector_free(&self.open);
    XML_ParserFree(self.parser);
    return self.root;
}

json_t *tr_tiled_parse(tr_source_files *files, tr_blob file, tr_error *error) {
    const char *text = file.data + tr_utf8_mark_size(file.data, file.size);
    if (text[strspn(text, " \t\r\n")] != '<') return tr_source_files_parse(files, file.data, file.size, error);
    return tr_source_files_spend(files, (uint64_t)file.size * MEMORY_PER_BYTE, error) == TR_OK ? parse_xml(file, error)
                                                                                               : NULL;
}

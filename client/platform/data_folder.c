#include "client/platform/data_folder.h"

#include <jansson.h>
#include <stdio.h>
#include <time.h>
#include <troupe/client.h>
#include <troupe/json.h>

#include "base/file.h"
#include "base/sized.h"
#include "base/try.h"

enum { SMALL_FILE_MAX = 1024 * 1024 };

tr_status tr_read_small_file(const char *path, tr_string *content, tr_error *error) {
    char *text;
    size_t size;
    tr_status status = tr_file_read(path, SMALL_FILE_MAX, &text, &size, error);
    if (status == TR_OK) tr_string_set_bytes(content, text, size);
    free(text);
    return status;
}

static void place_file(char path[PATH_MAX], const json_t *elsewhere, const char *data_dir, const char *name) {
    if (json_is_string(elsewhere)) {
        snprintf(path, PATH_MAX, "%s", json_string_value(elsewhere));
    } else {
        snprintf(path, PATH_MAX, "%s/%s", data_dir, name);
    }
}

static tr_status parse_info(const json_t *json, const char *data_dir, tr_server_info *info, tr_error *error) {
    const char *public_address = json_string_value(json_object_get(json, "public"));
    const char *admin_address = json_string_value(json_object_get(json, "admin"));
    const char *protocol_id = json_string_value(json_object_get(json, "protocol_id"));
    if (!public_address) return tr_fail(error, TR_ERR_INVALID, "it has no \"public\" address");

    *info = (tr_server_info){
        .protocol_id = protocol_id ? strtoull(protocol_id, NULL, 16) : 0,
        .timeout_s = (int32_t)json_integer_value(json_object_get(json, "timeout_s")),
    };
    place_file(info->key_path, json_object_get(json, "key_file"), data_dir, "key");
    place_file(info->admin_token_path, json_object_get(json, "admin_token_file"), data_dir, "admin.token");
    TR_TRY(tr_address_parse(public_address, &info->public_address, error));
    return admin_address ? tr_address_parse(admin_address, &info->admin_address, error) : TR_OK;
}

tr_status tr_data_folder_read_info(const char *data_dir, tr_server_info *info, tr_error *error) {
    char path[PATH_MAX];
    place_file(path, NULL, data_dir, "server.json");
    tr_string text = {0};
    tr_status status = tr_read_small_file(path, &text, error);
    if (status == TR_ERR_NOT_FOUND) {
        tr_fail(error, status, "there is no %s; is trouped running with that data folder?", path);
    } else if (!status) {
        json_t *json = tr_json_parse(tr_string_text(&text), text.length, error);
        status = json ? parse_info(json, data_dir, info, error) : TR_ERR_INVALID;
        if (status) tr_fail_within(error, status, "%s", path);
        json_decref(json);
    }
    tr_string_free(&text);
    return status;
}

static tr_status read_key(const char *path, tr_key *key, tr_error *error) {
    tr_string text = {0};
    tr_status status = tr_read_small_file(path, &text, error);
    if (!status) {
        status = tr_key_parse(tr_string_text(&text), text.length, key, error);
        if (status) tr_fail_within(error, status, "%s", path);
    }
    tr_string_free(&text);
    return status;
}

static tr_status mint(const tr_local_token_options *options, uint8_t bytes[TR_TOKEN_SIZE], tr_error *error) {
    tr_server_info info;
    tr_key key;
    uint8_t user_data[TR_USER_DATA_SIZE];
    TR_TRY(tr_data_folder_read_info(options->data_dir, &info, error));
    TR_TRY(read_key(info.key_path, &key, error));
    TR_TRY(tr_user_data_write(user_data, options->name, options->world, NULL, 0, error));

    tr_token_options token = {
        .protocol_id = info.protocol_id,
        .client_id = options->client_id ? options->client_id : tr_token_fresh_client_id(),
        .now_s = (uint64_t)time(NULL),
        .life_s = options->life_s,
        .timeout_s = info.timeout_s,
        .servers = &info.public_address,
        .server_count = 1,
        .user_data = user_data,
    };
    return tr_token_mint(&token, &key, bytes, error);
}

tr_status tr_local_token_mint(const tr_local_token_options *options, tr_string *token, tr_error *error) {
    tr_local_token_options known = TR_LOCAL_TOKEN_OPTIONS_INIT;
    uint8_t bytes[TR_TOKEN_SIZE];
    TR_TRY(tr_sized_read(&known, sizeof known, options, "tr_local_token_options", error));
    if (!known.data_dir) return tr_fail(error, TR_ERR_INVALID, "data_dir is NULL");
    TR_TRY(mint(&known, bytes, error));

    char text[TR_TOKEN_TEXT_SIZE];
    tr_token_to_base64(bytes, text);
    tr_string_set(token, text);
    return TR_OK;
}

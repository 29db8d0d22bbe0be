/* Tiled saves tilesets and templates as XML unless it is told otherwise, even those of a map that is JSON. */
#pragma once

#include "server/tools/level/source_files.h"

/* JSON as it is; or a .tmx, .tsx or .tx file as the JSON that Tiled would export, as far as an import needs it. */
json_t *tr_tiled_parse(tr_source_files *files, tr_blob file, tr_error *error);

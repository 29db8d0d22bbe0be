/* A folder of files whose names are a rising number and an ending, such as 00000007.save. */
#pragma once

#include "base/file.h"
#include "base/memory.h"

typedef TR_VECTOR(uint64_t) tr_file_numbers;

tr_file_name tr_numbered_path(const char *folder, uint64_t number, const char *ending);
/* In one pass, fills each list with the numbers of the files that have its ending, newest first. A folder that is not
 * there has none. It blocks. */
tr_status tr_numbered_files_list(const char *folder, const char *const endings[], tr_file_numbers lists[], size_t count,
                                 tr_error *error);

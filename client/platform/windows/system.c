/* The clock, waiting, and reading a file, on Windows. */
#include <errno.h>
#include <stdio.h>
#include <troupe/client.h>
#include <winsock2.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/utf8.h"
#include "client/platform/driver.h"

enum { WIDE_PATH_MAX = 4096 };

uint64_t tr_client_now_ns(void) {
    LARGE_INTEGER counter, frequency;
    QueryPerformanceCounter(&counter);
    QueryPerformanceFrequency(&frequency);
    uint64_t count = (uint64_t)counter.QuadPart, per_s = (uint64_t)frequency.QuadPart;
    return count / per_s * TR_NS_PER_S + count % per_s * TR_NS_PER_S / per_s;
}

void tr_client_wait(const tr_client *client, uint32_t timeout_ms) {
    uint64_t wait_ns = tr_elapsed(tr_client_now_ns(), tr_client_deadline_ns(client));
    uint64_t wait_ms = TR_MIN(wait_ns / TR_NS_PER_MS + (wait_ns > 0), TR_MIN(timeout_ms, (uint32_t)INT_MAX));
    WSAPOLLFD readable = {.fd = (SOCKET)tr_client_fd(client), .events = POLLRDNORM};
    if (tr_client_fd(client) < 0) {
        Sleep((DWORD)wait_ms);
    } else {
        WSAPoll(&readable, 1, (int)wait_ms);
    }
}

/* A path is UTF-8, as all of Troupe's text is. One that is not came from a narrow `main`, in the system's code page. */
FILE *tr_platform_open_file(const char *path, bool for_writing) {
    wchar_t wide[WIDE_PATH_MAX];
    bool is_utf8 = MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, wide, WIDE_PATH_MAX) > 0;
    FILE *file = is_utf8 ? _wfopen(wide, for_writing ? L"wbN" : L"rbN") : NULL;
    return file ? file : fopen(path, for_writing ? "wbN" : "rbN");
}

tr_status tr_file_read(const char *path, size_t size_max, char **text, size_t *size, tr_error *error) {
    *text = NULL;
    FILE *file = tr_platform_open_file(path, false);
    if (!file) {
        return tr_fail(error, errno == ENOENT ? TR_ERR_NOT_FOUND : TR_ERR_IO, "cannot read %s: %s", path,
                       strerror(errno));
    }
    char *bytes = tr_alloc(size_max + 2, 1);
    size_t length = fread(bytes, 1, size_max + 1, file);
    bool failed = ferror(file);
    fclose(file);
    if (failed || length > size_max) {
        free(bytes);
        if (failed) return tr_fail(error, TR_ERR_IO, "cannot read %s", path);
        return tr_fail(error, TR_ERR_LIMIT, "%s is larger than %zu bytes", path, size_max);
    }
    size_t mark = tr_utf8_mark_size(bytes, length);
    *size = length - mark;
    *text = memmove(bytes, bytes + mark, *size + 1);
    return TR_OK;
}

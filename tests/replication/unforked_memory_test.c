#include "replication/authority/unforked_memory.h"

#include <stdbool.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/unit.h"

static bool is_mapped_in_child(const uint8_t *byte) {
    void *page = (void *)(byte - (uintptr_t)byte % (uintptr_t)getpagesize());
    pid_t child = fork();
    if (child == 0) _exit(mincore(page, 1, &(unsigned char){0}) == 0);
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    return WEXITSTATUS(status);
}

TEST(a_block_keeps_its_bytes_as_it_grows_and_a_child_gets_only_a_small_one) {
    uint8_t *block = NULL;
    size_t size = 0;
    for (size_t grown = TR_UNFORKED_MIN / 4; grown <= 64 * (size_t)TR_UNFORKED_MIN; grown *= 2) {
        block = tr_unforked_grow(block, size, grown);
        for (size_t at = 0; at < size; at++) assert_int_equal(block[at], at % 251);
        for (; size < grown; size++) block[size] = (uint8_t)(size % 251);
        assert_int_equal(is_mapped_in_child(&block[size - 1]), size < TR_UNFORKED_MIN);
    }
    tr_unforked_free(block, size);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_block_keeps_its_bytes_as_it_grows_and_a_child_gets_only_a_small_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

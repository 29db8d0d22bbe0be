#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "server/host/data_folder.h"
#include "tests/support/unit.h"

/* Stops once it holds the lock and has a child, which lives until `lifeline` has no writer. */
static _Noreturn void act_as_a_saving_daemon(const char *folder, const int lifeline[2]) {
    int lock;
    char byte;
    close(lifeline[1]);
    if (tr_data_lock(folder, &lock, NULL) != TR_OK) _exit(1);
    pid_t saver = fork();
    if (saver == 0) _exit(read(lifeline[0], &byte, 1) != 0);
    if (saver > 0) raise(SIGSTOP);
    _exit(1);
}

TEST(the_lock_ends_with_the_daemon_even_if_its_saving_child_lives_on) {
    char folder[] = "/tmp/troupe-data-XXXXXX";
    int lifeline[2], lock, outcome;
    assert_non_null(mkdtemp(folder));
    assert_int_equal(pipe(lifeline), 0);
    pid_t daemon = fork();
    assert_true(daemon >= 0);
    if (daemon == 0) act_as_a_saving_daemon(folder, lifeline);
    assert_int_equal(waitpid(daemon, &outcome, WUNTRACED), daemon);
    assert_true(WIFSTOPPED(outcome));

    tr_status while_it_runs = tr_data_lock(folder, &lock, NULL);
    kill(daemon, SIGKILL);
    waitpid(daemon, NULL, 0);
    tr_status after_its_crash = tr_data_lock(folder, &lock, NULL);

    close(lock);
    close(lifeline[0]);
    close(lifeline[1]);
    unlink(tr_file_in(folder, "lock").text);
    rmdir(folder);
    assert_int_equal(while_it_runs, TR_ERR_STATE);
    assert_int_equal(after_its_crash, TR_OK);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_lock_ends_with_the_daemon_even_if_its_saving_child_lives_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

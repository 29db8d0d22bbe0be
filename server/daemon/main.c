#include "server/daemon/daemon.h"

int main(int argc, char **argv) {
    return tr_daemon_main(argc, argv);
}

#include "server/tools/tools.h"

int main(int argc, char **argv) {
    return tr_tools_main(argc, argv);
}

#include "support/testing.h"

int main(int argc, char** argv) {
    const QCoreApplication application(argc, argv);
    return tenure::test::runRegistered(argc, argv);
}

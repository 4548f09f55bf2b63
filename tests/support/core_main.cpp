#include "support/testing.h"

/// Qt is not built with ThreadSanitizer, which therefore cannot see Qt Test join its own watchdog thread.
extern "C" [[gnu::visibility("default")]] const char*
__tsan_default_suppressions() { // NOLINT(bugprone-reserved-identifier)
    return "race:QWaitCondition::~QWaitCondition";
}

int main(int argc, char** argv) {
    const QCoreApplication application(argc, argv);
    return tenure::test::runRegistered(argc, argv);
}

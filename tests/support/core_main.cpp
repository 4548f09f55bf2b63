#include "support/testing.h"

/// Qt is not instrumented, so ThreadSanitizer cannot see Qt Test join its watchdog. That is the only QThread here: all
/// of Tenure's threads are std::jthread, and stay checked.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" [[gnu::visibility("default")]] const char* __tsan_default_suppressions() {
    return "race:QThread::start";
}

int main(int argc, char** argv) {
    const QCoreApplication application(argc, argv);
    return tenure::test::runRegistered(argc, argv);
}

#include "support/testing.h"

/// Qt is not instrumented, so ThreadSanitizer cannot see Qt Test join its watchdog before it deletes it. Frames
/// within Qt are in a report only where Qt itself made the access, so the tests' own code stays checked.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" [[gnu::visibility("default")]] const char* __tsan_default_suppressions() {
    return "race:QWaitCondition::~QWaitCondition\nrace:QTest::qRun";
}

int main(int argc, char** argv) {
    const QCoreApplication application(argc, argv);
    return tenure::test::runRegistered(argc, argv);
}

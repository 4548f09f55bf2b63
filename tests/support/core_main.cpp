#include "support/testing.h"

int main(int argc, char** argv) {
    const QCoreApplication application(argc, argv);
    std::vector<char*> words(argv, argv + argc);
#ifdef __SANITIZE_THREAD__
    // This leaves out Qt Test's watchdog thread. Qt is not instrumented, so joining that thread would look like a race.
    std::string option = "-nocrashhandler";
    words.push_back(option.data());
#endif
    return tenure::test::runRegistered(static_cast<int>(words.size()), words.data());
}

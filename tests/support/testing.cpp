#include "support/testing.h"

#include <QTemporaryDir>

#include <fstream>
#include <iostream>
#include <map>
#include <sstream>

namespace tenure::test {
namespace {

auto& registry() {
    static std::map<std::string, std::function<std::unique_ptr<QObject>()>> tests;
    return tests;
}

} // namespace

bool registerTest(const char* name, std::unique_ptr<QObject> (*make)()) noexcept {
    return registry().emplace(name, make).second;
}

std::string scratchPath(std::string_view name) {
    static const QTemporaryDir kFolder;
    return kFolder.path().toStdString() + "/" + std::string(name);
}

std::string readFile(const std::string& path) {
    std::ostringstream content;
    content << std::ifstream(path, std::ios::binary).rdbuf();
    return content.str();
}

void saveFile(const std::string& path, std::string_view content) {
    std::ofstream(path, std::ios::binary) << content;
}

int runRegistered(int argc, char** argv) {
    const auto test = argc > 1 ? registry().find(argv[1]) : registry().end();
    if (test == registry().end()) {
        std::cerr << "Name a test class, then give any Qt Test options:\n";
        for (const auto& [name, make] : registry()) std::cerr << "  " << name << '\n';
        return 2;
    }
    qputenv("TENURE_FEED_DIR", scratchPath("feeds").c_str());
    qputenv("XDG_CONFIG_HOME", scratchPath("settings").c_str());
    qunsetenv("TENURE_FEED");
    return QTest::qExec(test->second().get(), argc - 1, argv + 1);
}

} // namespace tenure::test

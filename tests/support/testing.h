#pragma once

#include <tenure/base/result.h>

#include <QTest>

#include <functional>
#include <stdexcept>

namespace tenure::test {

/// Test classes share executables, to spare link time. Each is run by name, in a process of its own.
bool registerTest(const char* name, std::unique_ptr<QObject> (*make)()) noexcept;
template <typename Test> std::unique_ptr<QObject> makeTest() {
    return std::make_unique<Test>();
}
int runRegistered(int argc, char** argv);

/// The value of a result that the test needs to go on.
template <typename T> T need(Result<T> result) {
    if (!result) throw std::runtime_error(result.error().message);
    if constexpr (!std::is_void_v<T>) return std::move(*result);
}
template <typename T> T need(std::optional<T> value) {
    if (!value) throw std::runtime_error("a value is missing");
    return std::move(*value);
}

template <typename T> bool failsWith(const Result<T>& result, ErrorCode code) {
    return !result && result.error().code == code;
}

[[nodiscard]] inline bool contains(std::string_view text, std::string_view part) {
    return text.contains(part);
}

/// A folder that lasts as long as the test process. Feeds and settings go there too.
[[nodiscard]] std::string scratchPath(std::string_view name);
[[nodiscard]] std::string readFile(const std::string& path);
void saveFile(const std::string& path, std::string_view content);

/// Quotes, markup, a formula, a terminal escape, a shortcut marker and invalid UTF-8.
inline constexpr std::string_view kAwkwardName = "=1+1 \"q\" <b>x</b> &y \x1b[31m \xff";

} // namespace tenure::test

#define TENURE_TEST(Class)                                                                                             \
    [[maybe_unused]] const bool k##Class##Registered =                                                                 \
        ::tenure::test::registerTest(#Class, ::tenure::test::makeTest<Class>);

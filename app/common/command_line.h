#pragma once

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <iostream>
#include <optional>

namespace tenure {

inline constexpr const char* kSourceHelp =
    "A process id, ssh://HOST/PID, a recording, a snapshot, a PyTorch snapshot, or a folder of them";

/// Prints the one message that names the cause, and gives the exit status for unusable input.
inline int refuse(std::string_view program, std::string_view message) {
    std::cerr << program << ": " << message << '\n';
    return 2;
}

/// Gives an exit status if the program should stop here: after `--help`, or on a mistake.
inline std::optional<int> parseCommandLine(CLI::App& app, int argc, char** argv) {
    app.set_version_flag("--version", app.get_name() + " " TENURE_VERSION);
    try {
        app.parse(argc, argv);
        return std::nullopt;
    } catch (const CLI::Success& request) {
        return app.exit(request);
    } catch (const CLI::ParseError& error) {
        return refuse(app.get_name(), error.what() + std::string(" (see --help)"));
    }
}

} // namespace tenure

#pragma once

#include <tenure/base/progress.h>

#include <string>
#include <thread>

namespace tenure::cli {

/// Where standard error is a terminal, shows one line for work that takes long, and clears it at the end.
class TerminalProgress : public Progress {
public:
    explicit TerminalProgress(std::string what);

private:
    std::jthread m_painter;
};

} // namespace tenure::cli

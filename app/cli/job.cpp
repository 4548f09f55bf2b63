#include "job.h"

#include "probing.h"

#include <sys/resource.h>

#include <iostream>
#include <thread>

namespace tenure::cli {

HeldSignals::HeldSignals() {
    sigemptyset(&m_held);
    // A pipe or a file size limit then gives an error with a message.
    for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGPIPE, SIGXFSZ})
        sigaddset(&m_held, number);
    pthread_sigmask(SIG_BLOCK, &m_held, &m_former);
}

std::optional<HeldSignals::Signal> HeldSignals::take() const {
    const timespec immediately{};
    siginfo_t info{};
    while (sigtimedwait(&m_held, &info, &immediately) > 0) {
        // A hang-up comes from the kernel to the session's leader alone.
        const bool toGroup = info.si_code == SI_KERNEL && (info.si_signo != SIGHUP || getsid(0) != getpid());
        if (info.si_signo != SIGPIPE && info.si_signo != SIGXFSZ) return Signal{info.si_signo, toGroup};
    }
    return std::nullopt;
}

Result<Job> Job::start(const std::vector<std::string>& command, const HeldSignals& signals) {
    TENURE_TRY(program,
               LaunchedProgram::start(command, {.variables = probeVariables(), .blockedSignals = signals.former()}));
    Job job;
    job.m_program = std::move(program);
    job.m_signals = &signals;
    return job;
}

bool Job::attend() {
    while (const auto signal = m_signals->take()) {
        if (!signal->isFromTerminal) m_program->signal(signal->number);
    }
    const auto now = std::chrono::steady_clock::now();
    if (now >= m_nextLook) {
        m_nextLook = now + std::chrono::milliseconds(500);
        if (const auto pid = findUnprobedProcess()) {
            std::cerr << "tenure: process " + std::to_string(*pid) +
                             " uses PyTorch but cannot be watched, because LD_PRELOAD was replaced on the way to it. "
                             "Add to that variable instead: LD_PRELOAD=yours.so:$LD_PRELOAD\n";
            m_nextLook = decltype(m_nextLook)::max();
        }
    }
    if (!m_endedAt && m_program->hasEnded()) m_endedAt = now;
    return !m_endedAt || now - *m_endedAt < std::chrono::seconds(2);
}

int Job::finish() {
    while (attend() && !m_endedAt) std::this_thread::sleep_for(std::chrono::milliseconds(10));
    const int status = m_program->wait();
    const int number = m_program->fatalSignal();
    m_program.reset();
    if (number != 0) {
        const rlimit noCore{};
        setrlimit(RLIMIT_CORE, &noCore);
        std::signal(number, SIG_DFL);
        sigset_t one{};
        sigemptyset(&one);
        sigaddset(&one, number);
        pthread_sigmask(SIG_UNBLOCK, &one, nullptr);
        raise(number);
    }
    return status;
}

} // namespace tenure::cli

#pragma once

#include <cstdint>

namespace tenure::probe {

/// The few functions of the process's own Python that the probe calls, found at run time so that one binary serves
/// every version. Objects are `void*`.
struct PythonApi {
    /// Null where the process runs no Python.
    [[nodiscard]] static const PythonApi* get() noexcept;

    const char* (*version)();
    int (*isFinalizing)();
    int (*addPendingCall)(int (*)(void*), void*);
    int (*atExit)(void (*)());
    int (*takeGil)();
    void (*releaseGil)(int);
    void* (*threadState)();
    int (*lineAt)(void* code, int byteOffset);
    void* (*run)(const char* text, int start, void* globals, void* locals, void* flags);
    void* (*call)(void* callable);
    void* (*newDict)();
    void* (*item)(void* dict, const char* key);
    int (*setItem)(void* dict, const char* key, void* value);
    void* (*fromPath)(const char* path);
    void (*release)(void* object);
    void (*clearError)();
    void* (*newFunction)(const void* definition, void* self, void* module);
    const char* (*textOf)(void* text);
    void* (*fromNumber)(unsigned long long number);
    unsigned long long (*numberOf)(void* number);
    void* codeType;
    void* textType;
};

} // namespace tenure::probe

#include "python_api.h"

#include <dlfcn.h>

#include <optional>

namespace tenure::probe {

const PythonApi* PythonApi::get() noexcept {
    static const auto kApi = []() -> std::optional<PythonApi> {
        PythonApi api{};
        const auto find = []<typename T>(T& member, const char* name) {
            member = reinterpret_cast<T>(dlsym(RTLD_DEFAULT, name));
            return member != nullptr;
        };
        int (*isInitialized)() = nullptr;
        const bool found =
            find(isInitialized, "Py_IsInitialized") && find(api.version, "Py_GetVersion") &&
            (find(api.isFinalizing, "Py_IsFinalizing") || find(api.isFinalizing, "_Py_IsFinalizing")) &&
            find(api.addPendingCall, "Py_AddPendingCall") && find(api.atExit, "Py_AtExit") &&
            find(api.takeGil, "PyGILState_Ensure") && find(api.releaseGil, "PyGILState_Release") &&
            find(api.threadState, "PyGILState_GetThisThreadState") && find(api.lineAt, "PyCode_Addr2Line") &&
            find(api.run, "PyRun_StringFlags") && find(api.call, "PyObject_CallNoArgs") &&
            find(api.newDict, "PyDict_New") && find(api.item, "PyDict_GetItemString") &&
            find(api.setItem, "PyDict_SetItemString") && find(api.fromPath, "PyUnicode_DecodeFSDefault") &&
            find(api.release, "Py_DecRef") && find(api.clearError, "PyErr_Clear") &&
            find(api.newFunction, "PyCFunction_NewEx") && find(api.textOf, "PyUnicode_AsUTF8") &&
            find(api.fromNumber, "PyLong_FromUnsignedLongLong") && find(api.numberOf, "PyLong_AsUnsignedLongLong") &&
            find(api.codeType, "PyCode_Type") && find(api.textType, "PyUnicode_Type");
        return found && isInitialized() != 0 ? std::optional(api) : std::nullopt;
    }();
    return kApi ? &*kApi : nullptr;
}

} // namespace tenure::probe

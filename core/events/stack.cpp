#include <tenure/events/stack.h>

#include <algorithm>
#include <optional>

namespace tenure {
namespace {

using Code = StackFrame::Code;
using Words = std::initializer_list<std::string_view>;
constexpr auto kNowhere = std::string_view::npos;

bool hasAny(std::string_view text, Words parts) {
    return std::ranges::any_of(parts, [&](auto part) { return text.find(part) != kNowhere; });
}

bool isAny(std::string_view text, Words choices) {
    return std::ranges::find(choices, text) != choices.end();
}

bool isPython(const StackFrame& frame) {
    // A script may have no suffix, as may a header of the C++ library.
    const bool isScript = !frame.line.empty() && !hasAny(frame.file.substr(frame.file.rfind('/') + 1), {".", "??"}) &&
                          !hasAny(frame.file, {"/include/"});
    return frame.file.ends_with(".py") || frame.file.starts_with('<') || isScript;
}

/// The path within PyTorch's package, or nothing. Other packages have folders called torch too.
std::string_view withinTorch(std::string_view file) {
    for (const std::string_view root : {"-packages/torch/", "/pytorch/torch/"}) {
        if (const auto at = file.find(root); at != kNowhere) return file.substr(at + root.size());
    }
    return file.starts_with("torch/") ? file.substr(6) : std::string_view();
}

/// Inductor's folder can be anywhere, but it names each file "c" and 51 letters of a hash in base 32.
bool isGenerated(std::string_view file) {
    const auto name = file.substr(file.rfind('/') + 1);
    const bool isHashed = name.starts_with('c') && name.find_first_not_of("abcdefghijklmnopqrstuvwxyz234567") == 52 &&
                          name.substr(52) == ".py";
    return isHashed || hasAny(file, {"torchinductor", "/torch_compile_cache/", "<eval_with_key>"});
}

Code codeOfPython(std::string_view file) {
    // These only pass a call on, as a decorator or a launcher does.
    const bool passesOn = file.ends_with("/contextlib.py") || file.ends_with("/runpy.py") ||
                          file.starts_with("<frozen ") || hasAny(file, {"/tenure_probe/"});
    if (passesOn || isGenerated(file) || !withinTorch(file).empty() || hasAny(file, {"-packages/torch_npu/"}))
        return Code::Internal;
    const bool standard = hasAny(file, {"/lib/python3", "/lib64/python3", "/Lib/"}) ||
                          (hasAny(file, {"/lib/"}) && hasAny(file, {"/cpython-3", "/Python3"}));
    return standard || hasAny(file, {"/site-packages/", "/dist-packages/"}) ? Code::Library : Code::User;
}

/// "Model::load" from "tenure::Result<int> demo::Model::load(int) const".
std::string_view shortened(std::string_view function) {
    const auto name = function.substr(0, function.find_first_of("(<", function.rfind("namespace)") + 1));
    if (name.empty() || name.find("::") == kNowhere) return name.empty() ? function : name;
    const auto last = name.rfind("::");
    const auto previous = last == 0 ? kNowhere : name.rfind("::", last - 1);
    if (name.substr(0, last).ends_with(')')) return name.substr(last + 2);
    return previous == kNowhere ? name.substr(name.rfind(' ') + 1) : name.substr(previous + 2);
}

std::optional<Category> categoryOfFrame(const StackFrame& frame) {
    const auto inTorch = withinTorch(frame.file);
    const auto function = frame.function;
    if (!isPython(frame)) {
        if (hasAny(function, {"torch::autograd::Engine::"})) return Category::Gradients;
        return std::nullopt;
    }
    if (inTorch.starts_with("optim/") || frame.file.ends_with("optimizer.py")) return Category::Optimizer;
    if (inTorch.starts_with("utils/data/")) return Category::Inputs;
    if (hasAny(function, {"kv_cache"}) || frame.file.ends_with("transformers/cache_utils.py")) return Category::KvCache;
    if (isAny(function, {"backward", "_engine_run_backward"})) return Category::Gradients;
    if (isAny(function, {"forward", "_call_impl"})) return Category::Activations;
    const bool makesModule =
        inTorch.starts_with("nn/") && isAny(function, {"__init__", "_apply", "__deepcopy__", "load_state_dict"});
    if (makesModule || inTorch == "serialization.py" ||
        hasAny(function, {"from_pretrained", "init_weight", "load_weight", "load_model"}))
        return Category::Weights;
    return std::nullopt;
}

} // namespace

std::string StackFrame::text(bool withLine) const {
    std::string result(file.ends_with(".py") ? function : shortened(function));
    const auto name = file.substr(file.rfind('/') + 1);
    if (name.empty() || name == "??") return result;
    result.append(" (").append(name);
    if (withLine && !line.empty()) result.append(":").append(line);
    return result += ')';
}

void appendFrame(std::string& stack, std::string_view function, std::string_view file, std::int64_t line) {
    constexpr std::size_t kLongest = 400;
    const auto append = [&](std::string_view text, char backslash) {
        for (const char letter : text) {
            if (letter == '\\') {
                stack += backslash;
            } else {
                stack += letter == '\t' || letter == '\n' ? ' ' : letter;
            }
        }
    };
    if (!stack.empty()) stack += '\n';
    append(function.empty() ? "??" : function.substr(0, kLongest), '\\');
    stack += '\t';
    append(file.substr(file.size() - std::min(file.size(), kLongest)), '/');
    if (line > 0) stack.append(":").append(std::to_string(line));
}

std::vector<StackFrame> framesOf(std::string_view stack) {
    std::vector<StackFrame> frames;
    bool underTorch = false;
    while (!stack.empty()) {
        const auto line = stack.substr(0, stack.find('\n'));
        stack.remove_prefix(std::min(line.size() + 1, stack.size()));
        const auto tab = line.find('\t');
        if (tab == 0 || tab == kNowhere) continue;
        StackFrame frame{line.substr(0, tab), line.substr(tab + 1)};
        const auto colon = frame.file.find_last_not_of("0123456789");
        if (colon != kNowhere && frame.file[colon] == ':') {
            frame.line = frame.file.substr(colon + 1);
            frame.file = frame.file.substr(0, colon);
        }
        underTorch |= isPython(frame) || frame.function.starts_with("torch::") || frame.function.starts_with("c10::");
        frames.push_back(frame);
    }
    for (auto& frame : frames) {
        if (isPython(frame)) {
            frame.code = codeOfPython(frame.file);
        } else if (underTorch || frame.function.starts_with("std::") || frame.function.starts_with("__libc_") ||
                   frame.file.starts_with("/usr/include/") || frame.function == "_start") {
            frame.code = Code::Internal;
        }
    }
    return frames;
}

std::vector<StackFrame> tellingFramesOf(std::string_view stack) {
    const auto all = framesOf(stack);
    auto frames = all;
    std::erase_if(frames, [](const StackFrame& frame) { return frame.code == Code::Internal; });
    if (!frames.empty() || all.empty()) return frames;

    // On CUDA a backward pass has a thread of its own, so nothing of the program's is above a compiled one.
    if (std::ranges::any_of(all, isGenerated, &StackFrame::file) && categoryOf(stack) == Category::Gradients)
        return {{"compiled graph", "backward pass", {}, Code::Internal}};

    // Any other has only native frames. Its node, such as MulBackward0, says which operation it undoes.
    auto best = std::ranges::find_if(all, [](const StackFrame& frame) {
        return frame.function.starts_with("torch::autograd::") &&
               hasAny(frame.function, {"Backward", "AccumulateGrad", "InputBuffer"});
    });
    if (best == all.end()) best = std::ranges::find_if(all, isPython);
    if (best == all.end())
        best = std::ranges::find_if(
            all, [](const StackFrame& frame) { return frame.function.starts_with("torch::autograd::Engine::"); });
    if (best == all.end())
        best =
            std::ranges::find_if(all, [](const StackFrame& frame) { return frame.function.starts_with("at::_ops::"); });
    auto frame = best != all.end() ? *best : all.front();
    if (!isPython(frame)) frame.file = {};
    if (frame.function.starts_with("torch::autograd::")) {
        const auto name = frame.function.substr(frame.function.starts_with("torch::autograd::generated::") ? 28 : 17);
        frame = {name.substr(0, name.find_first_of(":(<_")), "backward pass", {}, Code::Internal};
    }
    return {frame};
}

std::string siteOf(const std::vector<StackFrame>& frames, bool withLines) {
    if (frames.empty()) return {};
    const auto own = std::ranges::find(frames, Code::User, &StackFrame::code);
    const auto site = frames.front().text(withLines);
    return own == frames.begin() || own == frames.end() ? site : site + " ← " + own->text(withLines);
}

Category categoryOf(std::string_view stack) {
    if (stack == kNoPythonStack) return Category::Gradients;
    for (const auto& frame : framesOf(stack)) {
        if (const auto category = categoryOfFrame(frame)) return *category;
    }
    return Category::Other;
}

} // namespace tenure

#include <tenure/exports/output_file.h>

#include <tenure/base/descriptor.h>

#include <fcntl.h>
#include <sys/stat.h>

#include <cstdio>
#include <format>
#include <random>

namespace tenure {
namespace {

/// Returns the first error number, or zero.
int pour(int descriptor, const std::function<void(const Sink&)>& produce) {
    const std::unique_ptr<FILE, int (*)(FILE*)> file(fdopen(dup(descriptor), "w"), fclose);
    if (!file) return errno;
    int error = 0;
    produce([&](std::string_view bytes) {
        if (error == 0 && fwrite_unlocked(bytes.data(), 1, bytes.size(), file.get()) != bytes.size()) error = errno;
    });
    return error == 0 && fflush(file.get()) != 0 ? errno : error;
}

int replaceWhole(const std::filesystem::path& target, const struct stat* former,
                 const std::function<void(const Sink&)>& produce) {
    if (former != nullptr && access(target.c_str(), W_OK) != 0) return errno;
    const auto folder = target.parent_path();
    const auto draft = folder / std::format(".tenure-{:08x}.tmp", std::random_device()());
    // A file with no name leaves nothing behind if we are killed. Not every file system has them.
    Descriptor file(open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666));
    const bool nameless = static_cast<bool>(file);
    if (!nameless) file = Descriptor(open(draft.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666));
    if (!file) return errno;
    if (former != nullptr) fchmod(file.get(), former->st_mode & ACCESSPERMS);

    int error = 0;
    try {
        error = pour(file.get(), produce);
    } catch (...) {
        unlink(draft.c_str());
        throw;
    }
    const auto self = std::format("/proc/self/fd/{}", file.get());
    if (error == 0 && (fsync(file.get()) != 0 ||
                       (nameless && linkat(AT_FDCWD, self.c_str(), AT_FDCWD, draft.c_str(), AT_SYMLINK_FOLLOW) != 0) ||
                       rename(draft.c_str(), target.c_str()) != 0)) {
        error = errno;
    }
    if (error != 0) unlink(draft.c_str());
    return error;
}

} // namespace

Status writeFile(const std::filesystem::path& path, const std::function<void(const Sink&)>& produce) {
    struct stat former{};
    const bool exists = stat(path.c_str(), &former) == 0;
    int error = 0;
    if (path == "-") {
        error = pour(STDOUT_FILENO, produce);
    } else if (exists && !S_ISREG(former.st_mode)) {
        const Descriptor file(open(path.c_str(), O_WRONLY | O_CLOEXEC));
        error = file ? pour(file.get(), produce) : errno;
    } else {
        std::error_code unresolved;
        const auto target = weakly_canonical(absolute(path, unresolved), unresolved);
        error = unresolved ? unresolved.value() : replaceWhole(target, exists ? &former : nullptr, produce);
    }
    if (error != 0) return failSystem("cannot write " + (path == "-" ? "to standard output" : path.string()), error);
    return {};
}

} // namespace tenure

#include "place.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>

namespace graft::file {
namespace {

namespace fs = std::filesystem;

const char* const root_key = Place::root_option.raw().name;

bool leaves(const fs::path& relative) { return relative.empty() || *relative.begin() == ".."; }

bool may_pass(int cause) {
  return std::ranges::contains(std::array{ENOENT, ENOSPC, EDQUOT, EIO, EINTR, EMFILE, ENFILE, ENOMEM, ESTALE}, cause);
}

}  // namespace

OpenFile::OpenFile(int descriptor, std::string name) : descriptor_(descriptor), name_(std::move(name)) {
  checked(descriptor_, "open");
}

OpenFile& OpenFile::operator=(OpenFile&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(name_, other.name_);
  return *this;
}

OpenFile::~OpenFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

long OpenFile::checked(long result, std::string_view action) const {
  if (result >= 0) return result;
  const int cause = errno;
  const std::string reason = cause == ELOOP ? "it is a link to nothing" : std::generic_category().message(cause);
  throw Error(may_pass(cause) ? GRAFT_RETRY : GRAFT_FATAL, fmt::format("cannot {} {}: {}", action, name_, reason));
}

struct stat OpenFile::status() const {
  struct stat found{};
  checked(::fstat(descriptor_, &found), "read");
  return found;
}

std::string_view OpenFile::read(int64_t start, int64_t most, Arena arena) const {
  const auto room = arena.allocate<char>(std::clamp<int64_t>(status().st_size - start, 0, most));
  size_t size = 0;
  while (size < room.size()) {
    const long more =
        checked(::pread(descriptor_, &room[size], room.size() - size, start + static_cast<int64_t>(size)), "read");
    if (more == 0) break;
    size += more;
  }
  return {room.data(), size};
}

Place::Place(const Settings& settings)
    : root_(fs::absolute(settings.text(root_key)).lexically_normal()), name_(settings.text("file")) {
  const fs::path inner = (root_ / name_).lexically_normal().lexically_relative(root_);
  if (name_.contains('\0') || leaves(inner) || inner == "." || !inner.has_filename()) {
    settings.complain("file", fmt::format("must name a file inside the folder that the worker's {} names.", root_key));
  }
}

// The path from the root, without links.
fs::path Place::resolve() const {
  std::error_code error;
  const fs::path root = fs::canonical(root_, error);
  if (error) throw fatal(fmt::format("cannot use the worker's {}: {}", root_key, error.message()));
  fs::path inner = fs::weakly_canonical((root_ / name_).lexically_normal(), error).lexically_relative(root);
  if (error) throw fatal(fmt::format("cannot open {}: {}", name_, error.message()));
  if (leaves(inner)) throw fatal(fmt::format("{} is behind a link that leaves the worker's {}", name_, root_key));
  return inner;
}

// A step at a time and through no link, so that one which appears after `resolve` cannot lead out.
OpenFile Place::open_folder_of(const fs::path& resolved) const {
  constexpr int flags = O_RDONLY | O_DIRECTORY | O_CLOEXEC;
  const std::string name = "the folder of " + name_;
  OpenFile folder(::open(root_.c_str(), flags), name);
  for (const fs::path& step : resolved.parent_path()) {
    folder = OpenFile(::openat(folder.descriptor(), step.c_str(), flags | O_NOFOLLOW), name);
  }
  return folder;
}

OpenFile Place::open_in(const OpenFile& folder, const fs::path& resolved, int flags) const {
  // Without O_NONBLOCK, a named pipe would hang the task.
  flags |= O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
  OpenFile file(::openat(folder.descriptor(), resolved.filename().c_str(), flags, DEFFILEMODE), name_);
  if (!S_ISREG(file.status().st_mode)) throw fatal(name_ + " is not a regular file");
  return file;
}

std::optional<OpenFile> Place::open_to_read() const {
  const fs::path resolved = resolve();
  std::error_code ignored;
  if (fs::status(root_ / resolved, ignored).type() == fs::file_type::not_found) return std::nullopt;
  return open_in(open_folder_of(resolved), resolved, O_RDONLY);
}

void Place::visit_neighbours(const std::function<void(const std::string&, OpenFile&)>& visit) const {
  const fs::path resolved = resolve();
  std::error_code ignored;
  if (!fs::exists(root_ / resolved.parent_path(), ignored)) return;
  const OpenFile folder = open_folder_of(resolved);
  for (const fs::directory_entry& entry : fs::directory_iterator(root_ / resolved.parent_path())) {
    const fs::path name = entry.path().filename();
    if (name == resolved.filename() || !fs::is_regular_file(entry.symlink_status(ignored))) continue;
    if (::faccessat(folder.descriptor(), name.c_str(), R_OK, AT_EACCESS) != 0) continue;
    OpenFile file = open_in(folder, name, O_RDONLY);
    visit(name, file);
  }
}

OpenFile Place::open_to_append() const {
  const fs::path resolved = resolve();
  const OpenFile folder = open_folder_of(resolved);
  OpenFile file = open_in(folder, resolved, O_RDWR | O_APPEND | O_CREAT);
  if (file.status().st_size == 0) folder.checked(::fsync(folder.descriptor()), "write");
  return file;
}

void translate_to(std::string_view role, const Settings& own, Translation& native) {
  native.set(role, "file", "connector.class");
  for (const Setting& setting : own.all()) {
    native.set(fmt::format("{}.{}", role, view(setting.key)), view(setting.value), view(setting.key));
  }
}

}  // namespace graft::file

#include "core/base/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <system_error>

namespace graft::core {

FileDescriptor::FileDescriptor(std::filesystem::path path, int flags)
    : path_(std::move(path)), descriptor_(::open(path_.c_str(), flags | O_CLOEXEC, S_IRUSR | S_IWUSR)) {
  checked(descriptor_, "open");
}

FileDescriptor::~FileDescriptor() { ::close(descriptor_); }

long FileDescriptor::checked(long result, std::string_view action) const {
  if (result >= 0) return result;
  const int cause = errno;
  throw std::system_error(cause, std::generic_category(), fmt::format("cannot {} {}", action, path_.string()));
}

std::string read_file(const std::filesystem::path& path, size_t most_mebibytes) {
  const FileDescriptor file(path, O_RDONLY);
  std::string content;
  std::array<char, 16384> block{};
  while (const long size = file.checked(::read(file.get(), block.data(), block.size()), "read")) {
    content.append(block.data(), size);
    if (content.size() > most_mebibytes << 20U) {
      throw std::system_error(std::make_error_code(std::errc::file_too_large),
                              fmt::format("{} is over {} MiB", path.string(), most_mebibytes));
    }
  }
  return content;
}

void require_regular_file(const std::filesystem::path& path) {
  std::error_code error;
  if (std::filesystem::is_regular_file(path, error)) return;
  if (error) throw std::system_error(error, "cannot open " + path.string());
  throw std::system_error(std::make_error_code(std::errc::not_supported), path.string() + " is not a regular file");
}

void replace_file(const std::filesystem::path& path, std::string_view content) {
  const std::filesystem::path draft = path.string() + ".draft";
  const FileDescriptor file(draft, O_WRONLY | O_CREAT | O_TRUNC);
  while (!content.empty()) {
    content.remove_prefix(file.checked(::write(file.get(), content.data(), content.size()), "write"));
  }
  file.checked(::fsync(file.get()), "write");
  std::filesystem::rename(draft, path);
  sync_folder(path.parent_path());
}

void sync_folder(const std::filesystem::path& path) {
  const FileDescriptor folder(path, O_RDONLY | O_DIRECTORY);
  folder.checked(::fsync(folder.get()), "write");
}

}  // namespace graft::core

// Whole files. Failures are std::system_error, and name the file.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace graft::core {

// A larger file is refused.
std::string read_file(const std::filesystem::path& path, size_t most_mebibytes = 16);

// Reading a pipe or a device might never end.
void require_regular_file(const std::filesystem::path& path);

// After a crash the file has the old content or the new. Only its owner can read it.
void replace_file(const std::filesystem::path& path, std::string_view content);

// Makes the creation, renaming and removal of its files durable.
void sync_folder(const std::filesystem::path& path);

class FileDescriptor {
 public:
  FileDescriptor(std::filesystem::path path, int flags);
  FileDescriptor(const FileDescriptor&) = delete;
  FileDescriptor& operator=(const FileDescriptor&) = delete;
  ~FileDescriptor();

  int get() const { return descriptor_; }
  // Gives back the result of a system call on this file, unless it is negative.
  long checked(long result, std::string_view action) const;

 private:
  std::filesystem::path path_;
  int descriptor_;
};

}  // namespace graft::core

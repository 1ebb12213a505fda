// The file of a connector, which can be opened only inside the folder that the worker's file names.
#pragma once

#include <sys/stat.h>

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <utility>

#include "graft/options.hpp"
#include "graft/outputs.hpp"

namespace graft::file {

// A failure that may pass, such as a full disk, is thrown as `retry`, and any other as `fatal`.
class OpenFile {
 public:
  // Takes what a call of `open` has just returned.
  OpenFile(int descriptor, std::string name);
  OpenFile(OpenFile&& other) noexcept
      : descriptor_(std::exchange(other.descriptor_, -1)), name_(std::move(other.name_)) {}
  OpenFile& operator=(OpenFile&& other) noexcept;
  ~OpenFile();

  int descriptor() const { return descriptor_; }
  struct stat status() const;
  // Fewer than `most` bytes only at the end of the file.
  std::string_view read(int64_t start, int64_t most, Arena arena) const;
  // Gives back the result of a system call on this file, unless it is negative.
  long checked(long result, std::string_view action) const;

 private:
  int descriptor_;
  std::string name_;
};

class Place {
 public:
  static constexpr Option root_option =
      Option::text("plugins.file.root", "In the worker's file: the folder that holds all files of connectors.")
          .required();
  static constexpr Option file_option = Option::text("file", "The file, inside plugins.file.root.").required();

  explicit Place(const Settings& settings);

  // As it was typed.
  std::string_view name() const { return name_; }
  // Nothing while there is no such file.
  std::optional<OpenFile> open_to_read() const;
  // Shows `visit` each other regular file of its folder that can be read.
  void visit_neighbours(const std::function<void(const std::string& name, OpenFile& file)>& visit) const;
  // Creates the file, but no folder.
  OpenFile open_to_append() const;

 private:
  std::filesystem::path resolve() const;
  OpenFile open_folder_of(const std::filesystem::path& resolved) const;
  OpenFile open_in(const OpenFile& folder, const std::filesystem::path& resolved, int flags) const;

  std::filesystem::path root_;
  std::string name_;
};

// For presets whose keys are those of the native plugin `file`. `role` is sink or source.
void translate_to(std::string_view role, const Settings& own, Translation& native);

}  // namespace graft::file

// A plugin's crash is the worker's. This leaves word of whose thread it was, for the next start.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace graft::core {

// Names this thread after the connector. Threads that it starts inherit the name, a plugin's own too.
void work_for(std::string_view connector);
// Lets a crash be recorded even when this thread has used up its stack.
void guard_stack();

// From now on, a crash writes a file in the folder.
void record_crashes(const std::filesystem::path& folder);

struct Crash {
  std::string thread;
  std::string cause;

  bool is_from(std::string_view connector) const;
};

std::optional<Crash> last_crash(const std::filesystem::path& folder);
void forget_crash(const std::filesystem::path& folder);

}  // namespace graft::core

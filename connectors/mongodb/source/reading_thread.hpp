// Runs a reader one page ahead. The driver's calls cannot be interrupted, and a task has to stop when it is told to.
#pragma once

#include "reader.hpp"

namespace graft::mongodb {

class ReadingThread {
 public:
  explicit ReadingThread(std::unique_ptr<Reader> reader);
  ReadingThread(const ReadingThread&) = delete;
  ReadingThread& operator=(const ReadingThread&) = delete;
  // Leaves a thread that is stuck on a silent server to end by itself.
  ~ReadingThread();

  // Nothing if no page is ready in time. Throws what the reader threw, which is not tried again before the next call.
  std::optional<Page> take(int wait_ms);

 private:
  struct Shared;
  std::shared_ptr<Shared> shared_;
};

}  // namespace graft::mongodb

#include "reading_thread.hpp"

#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

namespace graft::mongodb {

struct ReadingThread::Shared {
  std::mutex mutex;
  std::condition_variable changed;
  bool is_wanted = false;
  bool is_stopping = false;
  bool has_ended = false;
  std::optional<Page> page;
  std::exception_ptr failure;

  bool has_outcome() const { return page || failure; }

  void serve(Reader& reader) {
    std::unique_lock lock(mutex);
    while (true) {
      changed.wait(lock, [&] { return is_stopping || (is_wanted && !has_outcome()); });
      if (is_stopping) return;
      lock.unlock();
      try {
        Page read = reader.next();
        lock.lock();
        page = std::move(read);
      } catch (...) {
        lock.lock();
        failure = std::current_exception();
        is_wanted = false;
      }
      changed.notify_all();
    }
  }
};

ReadingThread::ReadingThread(std::unique_ptr<Reader> reader) : shared_(std::make_shared<Shared>()) {
  std::thread([shared = shared_, reader = std::move(reader)]() mutable {
    shared->serve(*reader);
    reader.reset();
    const std::scoped_lock lock(shared->mutex);
    shared->has_ended = true;
    shared->changed.notify_all();
  }).detach();
}

ReadingThread::~ReadingThread() {
  std::unique_lock lock(shared_->mutex);
  shared_->is_stopping = true;
  shared_->changed.notify_all();
  shared_->changed.wait_for(lock, std::chrono::seconds(1), [&] { return shared_->has_ended; });
}

std::optional<Page> ReadingThread::take(int wait_ms) {
  Shared& shared = *shared_;
  std::unique_lock lock(shared.mutex);
  if (!shared.failure && !std::exchange(shared.is_wanted, true)) shared.changed.notify_all();
  if (!shared.changed.wait_for(lock, std::chrono::milliseconds(wait_ms), [&] { return shared.has_outcome(); }))
    return {};
  if (shared.failure) std::rethrow_exception(std::exchange(shared.failure, nullptr));
  shared.changed.notify_all();
  return std::exchange(shared.page, std::nullopt);
}

}  // namespace graft::mongodb

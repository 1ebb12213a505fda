// What the host offers a plugin: services for one call, and for the life of an instance.
#pragma once

#include <exception>
#include <string_view>

#include "arena.hpp"
#include "error.hpp"

namespace graft {

class Call {
 public:
  explicit Call(graft_call* raw) : raw_(raw) {}

  // For outputs.
  Arena arena() const { return Arena(raw_->arena); }
  bool is_cancelled() const { return raw_->cancelled(raw_) != 0; }
  void reject(size_t index, const Error& error) const { raw_->reject(raw_, index, error.status(), text(error.what())); }
  void complain(std::string_view key, std::string_view message) const {
    raw_->complain(raw_, text(key), text(message));
  }

  // Runs `body(index)` for each input. An input for which it throws bad_record or flaky is rejected alone.
  template <class Body>
  void for_each_input(size_t count, Body&& body) const {
    for (size_t index = 0; index < count; ++index) {
      try {
        body(index);
      } catch (const Error& error) {
        if (error.status() != GRAFT_BAD_RECORD && error.status() != GRAFT_FLAKY) throw;
        reject(index, error);
      }
    }
  }

  // Keeps exceptions from crossing the boundary.
  template <class Body>
  graft_status guarded(Body&& body) const noexcept {
    try {
      body();
      return GRAFT_OK;
    } catch (const Error& error) {
      return fail(error.status(), error.what());
    } catch (const std::exception& error) {
      return fail(GRAFT_FATAL, error.what());
    } catch (...) {
      return fail(GRAFT_FATAL, "the plugin threw something that is not a std::exception");
    }
  }

 private:
  graft_status fail(graft_status status, std::string_view message) const {
    raw_->fail(raw_, text(message));
    return status;
  }

  graft_call* raw_;
};

// May be kept by an instance and used from any thread.
class Host {
 public:
  explicit Host(const graft_host* raw) : raw_(raw) {}

  std::string_view connector() const { return view(raw_->connector); }
  int task_id() const { return raw_->task_id; }
  int task_count() const { return raw_->task_count; }
  uint32_t role() const { return raw_->role; }

  void log(int32_t level, std::string_view message) const { raw_->log(raw_, level, text(message)); }
  void count(std::string_view counter, int64_t amount = 1) const { raw_->count(raw_, text(counter), amount); }
  void notice(std::string_view id, std::string_view message) const { raw_->notice(raw_, text(id), text(message)); }

 private:
  const graft_host* raw_;
};

}  // namespace graft

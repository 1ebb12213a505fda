// Notices a row that one transaction deletes and inserts again.
#pragma once

#include <map>
#include <string>

namespace graft::debezium {

// For one partition. Offsets are kept because records may be decoded twice.
class Comebacks {
 public:
  void note_delete(const std::string& transaction, const std::string& row, int64_t offset) {
    if (transaction != transaction_) *this = {};
    transaction_ = transaction;
    if (deleted_at_.size() < most_rows) {
      deleted_at_.try_emplace(std::hash<std::string>()(row), offset);
    } else {
      overflowed_at_ = std::min(overflowed_at_, offset);
    }
  }

  // After more deletes than can be remembered, any insert may be one.
  bool is_comeback(const std::string& transaction, const std::string& row, int64_t offset) const {
    if (transaction != transaction_) return false;
    const auto found = deleted_at_.find(std::hash<std::string>()(row));
    return (found != deleted_at_.end() ? found->second : overflowed_at_) < offset;
  }

 private:
  static constexpr size_t most_rows = 100'000;

  std::string transaction_;
  std::map<size_t, int64_t> deleted_at_;
  int64_t overflowed_at_ = INT64_MAX;
};

}  // namespace graft::debezium

// What a refusal by Neptune or a TinkerPop server means for the host.
#pragma once

#include "signer.hpp"

namespace graft::neptune {

struct Refusal {
  std::string code;  // Neptune's, Bolt's, or TinkerPop's status as a number
  std::string message;
  bool is_neptunes = false;
};

// Neptune puts JSON with a code of its own where others put their message.
Refusal read_refusal(std::string_view code, std::string_view message);

class Judge {
 public:
  explicit Judge(Signer& signer) : signer_(signer) {}

  struct Verdict {
    Error error;
    bool keeps_connections;  // otherwise the next attempt looks the host up again
  };

  // `records` is how many the request carried. One that carried none cannot have a bad one or be too large.
  Verdict judge(const Refusal& refusal, size_t records);

  void note_write() {
    doubts_ = 0;
    signer_.accepted();
  }

 private:
  Signer& signer_;
  int doubts_ = 0;
};

}  // namespace graft::neptune

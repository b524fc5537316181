// Chooses the read policy: switches for a clear gain, checks that it came, and bounds how often.
#pragma once

#include <deque>
#include <map>

#include "policies/reads/load.hpp"

namespace tierd {

struct ReadInputs {
  const PoolHealth& health;
  const Load& load;
  const std::vector<Mirror>& mirrors;
  const OfferedPolicies& offered;  // only those that may be written now
  Seconds now;
  bool balancing = false;  // so most reads are nobody's in particular
};

struct Switch {
  ReadPolicy to;
  Event event;
};

class ReadChooser {
 public:
  std::optional<Switch> decide(const ReadInputs& inputs);
  // After a time in which someone else chose: the next decision begins from the usual policy.
  void start_over() { starting_ = true; }
  // Why the policy is what it is.
  const std::string& reason() const { return reason_; }

 private:
  struct Candidate {
    ReadPolicy policy;
    double rate = 0;
  };
  struct Trial {
    ReadPolicy from;
    Seconds began = 0;
    bool gain_expected = false;
    Experience before;
    Experience after;
  };
  struct Ban {
    Seconds until = 0;
    Seconds length = 0;
    double readers = 0;  // it holds for a load like this one
  };

  bool note_verdicts(const ReadInputs& inputs);
  std::optional<Switch> check_trial(const ReadInputs& inputs, Trial& trial);
  std::optional<Switch> choose(const ReadInputs& inputs);
  std::vector<Candidate> candidates(const ReadInputs& inputs, const ReadModel& model) const;
  bool has_lasted(const ReadPolicy& policy, double gain, Seconds now);
  bool may_switch(const ReadInputs& inputs, bool urgent);
  Switch make_switch(const ReadInputs& inputs, const ReadPolicy& to, const char* cause, const std::string& why);

  std::string reason_ = "no other policy promises a clear gain";
  std::vector<std::pair<DevId, Health>> sick_;
  bool urgent_ = false;
  bool just_recovered_ = false;
  bool first_ = true;
  bool starting_ = false;
  std::optional<Trial> trial_;
  std::map<std::string, Ban> bans_;
  std::optional<std::pair<ReadPolicy, Seconds>> leader_;
  std::deque<Seconds> switches_;
  Seconds next_look_ = 0;
};

}  // namespace tierd

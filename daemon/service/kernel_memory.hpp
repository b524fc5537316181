// Remembers which kernel a filesystem was last seen under.
#pragma once

#include "service/survey.hpp"

namespace tierd {

struct KernelNews {
  std::optional<Event> alert;  // the first time that the change is seen
  Facts to_remember;
};
KernelNews notice_kernel(const Survey& survey);

// The kernel before the latest change, until `migrate` has dealt with that change.
std::optional<KernelFeatures> earlier_kernel(const Survey& survey);
Facts migrated_to(const KernelFeatures& kernel);

// All that the filesystems on record had when they were last seen. Empty if there are none.
std::optional<std::set<std::string>> features_on_record(const Store& store);

}  // namespace tierd

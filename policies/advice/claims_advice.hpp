// What an owner should know where a claim on SSD space cannot be met.
#pragma once

#include "policies/advice/advice.hpp"
#include "policies/claims/claims.hpp"

namespace tierd {

inline constexpr const char* kSkippedFilesAdvice = "files-skipped";  // which commands replace with the names

std::vector<Advice> advise_on_claims(const Layout& layout, const Claims& claims, const FileWork& files);

}  // namespace tierd

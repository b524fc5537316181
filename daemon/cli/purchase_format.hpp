// Advice on SSD sizes, and on disks that might be added, as people read it.
#pragma once

#include "pool/survey.hpp"

namespace tierd {

std::string format_sizing(const Purchase& purchase, const Survey& survey);
// The survey and the plan are as if the disks had been added.
std::string format_purchase(const Purchase& purchase, const std::vector<NewDisk>& disks, const Survey& survey,
                            const Plan& plan);
// Empty unless the pool is to get its first HDD.
std::string first_hdd_warning(const std::vector<NewDisk>& disks, const Layout& layout);

}  // namespace tierd

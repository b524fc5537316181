#pragma once

#include <functional>

namespace tierd {

// Calls `work` once with each index below `count`, on several cores if the count repays starting threads.
// The calling thread does `meanwhile` before it joins in, or last if it works alone.
// What any call throws is thrown once all the threads have ended.
void for_each_index(size_t count, const std::function<void(size_t)>& work, const std::function<void()>& meanwhile = {});

}  // namespace tierd

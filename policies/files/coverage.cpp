#include "policies/files/coverage.hpp"

namespace tierd {

std::vector<FileExtent> Coverage::add(const FileExtent& part) {
  const Bytes end = part.skipped + part.length;
  auto run = runs_.upper_bound({part.address, part.skipped});
  if (run != runs_.begin() && std::prev(run)->first.first == part.address && std::prev(run)->second >= part.skipped)
    --run;
  std::vector<FileExtent> fresh;
  FileRange merged{part.skipped, end};
  Bytes at = part.skipped;
  const auto take_until = [&](Bytes to) {
    if (to > at) fresh.push_back(part.within({part.offset + at - part.skipped, part.offset + to - part.skipped}));
  };
  for (; run != runs_.end() && run->first <= std::pair(part.address, end); run = runs_.erase(run)) {
    take_until(run->first.second);
    at = std::max(at, run->second);
    merged = {std::min(merged.from, run->first.second), std::max(merged.to, run->second)};
  }
  take_until(end);
  runs_[{part.address, merged.from}] = merged.to;
  return fresh;
}

}  // namespace tierd

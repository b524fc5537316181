#include "policies/files/hot_report.hpp"

#include <array>

namespace tierd {

double HotReport::share_with(Bytes space) const {
  SsdGain less;
  for (const SsdGain& more : gains) {
    if (space < more.size)
      return less.share + (more.share - less.share) * real(space - less.size) / real(more.size - less.size);
    less = more;
  }
  return less.share;
}

HotReport report_heat(const HeatTable& table, double other_reads, const std::function<Bytes(const Region&)>& size_of) {
  HotReport report;
  std::vector<HotFile> regions;
  double again = 0;
  for (const auto& [region, heat] : table.regions()) {
    const Bytes size = heat.rereads > 0 ? size_of(region) : 0;
    (size > 0 ? again : report.reads_made_once) += heat.reads;
    if (size == 0) continue;
    regions.push_back({region.file, heat.reads, heat.seeks, size});
    if (report.files.empty() || report.files.back().id != region.file) report.files.push_back({region.file});
    report.files.back().reads += heat.reads;
    report.files.back().seeks += heat.seeks;
    report.files.back().hot_bytes += size;
  }
  std::ranges::stable_sort(report.files, std::greater{}, &HotFile::seeks);

  std::ranges::sort(regions, std::greater{},
                    [](const HotFile& region) { return region.reads / real(region.hot_bytes); });
  constexpr std::array kMilestones{0.25, 0.5, 0.75, 0.9, 0.999999};
  HotFile taken;
  for (const HotFile& region : regions) {
    const double before = taken.reads / again;
    taken.reads += region.reads;
    taken.hot_bytes += region.hot_bytes;
    if (std::ranges::any_of(kMilestones, [&](double share) { return before < share && taken.reads / again >= share; }))
      report.gains.push_back({taken.hot_bytes, taken.reads / (again + report.reads_made_once + other_reads)});
  }
  return report;
}

}  // namespace tierd

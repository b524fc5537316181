#include "cli/bars.hpp"

#include <algorithm>
#include <cmath>

#include "policies/core/names.hpp"

namespace tierd {
namespace {

struct Use {
  Bytes SsdSpace::*bytes;
  char letter;
  const char* word;
};
constexpr std::array<Use, 8> kUses{{{&SsdSpace::metadata, 'M', "metadata"},
                                    {&SsdSpace::fast_data, 'F', "fast"},
                                    {&SsdSpace::small_data, 'S', "small"},
                                    {&SsdSpace::hot_data, 'H', "hot"},
                                    {&SsdSpace::write_room, 'W', "writes"},
                                    {&SsdSpace::other_data, 'O', "other data"},
                                    {&SsdSpace::metadata_reserved, 'm', "nothing yet, but kept for metadata"},
                                    {&SsdSpace::free, '.', "nothing"}}};

}  // namespace

std::string share_bar(double share) {
  constexpr size_t kWidth = 25;
  const auto filled = static_cast<size_t>(std::lround(std::clamp(share, 0.0, 1.0) * kWidth));
  return "[" + std::string(filled, '#') + std::string(kWidth - filled, '.') + "]";
}

std::string space_bar(const SsdSpace& space) {
  constexpr size_t kWidth = 70;
  Bytes left = 0;
  size_t letters = kWidth;
  for (const Use& use : kUses) {
    left += space.*use.bytes;
    letters -= space.*use.bytes > 0 ? 1 : 0;
  }
  std::string bar;
  for (const Use& use : kUses) {
    if (space.*use.bytes == 0) continue;
    const auto more = static_cast<size_t>(std::lround(real(letters) * real(space.*use.bytes) / real(left)));
    bar.append(1 + more, use.letter);
    letters -= more;
    left -= space.*use.bytes;
  }
  return "[" + bar + "]";
}

std::string space_legend(const std::vector<SsdSpace>& spaces) {
  std::vector<std::string> words;
  for (const Use& use : kUses) {
    if (std::ranges::any_of(spaces, [&](const SsdSpace& space) { return space.*use.bytes > 0; }))
      words.push_back(std::string(1, use.letter) + "=" + use.word);
  }
  return join(words, ", ");
}

}  // namespace tierd

#include "policies/steps/step.hpp"

namespace tierd {

const StepCommon& common(const Step& step) {
  return std::visit([](const StepCommon& part) -> const StepCommon& { return part; }, step);
}

StepTraits traits(const Step& step) {
  return std::visit([](const auto& kind) { return kind.traits(); }, step);
}

bool lowers_free_space(const Step& step) { return !common(step).fences.empty() || traits(step).builds_reserve; }

std::string explain(Motive motive) {
  constexpr std::array texts{"metadata belongs on the fast devices",
                             "the SSDs' space is not for this data",
                             "it lies on a device that is being drained, or whose role forbids it",
                             "shrinking the other devices alone cannot place the chunk",
                             "free space stays visible while chunks move",
                             "it fills free space that would attract what is moved next",
                             "small data belongs on the SSDs",
                             "chosen files belong on the SSDs",
                             "these files keep the HDDs seeking",
                             "these files have cooled, or hotter ones need their room",
                             "they are to leave the SSDs",
                             "the space is unused, or the pool is nearly full",
                             "new data is to land on the SSDs",
                             "its room is needed for newer data",
                             "its gaps would take new data before the SSDs do"};
  return texts.at(static_cast<size_t>(motive));
}

}  // namespace tierd

#include "service/kernel_memory.hpp"

#include "base/text.hpp"

namespace tierd {
namespace {

constexpr const char* kCurrent = "kernel";
constexpr const char* kEarlier = "kernel-before";

std::string stored_form(const KernelFeatures& kernel) { return kernel.release + " " + join(kernel.features, " "); }

std::optional<KernelFeatures> remembered(const Facts& facts, const std::string& key) {
  const auto fields = words(fact(facts, key));
  if (fields.empty()) return std::nullopt;
  return KernelFeatures{fields.front(), {fields.begin() + 1, fields.end()}};
}

}  // namespace

KernelNews notice_kernel(const Survey& survey) {
  const auto last = remembered(survey.facts, kCurrent);
  if (last == survey.kernel) return {};
  if (!last) return {.to_remember = migrated_to(survey.kernel)};
  return {kernel_change(*last, survey.kernel),
          {{kCurrent, stored_form(survey.kernel)}, {kEarlier, stored_form(*last)}}};
}

std::optional<KernelFeatures> earlier_kernel(const Survey& survey) {
  auto last = remembered(survey.facts, kCurrent);
  return last && last != survey.kernel ? last : remembered(survey.facts, kEarlier);
}

Facts migrated_to(const KernelFeatures& kernel) { return {{kCurrent, stored_form(kernel)}, {kEarlier, ""}}; }

std::optional<std::set<std::string>> features_on_record(const Store& store) {
  const Facts kernels = store.in_every_scope(kCurrent);
  if (kernels.empty()) return std::nullopt;
  std::set<std::string> features;
  for (const auto& entry : kernels)
    features.merge(remembered(kernels, entry.first).value_or(KernelFeatures{}).features);
  return features;
}

}  // namespace tierd

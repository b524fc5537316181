// libFuzzer's way into every parser of tierd's own. The first byte chooses one.
#include <algorithm>
#include <functional>

#include "base/error.hpp"
#include "base/quantities.hpp"
#include "base/text.hpp"
#include "btrfs/disk_stats.hpp"
#include "btrfs/patched.hpp"
#include "config/config.hpp"
#include "config/window.hpp"
#include "host/kernel_image.hpp"
#include "host/snapper.hpp"
#include "store/pool_memory.hpp"
#include "store/undo_record.hpp"

namespace tierd {
namespace {

void require(bool holds) {
  if (!holds) abort();
}

void parse(char choice, const std::string& text) {
  static const std::vector<std::function<void(const std::string&)>> parsers{
      [](const std::string& yaml) { to_yaml(parse_config(yaml, "fuzz")); },
      [](const std::string& size) { parse_size(size); },
      [](const std::string& time) { require(parse_duration(time) >= 0); },
      parse_percentage,
      parse_window,
      parse_offered_policies,
      parse_read_stats,
      parse_block_stat,
      [](const std::string& config) { parse_snapper_config(config); },
      [](const std::string& record) { UndoRecord::parse(record).text(); },
      [](const std::string& image) { built_in_symbol_names(unpack_kernel_code(image).value_or(image)); },
      [](const std::string& label) { require(printable(label).find('\n') == std::string::npos); },
      [](const std::string& row) {
        to_rows(memory_from({{row.substr(0, row.find('=')), row.substr(row.find('=') + 1)}}));
      }};
  parsers[static_cast<unsigned char>(choice - 'a') % parsers.size()](text);
}

}  // namespace
}  // namespace tierd

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, size_t size) {
  try {
    if (size > 0) tierd::parse(bytes[0], {bytes + 1, size - 1});
  } catch (const tierd::Error&) {
    // A refusal with its reason is the right answer to bad input.
  }
  return 0;
}

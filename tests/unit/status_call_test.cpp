#include "shortcut/status_call.hpp"

#include <gtest/gtest.h>

#include <vector>

namespace tierd {
namespace {

using Words = std::vector<const char*>;

TEST(StatusCall, TakesTheDefaultsWhenBare) {
  const StatusCall call = recognise_status_call(Words{"status"}).value_or(StatusCall{.json = true});
  EXPECT_STREQ(call.config_file, "");
  EXPECT_STREQ(call.runtime_dir, "/run/tierd");
  EXPECT_STREQ(call.filesystem, "");
  EXPECT_FALSE(call.json);
}

TEST(StatusCall, TakesOptionsOnEitherSideOfTheCommand) {
  const Words words{"--config",      "status", "status",      "--json", "LABEL=my pool",
                    "--runtime-dir", "/r",     "--state-dir", "/s"};
  const StatusCall call = recognise_status_call(words).value_or(StatusCall{});
  EXPECT_STREQ(call.config_file, "status");
  EXPECT_STREQ(call.runtime_dir, "/r");
  EXPECT_STREQ(call.filesystem, "LABEL=my pool");
  EXPECT_TRUE(call.json);
}

TEST(StatusCall, LeavesAllElseToTheRealParser) {
  const std::vector<Words> others{{},
                                  {"plan", "/pool"},
                                  {"--config", "status"},
                                  {"--json", "status"},
                                  {"/pool", "status"},
                                  {"status", "status"},
                                  {"status", "apply"},
                                  {"status", "--watch"},
                                  {"status", "--help"},
                                  {"status", ""},
                                  {"status", "relative/path"},
                                  {"status", "/one", "/two"},
                                  {"status", "--config"},
                                  {"status", "--config", ""},
                                  {"status", "--config", "--json"},
                                  {"status", "--config=/file"},
                                  {"--config", "/one", "status", "--config", "/two"},
                                  {"status", "LABEL=a\",\"json\":true"},
                                  {"status", "/back\\slash"},
                                  {"status", "/new\nline"}};
  for (const Words& words : others) EXPECT_FALSE(recognise_status_call(words)) << testing::PrintToString(words);
}

}  // namespace
}  // namespace tierd

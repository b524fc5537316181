#include "shortcut/plain_call.hpp"

#include <gtest/gtest.h>

#include <vector>

namespace tierd {
namespace {

using Words = std::vector<const char*>;

std::optional<PlainCall> recognise(Words words, std::string_view command = "status") {
  words.insert(words.begin(), "tierd");
  return recognise_plain_call(command, words);
}

TEST(PlainCall, TakesTheDefaultsWhenBare) {
  const PlainCall call = recognise(Words{"status"}).value_or(PlainCall{.json = true});
  EXPECT_STREQ(call.config_file, "");
  EXPECT_STREQ(call.state_dir, "/var/lib/tierd");
  EXPECT_STREQ(call.runtime_dir, "/run/tierd");
  EXPECT_STREQ(call.filesystem, "");
  EXPECT_FALSE(call.json);
}

TEST(PlainCall, TakesOptionsOnEitherSideOfTheCommand) {
  const Words words{"--config",      "status", "status",      "--json", "LABEL=my pool",
                    "--runtime-dir", "/r",     "--state-dir", "/s"};
  const PlainCall call = recognise(words).value_or(PlainCall{});
  EXPECT_STREQ(call.config_file, "status");
  EXPECT_STREQ(call.state_dir, "/s");
  EXPECT_STREQ(call.runtime_dir, "/r");
  EXPECT_STREQ(call.filesystem, "LABEL=my pool");
  EXPECT_TRUE(call.json);
}

TEST(PlainCall, KnowsOnlyTheCommandThatWasAskedFor) {
  EXPECT_TRUE(recognise({"plan", "/pool", "--json"}, "plan"));
  EXPECT_FALSE(recognise({"status", "/pool"}, "plan"));
  EXPECT_FALSE(recognise({"plan", "/pool", "--add", "ssd:500G"}, "plan"));
  EXPECT_FALSE(recognise_plain_call("plan", Words{"plan"}));
  EXPECT_FALSE(recognise_plain_call("plan", Words{}));
}

TEST(PlainCall, LeavesAllElseToTheRealParser) {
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
  for (const Words& words : others) EXPECT_FALSE(recognise(words)) << testing::PrintToString(words);
}

}  // namespace
}  // namespace tierd

#include "config/config.hpp"

#include <gmock/gmock.h>

#include "base/error.hpp"
#include "base/quantities.hpp"
#include "base/text.hpp"

namespace tierd {
namespace {

using testing::HasSubstr;

std::string effective(const std::string& text) { return to_yaml(parse_config(text, "t.yaml")); }

std::string complaint(const std::string& text) {
  try {
    return "accepted: " + effective(text);
  } catch (const UsageError& error) {
    return error.what();
  }
}

TEST(Config, EntriesInheritTheDefaultsKeyByKey) {
  const Config config = parse_config(
      "filesystems:\n- match: /a\n  mover: {duty_cycle: 10%}\ndefaults: {mover: {start_delay: 1h30m}}\n", "t.yaml");
  EXPECT_EQ(config.filesystems.at(0).mover.start_delay, 90 * kMinute);
  EXPECT_EQ(config.filesystems.at(0).mover.duty_cycle, 0.1);
}

TEST(Config, TheEffectiveSettingsReadBackUnchanged) {
  const std::string once = effective(
      "filesystems:\n- match: 'LABEL=é: #x'\n  read_policy: devid:2\n  devices: {1: none, /dev/a b: {class: ssd}}\n");
  EXPECT_EQ(effective(once), once);
}

TEST(Config, InputAsPeopleTypeItGivesTheCleanResult) {
  EXPECT_EQ(effective("\xef\xbb\xbfinterval: 90 S\r\nfilesystems:\r\n- match: /srv/my pöol/\r\n  placement: OFF\r\n"
                      "  read_policy: off\r\n  devices: {\"3\": Prefer-Metadata}\r\n  mover: {min_free: 10 GiB}\r\n"),
            effective("interval: 1m30s\nfilesystems:\n- match: /srv/my pöol\n  placement: 'off'\n"
                      "  read_policy: 'off'\n  devices: {3: prefer-metadata}\n  mover: {min_free: 10G}\n"));
}

TEST(Config, AnEmptyDataKeyCountsAndABudgetHasManySpellings) {
  const auto data = [](const std::string& text) {
    return parse_config("defaults: {" + text + "}", "t.yaml").defaults.data;
  };
  EXPECT_EQ(data("metadata_room: Auto"), std::nullopt);
  EXPECT_EQ(data("data: "), DataSettings{});
  EXPECT_EQ(data("data: {budget: AUTO}"), DataSettings{});
  EXPECT_EQ(data("data: {budget: 0 %}"), data("data: {budget: 0}"));
  EXPECT_EQ(data("data: {budget: 50 %, small: yes}"), (DataSettings{{.share = 0.5}, true}));
  const std::string once =
      effective("defaults: {data: {budget: 1.5 TB}}\nfilesystems: [{match: /a, data: {small: true}}]");
  EXPECT_EQ(effective(once), once);
}

TEST(Config, EachFaultIsNamedWithItsLine) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"\nintervall: 1s", "t.yaml:2: unknown key 'intervall'; did you mean 'interval'?"},
      {"interval: 1s\ninterval: 2s", "t.yaml:2: duplicate key"},
      {"interval: 5", "t.yaml:1: interval: '5' is not a time"},
      {"defaults:\n  placement: of", "t.yaml:2: placement: 'of' is not valid; did you mean 'off'?"},
      {"defaults:\n  read_policy: round-robin:0", "t.yaml:2: read_policy"},
      {"defaults: {mover: {duty_cycle: 0%}}", "from 1% to 100%"},
      {"filesystems:\n- placement: off", "t.yaml:2: filesystems: each entry needs `match`"},
      {"defaults:\n  data: {budget: 120%}", "t.yaml:2: budget: '120%' is not auto, a size"},
      {"defaults: {metadata_room: 20}", "is not a size"},
      {"filesystems: [match: pool]", "not an absolute path"},
      {"filesystems: [match: /a, match: /a/]", "already listed"},
      {"defaults: {devices: {1: none, 01: none}}", "listed twice"},
      {"defaults:\n\tplacement: off", "tabs"},
      {"interval:\u00a01s\ndefaults: {}", "no-break space"},
      {"interval: 1s\rdefaults: {}\r", "bare CR"},
      {"a: " + std::string(40, '[') + std::string(40, ']'), "32 levels"},
      {std::string(MiB + 1, '#'), "1 MiB"}};
  for (const auto& [text, expected] : cases) EXPECT_THAT(complaint(text), HasSubstr(expected));
}

TEST(Config, AnAliasExplosionIsRefused) {
  std::string text = "a0: &a0 [x, x]\n";
  for (int level = 1; level < 60; ++level) {
    const std::string own = "a" + std::to_string(level);
    const std::string below = "*a" + std::to_string(level - 1);
    text.append(own).append(": &").append(own).append(" [").append(below).append(", ").append(below).append("]\n");
  }
  EXPECT_THAT(complaint(text), HasSubstr("aliases"));
}

TEST(Quantities, SizesAreBinaryUnlessSpeltAsDecimal) {
  EXPECT_EQ(parse_size("1.5g"), 1536 * MiB);
  EXPECT_EQ(parse_size("500 GB"), 500'000'000'000U);
  for (const char* bad : {"", "10", "-1G", "1G 1M", "9999999P", "ten"})
    EXPECT_THROW(parse_size(bad), UsageError) << bad;
}

TEST(Text, ControlCharactersAndBrokenUtf8AreEscaped) {
  EXPECT_EQ(printable("é\n\x1b\xff"), "é\\x0a\\x1b\\xff");
  EXPECT_EQ(shell_quoted("/a b'c"), "'/a b'\\''c'");
}

}  // namespace
}  // namespace tierd

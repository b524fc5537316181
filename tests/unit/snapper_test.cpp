#include "host/snapper.hpp"

#include <gtest/gtest.h>

namespace tierd {
namespace {

Bytes limit_in(const std::string& text) {
  const PruningLimits limits = parse_snapper_config(text).limits;
  return std::max(limits.free, static_cast<Bytes>(limits.free_share * real(100 * GiB)));
}

TEST(Snapper, PrunesByFreeSpaceOnlyWhereALimitIsARange) {
  EXPECT_EQ(limit_in("FREE_LIMIT=\"0.5\"\nNUMBER_LIMIT=\"50\"\n"), 0U);
  EXPECT_EQ(limit_in("FREE_LIMIT=\"0.5\"\nNUMBER_LIMIT=\"5-5\"\n# NUMBER_LIMIT=\"2-10\"\n"), 0U);
  EXPECT_EQ(limit_in("FREE_LIMIT=\"0.5\"\nTIMELINE_LIMIT_DAILY=\"2-10\"\n"), 50 * GiB);
}

TEST(Snapper, ReadsAShareASizeOrNothing) {
  const std::string range = "NUMBER_LIMIT=2-10\r\n";
  EXPECT_EQ(limit_in(range + "FREE_LIMIT='30 GiB' # of the pool"), 30 * GiB);
  EXPECT_EQ(limit_in(range + "FREE_LIMIT=0"), 0U);
  for (const char* unusable : {"", "FREE_LIMIT=\"\"", "FREE_LIMIT=lots", "FREE_LIMIT=-1", "FREE_LIMIT=nan"})
    EXPECT_EQ(limit_in(range + unusable), 20 * GiB) << unusable;
  EXPECT_EQ(parse_snapper_config("SUBVOLUME=\"/srv/my pool\"").subvolume, "/srv/my pool");
}

}  // namespace
}  // namespace tierd

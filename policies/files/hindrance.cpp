#include "policies/files/hindrance.hpp"

namespace tierd {

std::string explain(Hindrance hindrance) {
  constexpr std::array texts{"",
                             "it is a read-only snapshot, or lies in one",
                             "it is immutable or append-only",
                             "it is protected by fs-verity",
                             "it is a swapfile",
                             "`data.slow` lists it",
                             "it shares its data with a snapshot or another file",
                             "it shares its data with a file that is not to move, and would take that space twice",
                             "it is compressed, and nothing would compress it again when it is demoted",
                             "it has preallocated space past its end, which would keep the old copy",
                             "it has checksums, and the pool is mounted so that a copy would have none",
                             "a copy would count against its quota limit",
                             "its snapshots would keep the old copy, and come too near snapper's SPACE_LIMIT",
                             "it has no checksums and its mirrors differ, so a copy might keep the damaged one",
                             "a program such as Samba or the NFS server holds a lease on it",
                             "it keeps changing",
                             "it cannot be read"};
  static_assert(texts.size() == names_of(Hindrance{}).size());
  return texts.at(static_cast<size_t>(hindrance));
}

std::string remedy_for(Hindrance refusal) {
  switch (refusal) {
    case Hindrance::reflinked:
      return "Name its reflinks too, so that they move together.";
    case Hindrance::compressed:
      return "Mount the pool with `compress`, or give the file the attribute with `chattr +c`.";
    case Hindrance::preallocated:
      return "It moves once it has grown into that space.";
    case Hindrance::checksums:
      return "Mount the pool without `nodatasum` and `nodatacow`.";
    case Hindrance::quota:
      return "Raise the limit. Compressed or shared data moves only where there is none.";
    case Hindrance::snapper:
      return "Raise SPACE_LIMIT in snapper's config, or wait until older snapshots have gone.";
    case Hindrance::mirrors_differ:
      return "A scrub cannot tell which mirror is right. Check the file, and restore it from a backup if need be.";
    default:
      return "";
  }
}

}  // namespace tierd

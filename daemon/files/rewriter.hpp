// One step of moving files: it chooses the pieces to copy, and leaves no old extent half replaced. The kernel frees an
// extent only once nothing refers to any part of it. So what is not to move of one is renewed: copied without steering.
#pragma once

#include <deque>
#include <list>

#include "files/copier.hpp"
#include "files/mirror_check.hpp"

namespace tierd {

class Rewriter {
 public:
  struct Surroundings {
    const PoolFacts& facts;
    Inspector& inspector;
    Destination& destination;
    Copier& copier;
    const std::function<bool()>& stopping;
  };
  Rewriter(const Surroundings& surroundings, bool promotes)
      : at_(surroundings), layout_(*at_.facts.layout), promotes_(promotes), mirrors_(at_.facts) {}

  // Works from the front, and leaves in each file that it touched what its extents now say.
  StepOutcome run(std::vector<PendingFile>& files);

 private:
  bool is_over();
  void work_on(Visit& visit);
  Parts list_parts(Visit& visit, InspectedFile& subject);
  bool mirrors_agree(InspectedFile& subject, const Parts& parts, bool may_stop);
  void queue_piece(Visit& visit, const InspectedFile& subject, Parts& parts, bool moves);
  void renew_pinned_neighbours(Visit& visit, InspectedFile& subject, const Parts& parts);
  void renew_rest_of(const Part& replaced, Coverage& renewed);
  void renew(InspectedFile& subject, Parts parts);
  void judge(Visit& visit);

  Surroundings at_;
  const Layout& layout_;
  const bool promotes_;
  MirrorCheck mirrors_;
  std::list<Visit> visits_;
  std::list<PendingFile> renewed_files_;
  std::list<Visit> renewals_;
  Coverage listed_;          // of reflinked extents
  std::set<Bytes> charged_;  // addresses of the extents that count against a quota twice for now
  Bytes charged_to_quotas_ = 0;
  Bytes queued_ = 0;
  std::set<FileId> moved_files_;  // each hot part of a file has a visit of its own
  StepOutcome outcome_;
  bool progressed_ = false;
};

}  // namespace tierd

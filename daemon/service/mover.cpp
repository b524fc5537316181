#include "service/mover.hpp"

#include <sys/prctl.h>

#include <array>
#include <iostream>
#include <thread>

#include "base/files.hpp"
#include "base/text.hpp"
#include "kernel/btrfs.hpp"

namespace tierd {
namespace {

constexpr std::string_view kReady = "ready\n";

std::vector<std::string> own_command(const Paths& paths, const char* command, const std::string& argument) {
  return {own_executable(), "--state-dir", paths.state_dir, "--runtime-dir", paths.runtime_dir, command, argument};
}

std::string balance(const std::string& uuid, Bytes start, Kind kind) {
  try {
    Btrfs(mounted_filesystem(uuid)).balance_chunk(start, kind);
    return "done";
  } catch (const Busy&) {
    return "busy";
  } catch (const std::exception& error) {
    return printable(error.what());
  }
}

// exec kills the other threads and waits for them, which is what cancels the balance.
void become_restore(const Paths& paths, const std::string& uuid) {
  auto command = own_command(paths, "restore", "UUID=" + uuid);
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  execv(arguments.front(), arguments.data());
}

}  // namespace

Mover::Mover(const Paths& paths, const std::string& uuid) : child_(own_command(paths, "mover", uuid)) {
  while (child_.output() != kReady) {
    if (!child_.read_for(1)) throw Error("the mover process ended before it began");
  }
}

void Mover::start(const Chunk& chunk) { child_.send(std::to_string(chunk.start) + " " + name(chunk.kind) + "\n"); }

std::optional<Mover::Result> Mover::wait_for(Seconds timeout) {
  const bool alive = child_.read_for(timeout);
  const std::string answer = child_.output().substr(kReady.size());
  if (!answer.ends_with('\n')) return alive ? std::nullopt : std::optional(Result{.died = true});
  if (answer == "done\n" || answer == "busy\n") return Result{.busy = answer == "busy\n"};
  return Result{.failure = trimmed(answer)};
}

int serve_as_mover(const Paths& paths, const std::string& uuid) {
  prctl(PR_SET_NAME, "tierd");
  write_all(STDOUT_FILENO, kReady);
  Bytes start = 0;
  for (std::string word; std::cin >> start >> word;) {
    const auto kind = from_name<Kind>(word);
    if (kind) std::thread([=] { write_all(STDOUT_FILENO, balance(uuid, start, *kind) + "\n"); }).detach();
  }
  // A living parent ends this process with a signal, never by closing the pipe.
  become_restore(paths, uuid);
  fail_with_errno("cannot run `tierd restore`");
}

}  // namespace tierd

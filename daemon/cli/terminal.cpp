#include "cli/terminal.hpp"

#include <unistd.h>

#include <csignal>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace tierd {
namespace {
volatile std::sig_atomic_t stop_signal = 0;
}

void print(const std::string& text) { write_all(STDOUT_FILENO, text); }

void say(const std::string& line) { print(printable(line) + "\n"); }

void complain(const std::string& line) { write_all(STDERR_FILENO, "tierd: " + printable(line) + "\n"); }

bool output_is_terminal() { return isatty(STDOUT_FILENO) == 1; }

std::string table(const std::vector<std::vector<std::string>>& rows, std::string_view alignment) {
  std::vector<size_t> widths(alignment.size());
  for (const auto& row : rows) {
    for (size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], columns(printable(row[column])));
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line;
    for (size_t column = 0; column < row.size(); ++column) {
      const std::string cell = printable(row[column]);
      const std::string padding(widths[column] - columns(cell), ' ');
      line.append("  ").append(alignment[column] == 'r' ? padding + cell : cell + padding);
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return text;
}

void catch_stop_signals() {
  struct sigaction action {};
  action.sa_handler = [](int) { stop_signal = 1; };
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM, SIGQUIT}) sigaction(signal, &action, nullptr);
  // Under nohup, a hangup is meant to be outlived.
  struct sigaction hangup {};
  if (sigaction(SIGHUP, nullptr, &hangup) == 0 && hangup.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, nullptr);
}

bool stop_signal_caught() { return stop_signal != 0; }

void require_root(const std::string& command) {
  if (geteuid() != 0) throw Error("`tierd " + command + "` needs root; try it with sudo");
}

}  // namespace tierd

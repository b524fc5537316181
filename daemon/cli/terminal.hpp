// Output, and the signals that ask a command to stop.
#pragma once

#include <string>
#include <vector>

namespace tierd {

void print(const std::string& text);     // as it is
void say(const std::string& line);       // made printable
void complain(const std::string& line);  // to standard error
bool output_is_terminal();

// Columns two spaces apart; those whose letter in `alignment` is 'r' are right-aligned.
std::string table(const std::vector<std::vector<std::string>>& rows, std::string_view alignment);

void catch_stop_signals();
bool stop_signal_caught();

void require_root(const std::string& command);

}  // namespace tierd

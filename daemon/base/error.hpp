#pragma once

#include <cerrno>
#include <stdexcept>
#include <string>
#include <system_error>

namespace tierd {

class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& what, int errno_value = 0) : std::runtime_error(what), code(errno_value) {}

  int code;  // zero unless a system call failed
};

// The command line or the config is at fault.
class UsageError : public Error {
 public:
  using Error::Error;
};

// A long task was told to stop, and has changed nothing.
class Interrupted : public Error {
 public:
  Interrupted() : Error("stopped before it was done") {}
};

inline std::string error_text(int number) { return std::generic_category().message(number); }

[[noreturn]] inline void fail_with_errno(const std::string& what, int number = errno) {
  throw Error(what + ": " + error_text(number), number);
}

}  // namespace tierd

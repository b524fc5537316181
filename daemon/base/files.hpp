#pragma once

#include <fcntl.h>

#include <optional>
#include <string>
#include <vector>

#include "base/fd.hpp"
#include "policies/core/units.hpp"

namespace tierd {

Fd open_folder(const std::string& path);

// Up to `limit` bytes and one more, so that the caller can tell a longer file. Leaves errno set on failure.
std::optional<std::string> read_file(const std::string& path, Bytes limit = 16 * MiB);
std::string read_line(const std::string& path);  // empty if unreadable
std::optional<uint64_t> read_number(const std::string& path);

void write_attribute(const std::string& path, const std::string& value);
void replace_file(const std::string& path, const std::string& content);
bool write_all(int fd, std::string_view content);

bool exists(const std::string& path);
std::vector<std::string> list_directory(const std::string& path);  // sorted; empty if unreadable
void make_directories(const std::string& path);
std::optional<std::string> real_path(const std::string& path);
bool within(const std::string& path, const std::string& folder);
std::string parent_of(const std::string& path);
std::string base_name(const std::string& path);

}  // namespace tierd

// Looks inside kernel images and modules.
#pragma once

#include <optional>
#include <string>

namespace tierd {

// Of a module or an x86 image, plain or packed with gzip, xz or zstd.
std::optional<std::string> unpack_kernel_code(std::string_view file);

// The names in a kernel's kallsyms table, with junk between them. Empty if it has none.
std::string built_in_symbol_names(std::string_view code);

}  // namespace tierd

#include "host/kernel_image.hpp"

#include <boost/iostreams/device/array.hpp>
#include <boost/iostreams/filter/gzip.hpp>
#include <boost/iostreams/filter/lzma.hpp>
#include <boost/iostreams/filter/zstd.hpp>
#include <boost/iostreams/filtering_stream.hpp>

#include <algorithm>
#include <array>

#include "policies/core/units.hpp"

namespace tierd {
namespace {

namespace io = boost::iostreams;
using namespace std::string_view_literals;

constexpr Bytes kLargestKernel = 512 * MiB;

size_t little_endian(std::string_view bytes) {
  size_t value = 0;
  for (size_t index = bytes.size(); index-- > 0;) value = value << 8U | static_cast<unsigned char>(bytes[index]);
  return value;
}

// By the x86 boot protocol. The payload ends with its unpacked size, which for gzip is part of the format.
std::string_view payload_of(std::string_view image) {
  if (image.size() < 0x250 || image.substr(0x202, 4) != "HdrS") return image;
  const size_t start = (little_endian(image.substr(0x1f1, 1)) + 1) * 512 + little_endian(image.substr(0x248, 4));
  const std::string_view payload = image.substr(std::min(start, image.size()), little_endian(image.substr(0x24c, 4)));
  return payload.starts_with("\x1f\x8b") ? payload : payload.substr(0, minus_or_zero(payload.size(), 4));
}

// A cut-off file proves nothing by what it lacks. An ELF file ends with its section headers.
bool is_whole(std::string_view code) {
  if (code.size() < 64 || !code.starts_with("\177ELF")) return false;
  const bool wide = code[4] == 2;
  return little_endian(wide ? code.substr(0x28, 8) : code.substr(0x20, 4)) < code.size();
}

}  // namespace

std::optional<std::string> unpack_kernel_code(std::string_view file) {
  const std::string_view packed = payload_of(file);
  io::filtering_istream stream;
  if (packed.starts_with("\x1f\x8b")) stream.push(io::gzip_decompressor());
  if (packed.starts_with("\3757zXZ")) stream.push(io::lzma_decompressor());
  if (packed.starts_with("\x28\xb5\x2f\xfd")) stream.push(io::zstd_decompressor());
  stream.push(io::array_source(packed.data(), packed.size()));
  std::string code;
  for (std::array<char, 64 * KiB> buffer{}; stream && code.size() < kLargestKernel;) {
    stream.read(buffer.data(), buffer.size());
    code.append(buffer.data(), static_cast<size_t>(stream.gcount()));
  }
  return is_whole(code) ? std::optional(std::move(code)) : std::nullopt;
}

// Each byte of a name stands for one of 256 strings, among which the digits stand for themselves. The names lie
// shortly before that table, so expanding all bytes there spells them out without knowing where they begin.
std::string built_in_symbol_names(std::string_view code) {
  constexpr auto kDigits =
      "\0"
      "0\0"
      "1\0"
      "2\0"
      "3\0"
      "4\0"
      "5\0"
      "6\0"
      "7\0"
      "8\0"
      "9\0"sv;
  constexpr size_t kMostNameBytes = 8 * MiB;
  for (size_t digits = code.find(kDigits); digits != std::string_view::npos; digits = code.find(kDigits, digits + 1)) {
    size_t at = digits;
    for (int index = 0; index < '0' && at > 0 && at != std::string_view::npos; ++index) at = code.rfind('\0', at - 1);
    if (at == std::string_view::npos) continue;
    const size_t table = ++at;
    std::array<std::string_view, 256> tokens;
    for (std::string_view& token : tokens) {
      token = code.substr(at, std::min<size_t>(code.find('\0', at) - at, 32));
      at = std::min(at + token.size() + 1, code.size());
    }
    // Keymaps have such a run of digits too, but no longer strings.
    const auto long_ones = std::ranges::count_if(tokens, [](std::string_view token) { return token.size() > 2; });
    if (tokens['a'] != "a" || tokens['_'] != "_" || long_ones < 50) continue;
    std::string names;
    const size_t first = minus_or_zero(table, kMostNameBytes);
    for (const char byte : code.substr(first, table - first)) names += tokens.at(static_cast<unsigned char>(byte));
    return names;
  }
  return "";
}

}  // namespace tierd

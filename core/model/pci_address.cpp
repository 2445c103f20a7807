// PCI addresses, as drivers, logs and people spell them.
#include "core/model/pci_address.hpp"

#include <fmt/format.h>

#include <cctype>
#include <charconv>

namespace gpuqual {
namespace {

constexpr std::string_view kFullForm = "0000:00:00.0";

bool is_hex_digit(char c) { return std::isxdigit(static_cast<unsigned char>(c)) != 0; }

// Takes a hexadecimal number off the front of the text.
bool take_hex(std::string_view& text, uint32_t& value) {
  text.remove_prefix(text.starts_with("0x") ? 2 : 0);
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, 16);
  text.remove_prefix(end - text.data());
  return error == std::errc();
}

bool take_field(std::string_view& text, char separator, uint32_t& value) {
  if (!text.starts_with(separator)) return false;
  text.remove_prefix(1);
  return take_hex(text, value);
}

std::optional<PciAddress> checked_address(uint32_t domain, uint32_t bus, uint32_t device,
                                          uint32_t function) {
  if (bus > 0xff || device > 0x1f || function > 7) return std::nullopt;
  return PciAddress{domain, static_cast<uint8_t>(bus), static_cast<uint8_t>(device),
                    static_cast<uint8_t>(function)};
}

// Takes an address off the front of the text.
std::optional<PciAddress> take_address(std::string_view& text, uint32_t default_domain) {
  uint32_t first = 0, second = 0, third = 0, function = 0;
  if (!take_hex(text, first)) return std::nullopt;
  if (!take_field(text, ':', second)) {
    return checked_address(default_domain, first >> 8, first >> 3 & 0x1f, first & 7);
  }
  const bool has_domain = take_field(text, ':', third);
  if (!take_field(text, '.', function)) return std::nullopt;
  return has_domain ? checked_address(first, second, third, function)
                    : checked_address(default_domain, first, second, function);
}

}  // namespace

std::string to_string(PciAddress address) {
  return fmt::format("{:04x}:{:02x}:{:02x}.{:x}", address.domain, address.bus, address.device,
                     address.function);
}

std::optional<PciAddress> find_pci_address(std::string_view text) {
  constexpr size_t kDot = kFullForm.find('.');
  for (size_t dot = text.find('.', kDot); dot != text.npos; dot = text.find('.', dot + 1)) {
    if (text[dot - 3] != ':' || text[dot - 6] != ':') continue;
    // More digits after the dot make it a time of day.
    if (dot + 2 < text.size() && is_hex_digit(text[dot + 2])) continue;
    size_t start = dot - 6;
    while (start > 0 && is_hex_digit(text[start - 1])) --start;
    if (dot - start < kDot) continue;
    if (const auto address = parse_pci_address(text.substr(start), 0)) return address;
  }
  return std::nullopt;
}

std::optional<PciAddress> parse_pci_address(std::string_view text, uint32_t default_domain) {
  return take_address(text, default_domain);
}

std::optional<std::string> full_pci_address(std::string_view text) {
  // A bare number is a requester id in a log, but a GPU's number everywhere else.
  if (text.find(':') == text.npos) return std::nullopt;
  const std::optional<PciAddress> address = take_address(text, 0);
  return address && text.empty() ? std::optional(to_string(*address)) : std::nullopt;
}

std::string pci_address(uint64_t domain, uint64_t location) {
  return to_string(
      *checked_address(domain, location >> 8 & 0xff, location >> 3 & 0x1f, location & 7));
}

std::string first_function(const std::string& pci) { return pci.substr(0, pci.size() - 1) + '0'; }

}  // namespace gpuqual

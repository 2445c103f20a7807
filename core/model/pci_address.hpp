// PCI addresses, as drivers, logs and people spell them.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace gpuqual {

struct PciAddress {
  uint32_t domain = 0;
  uint8_t bus = 0;
  uint8_t device = 0;
  uint8_t function = 0;

  auto operator<=>(const PciAddress&) const = default;
};

std::string to_string(PciAddress address);

// The first address of the form 0000:03:00.0 in the text.
std::optional<PciAddress> find_pci_address(std::string_view text);

// The address at the start of the text: 0000:03:00.0, or without a domain 03:00.0, 0x03:0x00.0 or
// the requester id 0300.
std::optional<PciAddress> parse_pci_address(std::string_view text, uint32_t default_domain);

// These give the form 0000:03:00.0, in which GPUs and findings carry an address.
// From a text that is an address and nothing else, in any letter case, with or without its domain.
std::optional<std::string> full_pci_address(std::string_view text);
// From a domain and bus x 256 + device x 8 + function.
std::string pci_address(uint64_t domain, uint64_t location);
// 0000:03:00.0 for 0000:03:00.5. The partitions of a device differ only in the function number.
std::string first_function(const std::string& pci);

}  // namespace gpuqual

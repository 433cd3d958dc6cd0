#pragma once

#include <span>
#include <string>
#include <vector>

namespace pllf {

/// The families of names that differ only in which target they are for: `lag_tea` and `lag_jam` are
/// one for `sold_tea` and `sold_jam`. Each lists a position in `names` for every target. A name is
/// in one family at most.
std::vector<std::vector<size_t>> families_by_name(std::span<const std::string> targets,
                                                  std::span<const std::string> names);

}  // namespace pllf

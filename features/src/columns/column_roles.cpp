#include "pllf/column_roles.hpp"

#include "pllf/names.hpp"

namespace pllf {

ColumnRoles ColumnRoles::changed(const ColumnRoles& changes) const {
  ColumnRoles result = *this;
  fields([&](const char*, const char*, const char*, auto member) {
    if (!(changes.*member).empty()) result.*member = changes.*member;
  });
  // What was left out stays so unless it is asked for, since it may well be known only afterwards.
  result.ignore = ignore;
  std::erase_if(result.ignore, [&](auto& one) {
    return find_name(changes.keep, one) || find_name(changes.ignore, one);
  });
  result.ignore.insert(result.ignore.end(), changes.ignore.begin(), changes.ignore.end());
  return result;
}

std::vector<std::string> ColumnRoles::named_columns() const {
  auto names = targets;
  for (const auto& name : {group, item, time, sample_weight}) {
    if (!name.empty()) names.push_back(name);
  }
  return names;
}

}  // namespace pllf

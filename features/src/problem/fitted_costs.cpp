#include "pllf/fitted_costs.hpp"

#include <cmath>
#include <limits>

#include "pllf/item_list.hpp"
#include "pllf/keys.hpp"

namespace pllf {
namespace {

using Range = FittedCosts::Range;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr Range kNoRange{kInfinity, -kInfinity};
// In log odds. With normal demand, ordering for odds that are this far off costs under 1% more.
constexpr double kNearOdds = 0.2;

Range joined(Range a, Range b) { return {std::min(a[0], b[0]), std::max(a[1], b[1])}; }
double width(Range range) { return range[1] - range[0]; }
bool beyond(double value, Range range, double slack) {
  return value < range[0] - slack || value > range[1] + slack;
}

// The costs of each label of some rows.
struct RowCosts {
  RowCosts(const FittedCosts& options, const Schema& schema, const Table& table,
           const DecisionRows& rows)
      : under(item_values("underage", options.underage, schema, table, rows)),
        over(item_values("overage", options.overage, schema, table, rows)) {}

  // Service levels beyond 0.1% and 99.9% are as good as those. NaN for a gap.
  double odds(size_t i) const { return std::clamp(std::log(under[i] / over[i]), -7.0, 7.0); }
  std::string words(size_t i) const {
    return concat(under[i], " a unit too few and ", over[i], " a unit too many");
  }

  Matrix<double> under, over;
};

// Per label, its item's place in the schema, or past the last for one that is new.
std::vector<size_t> items_of(const Schema& schema, const Table& table, const DecisionRows& rows) {
  std::vector<size_t> items(rows.source.size() * schema.targets.size());
  if (!schema.grouped()) {
    for (size_t i = 0; i < items.size(); ++i) items[i] = i % schema.targets.size();
    return items;
  }
  const Keys own(table, table.column(schema.layout.item));
  const Numbering known(schema.items);
  std::vector<size_t> places;
  for (const auto& name : own.names) {
    places.push_back(known.find(name).value_or(schema.items.size()));
  }
  for (size_t i = 0; i < items.size(); ++i) items[i] = places[own.of_row[rows.source[i]]];
  return items;
}

}  // namespace

FittedCosts FittedCosts::of(const ProblemSpec& spec) {
  const ProblemKind& kind = spec.kind();
  const auto& options = spec.options;
  if (!options.contains(kind.under_cost) || !options.contains(kind.over_cost)) return {};
  return {options.at(kind.under_cost), options.at(kind.over_cost)};
}

FittedCosts FittedCosts::of(const ProblemSpec& spec, const Schema& schema, const Table& table,
                            const DecisionRows& rows) {
  FittedCosts fitted = of(spec);
  auto columns = spec.possible_columns();
  std::erase_if(columns, [&](const auto& name) { return !table.find(name); });
  if (fitted.underage.empty() || columns.empty()) return fitted;

  const RowCosts costs(fitted, schema, table, rows);
  const auto items = items_of(schema, table, rows);
  fitted.underages = fitted.overages = kNoRange;
  fitted.odds.assign(schema.items.size(), kNoRange);
  for (size_t i = 0; i < items.size(); ++i) {
    fitted.underages = joined(fitted.underages, {costs.under[i], costs.under[i]});
    fitted.overages = joined(fitted.overages, {costs.over[i], costs.over[i]});
    fitted.odds[items[i]] = joined(fitted.odds[items[i]], {costs.odds(i), costs.odds(i)});
  }
  const bool varies = width(std::ranges::max(fitted.odds, {}, width)) > kNearOdds;
  for (const auto& column : columns) {
    require(!varies || schema.is_feature(column), "--ignore leaves out \"", column,
            "\", but the orders must follow the costs in it");
  }
  return fitted;
}

void FittedCosts::require_seen(const Schema& schema, const Table& table,
                               const DecisionRows& rows) const {
  if (odds.empty()) return;
  require(odds.size() == schema.items.size(), "the model's costs do not fit its items");
  const RowCosts costs(*this, schema, table, rows);
  const auto items = items_of(schema, table, rows);
  Range all = kNoRange;
  for (const Range& own : odds) all = joined(all, own);
  // Where each item always had the same costs, the model cannot tell what they do from which it is.
  const double change = width(std::ranges::max(odds, {}, width));
  const auto unlike = [](double cost, Range seen) {
    return beyond(cost, seen, width(seen) / 2 + seen[1] / 4);
  };
  for (size_t i = 0; i < items.size(); ++i) {
    const bool known = items[i] < odds.size();
    if (!beyond(costs.odds(i), all, kNearOdds + width(all) / 10) &&
        !(known && beyond(costs.odds(i), odds[items[i]], kNearOdds + change)) &&
        !unlike(costs.under[i], underages) && !unlike(costs.over[i], overages)) {
      continue;
    }
    fail(table.where(rows.source[i / schema.targets.size()]), ": costs of ", costs.words(i),
         " are outside the range that training saw",
         known ? concat(" for \"", schema.items[items[i]], '"') : "",
         ", so the order would be wrong; tune again with these costs in the table");
  }
}

void FittedCosts::require_same(const ProblemSpec& spec, const Schema& schema, const Table& table,
                               const DecisionRows& rows) const {
  const FittedCosts wanted = of(spec);
  if (wanted.underage.empty() || (wanted.underage == underage && wanted.overage == overage)) return;
  constexpr auto kRemedy = "; tune again with the new --underage and --overage";
  require(!underage.empty(), "the model was not fitted for a newsvendor's costs", kRemedy);
  const RowCosts ours(*this, schema, table, rows);
  const RowCosts theirs(wanted, schema, table, rows);
  for (size_t i = 0; i < ours.under.size(); ++i) {
    if (std::abs(ours.odds(i) - theirs.odds(i)) < 1e-3) continue;
    fail("the model orders for costs of ", ours.words(i), ", and cannot order for ",
         theirs.words(i), kRemedy);
  }
}

}  // namespace pllf

// Which role each column of a training table has.

#include "pllf/schema.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "pllf/item_names.hpp"
#include "pllf/keys.hpp"
#include "pllf/names.hpp"

namespace pllf {
namespace {

using Columns = std::set<size_t>;

bool any_matches(std::span<const std::string> patterns, std::string_view name) {
  return std::ranges::any_of(patterns, [&](auto& pattern) { return matches(pattern, name); });
}

bool matches_any(std::string_view pattern, std::span<const std::string> names) {
  return std::ranges::any_of(names, [&](auto& name) { return matches(pattern, name); });
}

Columns matching_any(const Table& table, std::span<const std::string> patterns) {
  Columns columns;
  for (const auto& pattern : patterns) {
    if (!pattern.empty()) {
      std::ranges::copy(table.matching(pattern), std::inserter(columns, columns.end()));
    }
  }
  return columns;
}

class Roles {
 public:
  Roles(const Table& table, const ColumnRoles& layout, std::span<const std::string> problem_columns,
        const EarlierTable* before)
      : table_(table), layout_(layout), problem_columns_(problem_columns), before_(before) {
    // A recipe's table may have had columns that only it needed to be told about.
    const auto present = [&](std::vector<std::string> patterns) {
      std::erase_if(patterns,
                    [&](auto& one) { return before && !matches_any(one, table.names()); });
      return matching_any(table, patterns);
    };
    ignored_ = present(layout.ignore);
    categorical_ = present(layout.categorical);
    auto named = layout.keep;
    keeps_all_ = std::erase(named, "*") > 0;
    kept_ = present(named);
    weights_ = matching_any(table, std::array{layout.sample_weight});
    costs_ = matching_any(
        table, std::array{layout.under_weight, layout.over_weight, layout.residual_scale});
    if (before == nullptr) return;
    for (const auto& one : before->features) earlier_[fold(one.column)] = &one;
  }

  // In the earlier table's order, to which a loss for each target is bound, and then in the
  // table's.
  std::vector<size_t> targets() const {
    std::vector<size_t> columns;
    for (const size_t j : matching_any(table_, layout_.targets)) {
      if (ignored_.contains(j)) continue;
      require(!weights_.contains(j) && !is(j, layout_.group) && !is(j, layout_.item) &&
                  !is(j, layout_.time) && !read_by_problem(j),
              "the column \"", table_.names()[j],
              "\" matches --targets but has another role; narrow the pattern");
      columns.push_back(j);
    }
    require(!columns.empty(), "--ignore leaves out every column that --targets names");
    auto next = columns.begin();
    for (const auto& name : before_ ? before_->targets : std::vector<std::string>()) {
      if (!any_matches(layout_.targets, name) || any_matches(layout_.ignore, name)) continue;
      const auto found = std::find(next, columns.end(), column_of("target", name));
      if (found != columns.end()) std::rotate(next++, found, found + 1);
    }
    return columns;
  }

  // Adds the column to the schema, as a feature or as one that is left out.
  void place(size_t j, bool plain, Schema& schema) const {
    if (ignored_.contains(j)) return;
    const bool named = kept_.contains(j) || read_by_problem(j);
    if (costs_.contains(j) && !named) {  // These are often worked out from the label.
      schema.loss_columns.push_back(table_.names()[j]);
      return;
    }
    if (weights_.contains(j) && !named) return;
    FeatureCoding::Wishes wishes{.keep = named || keeps_all_};
    const auto* earlier = earlier_feature(j);
    if (plain || (earlier != nullptr && !earlier->numbered)) {
      wishes.most_indicators = FeatureCoding::kMostIndicators;
    }
    if (earlier != nullptr) {
      wishes.keep = true;
      wishes.date_format = earlier->date_format;
      // Numbers or dates that are now words are a fault, which reading them so will name.
      const bool words = kind_of(table_, j) == ColumnKind::category;
      if (words && earlier->kind != ColumnKind::category) wishes.kind = earlier->kind;
      if (earlier->kind == ColumnKind::category &&
          (earlier->numbered || kind_of(table_, j) == ColumnKind::number)) {
        wishes.kind = ColumnKind::category;
      }
    }
    // Numbers that might name categories stay numbers where they were or must be.
    if (!wishes.kind && (earlier != nullptr || read_by_problem(j)) &&
        kind_of(table_, j) == ColumnKind::number) {
      wishes.kind = ColumnKind::number;
    }
    if (categorical_.contains(j) || is(j, layout_.item)) wishes.kind = ColumnKind::category;
    if (!named && is(j, layout_.time) && kind_of(table_, j) == ColumnKind::number) {
      wishes = {.kind = ColumnKind::step, .keep = true};
    } else if (!named && is(j, layout_.group) && !holds_only_dates(j)) {
      return;
    } else if (!named && is(j, layout_.group)) {
      wishes.kind = ColumnKind::date;
    }
    if (const auto coding = FeatureCoding::fit(table_, j, wishes)) {
      require(!plain || !coding->numbered, table_.file(), ", column \"", coding->column, "\" has ",
              coding->levels.size(),
              " categories, but a model that runs without pllf takes at most ",
              FeatureCoding::kMostIndicators, "; leave out --single, or --ignore the column");
      schema.features.push_back(*coding);
      schema.features.back().has_order = is(j, layout_.item);
    } else {
      schema.left_out.push_back(table_.names()[j]);
    }
  }

  void require_earlier_features(const Schema& schema) const {
    if (before_ == nullptr) return;
    for (const auto& earlier : before_->features) {
      if (any_matches(layout_.ignore, earlier.column)) continue;
      const auto& name = table_.names()[column_of("feature", earlier.column)];
      const auto now = std::ranges::find(schema.features, name, &FeatureCoding::column);
      if (now == schema.features.end()) continue;
      // Formats 1 and 2 did not record whether a column of numbers had any.
      const bool had_values = before_->labels > 0 || earlier.kind != ColumnKind::number;
      const double changes_due = earlier.variety * static_cast<double>(table_.rows());
      const bool lost = now->empty ? had_values : now->variety == 0 && changes_due >= 10;
      require(!lost, table_.file(), ", column \"", name,
              now->empty ? "\" is empty" : "\" never varies",
              ", but the recipe has it as a feature", kDoWithout);
    }
  }

 private:
  static constexpr auto kDoWithout = "; supply it, or do without it with --ignore";

  bool is(size_t j, const std::string& role) const {
    return !role.empty() && table_.column(role) == j;
  }
  bool read_by_problem(size_t j) const {
    return find_name(problem_columns_, table_.names()[j]).has_value();
  }

  // A group's other names need be no dates.
  bool holds_only_dates(size_t j) const {
    if (kind_of(table_, j) != ColumnKind::date && !looks_like_date(table_.text(0, j), table_)) {
      return false;
    }
    return std::ranges::none_of(skim_dates(table_, j), [](Stamp s) { return std::isnan(s.clock); });
  }

  size_t column_of(const char* role, const std::string& name) const {
    const auto column = table_.find(name);
    require(column.has_value(), table_.file(), " has no column \"", name,
            "\", which the recipe has as a ", role, kDoWithout);
    return *column;
  }

  const EarlierTable::Feature* earlier_feature(size_t j) const {
    const auto found = earlier_.find(fold(table_.names()[j]));
    return found == earlier_.end() ? nullptr : found->second;
  }

  const Table& table_;
  const ColumnRoles& layout_;
  std::span<const std::string> problem_columns_;
  const EarlierTable* before_;
  Columns ignored_, categorical_, kept_, weights_, costs_;
  bool keeps_all_;
  std::map<std::string, const EarlierTable::Feature*> earlier_;
};

}  // namespace

std::vector<std::string> Schema::items_in(const Table& table, const std::string& column) {
  const Keys keys(table, table.column(column));
  const auto ranks = keys.ranks();
  std::vector<std::string> names(ranks.size());
  for (size_t k = 0; k < ranks.size(); ++k) names[ranks[k]] = keys.names[k];
  return names;
}

Schema Schema::fit(const Table& table, const ColumnRoles& layout,
                   std::span<const std::string> problem_columns, const EarlierTable* before,
                   bool plain) {
  require(!layout.targets.empty(), "name the columns to predict with --targets");
  require(layout.group.empty() == layout.item.empty(),
          "a long table needs both --group and --item");
  if (before != nullptr) table.expect(before->habits);
  Schema schema{.layout = layout};
  const Roles roles(table, layout, problem_columns, before);
  const auto targets = roles.targets();
  for (const size_t j : targets) schema.targets.push_back(table.names()[j]);
  schema.items = schema.targets;
  if (schema.grouped()) {
    require(schema.targets.size() == 1,
            "a long table has one target column, but --targets matches ", schema.targets.size());
    require(table.column(layout.item) != table.column(layout.group),
            "--group and --item name the same column");
    schema.items = items_in(table, layout.item);
  }
  require(schema.targets.size() <= kMostItems, "there are ", schema.targets.size(),
          " targets; the limit is ", kMostItems);

  const Columns predicted(targets.begin(), targets.end());
  for (size_t j = 0; j < table.names().size(); ++j) {
    if (!predicted.contains(j)) roles.place(j, plain, schema);
  }
  roles.require_earlier_features(schema);
  schema.habits = table.habits();
  const size_t width = schema.feature_names().size();
  require(width > 0, table.file(),
          " has no feature: every column is a target, an identifier or ignored");
  require(width <= kMostFeatures, table.file(), " makes ", width,
          " features, counting each category; the limit is ", kMostFeatures);
  return schema;
}

void Schema::require_effect(const Table& table, const ColumnRoles& given,
                            const EarlierTable* before) const {
  std::vector<std::string> open = left_out;
  for (const auto& coding : features) open.push_back(coding.column);
  for (const auto& [option, patterns] :
       {std::pair{"keep", given.keep}, {"categorical", given.categorical}}) {
    for (const auto& pattern : patterns) {
      const auto& first = table.names()[table.matching(pattern)[0]];
      require(matches_any(pattern, open), "--", option, ": \"", first,
              "\" is no feature, since it is ignored or has another role");
    }
  }
  for (const auto& pattern : given.ignore) {
    const auto named = [&](const auto& feature) { return matches(pattern, feature.column); };
    const bool earlier = before != nullptr && (matches_any(pattern, before->targets) ||
                                               std::ranges::any_of(before->features, named));
    if (!earlier) table.matching(pattern);
  }
  const auto has_dates = [&](size_t j) {
    return table.readable(j) && kind_of(table, j) == ColumnKind::date;
  };
  const auto& format = table.spelling().date_format;
  require(format.empty() || std::ranges::any_of(index_range(0, table.names().size()), has_dates),
          "--date-format: no column of ", table.file(), " has dates like ", format);
}

EarlierTable Schema::as_earlier(size_t labels) const {
  EarlierTable result{.targets = targets, .labels = labels, .habits = habits};
  for (const auto& coding : features) {
    if (!coding.empty) {
      result.features.push_back(
          {coding.column, coding.kind, coding.date_format, coding.variety, coding.numbered});
    }
  }
  return result;
}

bool Schema::is_feature(std::string_view column) const {
  return std::ranges::count(features, fold(column),
                            [](auto& coding) { return fold(coding.column); }) > 0;
}

std::vector<std::string> Schema::needed_columns(Use use) const {
  std::vector<std::string> names;
  if (use != Use::predicting) names = targets;
  if (grouped()) names.insert(names.end(), {layout.group, layout.item});
  for (const auto& coding : features) {
    if (!coding.optional()) names.push_back(coding.column);
  }
  return names;
}

std::vector<std::string> Schema::feature_names() const {
  std::vector<std::string> names;
  for (const auto& coding : features) {
    std::ranges::copy(coding.feature_names(), std::back_inserter(names));
  }
  return names;
}

FeatureRoles Schema::feature_roles() const {
  FeatureRoles roles;
  std::vector<std::string> numbers;
  std::vector<size_t> places;
  for (size_t next = 0; const auto& coding : features) {
    if (coding.numbered) roles.categories.push_back(next);
    if (coding.kind == ColumnKind::number) {
      numbers.push_back(coding.column);
      places.push_back(next);
    }
    next += coding.feature_names().size();
  }
  roles.families = families_by_name(targets, numbers);
  for (auto& family : roles.families) {
    for (size_t& j : family) j = places[j];
  }
  return roles;
}

}  // namespace pllf

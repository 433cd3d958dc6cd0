#include "problem_builder.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include "item_list.hpp"
#include "keys.hpp"
#include "pllf/linear_program.hpp"
#include "pllf/names.hpp"
#include "pllf/problems.hpp"
#include "pllf/shortest_path.hpp"

namespace pllf {
namespace {

class Builder {
 public:
  Builder(const ProblemSpec& spec, const Schema& schema, const Table& table, Rows& rows)
      : spec_(spec), schema_(schema), table_(table), rows_(rows) {}

  std::shared_ptr<const Problem> build(std::shared_ptr<const Problem> custom) {
    require(spec_.options.contains("problem"), "say what is decided with --problem");
    kind_ = option("problem");
    require(custom || kind_ != "custom",
            "this model's problem is a function of its maker's; name another with --problem");
    for (size_t k = 0; custom && spec_.options.contains(concat("known", k)); ++k) {
      const size_t column = table_.column(option(concat("known", k)));
      known(column, read_required_numbers(table_, column), false);
    }
    auto problem = custom ? std::move(custom) : make();
    require(!maximize() || problem->sign() < 0, "the targets are gains (--maximize), but this ",
            kind_, " problem minimises");
    for (const auto& name : std::views::keys(spec_.options)) {
      require(used_.contains(name), "--", name, " is not an option of --problem ", kind_);
    }
    require(spec_.set.empty() || kind_ == "lp", "--set is not an option of --problem ", kind_);
    if (!known_.empty()) rows_.data.known = {rows_.source.size(), known_.size()};
    for (size_t k = 0; k < known_.size(); ++k) {
      for (size_t i = 0; i < known_[k].size(); ++i) rows_.data.known(i, k) = known_[k][i];
    }
    return problem;
  }

 private:
  std::unique_ptr<Problem> make() {
    if (kind_ == "choice") return std::make_unique<Choice>(Choice::Options{maximize()});
    if (kind_ == "top-k") return std::make_unique<TopK>(TopK::Options{number("k"), maximize()});
    if (kind_ == "knapsack") {
      return std::make_unique<Knapsack>(Knapsack::Options{per_item("weights"), number("capacity")});
    }
    if (kind_ == "newsvendor") {
      return std::make_unique<Newsvendor>(
          Newsvendor::Options{per_item("underage"), per_item("overage")});
    }
    if (kind_ == "portfolio") {
      return std::make_unique<Portfolio>(Portfolio::Options{covariance(), number("risk")});
    }
    if (kind_ == "shortest-path") {
      Numbering nodes;
      return std::make_unique<ShortestPath>(
          ShortestPath::Options{graph(nodes), node("from", nodes), node("to", nodes)});
    }
    require(kind_ == "lp", "there is no problem \"", kind_, '"');
    LinearProgram::Options options{
        .file = option("lp"), .items = all_items(), .content = spec_.content("lp")};
    for (const auto& [name, value] : spec_.set) options.set[name] = setting("set", value, true);
    return std::make_unique<LinearProgram>(options);
  }

  const std::string& option(const std::string& name) {
    require(spec_.options.contains(name), "--problem ", kind_, " needs --", name);
    used_.insert(name);
    return spec_.options.at(name);
  }

  bool maximize() { return spec_.options.contains("maximize") && option("maximize") == "true"; }

  Setting known(size_t column, const std::vector<double>& values, bool per_decision) {
    const auto& own = known_.emplace_back(rows_.arranged(values));
    const Dataset& data = rows_.data;
    for (size_t i = 0; per_decision && i < data.decisions(); ++i) {
      for (size_t row = data.first_row(i); row < data.first_row(i + 1); ++row) {
        if (own[row] == own[data.first_row(i)]) continue;
        fail(table_.where(rows_.source[row], column),
             ": it differs from the other rows of its decision");
      }
    }
    return Known{known_.size() - 1};
  }

  Setting setting(const std::string& name, std::string_view text, bool per_decision) {
    const auto source = number_or_column(name, text, table_);
    const auto* column = std::get_if<size_t>(&source);
    if (column == nullptr) return std::get<double>(source);
    return known(*column, read_required_numbers(table_, *column), per_decision);
  }

  Setting number(const std::string& name) { return setting(name, option(name), true); }

  PerItem per_item(const std::string& name) {
    const auto& text = option(name);
    if (table_.find(text)) return {setting(name, text, false)};
    const ItemList list(name, text);
    if (list.names.empty() && !list.bare()) return {setting(name, text, false)};
    if (list.bare()) {
      list.of(schema_.items);
      if (schema_.grouped()) spec_.refuse_bare_lists(schema_, "a long table's items have no order");
      std::vector<size_t> columns;
      for (const auto& target : schema_.targets) {
        if (const auto j = table_.find(target)) columns.push_back(*j);
      }
      if (!std::ranges::is_sorted(columns)) {
        spec_.refuse_bare_lists(schema_, "this table has them in another order than the model");
      }
    }
    if (schema_.grouped()) {  // By row, so that a decision may have any of the items.
      const auto values = item_values(name, text, schema_, table_, rows_);
      known_.emplace_back(values.begin(), values.end());
      return {Known{known_.size() - 1}};
    }
    PerItem each;
    for (const auto& part : list.of(schema_.items))
      each.settings.push_back(setting(name, part, false));
    return each;
  }

  // The items, for a problem that needs each of them in every decision.
  const std::vector<std::string>& all_items() const {
    if (!schema_.grouped()) return schema_.items;
    const Numbering items(schema_.items);
    const size_t column = table_.column(schema_.layout.item);
    const Dataset& data = rows_.data;
    for (size_t i = 0; i < data.decisions(); ++i) {
      const auto own = std::span(rows_.source).subspan(data.first_row(i), data.row_count(i));
      size_t in_place = 0;
      for (size_t k = 0; k < own.size(); ++k) {
        const auto item = items.find(table_.text(own[k], column));
        if (!item) {
          fail(table_.where(own[k], column), ": the model has no item \"",
               table_.text(own[k], column), '"');
        }
        in_place += *item == k ? 1 : 0;
      }
      if (in_place == schema_.items.size()) continue;
      fail(table_.where(own[0]), ": its decision lacks the item \"", schema_.items[in_place],
           "\", which --problem ", kind_,
           " needs; add its row, with an empty target if that is unknown");
    }
    return schema_.items;
  }

  Matrix<double> covariance() {
    const auto& items = all_items();
    const Table file(option("covariance"), items, table_.spelling(), spec_.content("covariance"));
    // The rows follow the order of the number columns, unless a column of names labels them.
    std::vector<std::string> row_names;
    std::vector<std::string> labels;
    for (size_t j = 0; j < file.names().size(); ++j) {
      if (kind_of(file, j) == ColumnKind::number || find_name(items, file.names()[j])) {
        row_names.push_back(file.names()[j]);
      } else if (labels.empty()) {
        for (size_t row = 0; row < file.rows(); ++row) labels.emplace_back(file.text(row, j));
      }
    }
    for (const auto& item : items) file.column(item);
    require(file.rows() == row_names.size(), file.file(), " must be square, but it has ",
            file.rows(), " rows and ", row_names.size(), " columns of numbers");
    if (!labels.empty()) row_names = labels;
    std::vector<size_t> places;
    for (const auto& item : items) {
      const auto place = find_name(row_names, item);
      if (!place) fail(file.file(), " has no row for the item \"", item, '"');
      places.push_back(*place);
    }
    Matrix<double> matrix(items.size(), items.size());
    for (size_t j = 0; j < items.size(); ++j) {
      const auto values = read_required_numbers(file, file.column(items[j]));
      for (size_t i = 0; i < items.size(); ++i) matrix(i, j) = values[places[i]];
    }
    return matrix;
  }

  Graph graph(Numbering& nodes) {
    const std::vector<std::string> header{"name", "from", "to"};
    const Table file(option("graph"), header, {}, spec_.content("graph"));
    Numbering edges;
    const auto cell = [&](size_t row, size_t k) {
      const size_t column = file.column(header[k]);
      if (file.text(row, column).empty()) fail(file.where(row, column), ": the name is missing");
      return file.text(row, column);
    };
    for (size_t row = 0; row < file.rows(); ++row) edges.add(cell(row, 0));
    Numbering items;
    for (const auto& item : all_items()) {
      if (!edges.find(item)) {
        fail(file.file(), " has no edge for the item \"", item, '"', suggest(edges.names, item));
      }
      items.add(item);
    }
    Graph result;
    for (size_t row = 0; row < file.rows(); ++row) {
      const auto item = items.find(cell(row, 0));
      if (!item) {
        fail(file.where(row), ": the edge \"", cell(row, 0),
             "\" is not an item, so it has no cost");
      }
      result.edges.push_back({nodes.add(cell(row, 1)), nodes.add(cell(row, 2)), *item});
    }
    result.node_names = nodes.names;
    return result;
  }

  Setting node(const std::string& name, const Numbering& nodes) {
    const auto& text = option(name);
    const auto fixed = nodes.find(text);
    const auto column = table_.find(text);
    require(!fixed || !column || find_name(schema_.targets, text), "--", name, ": \"", text,
            "\" is both a node and a column; rename one");
    if (fixed) return static_cast<double>(*fixed);
    if (!column) {
      fail("--", name, ": \"", text, "\" is neither a node of the graph nor a column of ",
           table_.file());
    }
    std::vector<double> numbers;
    for (size_t row = 0; row < table_.rows(); ++row) {
      const auto own = nodes.find(table_.text(row, *column));
      if (!own) {
        fail(table_.where(row, *column), ": the graph has no node \"", table_.text(row, *column),
             '"');
      }
      numbers.push_back(static_cast<double>(*own));
    }
    return known(*column, numbers, true);
  }

  const ProblemSpec& spec_;
  const Schema& schema_;
  const Table& table_;
  Rows& rows_;
  std::string kind_;
  std::set<std::string> used_;
  std::vector<std::vector<double>> known_;
};

}  // namespace

std::shared_ptr<const Problem> build_problem(const ProblemSpec& spec, const Schema& schema,
                                             const Table& table, Rows& rows,
                                             std::shared_ptr<const Problem> custom) {
  return Builder(spec, schema, table, rows).build(std::move(custom));
}

}  // namespace pllf

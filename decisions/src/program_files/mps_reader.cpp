// The MPS format, free or fixed.

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>
#include <span>

#include "pllf/parameters.hpp"
#include "program_files/program_text.hpp"

namespace pllf {
namespace {

using Words = std::vector<std::string_view>;
constexpr size_t kNowhere = std::string_view::npos;

const std::set<std::string> kSections{"name", "objsense", "objname", "rows",  "columns",
                                      "rhs",  "ranges",   "bounds",  "endata"};
const std::map<std::string, std::string_view> kUnsupported{
    {"quadobj", "quadratic terms"},
    {"qmatrix", "quadratic terms"},
    {"qsection", "quadratic terms"},
    {"qcmatrix", "quadratic terms"},
    {"csection", "cones"},
    {"sos", "SOS constraints"},
    {"sets", "SOS constraints"},
    {"indicators", "indicator constraints"},
    {"lazycons", "lazy constraints"},
    {"usercuts", "user cuts"},
    {"gencons", "general constraints"},
    {"pwlobj", "piecewise-linear objectives (PWLOBJ)"}};

Words split(std::string_view text) {
  Words words;
  for (size_t at = 0; (at = text.find_first_not_of(kBlanks, at)) != kNowhere;) {
    at += words.emplace_back(text.substr(at, text.find_first_of(kBlanks, at) - at)).size();
  }
  return words;
}

// A line of data, and the section that it is in.
struct Line {
  size_t number;
  std::string section;
  std::string_view text;
  Words words;
};

// The fields of the fixed format, where a name may hold spaces. None if the line is not laid out
// so.
std::optional<Words> fixed_fields(const Line& line) {
  constexpr std::array<std::pair<size_t, size_t>, 6> kFields{
      {{1, 3}, {4, 12}, {14, 22}, {24, 36}, {39, 47}, {49, 61}}};
  Words fields;
  size_t last = 0;    // The field of the word before,
  size_t opened = 0;  // and where its text starts.
  for (const auto word : line.words) {
    const auto start = static_cast<size_t>(word.data() - line.text.data());
    const auto field = static_cast<size_t>(
        std::ranges::find_if(
            kFields, [&](auto f) { return start >= f.first && start + word.size() <= f.second; }) -
        kFields.begin());
    if (field == kFields.size()) return {};
    if (!fields.empty() && field == last) {
      fields.back() = line.text.substr(opened, start + word.size() - opened);
    } else {
      fields.push_back(word);
      opened = start;
    }
    last = field;
  }
  const bool valued = line.section != "bounds" || line.words[0] == "UP" || line.words[0] == "LO" ||
                      line.words[0] == "FX";
  if (last < (line.section == "rows" ? 1 : valued ? 3 : 2)) return {};
  return fields;
}

// PuLP 4 writes 1.000000000000e0 and e-1, where earlier versions write e+00 and e-01.
bool in_style_of_pulp_4(std::string_view number) {
  const size_t e = number.find('e');
  if (e == kNowhere || e != number.find('.') + 13) return false;
  const auto exponent = number.substr(e + 1);
  return exponent.starts_with('-') ? exponent.size() == 2 : !exponent.starts_with('+');
}

class MpsReader {
 public:
  MpsReader(std::string name, std::string_view text)
      : draft_(std::move(name)), or_tools_(from_or_tools(text)) {
    for (size_t at = 0; at < text.size(); ++draft_.line) {
      const auto line = text.substr(at, text.find('\n', at) - at);
      at += line.size() + 1;
      sort_out(line);
    }
    draft_.line -= text.empty() ? 0 : 1;
    draft_.expect(section_ == "endata", "the file stops before ENDATA, so it may be cut short");
    if (!std::ranges::all_of(lines_, [](auto& line) { return fixed_fields(line).has_value(); })) {
      return;
    }
    for (Line& line : lines_) line.words = *fixed_fields(line);
  }

  Program read() && {
    for (const auto& [number, section, text, words] : lines_) {
      draft_.line = number;
      if (section == "rows") row(words);
      if (section == "columns") column(words);
      if (section == "rhs" || section == "ranges") side(words, section == "ranges");
      if (section == "bounds") bound(words);
    }
    require(objective_.empty() || (places_.contains(objective_) && row_of(objective_).type == "n"),
            draft_.program.name, ": OBJNAME names \"", objective_, "\", which is no row of type N");
    for (Row& own : rows_) settle(own);
    for (const size_t j : marked_) {
      if (!draft_.bounded(j)) draft_.make_binary(j);
    }
    draft_.program.maximize = maximize_.value_or(false);
    return std::move(draft_).finish();
  }

 private:
  struct Row {
    Program::Row row;
    std::string type;
    std::optional<double> side, range;
  };

  // Notes a heading or the sense, or keeps a line of data for later.
  void sort_out(std::string_view text) {
    Words words = split(text);
    if (text.starts_with("*SENSE:") && lines_.empty()) {
      sense(split(text.substr(7)));
      sense_in_comment_ = true;
    }
    if (words.empty() || text.starts_with('*')) return;
    const std::string first = lower_case(words[0]);
    if (section_ == "endata") {  // Notes may follow, but no more of the program.
      draft_.expect(!kSections.contains(first) && !kUnsupported.contains(first), "the section ",
                    words[0], " comes after ENDATA; move it up, or remove it");
      return;
    }
    // A column may have a section's name, but it is then indented and followed by more.
    const bool flush = words[0].data() == text.data();
    const bool titled = first == "name" || first == "objsense" || first == "objname";
    if (words.size() == 1 || (words.size() == 2 && flush) || (titled && lines_.empty())) {
      if (kUnsupported.contains(first)) draft_.refuse_feature(kUnsupported.at(first));
      if (kSections.contains(first) && (titled || words.size() == 1)) {
        section_ = first;
        words.erase(words.begin());
        if (words.empty() || first == "name") return;
      }
    }
    draft_.expect(!section_.empty() && section_ != "name", "this is not a linear program in .mps ",
                  "format: expected NAME, OBJSENSE or ROWS, but found \"", words[0], '"');
    if (section_ == "objsense") {
      sense(words);
    } else if (section_ == "objname") {
      objective_ = words[0];
    } else {
      draft_.expect(words.size() > 1, '"', words[0], "\" is no section of an .mps file; there are ",
                    "ROWS, COLUMNS, RHS, RANGES and BOUNDS");
      lines_.push_back({draft_.line, section_, text, std::move(words)});
    }
  }

  void sense(const Words& words) {
    const auto stated = words.size() == 1 ? maximises(words[0]) : std::nullopt;
    draft_.expect(stated.has_value(), "expected the sense, MAX or MIN");
    draft_.expect(!maximize_ || maximize_ == stated,
                  "the file says both to maximise and to minimise; keep one of the two");
    maximize_ = stated;
  }

  double number(std::string_view word) {
    pulp_4_ = pulp_4_ || in_style_of_pulp_4(word);
    std::string digits = lower_case(word.substr(word.starts_with('+') ? 1 : 0));
    std::ranges::replace(digits, 'd', 'e');  // Fortran's exponent.
    double value = 0;
    draft_.expect(from_text(digits, value) && !std::isnan(value), '"', word, "\" is not a number");
    return value;
  }

  Row& row_of(std::string_view name) {
    const auto place = places_.find(name);
    draft_.expect(place != places_.end(), "there is no row \"", name,
                  "\"; correct the name, or list it under ROWS");
    return rows_[place->second];
  }

  void row(const Words& words) {
    const std::string type = lower_case(words[0]);
    draft_.expect(words.size() == 2 && (type == "n" || type == "l" || type == "g" || type == "e"),
                  "expected a row's type, which is N, L, G or E, and its name");
    draft_.expect(places_.emplace(words[1], rows_.size()).second, "there are two rows \"", words[1],
                  "\"; rename one");
    Row& own = rows_.emplace_back();
    own.row = {std::string(words[1]), draft_.line};
    own.type = type;
    if (type == "n" && objective_.empty()) objective_ = words[1];
  }

  void column(std::span<const std::string_view> words) {
    if (words[1] == "'MARKER'") {
      if (words.back().starts_with("'SOS")) draft_.refuse_feature("SOS constraints");
      const std::string_view wanted = in_markers_ ? "'INTEND'" : "'INTORG'";
      draft_.expect(words.back() == wanted, "expected the marker ", wanted);
      in_markers_ = !in_markers_;
      return;
    }
    if (words.size() > 3 && words[3] == "$") words = words.first(3);  // A comment.
    draft_.expect(words.size() == 3 || words.size() == 5,
                  "expected a variable, and one or two rows with a number each");
    const size_t j = draft_.variable(words[0]);
    if (in_markers_) {
      draft_.program.variables[j].whole = true;
      marked_.insert(j);
    }
    for (size_t k = 1; k < words.size(); k += 2) {
      Row& own = row_of(words[k]);
      const double factor = number(words[k + 1]);
      draft_.expect(std::isfinite(factor), "a coefficient must be finite");
      draft_.expect(entries_.emplace(words[k], j).second, '"', words[0], "\" is in the row \"",
                    words[k], "\" twice; write one entry with the sum");
      own.row.terms.push_back({j, factor});
    }
  }

  void side(const Words& words, bool range) {
    draft_.expect(words.size() <= 5, "expected one or two rows with a number each");
    for (size_t k = words.size() % 2; k < words.size(); k += 2) {  // After the set's name, if any.
      auto& value = range ? row_of(words[k]).range : row_of(words[k]).side;
      const double stated = number(words[k + 1]);
      draft_.expect(!value || value == stated, "the row \"", words[k], "\" already has another ",
                    range ? "range" : "right-hand side", "; keep one of the two");
      value = stated;
    }
  }

  void bound(const Words& words) {
    const std::string type = lower_case(words[0]);
    const bool bare = type == "fr" || type == "mi" || type == "pl" || type == "bv";
    draft_.expect(words.size() <= 4 && (bare || words.size() > 2),
                  "expected a bound's type, its set, a variable and a number");
    const bool in_set = words.size() == 4 || (words.size() == 3 && bare &&
                                              (draft_.knows(words[2]) || !draft_.knows(words[1])));
    const auto name = words[in_set ? 2 : 1];
    // OR-Tools leaves a variable that is in no row out of COLUMNS.
    draft_.expect(or_tools_ || draft_.knows(name), "there is no variable \"", name,
                  "\"; correct the name, or list it under COLUMNS");
    const size_t j = draft_.variable(name);
    const double value = bare ? Program::kUnlimited : number(words.back());
    if (type == "up" || type == "ui" || type == "sc" || type == "si" || type == "pl") {
      draft_.bound(j, {}, value);
    } else if (type == "lo" || type == "li" || type == "mi") {
      draft_.bound(j, bare ? -value : value, {});
    } else if (type == "fx" || type == "fr") {
      draft_.bound(j, bare ? -value : value, value);
    } else {
      draft_.expect(type == "bv", '"', words[0], "\" is no type of bound; there are UP, LO, FX, ",
                    "FR, MI, PL, BV, LI, UI, SC and SI");
      draft_.make_binary(j);
    }
    auto& own = draft_.program.variables[j];
    own.whole = own.whole || type == "li" || type == "ui" || type == "si";
    own.semi = own.semi || type == "sc" || type == "si";
  }

  // The objective's right-hand side is its constant, and other rows of type N limit nothing.
  void settle(Row& own) {
    if (own.type == "n") {
      if (own.row.name != objective_) return;
      // Under its comment "Maximize", PuLP 4 writes the costs to minimise.
      const double sign = sense_in_comment_ && *maximize_ && pulp_4_ ? -1 : 1;
      for (const auto& [j, cost] : own.row.terms) draft_.program.variables[j].cost = sign * cost;
      return;
    }
    const double value = own.side.value_or(0);
    const double range = own.range.value_or(own.type == "e" ? 0 : Program::kUnlimited);
    const bool below = own.type == "l" || (own.type == "e" && range < 0);
    const double away = below ? -std::abs(range) : std::abs(range);
    const double other = std::isinf(away) ? away : value + away;
    own.row.lower = below ? other : value;
    own.row.upper = below ? value : other;
    draft_.program.rows.push_back(std::move(own.row));
  }

  Draft draft_;
  bool or_tools_;
  bool pulp_4_ = false, sense_in_comment_ = false, in_markers_ = false;
  std::string section_;
  std::vector<Line> lines_;
  std::optional<bool> maximize_;
  std::string_view objective_;
  std::vector<Row> rows_;
  std::unordered_map<std::string_view, size_t> places_;    // Of the rows, by name.
  std::set<std::pair<std::string_view, size_t>> entries_;  // Row and variable.
  std::set<size_t> marked_;                                // Binary unless they get a bound.
};

}  // namespace

Program read_mps(std::string name, std::string_view text) {
  return MpsReader(std::move(name), text).read();
}

}  // namespace pllf

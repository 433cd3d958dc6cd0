// The CPLEX LP format. Its keywords are not reserved, and modelling tools pass on names such as
// "gen" and "end", so a word is a heading only where it cannot be a variable.

#include <algorithm>
#include <cmath>
#include <map>

#include "pllf/parameters.hpp"
#include "program_files/lp_tokens.hpp"

namespace pllf {
namespace {

enum class Section : char { rows, bounds, whole, binary, semi, unsupported, end };

struct Heading {
  Section section;
  std::string_view feature = {};  // What an unsupported section holds.
  size_t tokens = 1;
};

const std::map<std::string, Heading> kHeadings{
    {"subject to", {Section::rows}},
    {"such that", {Section::rows}},
    {"st", {Section::rows}},
    {"st.", {Section::rows}},
    {"s.t.", {Section::rows}},
    {"bound", {Section::bounds}},
    {"bounds", {Section::bounds}},
    {"gen", {Section::whole}},
    {"general", {Section::whole}},
    {"generals", {Section::whole}},
    {"integer", {Section::whole}},
    {"integers", {Section::whole}},
    {"bin", {Section::binary}},
    {"binary", {Section::binary}},
    {"binaries", {Section::binary}},
    {"semi", {Section::semi}},
    {"semis", {Section::semi}},
    {"semi - continuous", {Section::semi}},
    {"sos", {Section::unsupported, "SOS constraints"}},
    {"lazy constraints", {Section::unsupported, "lazy constraints"}},
    {"user cuts", {Section::unsupported, "user cuts"}},
    {"general constraints", {Section::unsupported, "general constraints"}},
    {"pwlobj", {Section::unsupported, "piecewise-linear objectives (PWLObj)"}},
    {"end", {Section::end}}};

struct Sum {
  std::vector<Program::Term> terms;
  std::optional<double> constant;
};

class LpReader {
 public:
  LpReader(std::string name, std::string_view text)
      : draft_(std::move(name)),
        tokens_(lp_tokens(text, draft_)),
        pulp_(from_pulp(text)),
        or_tools_(from_or_tools(text)) {}

  Program read() && {
    objective();
    while (true) {
      const auto heading = keyword();
      if (!heading) unexpected("+, - or a heading such as Subject To, Bounds or End");
      const Token& start = peek();
      for (size_t k = 0; k < heading->tokens; ++k) take();
      if (heading->tokens > 1 && peek().kind == Token::colon) take();
      if (heading->section == Section::end) break;
      section(*heading, start);
    }
    if (peek().kind != Token::end) unexpected("nothing after End");
    return std::move(draft_).finish();
  }

 private:
  const Token& peek(size_t ahead = 0) const {
    return tokens_[std::min(at_ + ahead, tokens_.size() - 1)];
  }
  const Token& take() {
    const Token& token = peek();
    draft_.line = token.line;
    ++at_;
    return token;
  }
  [[noreturn]] void unexpected(std::string_view wanted) {
    const std::string before = at_ == 0 ? "" : concat(" after \"", tokens_[at_ - 1].text, '"');
    const Token& token = take();
    draft_.expect(token.kind != Token::end, "the file stops before End, so it may be cut short");
    draft_.refuse("expected ", wanted, ", but found \"", token.text, '"', before);
  }

  // The longest heading that the next words on this line spell.
  std::optional<Heading> keyword(size_t ahead = 0) const {
    std::optional<Heading> heading;
    std::string words;
    for (size_t k = 0; k < 3 && (k == 0 || !peek(ahead + k).first); ++k) {
      words += (k == 0 ? "" : " ") + lower_case(peek(ahead + k).text);
      const auto found = kHeadings.find(words);
      if (found != kHeadings.end()) heading = {found->second.section, found->second.feature, k + 1};
    }
    return heading;
  }

  // Whether a heading comes next, rather than a row or bound that starts with the same word.
  bool at_heading() const {
    const auto heading = keyword();
    if (!heading) return false;
    const Token& next = peek(1);
    if (heading->tokens > 1 || next.first || next.kind == Token::number) return true;
    return next.kind == Token::word && lower_case(next.text) != "free";
  }

  // The same in a list of names, where only the layout tells a variable from a heading.
  bool at_heading_in_list(const Token& start) {
    const auto heading = keyword();
    if (!heading) return false;
    const Token& word = peek();
    if (heading->tokens > 1 || !draft_.knows(word.text) || peek(1).kind == Token::end) return true;
    const auto inside = [&](const Token& token) {
      return !token.first || token.column > start.column;
    };
    if (inside(word)) return false;
    if (inside(tokens_[at_ - 1]) || (peek(1).first && inside(peek(1)))) return true;
    draft_.line = word.line;
    draft_.expect(pulp_ || &start == &tokens_[at_ - 1] || keyword(1), '"', word.text,
                  "\" may be a variable or a heading; indent the names in this list");
    return false;
  }

  void section(const Heading& heading, const Token& start) {
    if (heading.section == Section::unsupported) {
      if (!at_heading()) draft_.refuse_feature(heading.feature);
    } else if (heading.section == Section::rows) {
      while (!at_heading()) row();
    } else if (heading.section == Section::bounds) {
      while (!at_heading()) bound();
    } else {
      while (!at_heading_in_list(start)) listed(heading.section);
    }
  }

  size_t variable() {
    if (peek().kind != Token::word) unexpected("a variable");
    const auto name = take().text;
    // Else "2 (x + y)" and "x/2" would pass as terms in new variables.
    const size_t slash = name.rfind('/');
    double divisor = 0;
    draft_.expect(std::ranges::count(name, '(') == std::ranges::count(name, ')') &&
                      (slash == std::string_view::npos || or_tools_ ||
                       !from_text(name.substr(slash + 1), divisor)),
                  '"', name, "\" is not a name, and the format has no brackets or division; ",
                  "write each term as a number and a variable");
    return draft_.variable(name);
  }

  double signs() {
    double sign = 1;
    while (peek().kind == Token::sign) sign *= take().value;
    return sign;
  }

  bool at_infinity() const {
    const std::string word = lower_case(peek().text);
    return word == "inf" || word == "infinity";
  }

  double limit() {
    const double sign = signs();
    if (peek().kind != Token::number && !at_infinity()) unexpected("a number");
    const Token& token = take();
    return sign * (token.kind == Token::number ? token.value : Program::kUnlimited);
  }

  double comparison() {
    if (peek().kind != Token::comparison) unexpected("+, -, <=, >= or =");
    return take().value;
  }

  std::string_view label() {
    if (peek(1).kind != Token::colon) return {};
    const auto name = take().text;
    take();
    return name;
  }

  // An objective has no comparison to end it, so a heading may follow its constant or its label.
  bool at_variable(bool in_objective) const {
    if (peek().kind != Token::word) return false;
    if (!in_objective || !at_heading()) return true;
    const auto next = keyword(1);
    return keyword()->tokens == 1 && (!peek().first || (next && next->section == Section::rows));
  }

  Sum sum(bool in_objective) {
    Sum result;
    if (peek().kind != Token::sign && peek().kind != Token::number && !at_variable(in_objective)) {
      return result;
    }
    do {
      double factor = signs();
      if (peek().kind == Token::number) {
        factor *= take().value;
        if (peek().text == "*") {
          take();
        } else if (!at_variable(in_objective)) {
          result.constant = result.constant.value_or(0) + factor;
          continue;
        }
      }
      result.terms.push_back({variable(), factor});
      if (peek().text == "*") draft_.refuse_feature("quadratic terms");
    } while (peek().kind == Token::sign);
    return result;
  }

  void objective() {
    const Token& first = take();
    const auto sense = maximises(first.text);
    draft_.expect(sense.has_value(), "this is not a linear program in .lp format, which starts ",
                  "with Minimize or Maximize; found \"", first.text, '"');
    draft_.program.maximize = *sense;
    if (peek().kind == Token::colon) take();
    label();
    for (const auto& [j, factor] : sum(true).terms) draft_.program.variables[j].cost += factor;
  }

  // Either `sum <= limit` or `limit <= sum <= limit`.
  void row() {
    const Token& start = peek();
    const bool like_heading = keyword().has_value();
    Program::Row row{std::string(label()), start.line};
    draft_.expect(!like_heading || row.name.empty() || !peek().first, '"', row.name,
                  ":\" may be a heading or a row's name; remove the colon or rename the row");
    const auto restrict = [&](double side, double value) {
      if (side >= 0) row.lower = value;
      if (side <= 0) row.upper = value;
    };
    Sum left = sum(false);
    const bool ranged = left.terms.empty() && left.constant;
    draft_.expect(!pulp_ || ranged || !left.constant, "a lone number on the left may be a ",
                  "constant or one of PuLP's names; move it to the right, or rename the variable");
    const double side = comparison();
    if (ranged) {
      const double outer = *left.constant;
      const size_t line = draft_.line;
      left = sum(false);
      draft_.expect(
          side != 0 && peek().kind == Token::comparison && take().value == side &&
              draft_.line == line,
          "put the variables on the left, or write a range on one line as 1 <= x + y <= 2");
      restrict(-side, outer - left.constant.value_or(0));
    }
    restrict(side, limit() - left.constant.value_or(0));
    row.terms = std::move(left.terms);
    draft_.program.rows.push_back(std::move(row));

    // What is left of this line must be another row, and not more of the right-hand side.
    if (peek().first || keyword() || peek(1).kind == Token::colon) return;
    size_t ahead = 0;
    while (!peek(ahead).first && peek(ahead).kind != Token::comparison) ++ahead;
    draft_.expect(!peek(ahead).first, "the right-hand side must be one number; move \"",
                  peek(peek().kind == Token::sign ? 1 : 0).text, "\" to the left");
  }

  void bound() {
    std::optional<double> lower;
    std::optional<double> upper;
    const auto restrict = [&](double side, double value) {
      draft_.expect((side < 0 || !lower) && (side > 0 || !upper),
                    "write two bounds as 1 <= x <= 2");
      if (side >= 0) lower = value;
      if (side <= 0) upper = value;
    };
    if (peek().kind == Token::sign || peek().kind == Token::number ||
        (at_infinity() && !draft_.knows(peek().text))) {
      const double value = limit();
      if (peek().kind != Token::comparison) unexpected("a bound on one variable, as in 1 <= x");
      restrict(-take().value, value);
    }
    const size_t j = variable();
    if (peek().kind == Token::comparison) {
      const double side = take().value;
      restrict(side, limit());
    } else if (!lower && !upper) {
      if (lower_case(peek().text) != "free") unexpected("a bound, as in x <= 2 or x free");
      take();
      lower = -(upper = Program::kUnlimited).value();
    }
    // OR-Tools writes every lower bound, 0 included, unless it is minus infinity.
    if (or_tools_ && !lower && !draft_.bounded(j)) lower = -Program::kUnlimited;
    draft_.bound(j, lower, upper);
  }

  void listed(Section section) {
    // A new name that stands where a heading would, above indented names, is a misspelt heading.
    const Token& word = peek();
    if (word.first && peek(1).first && peek(1).column > word.column && !draft_.knows(word.text)) {
      unexpected("a variable of the program, or a heading such as General, Binary or End");
    }
    const size_t j = variable();
    if (section == Section::binary) draft_.make_binary(j);
    if (section == Section::whole) draft_.program.variables[j].whole = true;
    if (section == Section::semi) draft_.program.variables[j].semi = true;
  }

  Draft draft_;
  std::vector<Token> tokens_;
  bool pulp_, or_tools_;
  size_t at_ = 0;
};

}  // namespace

Program read_lp(std::string name, std::string_view text) {
  return LpReader(std::move(name), text).read();
}

}  // namespace pllf

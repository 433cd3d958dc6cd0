#include "program_files/lp_tokens.hpp"

#include <algorithm>
#include <charconv>
#include <unordered_set>

namespace pllf {
namespace {

constexpr std::string_view kWordEnds = " \t\r\n\f\v\\:+-<>=*^;";

bool is_digit(char c) { return c >= '0' && c <= '9'; }

// An index such as [New-York,1] is part of its name, whatever it holds.
std::string_view word_at(std::string_view rest) {
  size_t size = 1;
  for (; size < rest.size() && kWordEnds.find(rest[size]) == std::string_view::npos; ++size) {
    if (rest.substr(size).starts_with("/*")) break;
    if (rest[size] != '[') continue;
    const size_t close = rest.find_first_of("] \t\r\n", size);
    if (close != std::string_view::npos && rest[close] == ']') size = close;
  }
  return rest.substr(0, size);
}

// The length of the blank or comment that `rest` starts with.
size_t skipped(std::string_view rest, const Draft& draft) {
  if (rest[0] == '\\' || rest[0] == ';') return std::min(rest.find('\n'), rest.size());
  if (!rest.starts_with("/*")) return kBlanks.find(rest[0]) == std::string_view::npos ? 0 : 1;
  const size_t close = rest.find("*/", 2);
  draft.expect(close != std::string_view::npos, "this comment is never closed; end it with */");
  return close + 2;
}

Token token_at(std::string_view rest, bool pulp, const Draft& draft) {
  if (rest.starts_with("->")) draft.refuse_feature("indicator constraints");
  if (rest[0] == '[' || rest[0] == '^') draft.refuse_feature("quadratic terms");
  for (const std::string_view text : {"<=", "=<", ">=", "=>", "==", "<", ">", "="}) {
    if (!rest.starts_with(text)) continue;
    const auto side = std::ranges::count(text, '>') - std::ranges::count(text, '<');
    return {Token::comparison, text, static_cast<double>(side)};
  }
  const auto one = rest.substr(0, 1);
  if (one == "+" || one == "-") return {Token::sign, one, one == "+" ? 1.0 : -1.0};
  if (one == ":") return {Token::colon, one};
  if (one == "*" || one == "/" || one == "]" || one == ",") return {Token::symbol, one};

  const auto word = word_at(rest);
  const bool numeric = is_digit(rest[0]) || (one == "." && rest.size() > 1 && is_digit(rest[1]));
  if (!numeric || rest.substr(word.size()).starts_with(':')) return {Token::word, word};
  double value = 0;
  const auto [stop, error] = std::from_chars(rest.data(), rest.data() + rest.size(), value);
  const auto digits = rest.substr(0, stop - rest.data());
  if (pulp && digits.size() < word.size()) return {Token::word, word};
  draft.expect(error == std::errc(), "the number ", digits, " is out of range");
  return {Token::number, digits, value};
}

// In a file of PuLP's, "2x" is a name. But someone may have added it by hand, for twice x.
void refuse_doubtful_names(const std::vector<Token>& tokens, Draft& draft) {
  std::unordered_set<std::string_view> names;
  std::vector<Token> doubtful;
  for (size_t k = 0; k + 1 < tokens.size(); ++k) {
    if (tokens[k].kind != Token::word || tokens[k + 1].kind == Token::colon) continue;
    names.insert(tokens[k].text);
    if (is_digit(tokens[k].text[0])) doubtful.push_back(tokens[k]);
  }
  for (const Token& token : doubtful) {
    const auto rest =
        token.text.substr(std::min(token.text.find_first_not_of("0123456789."), token.text.size()));
    draft.line = token.line;
    draft.expect(!names.contains(rest), '"', token.text, "\" may be a name or a multiple of \"",
                 rest, "\"; rename it, or put a space after the number");
  }
}

}  // namespace

bool from_pulp(std::string_view text) {
  const auto second = text.substr(text.find('\n') + 1);
  return text.starts_with("\\* ") &&
         (second.starts_with("Minimize") || second.starts_with("Maximize"));
}

std::vector<Token> lp_tokens(std::string_view text, Draft& draft) {
  const bool pulp = from_pulp(text);
  std::vector<Token> tokens;
  size_t line_start = 0;
  for (size_t at = 0; at < text.size();) {
    if (const size_t size = skipped(text.substr(at), draft); size > 0) {
      for (const size_t stop = at + size; at < stop; ++at) {
        if (text[at] != '\n') continue;
        ++draft.line;
        line_start = at + 1;
      }
      continue;
    }
    Token token = token_at(text.substr(at), pulp, draft);
    token.line = draft.line;
    token.column = at - line_start;
    token.first = tokens.empty() || tokens.back().line < token.line;
    at += tokens.emplace_back(token).text.size();
  }
  tokens.push_back({.line = tokens.empty() ? 1 : tokens.back().line});
  if (pulp) refuse_doubtful_names(tokens, draft);
  return tokens;
}

}  // namespace pllf

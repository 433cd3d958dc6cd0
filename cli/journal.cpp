// The file is a row of doubles. Each record holds its search's key, its job's key, a count, that
// many scores, and a checksum of those, so one that was cut short or is another search's is
// ignored.

#include "journal.hpp"

#include <cstring>

#include "cluster.hpp"
#include "pllf/files.hpp"

namespace pllf::cli {
namespace {

namespace fs = std::filesystem;

// A hash of several ranges in turn, short enough for a double to hold.
template <class... Ranges>
std::uint64_t key_of(const Ranges&... ranges) {
  const auto one = [](const auto& range) {
    const auto bytes = std::as_bytes(std::span(range));
    return std::hash<std::string_view>()(
        {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  };
  return one(std::array{one(ranges)...}) >> 12U;
}

std::uint64_t search_key(const History& history, const Choices& choices) {
  std::string words =
      concat(PLLF_VERSION, ' ', kModelFormat, ' ', choices.model, ' ', choices.method, ' ',
             choices.device, ' ', choices.gap, ' ', choices.single, ' ', history.rows.in_time_order,
             ' ', choices.options.seed, ' ', choices.loss);
  if (fs::is_regular_file(choices.loss)) words += read_file(choices.loss);
  for (const auto& [name, value] : history.spec.options) {
    const auto& files = history.spec.held;
    words += concat('\n', name, '=', files.contains(name) ? *files.at(name) : value);
  }
  for (const auto& [name, value] : history.spec.set) words += concat('\n', name, '=', value);
  for (const auto& item : history.schema.items) words += '\n' + item;
  const Dataset& data = history.rows.data;
  return key_of(words, data.features.values(), data.labels, data.starts, data.known, data.weights,
                data.scales, data.under, data.over, data.items, data.dates);
}

// The plain name, unless another search has left its record there.
fs::path file_of(const fs::path& out, std::uint64_t search) {
  auto plain = hidden_beside(out, "resume");
  auto own = hidden_beside(out, concat("resume-", std::hex, search));
  double first = 0;
  const bool taken =
      std::ifstream(plain, std::ios::binary).read(reinterpret_cast<char*>(&first), sizeof first) &&
      first != static_cast<double>(search);
  return taken || fs::exists(own) ? own : plain;
}

}  // namespace

Journal::Journal(const fs::path& out, const History& history, const Choices& choices)
    : search_(search_key(history, choices)), file_(leads() ? file_of(out, search_) : fs::path()) {
  const auto keys = ranks().gather({static_cast<double>(search_)});
  require(std::ranges::count(keys, keys[0]) == std::ssize(keys),
          "the ranks were given different tables or options; each must run the same command on the "
          "same files");
  read();
}

void Journal::read() {
  const std::string bytes = leads() && fs::is_regular_file(file_) ? read_file(file_) : "";
  std::vector<double> own(bytes.size() / sizeof(double));
  if (!own.empty()) std::memcpy(own.data(), bytes.data(), own.size() * sizeof(double));
  const auto numbers = ranks().gather(own);
  for (std::span rest(numbers); rest.size() > 4 && rest[0] == static_cast<double>(search_);) {
    const bool fits = rest[2] >= 0 && rest[2] <= static_cast<double>(rest.size() - 4);
    if (!fits) break;
    const auto record = rest.first(3 + static_cast<size_t>(rest[2]));
    if (rest[record.size()] != static_cast<double>(key_of(record))) break;
    scores_[static_cast<std::uint64_t>(record[1])].assign(record.begin() + 3, record.end());
    rest = rest.subspan(record.size() + 1);
    sound_bytes_ += record.size_bytes() + sizeof(double);
  }
}

void Journal::append(std::uint64_t job, const std::vector<double>& scores) {
  std::vector record{static_cast<double>(search_), static_cast<double>(job),
                     static_cast<double>(scores.size())};
  record.insert(record.end(), scores.begin(), scores.end());
  record.push_back(static_cast<double>(key_of(record)));
  const std::scoped_lock lock(mutex_);
  if (!out_.is_open()) {
    fs::create_directories(file_.parent_path());
    if (fs::exists(file_)) fs::resize_file(file_, sound_bytes_);
    out_.open(file_, std::ios::binary | std::ios::app);
  }
  const auto size = static_cast<std::streamsize>(record.size() * sizeof(double));
  if (!out_.write(reinterpret_cast<const char*>(record.data()), size).flush()) {
    fail("cannot write in ", file_.parent_path(), ": ", std::generic_category().message(errno));
  }
}

void Journal::dispatch(const JobBatch& batch) {
  ++batches_;
  std::vector<size_t> open;
  std::vector<std::uint64_t> keys;
  for (size_t j = 0; j < batch.size; ++j) {
    // After a time limit, the same place in the search may hold another candidate.
    const std::string what = batch.jobs.empty() ? ""
                                                : concat(batch.jobs[j].candidate.describe(),
                                                         batch.jobs[j].candidate.stage, ' ',
                                                         batch.jobs[j].candidate.pilot.penalty);
    const auto key = key_of(std::array{batches_, j}, what);
    if (const auto found = scores_.find(key); found != scores_.end()) {
      batch.accept(j, {found->second});
    } else {
      open.push_back(j);
      keys.push_back(key);
    }
  }
  const auto accept = [&](size_t k, const JobResult& result) {
    if (leads() && !result.scores.empty()) append(keys[k], result.scores);
    batch.accept(open[k], result);
  };
  run_on_ranks({open.size(), {}, [&](size_t k) { return batch.compute(open[k]); }, accept});
}

void Journal::discard() {
  std::error_code ignored;
  fs::remove(file_, ignored);
}

}  // namespace pllf::cli

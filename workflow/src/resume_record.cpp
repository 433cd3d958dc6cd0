// The file is a row of doubles. Each record holds its search's key, its job's key, the numbers of
// its scores and its predictions, those themselves with two predictions to a double, and a
// checksum. So one that was cut short or is another search's is ignored.

#include "pllf/resume_record.hpp"

#include <cmath>
#include <cstring>
#include <ranges>

#include "pllf/files.hpp"

namespace pllf {
namespace {

namespace fs = std::filesystem;
constexpr size_t kHead = 4;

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

// A user's own solver has no text to compare, so what it decides for the first labels stands for
// it.
std::vector<double> first_least_costs(const TrainingTable& training) {
  if (training.spec.kind().make != nullptr) return {};
  const Dataset& data = training.rows.data;
  const Dataset first =
      data.select_labels(index_range(0, std::min(data.decisions(), kFewestDecisions)));
  return Hindsight(*training.problem, first).least_costs();
}

std::uint64_t search_key(const TrainingTable& training, JobOptions options,
                         std::span<const Fold> folds) {
  options.problem = training.spec;
  for (const auto& name : training.spec.files()) options.problem.options[name].clear();
  if (const auto losses = options.losses(); !losses.empty()) options.given_loss = losses[0];
  options.seed = options.seed.value_or(0);
  auto steering = options.to_json();
  JobOptions::fields(options, [&](const OptionInfo& option, const auto&) {
    if (!option.steers) steering.erase(option.name);
  });
  std::string words = concat(PLLF_VERSION, ' ', kModelFormat, ' ', steering.dump());
  for (const auto& content : std::views::values(training.spec.held)) words += '\n' + *content;
  for (const auto& item : training.schema.items) words += '\n' + item;
  for (const Fold& fold : folds) words += concat('\n', key_of(fold.training, fold.validation));
  const Dataset& data = training.rows.data;
  return key_of(words, data.features.values(), data.labels, data.starts, data.known, data.weights,
                data.scales, data.under, data.over, data.items, data.dates,
                first_least_costs(training));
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

ResumeRecord::ResumeRecord(const fs::path& folder, const TrainingTable& training,
                           const JobOptions& options, std::span<const Fold> folds,
                           const Ranks& ranks) {
  if (folder.empty()) return;
  search_ = search_key(training, options, folds);
  if (ranks.leads()) file_ = file_of(folder, search_);
  const auto keys = ranks.gather({static_cast<double>(search_)});
  require(std::ranges::count(keys, keys[0]) == std::ssize(keys),
          "the ranks were given different tables or options; each must run the same command on the "
          "same files");
  read(ranks);
}

void ResumeRecord::read(const Ranks& ranks) {
  const std::string bytes = fs::is_regular_file(file_) ? read_file(file_) : "";
  std::vector<double> own(bytes.size() / sizeof(double));
  if (!own.empty()) std::memcpy(own.data(), bytes.data(), own.size() * sizeof(double));
  const auto numbers = ranks.gather(own);
  for (std::span rest(numbers); rest.size() > kHead && rest[0] == static_cast<double>(search_);) {
    const double length = rest[2] + std::ceil(rest[3] / 2);
    const bool fits =
        rest[2] >= 0 && rest[3] >= 0 && length < static_cast<double>(rest.size() - kHead);
    if (!fits) break;
    const auto record = rest.first(kHead + static_cast<size_t>(length));
    if (rest[record.size()] != static_cast<double>(key_of(record))) break;
    const auto scores = record.subspan(kHead, static_cast<size_t>(record[2]));
    JobResult& result = results_[static_cast<std::uint64_t>(record[1])] = {
        {scores.begin(), scores.end()}, std::vector<float>(static_cast<size_t>(record[3]))};
    const auto bytes_out = std::as_writable_bytes(std::span(result.predictions));
    std::copy_n(std::as_bytes(record.subspan(kHead + scores.size())).begin(), bytes_out.size(),
                bytes_out.begin());
    rest = rest.subspan(record.size() + 1);
    sound_bytes_ += record.size_bytes() + sizeof(double);
  }
}

void ResumeRecord::append(std::uint64_t job, const JobResult& result) {
  const auto& [scores, predictions] = result;
  // A fit that is quicker to repeat than this is not worth its room on the disk.
  constexpr double kValuesPerSecond = 1e6;
  if (predictions.size() > 100'000 &&
      static_cast<double>(predictions.size()) > kValuesPerSecond * scores[0]) {
    return;
  }
  std::vector record{static_cast<double>(search_), static_cast<double>(job),
                     static_cast<double>(scores.size()), static_cast<double>(predictions.size())};
  record.insert(record.end(), scores.begin(), scores.end());
  record.resize(record.size() + (predictions.size() + 1) / 2);
  std::ranges::copy(
      std::as_bytes(std::span(predictions)),
      std::as_writable_bytes(std::span(record).subspan(kHead + scores.size())).begin());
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

void ResumeRecord::dispatch(const JobBatch& batch, const Dispatcher& workers) {
  ++batches_;
  std::vector<size_t> open;
  std::vector<std::uint64_t> keys;
  std::vector<Job> jobs;
  for (size_t j = 0; j < batch.size; ++j) {
    // After a time limit, the same place in the search may hold another candidate.
    const std::string what =
        batch.jobs.empty()
            ? ""
            : concat(RecipeFile::to_json({{batch.jobs[j].candidate}}).dump(), batch.jobs[j].split);
    const auto key = key_of(std::array{batches_, j}, what);
    if (const auto found = results_.extract(key)) {
      batch.accept(j, found.mapped());
    } else {
      open.push_back(j);
      keys.push_back(key);
      if (!batch.jobs.empty()) jobs.push_back(batch.jobs[j]);
    }
  }
  const auto accept = [&](size_t k, const JobResult& result) {
    if (!file_.empty() && !result.scores.empty()) append(keys[k], result);
    batch.accept(open[k], result);
  };
  workers(
      {open.size(), jobs, [&](size_t k) { return batch.compute(open[k]); }, accept, batch.stop});
}

}  // namespace pllf

#include "pllf/files.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <system_error>

#include "pllf/error.hpp"

namespace pllf {
namespace {

namespace fs = std::filesystem;

std::string last_error() { return std::generic_category().message(errno); }

void flush_to_disk(const fs::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY);
  const bool flushed = descriptor >= 0 && (fsync(descriptor) == 0 || errno == EINVAL);
  const auto cause = last_error();
  if (descriptor >= 0) close(descriptor);
  require(flushed, "cannot write ", path, ": ", cause);
}

fs::path resolved(const fs::path& path) {
  const auto place = fs::weakly_canonical(fs::absolute(path));
  return place.has_filename() ? place : place.parent_path();
}

// A folder beside the destination, on the same file system, that removes itself. Its lock tells
// later runs whether its maker was killed, so that they can remove it.
class Staging {
 public:
  explicit Staging(const fs::path& beside) {
    const auto stem = hidden_beside(beside, "new-").string();
    std::error_code ignored;
    for (const auto& entry : fs::directory_iterator(beside.parent_path(), ignored)) {
      const auto name = entry.path().string();
      if (!name.starts_with(stem) || name.size() != stem.size() + 6) continue;
      const int other = open(name.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
      if (other >= 0 && flock(other, LOCK_EX | LOCK_NB) == 0) fs::remove_all(name, ignored);
      close(other);
    }
    auto pattern = stem + "XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr) {
      fail("cannot write in ", beside.parent_path(), ": ", last_error());
    }
    path = pattern;
    lock_ = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    flock(lock_, LOCK_EX);
  }
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
    close(lock_);
  }

  fs::path path;

 private:
  int lock_;
};

}  // namespace

std::ifstream open_file(const fs::path& file) {
  require(!fs::is_directory(file), file, " is a folder, not a file");
  std::ifstream in(file, std::ios::binary);
  if (!in) fail("cannot read ", file, ": ", last_error());
  return in;
}

std::string read_file(const fs::path& file) {
  std::ostringstream content;
  content << open_file(file).rdbuf();
  return std::move(content).str();
}

fs::path hidden_beside(const fs::path& path, std::string_view ending) {
  const auto place = resolved(path);
  return place.parent_path() /
         concat('.', place.filename().string().substr(0, 200), ".pllf-", ending);
}

void write_file(const fs::path& file, std::string_view content) {
  std::ofstream out(file, std::ios::binary);
  if (!(out << content << std::flush)) fail("cannot write ", file, ": ", last_error());
}

void require_writable(const fs::path& path) try {
  require(!path.empty(), "the name to write to is empty");
  auto first_new = resolved(path);
  require(first_new.has_relative_path(), "cannot write ", path, ": it is the root folder");
  for (const auto& name : first_new) {
    require(name.native().size() <= NAME_MAX, "cannot write ", path, ": the name is too long");
  }
  while (!fs::exists(fs::symlink_status(first_new.parent_path()))) {
    first_new = first_new.parent_path();
  }
  require(fs::is_directory(first_new.parent_path()), "cannot write ", path, ": ",
          first_new.parent_path(), " is not a folder");
  require(!fs::is_symlink(first_new), "cannot write ", path, ": it is a link to nothing");
  const Staging trial(first_new);
} catch (const fs::filesystem_error& error) {
  fail("cannot write ", path, ": ", error.code().message());
}

void replace_atomically(const fs::path& path,
                        const std::function<void(const fs::path&)>& make) try {
  const auto place = resolved(path);
  fs::create_directories(place.parent_path());
  const Staging staging(place);
  const auto fresh = staging.path / place.filename();
  make(fresh);
  for (const auto& entry : fs::recursive_directory_iterator(staging.path)) flush_to_disk(entry);

  if (!fs::is_directory(place) || fs::is_empty(place)) {
    fs::rename(fresh, place);
  } else if (renameat2(AT_FDCWD, fresh.c_str(), AT_FDCWD, place.c_str(), RENAME_EXCHANGE) != 0) {
    // Network file systems cannot exchange two folders. There the old one steps aside for a moment.
    if (errno != EINVAL && errno != ENOSYS) fail("cannot replace ", path, ": ", last_error());
    const auto aside = fs::path(staging.path) += ".previous";
    fs::rename(place, aside);
    fs::rename(fresh, place);
    fs::remove_all(aside);
  }
  flush_to_disk(place.parent_path());
} catch (const fs::filesystem_error& error) {
  fail("cannot write ", path, ": ", error.code().message());
}

void read_steadily(const fs::path& folder, const std::function<void()>& read) {
  for (int attempt = 0; attempt < 1000; ++attempt) {
    // While it is open, no other folder can be given its number.
    const int held = open(folder.c_str(), O_PATH | O_CLOEXEC);
    std::exception_ptr error;
    try {
      read();
    } catch (...) {
      error = std::current_exception();
    }
    struct stat before{};
    struct stat after{};
    const bool replaced = fstat(held, &before) == 0 && stat(folder.c_str(), &after) == 0 &&
                          before.st_ino != after.st_ino;
    if (held >= 0) close(held);
    if (replaced) continue;
    if (error) std::rethrow_exception(error);
    return;
  }
  fail(folder, " is replaced faster than it can be read");
}

}  // namespace pllf

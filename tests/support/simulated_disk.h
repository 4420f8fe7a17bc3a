#pragma once

#include <cerrno>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <random>
#include <string>
#include <system_error>
#include <utility>

#include "cardis/base/file_system.h"

namespace cardis::testing {

/// A file system in memory that knows what has been synced, and fails when told to.
class SimulatedDisk final : public FileSystem {
 public:
  using Files = std::map<std::string, std::string>;
  /// Sees each step that changes the disk, before it happens, and returns the errno with which it
  /// fails, or 0. A failed write is half made, and a failed sync loses its bytes for good.
  using Hook = std::function<int(std::string_view step, const std::string& path)>;

  explicit SimulatedDisk(const Files& files = {}) {
    for (const auto& [path, bytes] : files) {
      names_[path] = std::make_shared<Node>(Node{bytes, bytes});
    }
    synced_names_ = names_;
  }

  void set_hook(Hook hook) {
    const std::lock_guard lock(mutex_);
    hook_ = std::move(hook);
  }
  /// Fails every `step` on a path that contains `part`.
  void fail(const std::string& step, const std::string& part = "", int error = EIO) {
    set_hook([=](std::string_view name, const std::string& path) {
      return name == step && path.contains(part) ? error : 0;
    });
  }
  void heal() { set_hook(nullptr); }

  /// What a process started now would find.
  Files files() const {
    const std::lock_guard lock(mutex_);
    Files found;
    for (const auto& [path, node] : names_) found[path] = node->bytes;
    return found;
  }

  /// What a power cut now would leave, if nothing that is unsynced had reached the disk.
  Files after_power_cut() const {
    const std::lock_guard lock(mutex_);
    Files found;
    for (const auto& [path, node] : synced_names_) found[path] = node->synced;
    return found;
  }

  /// The same, if a random part had: any of the changes to names, and a prefix of the oldest
  /// unsynced bytes, with zeros for the rest of their file.
  Files after_power_cut(std::mt19937& random) const {
    const std::lock_guard lock(mutex_);
    Names names = synced_names_;
    for (const NameChange& change : unsynced_changes_) {
      if (random() % 2 == 0) change.apply(names);
    }
    Files found;
    bool oldest = true;
    for (const auto& [path, node] : names) {
      std::string& bytes = found[path] = node->synced;
      if (node->bytes.size() <= bytes.size() || !std::exchange(oldest, false)) continue;
      bytes += node->bytes.substr(bytes.size(), random() % (node->bytes.size() - bytes.size()));
      if (random() % 2 == 0) bytes.resize(node->bytes.size());
    }
    return found;
  }

  std::unique_ptr<File> create(const std::string& path) override {
    const std::lock_guard lock(mutex_);
    step("create", path);
    if (!names_.contains(path)) change({.to = path, .node = std::make_shared<Node>()});
    *names_[path] = Node();
    return std::make_unique<OpenFile>(*this, path, names_[path]);
  }
  std::unique_ptr<File> open(const std::string& path) override {
    const std::lock_guard lock(mutex_);
    return std::make_unique<OpenFile>(*this, path, node(path));
  }
  std::unique_ptr<MappedFile> map(const std::string& path) override {
    const std::lock_guard lock(mutex_);
    return std::make_unique<Copy>(node(path)->bytes);
  }
  std::optional<std::uint64_t> size(const std::string& path) override {
    const std::lock_guard lock(mutex_);
    return names_.contains(path) ? std::optional(node(path)->bytes.size()) : std::nullopt;
  }
  Millis modified(const std::string& /*path*/) override { return modification_time; }
  std::vector<std::string> list(const std::string& directory) override {
    const std::lock_guard lock(mutex_);
    std::vector<std::string> found;
    for (const auto& [path, unused] : names_) {
      if (parent(path) == directory) found.push_back(path.substr(directory.size() + 1));
    }
    return found;
  }
  void rename(const std::string& from, const std::string& to) override {
    const std::lock_guard lock(mutex_);
    step("rename", to);
    change({from, to, node(from)});
  }
  bool link(const std::string& from, const std::string& to) override {
    const std::lock_guard lock(mutex_);
    step("link", to);
    raise(names_.contains(to) ? EEXIST : 0, "link", to);
    change({.to = to, .node = node(from)});
    return true;
  }
  void remove(const std::string& path) override {
    const std::lock_guard lock(mutex_);
    if (!names_.contains(path)) return;
    step("remove", path);
    change({.from = path});
  }
  void make_directory(const std::string& path) override {
    const std::lock_guard lock(mutex_);
    step("make_directory", path);
  }
  void remove_directory(const std::string& path) override {
    const std::lock_guard lock(mutex_);
    step("remove_directory", path);
  }
  void sync_directory(const std::string& path) override {
    const std::lock_guard lock(mutex_);
    step("sync_directory", path);
    std::erase_if(unsynced_changes_, [&](const NameChange& change) {
      const bool here = parent(change.to.empty() ? change.from : change.to) == path;
      if (here) change.apply(synced_names_);
      return here;
    });
  }
  std::unique_ptr<FileLock> lock(const std::string& directory, std::string_view name) override {
    const std::lock_guard lock(mutex_);
    std::weak_ptr<int>& holder = locks_[directory + "/" + std::string(name)];
    if (!holder.expired()) return nullptr;
    auto claim = std::make_unique<Claim>();
    holder = claim->token;
    return claim;
  }

  /// The time of every file.
  Millis modification_time = 0;

 private:
  struct Node {
    std::string bytes;
    std::string synced;
  };
  using Names = std::map<std::string, std::shared_ptr<Node>>;

  struct NameChange {
    std::string from;
    std::string to;
    std::shared_ptr<Node> node;

    void apply(Names& names) const {
      names.erase(from);
      if (node) names[to] = node;
    }
  };

  struct Claim final : FileLock {
    std::shared_ptr<int> token = std::make_shared<int>();
  };

  struct Copy final : MappedFile {
    explicit Copy(std::string original) : content(std::move(original)) {}
    std::string_view bytes() const override { return content; }
    void done_before(std::size_t /*offset*/) override {}
    std::string content;
  };

  struct OpenFile final : File {
    OpenFile(SimulatedDisk& owner, std::string name, std::shared_ptr<Node> content)
        : disk(owner), path(std::move(name)), node(std::move(content)) {}

    void write(std::uint64_t offset, std::string_view bytes) override {
      const std::lock_guard lock(disk.mutex_);
      const int error = disk.error_of("write", path);
      if (error != 0) bytes.remove_suffix(bytes.size() / 2);
      node->bytes.resize(std::max<std::size_t>(node->bytes.size(), offset));
      node->bytes.replace(offset, bytes.size(), bytes);
      raise(error, "write", path);
    }
    void sync() override {
      const std::lock_guard lock(disk.mutex_);
      const int error = disk.error_of("sync", path);
      if (error == 0) node->synced += node->bytes.substr(node->synced.size());
      lost = std::max(lost, error == 0 ? 0 : node->bytes.size());
      if (lost > safe && error == 0) node->synced.replace(safe, lost - safe, lost - safe, '\0');
      if (lost == 0) safe = node->synced.size();
      raise(error, "sync", path);
    }
    void start_sync(std::uint64_t /*offset*/, std::uint64_t /*length*/) override {}
    void reserve(std::uint64_t /*offset*/, std::uint64_t /*length*/) override {
      const std::lock_guard lock(disk.mutex_);
      disk.step("reserve", path);
    }
    void truncate(std::uint64_t size) override {
      const std::lock_guard lock(disk.mutex_);
      disk.step("truncate", path);
      node->bytes.resize(size);
      node->synced.resize(std::min<std::size_t>(size, node->synced.size()));
    }

    SimulatedDisk& disk;
    std::string path;
    std::shared_ptr<Node> node;
    // A failed sync dropped the bytes from `safe` to `lost`.
    std::size_t safe = 0;
    std::size_t lost = 0;
  };

  static std::string parent(const std::string& path) { return path.substr(0, path.rfind('/')); }
  static void raise(int error, const std::string& step, const std::string& path) {
    if (error == 0) return;
    throw std::system_error(error, std::generic_category(), "cannot " + step + " " + path);
  }

  int error_of(std::string_view name, const std::string& path) {
    return hook_ ? hook_(name, path) : 0;
  }
  void step(const std::string& name, const std::string& path) {
    raise(error_of(name, path), name, path);
  }
  const std::shared_ptr<Node>& node(const std::string& path) const {
    raise(names_.contains(path) ? 0 : ENOENT, "open", path);
    return names_.at(path);
  }
  void change(const NameChange& change) {
    change.apply(names_);
    unsynced_changes_.push_back(change);
  }

  mutable std::recursive_mutex mutex_;  // A hook may look at the disk.
  Hook hook_;
  Names names_;
  Names synced_names_;
  std::vector<NameChange> unsynced_changes_;
  std::map<std::string, std::weak_ptr<int>> locks_;
};

}  // namespace cardis::testing

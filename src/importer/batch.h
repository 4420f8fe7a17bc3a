#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "cardis/base/buffer.h"
#include "cardis/base/hash.h"
#include "importer/time_reader.h"

namespace cardis::importer {

struct KeyHash {
  using is_avalanching = void;
  std::size_t operator()(std::string_view key) const { return table_hash(key); }
};

/// Rows that have been read and wait to be sent. The more it holds, the more ids share a command.
class Batch {
 public:
  struct Visit {
    Moment time;
    std::uint64_t line;
    std::uint32_t key;  ///< An index into keys().
    std::uint32_t id_start;
    std::uint32_t id_size;
  };

  void add(std::string_view key, std::string_view id, Moment time, std::uint64_t line) {
    visits_.push_back({time, line, intern(key), static_cast<std::uint32_t>(ids_.size()),
                       static_cast<std::uint32_t>(id.size())});
    ids_.append(id);
    key_bytes_ += key.size();  // for each row, as each may need a command of its own
  }
  bool full() const {
    return visits_.size() >= kMostRows || ids_.size() + key_bytes_ >= kMostBytes;
  }
  void clear() {
    visits_.clear();
    ids_.clear();
    key_indexes_.clear();
    keys_.clear();
    key_bytes_ = 0;
  }

  const std::vector<Visit>& visits() const { return visits_; }
  const std::deque<std::string>& keys() const { return keys_; }
  std::string_view id(const Visit& visit) const {
    return {ids_.view().data() + visit.id_start, visit.id_size};
  }
  std::string_view key(const Visit& visit) const { return keys_[visit.key]; }

 private:
  static constexpr std::size_t kMostRows = 256 * 1024;
  static constexpr std::size_t kMostBytes = 32 * 1024 * 1024;

  std::uint32_t intern(std::string_view key) {
    if (const auto known = key_indexes_.find(key); known != key_indexes_.end())
      return known->second;
    const auto index = static_cast<std::uint32_t>(keys_.size());
    key_indexes_.emplace(keys_.emplace_back(key), index);
    return index;
  }

  std::vector<Visit> visits_;
  Buffer ids_;
  std::deque<std::string> keys_;  // a deque, so that views of its strings stay valid
  boost::unordered_flat_map<std::string_view, std::uint32_t, KeyHash> key_indexes_;
  std::size_t key_bytes_ = 0;
};

}  // namespace cardis::importer

#include "cardis/engine/instance.h"

#include "cardis/base/buffer.h"
#include "cardis/base/random.h"

namespace cardis::engine {

Instance::Instance(config::Config& configuration, const CommandTable& table,
                   const Clock& time_source)
    : config(configuration),
      commands(table),
      clock(time_source),
      started_at(clock.now()),
      run_id(random_hex(40)),
      keyspace(static_cast<int>(config.current()->databases)),
      stats(table.rows().size()) {}

std::size_t Instance::used_memory() const {
  return keyspace.memory_usage() + Buffer::total_capacity();
}

}  // namespace cardis::engine

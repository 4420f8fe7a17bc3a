#include "cardis/commands/table.h"

namespace cardis::commands {

using engine::Family;

// Each is defined at the end of the file of that name, in a namespace of its own.
// clang-format off
namespace bitmaps { Family family(); }
namespace bloom { Family family(); }
namespace client { Family family(); }
namespace configuration { Family family(); }
namespace connection { Family family(); }
namespace counter_queries { Family family(); Family sketch_family(); }
namespace counter_updates { Family family(); }
namespace databases { Family family(); }
namespace diagnostics { Family family(); }
namespace dictionary { Family family(); }
namespace dump { Family family(); }
namespace expiry { Family family(); }
namespace hyperloglog { Family family(); }
namespace info { Family family(); }
namespace introspection { Family family(); }
namespace keys { Family family(); }
namespace pubsub { Family family(); }
namespace replicas { Family family(); }
namespace roaring { Family family32(); Family family64(); }
namespace saving { Family family(); }
namespace sets { Family family(); }
namespace string_edits { Family family(); }
namespace strings { Family family(); }
namespace transactions { Family family(); }
// clang-format on

const engine::CommandTable& table() {
  static const std::vector<Family> families = {
      bitmaps::family(),
      bloom::family(),
      client::family(),
      configuration::family(),
      connection::family(),
      counter_queries::family(),
      counter_queries::sketch_family(),
      counter_updates::family(),
      databases::family(),
      diagnostics::family(),
      dictionary::family(),
      dump::family(),
      expiry::family(),
      hyperloglog::family(),
      info::family(),
      introspection::family(),
      keys::family(),
      pubsub::family(),
      replicas::family(),
      roaring::family32(),
      roaring::family64(),
      saving::family(),
      sets::family(),
      string_edits::family(),
      strings::family(),
      transactions::family(),
  };
  static const engine::CommandTable commands(families);
  return commands;
}

}  // namespace cardis::commands

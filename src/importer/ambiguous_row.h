#pragma once

#include "cardis/base/error.h"

namespace cardis::importer {

/// The current row can be read in two ways, so the import stops rather than guess. The message
/// names the option that settles it; whoever knows the line's number adds that.
class AmbiguousRow : public InvalidInput {
 public:
  using InvalidInput::InvalidInput;
};

}  // namespace cardis::importer

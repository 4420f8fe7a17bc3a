#include "importer/field_splitter.h"

#include <csv.h>

#include <algorithm>

#include "importer/text.h"

namespace cardis::importer {
namespace {

void destroy_csv_parser(csv_parser* parser) {
  ::csv_free(parser);
  delete parser;
}

bool has_odd_quotes(std::string_view text) { return std::ranges::count(text, '"') % 2 == 1; }

}  // namespace

FieldSplitter::FieldSplitter(char separator, Quotes quotes)
    : separator_(separator),
      unquotes_(quotes != Quotes::kNone),
      parser_(new csv_parser, destroy_csv_parser) {
  ::csv_init(parser_.get(), CSV_STRICT);
  ::csv_set_delim(parser_.get(), static_cast<unsigned char>(separator));
  ::csv_set_blk_size(parser_.get(), 64 * 1024);
}

bool FieldSplitter::split_line(std::string_view line) {
  fields_.clear();
  bool complete = true;
  while (true) {
    const std::size_t end = line.find(separator_);
    std::string_view field = trim(line.substr(0, end));
    if (field.starts_with('"') && unquotes_) {
      // Many exports quote every field, though few fields need it.
      if (field.find('"', 1) == field.size() - 1) {
        field = trim(field.substr(1, field.size() - 2));
      } else {
        complete = false;
      }
    }
    fields_.emplace_back(field.data(), field.size());
    if (end == std::string_view::npos) return complete;
    line.remove_prefix(end + 1);
  }
}

bool FieldSplitter::split_row(LineReader& lines, FunctionRef<bool(std::string_view)> may_enclose) {
  unquoted_.clear();
  field_ends_.clear();
  const std::string_view line = lines.first_line();
  bool inside_quotes = has_odd_quotes(line);
  bool valid = parse(line) && (!inside_quotes || may_enclose(line));
  while (valid && inside_quotes) {
    const std::optional<std::string_view> text = lines.extend();
    valid = text && parse(*text) &&
            may_enclose(text->substr(std::min(text->find_first_not_of("\r\n"), text->size())));
    if (valid && has_odd_quotes(*text)) inside_quotes = false;
  }
  valid = valid && parse("\n");
  ::csv_fini(parser_.get(), nullptr, nullptr, nullptr);  // resets the parser
  if (!valid) lines.retract();

  fields_.clear();
  std::size_t start = 0;
  for (const std::size_t end : field_ends_) {
    fields_.push_back(trim(std::string_view(unquoted_).substr(start, end - start)));
    start = end;
  }
  return valid;
}

bool FieldSplitter::parse(std::string_view text) {
  const auto add_field = [](void* bytes, std::size_t size, void* context) {
    auto& self = *static_cast<FieldSplitter*>(context);
    self.unquoted_.append(static_cast<const char*>(bytes), size);
    self.field_ends_.push_back(self.unquoted_.size());
  };
  return ::csv_parse(parser_.get(), text.data(), text.size(), add_field, nullptr, this) ==
         text.size();
}

}  // namespace cardis::importer

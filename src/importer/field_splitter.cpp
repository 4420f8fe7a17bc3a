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

bool has_odd_quotes(std::string_view text) {
  return std::count(text.begin(), text.end(), '"') % 2 == 1;
}

}  // namespace

FieldSplitter::FieldSplitter(char separator)
    : separator_(separator), parser_(new csv_parser, destroy_csv_parser) {
  ::csv_init(parser_.get(), CSV_STRICT);
  ::csv_set_delim(parser_.get(), static_cast<unsigned char>(separator));
  ::csv_set_blk_size(parser_.get(), 64 * 1024);
}

bool FieldSplitter::split(std::string_view line, LineReader& more) {
  if (split_plain(line) || split_quoted(line, more)) return true;
  more.retract();
  return false;
}

bool FieldSplitter::split_plain(std::string_view line) {
  fields_.clear();
  while (true) {
    const std::size_t end = line.find(separator_);
    std::string_view field = trim(line.substr(0, end));
    if (field.starts_with('"')) {
      // Many exports quote every field, though few fields need it.
      if (field.find('"', 1) != field.size() - 1) return false;
      field = trim(field.substr(1, field.size() - 2));
    }
    fields_.emplace_back(field.data(), field.size());
    if (end == std::string_view::npos) return true;
    line.remove_prefix(end + 1);
  }
}

bool FieldSplitter::split_quoted(std::string_view line, LineReader& more) {
  unquoted_.clear();
  field_ends_.clear();
  bool inside_quotes = has_odd_quotes(line);
  bool valid = parse(line);
  while (valid && inside_quotes) {
    const std::optional<std::string_view> text = more.extend();
    valid = text && parse(*text);
    if (valid && has_odd_quotes(*text)) inside_quotes = false;
  }
  valid = valid && parse("\n");
  ::csv_fini(parser_.get(), nullptr, nullptr, nullptr);  // resets the parser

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

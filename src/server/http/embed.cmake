# Usage: cmake -DOUTPUT=assets.cpp -DFILES="a.html;b.js" -P embed.cmake
# Writes the source of http::assets(), with each file as a string literal.
set(rows "")
foreach(path IN LISTS FILES)
  cmake_path(GET path FILENAME name)
  file(READ ${path} hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
  string(APPEND rows "      {\"${name}\", \"${escaped}\"sv},\n")
endforeach()

file(WRITE ${OUTPUT} "#include \"server/http/assets.h\"

std::span<const cardis::server::http::Asset> cardis::server::http::assets() {
  using std::string_view_literals::operator\"\"sv;
  static constexpr Asset kAssets[] = {
${rows}  };
  return kAssets;
}
")

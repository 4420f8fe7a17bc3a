# Usage: cmake -DOUTPUT=assets.cpp -DFILES="a.html;b.js" -P embed.cmake
# Writes the source of dashboard::assets(), with each file as a string literal.
set(rows "")
foreach(path IN LISTS FILES)
  cmake_path(GET path FILENAME name)
  file(READ ${path} hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
  string(APPEND rows "      {\"${name}\", \"${escaped}\"sv},\n")
endforeach()

file(WRITE ${OUTPUT} "#include \"dashboard/assets.h\"

std::span<const cardis::dashboard::Asset> cardis::dashboard::assets() {
  using std::string_view_literals::operator\"\"sv;
  static constexpr Asset kAssets[] = {
${rows}  };
  return kAssets;
}
")

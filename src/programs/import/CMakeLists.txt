add_executable(cardis-import main.cpp)
target_link_libraries(cardis-import PRIVATE cardis_importer)
install(TARGETS cardis-import)

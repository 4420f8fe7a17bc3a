cardis_module(config PUBLIC cardis_base)
target_compile_definitions(cardis_config PRIVATE CARDIS_VERSION="${PROJECT_VERSION}")

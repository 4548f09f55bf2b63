find_package(CLI11 CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)

add_library(tenure_app_common INTERFACE)
target_include_directories(tenure_app_common INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(tenure_app_common INTERFACE TENURE_VERSION="${PROJECT_VERSION}")
target_link_libraries(tenure_app_common INTERFACE CLI11::CLI11)

add_subdirectory(demo)

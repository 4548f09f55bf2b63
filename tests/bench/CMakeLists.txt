find_package(benchmark CONFIG REQUIRED)
find_path(LIBCUCKOO_INCLUDE_DIR libcuckoo/cuckoohash_map.hh REQUIRED)

add_executable(bench-event-cost event_cost.cpp)
target_link_libraries(bench-event-cost PRIVATE Tenure::runtime ${CMAKE_DL_LIBS})
add_library(bench-torch-replay MODULE torch_replay.cpp)
set_target_properties(bench-torch-replay PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_executable(tenure-bench bench_app.cpp bench_cache.cpp bench_commands.cpp bench_events.cpp bench_frames.cpp
    bench_history.cpp bench_library.cpp bench_pool.cpp bench_probe.cpp bench_servers.cpp bench_stores.cpp main.cpp
    programs.cpp workload.cpp)
target_compile_definitions(tenure-bench PRIVATE TENURE_TESTS="${PROJECT_SOURCE_DIR}/tests")
add_dependencies(tenure-bench tenure tenure-gui test-writer bench-event-cost bench-torch-replay)
if(TENURE_HAS_CUDA)
    add_dependencies(tenure-bench test-runtime)
endif()
target_include_directories(tenure-bench PRIVATE ..)
target_include_directories(tenure-bench SYSTEM PRIVATE ${LIBCUCKOO_INCLUDE_DIR})
target_link_libraries(tenure-bench PRIVATE tenure_demo tenure_ui benchmark::benchmark PkgConfig::httplib)

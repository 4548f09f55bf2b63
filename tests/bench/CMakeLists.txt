find_package(benchmark CONFIG REQUIRED)

add_executable(tenure-bench bench_history.cpp bench_monitor.cpp bench_pool.cpp bench_stores.cpp main.cpp programs.cpp)
add_dependencies(tenure-bench tenure)
target_include_directories(tenure-bench PRIVATE ..)
target_link_libraries(tenure-bench PRIVATE tenure_demo tenure_ui benchmark::benchmark)

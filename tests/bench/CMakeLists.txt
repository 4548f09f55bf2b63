find_package(benchmark CONFIG REQUIRED)

add_executable(tenure-bench bench_history.cpp bench_monitor.cpp bench_pool.cpp bench_probe.cpp bench_stores.cpp main.cpp
    programs.cpp)
target_compile_definitions(tenure-bench PRIVATE TENURE_TRAINING_SCRIPT="${PROJECT_SOURCE_DIR}/tests/pytorch/programs/train.py")
add_dependencies(tenure-bench tenure)
target_include_directories(tenure-bench PRIVATE ..)
target_link_libraries(tenure-bench PRIVATE tenure_demo tenure_ui benchmark::benchmark)

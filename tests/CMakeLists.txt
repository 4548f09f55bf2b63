add_library(tenure_contract STATIC EXCLUDE_FROM_ALL contract/device_contract.cpp)
target_include_directories(tenure_contract PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(tenure_contract PUBLIC tenure_demo)
tenure_kernels(tenure_contract tests/kernels/test_kernels.h gate slow_add)
if(TENURE_HAS_CUDA)
    add_subdirectory(gpu_check)
endif()

add_executable(test-writer EXCLUDE_FROM_ALL programs/writer.cpp)
target_link_libraries(test-writer PRIVATE Tenure::runtime)
if(TENURE_HAS_CUDA)
    add_library(test-runtime SHARED EXCLUDE_FROM_ALL pytorch/fake_runtime.cpp)
    set_target_properties(test-runtime PROPERTIES
        OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-runtime CXX_VISIBILITY_PRESET default)
    target_link_libraries(test-runtime PRIVATE tenure_cuda_headers)
endif()

if(TENURE_BUILD_BENCHMARKS)
    add_subdirectory(bench)
endif()
if(TENURE_SANITIZERS MATCHES fuzzer)
    add_executable(tenure-fuzz fuzz/fuzz_readers.cpp)
    target_include_directories(tenure-fuzz PRIVATE .)
    target_link_libraries(tenure-fuzz PRIVATE tenure_monitor zstd -fsanitize=fuzzer)
endif()
if(NOT TENURE_BUILD_TESTS)
    return()
endif()

find_package(Qt6 6.4 REQUIRED COMPONENTS Test)

add_executable(test-c-program programs/c_program.c)
target_link_libraries(test-c-program PRIVATE Tenure::runtime)

add_library(tenure_test_support STATIC support/random_use.cpp support/testing.cpp support/watching.cpp)
target_link_libraries(tenure_test_support PUBLIC tenure_contract tenure_monitor Qt6::Test)
target_compile_definitions(tenure_test_support PUBLIC TENURE_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
add_dependencies(tenure_test_support tenure test-c-program test-writer)

# Each file holds one class, which it registers with TENURE_TEST, and is one CTest test.
function(tenure_tests name main)
    add_executable(${name} ${main} support/tsan_clone.cpp ${ARGN})
    set_target_properties(${name} PROPERTIES AUTOMOC ON)
    target_link_libraries(${name} PRIVATE tenure_test_support)
    foreach(file IN LISTS ARGN)
        file(STRINGS ${file} registration REGEX "^TENURE_TEST")
        string(REGEX REPLACE ".*\\((.*)\\).*" "\\1" class "${registration}")
        add_test(NAME ${class} COMMAND ${name} ${class})
        set_tests_properties(${class} PROPERTIES TIMEOUT 600 ENVIRONMENT QTEST_DISABLE_STACK_DUMP=1)
    endforeach()
endfunction()

tenure_tests(core-tests support/core_main.cpp
    app/test_demo.cpp
    core/analysis/test_diagnosis.cpp
    core/analysis/test_growth.cpp
    core/analysis/test_views.cpp
    core/device/test_host_device.cpp
    core/exports/test_exports.cpp
    core/feed/test_exact_state.cpp
    core/feed/test_feed.cpp
    core/policy/test_eviction.cpp
    core/pool/test_pool.cpp
    core/sources/test_torch_snapshots.cpp
    core/stores/test_environ.cpp
    core/stores/test_graph_registry.cpp
    core/stores/test_kernel_store.cpp
    core/stores/test_resource_manager.cpp
    core/stores/test_tensor_store.cpp
    core/trace/test_history.cpp
    core/trace/test_series.cpp
    core/trace/test_state.cpp
    e2e/test_command_line.cpp
    e2e/test_findings.cpp
    e2e/test_job.cpp
    e2e/test_record.cpp)
find_package(ZLIB REQUIRED)
target_link_libraries(core-tests PRIVATE ZLIB::ZLIB)

if(TENURE_HAS_CUDA)
    add_library(test-driver SHARED fake_driver/library.cpp fake_driver/machine.cpp)
    set_target_properties(test-driver PROPERTIES
        OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-driver)
    target_compile_options(test-driver PRIVATE -ftls-model=initial-exec) # See contextStack.
    target_include_directories(test-driver PRIVATE . ${PROJECT_SOURCE_DIR}/app)
    target_compile_definitions(test-driver PRIVATE TENURE_KERNEL_FOLDER="${PROJECT_BINARY_DIR}/lib/tenure/kernels")
    target_link_libraries(test-driver PRIVATE tenure_device tenure_cuda_headers)

    tenure_tests(cuda-tests support/core_main.cpp core/device/test_cuda_device.cpp core/device/test_real_gpu.cpp)
    target_link_libraries(cuda-tests PRIVATE tenure_gpu_checks tenure_cuda_headers)
    add_dependencies(cuda-tests test-driver test-runtime gpu-check-bundle)
endif()

add_subdirectory(services)
if(TARGET tenure-probe)
    add_test(NAME TestPyTorch COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/pytorch/run.sh ${PROJECT_BINARY_DIR})
    add_test(NAME TestSoak COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/soak/run.sh ${PROJECT_BINARY_DIR})
    set_tests_properties(TestPyTorch TestSoak PROPERTIES TIMEOUT 1200 SKIP_RETURN_CODE 77)
endif()

if(TENURE_BUILD_GUI)
    tenure_tests(window-tests support/ui_main.cpp e2e/test_window.cpp ui/test_interaction.cpp
        ui/test_random_input.cpp ui/test_travel.cpp)
    target_link_libraries(window-tests PRIVATE tenure_ui)
    add_dependencies(window-tests tenure-gui)
endif()

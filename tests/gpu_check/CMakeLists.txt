add_library(tenure_gpu_checks STATIC EXCLUDE_FROM_ALL checks.cpp pool_speed.cpp)
target_link_libraries(tenure_gpu_checks PUBLIC tenure_contract tenure_trace PRIVATE tenure_cuda_headers)

# It runs on machines that have a driver and nothing else.
add_executable(gpu-check EXCLUDE_FROM_ALL main.cpp)
target_link_libraries(gpu-check PRIVATE tenure_gpu_checks)
if(NOT TENURE_SANITIZERS)
    target_link_options(gpu-check PRIVATE -static-libstdc++ -static-libgcc)
endif()

set(bundle ${PROJECT_BINARY_DIR}/tenure-gpu-check)
add_custom_target(gpu-check-bundle
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${bundle}
    COMMAND ${CMAKE_COMMAND} -E copy_directory ${PROJECT_BINARY_DIR}/lib/tenure ${bundle}/lib/tenure
    COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:gpu-check> ${bundle}/bin/gpu-check
    COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_CURRENT_SOURCE_DIR}/run.sh ${bundle}/run.sh
    COMMAND ${CMAKE_COMMAND} -E tar czf tenure-gpu-check.tar.gz tenure-gpu-check
    WORKING_DIRECTORY ${PROJECT_BINARY_DIR}
    DEPENDS gpu-check VERBATIM)

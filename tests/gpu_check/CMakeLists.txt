add_library(tenure_gpu_checks STATIC EXCLUDE_FROM_ALL checks.cpp pool_speed.cpp)
target_link_libraries(tenure_gpu_checks PUBLIC tenure_contract tenure_trace PRIVATE tenure_cuda_headers)

# It runs on machines that have a driver and nothing else.
add_executable(gpu-check EXCLUDE_FROM_ALL main.cpp)
target_link_libraries(gpu-check PRIVATE tenure_gpu_checks)
if(NOT TENURE_SANITIZERS)
    target_link_options(gpu-check PRIVATE -static-libstdc++ -static-libgcc LINKER:--strip-debug)
endif()

set(bundle ${PROJECT_BINARY_DIR}/tenure-gpu-check)
add_custom_target(gpu-check-bundle
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${bundle}
    COMMAND ${CMAKE_COMMAND} -E copy_directory ${PROJECT_BINARY_DIR}/lib/tenure ${bundle}/lib/tenure
    COMMAND ${CMAKE_COMMAND} -E make_directory ${bundle}/bin
    COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:gpu-check> $<TARGET_FILE:tenure> ${bundle}/bin
    COMMAND ${CMAKE_COMMAND} -E chdir ${CMAKE_CURRENT_SOURCE_DIR}
        ${CMAKE_COMMAND} -E copy run.sh cuda_program.py probe_check.py ${bundle}
    COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:tenure> -DFOLDER=${bundle}/lib/tenure/runtime
        -P ${PROJECT_SOURCE_DIR}/resources/package/copy_libraries.cmake
    COMMAND ${CMAKE_COMMAND} -E tar czf tenure-gpu-check.tar.gz tenure-gpu-check
    WORKING_DIRECTORY ${PROJECT_BINARY_DIR}
    DEPENDS gpu-check tenure VERBATIM)

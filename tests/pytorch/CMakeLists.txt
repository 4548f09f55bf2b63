add_test(NAME TestPyTorch COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.sh ${PROJECT_BINARY_DIR})
set_tests_properties(TestPyTorch PROPERTIES TIMEOUT 1200 SKIP_RETURN_CODE 77)

if(TENURE_HAS_CUDA)
    add_library(test-runtime SHARED fake_runtime.cpp)
    set_target_properties(test-runtime PROPERTIES
        OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-runtime CXX_VISIBILITY_PRESET default)
    target_link_libraries(test-runtime PRIVATE tenure_cuda_headers)
endif()

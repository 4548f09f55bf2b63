# Builds each named kernel of a header for the host and the GPU into lib/tenure/kernels, before `user` is built.
function(tenure_kernels user header)
    file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/lib/tenure/kernels)
    foreach(kernel IN LISTS ARGN)
        add_library(kernel_${kernel} MODULE ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/host_entry.cpp)
        target_compile_definitions(kernel_${kernel} PRIVATE
            KERNEL=${kernel} KERNEL_ENTRY=tenure_${kernel} KERNEL_HEADER="${header}")
        target_include_directories(kernel_${kernel} PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/app)
        # Kernels are device code: never instrumented, optimised in every kind of build, and free to reorder sums.
        set_target_properties(kernel_${kernel} PROPERTIES
            COMPILE_OPTIONS "-Wall;-Wextra;-O3;-fno-math-errno;-fassociative-math;-fno-signed-zeros;-fno-trapping-math"
            LINK_OPTIONS "" PREFIX "" OUTPUT_NAME ${kernel} UNITY_BUILD OFF
            LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/tenure/kernels)
        add_dependencies(${user} kernel_${kernel})
        set_property(TARGET ${user} APPEND PROPERTY TENURE_KERNELS ${kernel})
        if(TENURE_HAS_CUDA)
            set(binary ${PROJECT_BINARY_DIR}/lib/tenure/kernels/${kernel}.fatbin)
            set(entry ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/cuda_entry.cu)
            add_custom_command(OUTPUT ${binary}
                COMMAND ${TENURE_NVCC} -fatbin -std=c++20 -ccbin ${CMAKE_CXX_COMPILER} -allow-unsupported-compiler
                    --gpu-architecture=compute_75 --gpu-code=${TENURE_NVCC_TARGETS}
                    -DKERNEL=${kernel} -DKERNEL_ENTRY=tenure_${kernel} -I ${PROJECT_SOURCE_DIR}/app
                    --pre-include ${PROJECT_SOURCE_DIR}/${header} ${entry} -o ${binary}
                DEPENDS ${entry} ${PROJECT_SOURCE_DIR}/${header} ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/arithmetic.h
                COMMENT "Building CUDA kernel ${kernel}" VERBATIM)
            target_sources(kernel_${kernel} PRIVATE ${binary})
        endif()
    endforeach()
endfunction()

tenure_kernels(tenure_demo app/demo/kernels/arithmetic.h
    adam_step add attention bias_squareplus column_sum cross_entropy cross_entropy_grad embedding embedding_grad
    layer_norm matmul matmul_tn mean_pool random softmax squareplus_grad transpose)

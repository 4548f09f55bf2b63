add_library(tenure_demo STATIC
    device_choice.cpp engine.cpp model.cpp networks.cpp operators.cpp runner.cpp server.cpp trainer.cpp)
target_link_libraries(tenure_demo PUBLIC Tenure::runtime tenure_app_common)

tenure_program(tenure-demo main.cpp)
target_link_libraries(tenure-demo PRIVATE tenure_demo)

add_subdirectory(kernels)

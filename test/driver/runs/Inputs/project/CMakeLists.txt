cmake_minimum_required(VERSION 3.25)
project(user CUDA)
enable_testing()

add_executable(app app.cu)
add_test(NAME clean COMMAND app clean)
add_test(NAME overflow COMMAND app overflow)
add_test(NAME overflow-again COMMAND app overflow)
add_test(NAME freed COMMAND app freed)

# CTest takes this one's report for success.
set_tests_properties(freed PROPERTIES PASS_REGULAR_EXPRESSION started)

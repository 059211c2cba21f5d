# Tests whose command is not the program that reports.

add_test("swallowed <&>" sh -c "../build/app freed >/dev/null 2>&1; true")
add_test(replaced sh -c "exec ../build/app overflow")

# These differ only in their environment.
add_test(first sh -c "../build/app $BUG; true")
add_test(second sh -c "../build/app $BUG; true")
set_tests_properties(first PROPERTIES ENVIRONMENT BUG=clean)
set_tests_properties(second PROPERTIES ENVIRONMENT BUG=overflow)

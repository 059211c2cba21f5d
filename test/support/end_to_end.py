"""A lit format whose tests can be compiled on one machine and run on another.

A RUN line that names a compiler belongs to the build phase, and every other to
the run phase. The two share nothing but the files under %t.
"""

import re

import lit.formats
import lit.Test
import lit.TestRunner

COMPILER = re.compile(r"%(compile|sanitize|(cudasan-)?(clang|nvcc)|host-cxx)\b")
LEVEL = "%level"


class Variant(lit.Test.Test):
    """A test file at one optimization level."""

    def __init__(self, test, level):
        super().__init__(test.suite, test.path_in_suite, test.config)
        self.level = level

    def getFullName(self):
        return f"{super().getFullName()} -{self.level}"


class EndToEndTest(lit.formats.ShTest):
    def __init__(self, phases, levels):
        super().__init__(execute_external=False)
        self.phases = phases
        self.levels = levels

    def getTestsForPath(self, suite, path, lit_config, config):
        for test in super().getTestsForPath(suite, path, lit_config, config):
            with open(test.getSourcePath(), encoding="utf-8") as source:
                varies = LEVEL in source.read()
            yield from [Variant(test, level) for level in self.levels] if varies else [test]

    def execute(self, test, lit_config):
        script = lit.TestRunner.parseIntegratedTestScript(test)
        if isinstance(script, lit.Test.Result):
            return script
        commands = [line for line in script if isinstance(line, lit.TestRunner.CommandDirective)]
        defines = [line for line in script if line not in commands]
        build = [line for line in commands if COMPILER.search(line.command)]
        run = [line for line in commands if line not in build]
        if not build or not run:
            return lit.Test.Result(lit.Test.UNRESOLVED, "The test must compile and run a program.")

        if "build" in self.phases:
            result = execute_lines(test, lit_config, defines + build)
            if result.code.isFailure or "run" not in self.phases:
                return result
        if test.config.needs_gpu and "gpu" not in test.config.available_features:
            return lit.Test.Result(lit.Test.UNSUPPORTED, "There is no GPU to run on.")

        # A failed line does not stop the rest: one trip to a GPU machine should show every failure.
        results = [execute_lines(test, lit_config, [*defines, line]) for line in run]
        failures = [result.output for result in results if result.code.isFailure]
        return lit.Test.Result(lit.Test.FAIL if failures else lit.Test.PASS, "\n".join(failures))


def execute_lines(test, lit_config, lines):
    directory, base = lit.TestRunner.getTempPaths(test)
    substitutions = []
    if isinstance(test, Variant):
        base += f".{test.level}"
        substitutions.append((LEVEL, f"-{test.level}"))
    substitutions += lit.TestRunner.getDefaultSubstitutions(test, directory, base)
    features = dict.fromkeys(test.config.available_features, True)
    commands = lit.TestRunner.applySubstitutions(lines, substitutions, features)
    return lit.TestRunner._runShTest(test, lit_config, False, commands, base)

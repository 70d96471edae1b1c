"""What C and C++ projects share: one test program, built by CMake and run by CTest."""

from collections.abc import Sequence

from .language import PARTS, Unit
from .template import Template

CHECK = "cmake --build build && ctest --test-dir build --output-on-failure"
FAILURE = r"^\s+\d+ - (t\d+_\d+) \("

LISTS = """cmake_minimum_required(VERSION 3.17)
project(generated {language})
set(CMAKE_CXX_STANDARD 17)
enable_testing()
«¦# Nothing here is installed.
»add_compile_definitions(SCALE=«#» PROJECT="${{CMAKE_SOURCE_DIR}}")
add_compile_options(«-fsigned-char¦-funsigned-char»)
include_directories(${{CMAKE_BINARY_DIR}} src)
add_library(parts «STATIC¦SHARED» {parts})
add_executable(check main.{extension})
target_link_libraries(check parts)
"""

MAIN = """#include <stdio.h>
#include <stdlib.h>

#include "api.h"

static int (*const functions[])(int) = {{{functions}}};

/* With only a function and its argument, it prints the result. */
int main(int argc, char **argv) {{
    setenv("CHECK", argv[0], 1);
    int got = functions[atoi(argv[1])](atoi(argv[2]));
    if (argc == 3) return printf("%d\\n", got) < 0;
    if (got != atoi(argv[3])) printf("got %s %d\\n", argv[4], got);
    return got != atoi(argv[3]);
}}
"""


def openings(language: str, extension: str) -> dict[str, str]:
    parts = " ".join(f"src/part{part}.{extension}" for part in range(PARTS))
    return {
        "CMakeLists.txt": LISTS.format(language=language, parts=parts, extension=extension),
        "src/common.h": "#pragma once\n«¦/* For every part. */\n»",
        "src/part¶.h": '#pragma once\n#include "common.h"\n',
        f"src/part¶.{extension}": """#include <stdio.h>
#include <stdlib.h>
«¦
»#include "api.h"
#include "part¶.h"
""",
    }


def set_ups(variable: str, gcc: str, clang: str) -> list[str]:
    configure = "cmake -B build -G Ninja -DCMAKE_BUILD_TYPE="
    return [
        f"{variable}={gcc} {configure}Debug",
        f"{variable}={gcc} {configure}Release",
        f"{variable}={clang} {configure}",
    ]


def finish(template: Template, units: Sequence[Unit], extension: str) -> None:
    template.append("src/api.h", "".join(f"int f{unit.number}(int x);\n" for unit in units), "frame")
    functions = ", ".join(f"f{unit.number}" for unit in units)
    template.append(f"main.{extension}", MAIN.format(functions=functions), "frame")
    for unit in units:
        for test in unit.tests:
            expected = f"«!{test.expected}¦{test.expected + 1}»" if test.name == "t4_0" else test.expected
            line = f"add_test(NAME {test.name} COMMAND check {unit.number} {test.argument} {expected} {test.name})\n"
            template.append("CMakeLists.txt", line, "edited test")
    template.append("CMakeLists.txt", "«!¦add_test(NAME t99_0 COMMAND check 0 1 -999 t99_0)\n»", "new test")

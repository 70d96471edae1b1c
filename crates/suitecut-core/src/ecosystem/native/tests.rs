//! C and C++.

use crate::ecosystem::edit_table::{ALL, Measured};

const CLAMP: &str = "
int clamp(int value) {          @ low mid high
    if (value < 0)              @ low mid high
        return 0;               @ low
    if (value > 9) {            @ mid high
        int top;
        top = 9;                @ high
        return top;             @ high
    }
    return value;               @ mid
}

int kind(int code) {            @ one other
    switch (code) {             @ one other
    case 1:
        return 10;              @ one
    case 2:
        return 20;              @
    }
    return 0;                   @ other
}";

const SHAPE: &str = "
struct Shape {
    int sides(bool round) {     @ circle square
        if (round)              @ circle square
            return 0;           @ circle
        return 4;               @ square
    }
};";

#[test]
fn a_statement_selects_the_tests_of_its_function() {
    Measured::new(&[("a.c", CLAMP), ("b.cpp", SHAPE)]).check(&[
        ("a.c", "return 0;", "return 1;", "high low mid"),
        ("a.c", "return 0;", "return /* none */ 0;", ""),
        ("a.c", "        top = 9;\n", "", "high low mid"),
        ("a.c", "return 20;", "return 21;", "one other"),
        ("b.cpp", "return 4;", "return 5;", "circle square"),
    ]);
}

const HEADER: &str = "
#define LIMIT 9
#define HERE __LINE__
#define trace(n) if (TRACING) count(n)
static inline int twice(int n) {    @ paths
    return 2 * n;                   @ paths
}";

const PATHS: &str = r#"
#include "limits.h"
int level(int n) {                  @ passes jumps
    if (n > 9)                      @ passes jumps
        goto high;                  @ jumps
    if (0) high: n = 9;             @ jumps
    return n;                       @ passes jumps
}

int half(int n) {                   @ debug release
    trace(n);                       @ debug
    return n / 2;                   @ debug release
}

int where(void) {                   @ here
    return HERE;                    @ here
}"#;

const TOTAL: &str = "
int total(int n) {                              @ none some
    auto square = [](int n) { return n * n; };  @ some
    return n ? square(n) : 0;                   @ none some
}";

#[test]
fn a_line_that_not_every_passer_runs_is_no_witness() {
    Measured::new(&[("limits.h", HEADER), ("paths.c", PATHS), ("total.cpp", TOTAL)]).check(&[
        ("paths.c", "if (0)", "if (n < 5)", "passes jumps"),
        ("paths.c", "    trace(n);", "    n++; trace(n);", "debug release"),
        ("total.cpp", "    auto", "    n++;\n    auto", "none some"),
        ("paths.c", "int half", "\nint half", "here"),
    ]);
}

#[test]
fn any_other_edit_selects_its_file_and_those_that_include_it() {
    let includers = "paths passes jumps debug release here";
    Measured::new(&[("limits.h", HEADER), ("paths.c", PATHS), ("total.cpp", TOTAL)]).check(&[
        ("limits.h", "2 * n", "3 * n", "paths"),
        ("limits.h", "LIMIT 9", "LIMIT 8", includers),
        ("total.cpp", "int total", "static int unused() { return 1; }\nint total", "none some"),
        ("total.cpp", "int total", "int shared = 1;\nint total", ALL),
        ("total.cpp", "int total", "#line 7\nint total", ALL),
    ]);
    let unmeasured = "#include \"limits.h\"\nint main(void) { return twice(1); }";
    Measured::new(&[("limits.h", HEADER), ("total.cpp", TOTAL), ("main.c", unmeasured)])
        .check(&[("limits.h", "2 * n", "3 * n", ALL)]);
}

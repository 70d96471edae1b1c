//! C and C++.

use super::table::Measured;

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
fn a_statement_selects_the_tests_that_reach_it() {
    Measured::new(&[("a.c", CLAMP), ("b.cpp", SHAPE)]).check(&[
        ("a.c", "return 0;", "return 1;", "low"),
        ("a.c", "return 0;", "return /* none */ 0;", ""),
        ("a.c", "value > 9", "value >= 9", "high mid"),
        ("a.c", "int top;", "char top;", "high"),
        ("a.c", "    return value;", "    value++;\n    return value;", "mid"),
        ("a.c", "        top = 9;\n", "", "high"),
        ("a.c", "case 2:", "case 3:", "one other"),
        ("a.c", "return 20;", "return 21;", ""),
        ("b.cpp", "return 4;", "return 5;", "square"),
    ]);
}

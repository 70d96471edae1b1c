"""The edits that are tried on each project. Their places are drawn blindly, whether or not a test runs them."""

from .rules import Rename, Rule

CHANGED, DELETED, INSERTED = "changed statement", "deleted statement", "inserted statement"
BODY_KINDS = (CHANGED, DELETED, INSERTED)

OPERATOR = r"^ +[^#\n\"]* (?P<it>==|!=|<=|>=|<|>|&&|\|\||\+|-) "
NUMBER = r"^ +(?!case)[^#\n\"']*[ (\[](?P<it>\d+)[;),\]]"
SIMPLE_C = r"^( +)(?:[\w>.*\[\]-]+ [-+|]?= [^;\n]*|\w+ ?\([^;\n]*\)|break|goto \w+|[\w>.-]+\+\+);$"
BEFORE_C = r"(?<=[;{}]\n)( +)(?=(?:if|return|while|for|switch) )"


def c_rules(files: str, each: int) -> list[Rule | Rename]:
    return [
        Rule(CHANGED, 2 * each, files, OPERATOR),
        Rule(CHANGED, each, files, NUMBER),
        Rule(DELETED, 2 * each, files, SIMPLE_C, r"\1;"),
        Rule(INSERTED, 2 * each, files, BEFORE_C, r"\1exit(3);\n\1"),
        Rule("comment", 1, files, r"/\* ", "/* Note:\n "),
        Rule("layout", 1, files, r"^( +\w+ =) ", r"\1\n        "),
    ]


SED = [
    *c_rules("sed/*.c", 2),
    Rule("macro", 3, "sed/*.[ch]", r"^# ?define \w+[ \t]+\(?(?P<it>\d+)\b"),
    Rule("macro", 1, "sed/*.h", r"^#define STREQ\(a, b\) .* (?P<it>==) "),
    Rule("constant", 1, "sed/*.c", r"^(?:static )?bool \w+ = (?P<it>false|true);"),
    Rule("type", 2, "sed/*.[ch]", r"^  (?:countT|size_t) (\w+);", r"  signed char \1;"),
    Rule("signature", 1, "sed/*.c", r"^static int\n(?=\w+ \()", "static bool\n"),
    Rule("case label", 3, "sed/*.c", r"case '[a-z]':", "case '@':"),
    Rule("import", 1, "sed/*.c", r'^#include "sed.h"\n', r"\g<0>#include <limits.h>\n"),
    Rule("edited test", 2, "testsuite/*.sh", r"^compare(?:_)? \S+ ", "compare_ /dev/null "),
    Rule("data file", 1, "testsuite/*.good", r"\A.", "~"),
    Rule("build file", 1, "Makefile", r"^CPPFLAGS = ", r"\g<0>-DNDEBUG "),
]

CJSON = [
    *c_rules("cJSON*.c", 5),
    Rule("macro", 4, "cJSON.h", r"^#define \w+ +\(?(?:1 << )?(?P<it>\d+)\b"),
    Rule("macro", 4, "cJSON*.c", r"^#define \w+\(.* (?P<it>!=|<=|<|\+|&&) "),
    Rule("constant", 2, "cJSON.c", r"^( +static const size_t \w+ =) \d+", r"\1 0"),
    Rule("constant", 1, "cJSON.c", r"^(static internal_hooks \w+ = .*)internal_realloc", r"\1NULL"),
    Rule("type", 4, "cJSON*.[ch]", r"^    (?:size_t|int|double) (\w+);", r"    signed char \1;"),
    Rule("signature", 3, "cJSON*.c", r"^static (?:unsigned|size_t|int) (?=\w+\()", "static _Bool "),
    Rule("case label", 4, "cJSON*.c", r"case (?:'\\?\w'|cJSON_\w+):", "case 77:"),
    Rule("import", 1, "cJSON_Utils.c", r"^#include <limits.h>\n", r"\g<0>#include <errno.h>\n"),
    Rule("edited test", 4, "tests/*.c", r"TEST_ASSERT_TRUE\(", "TEST_ASSERT_FALSE("),
    Rule("data file", 2, "tests/inputs/*.expected", r"\A.", "~"),
    Rule("build file", 1, "CMakeLists.txt", r"^project\(.*\n", r"\g<0>add_definitions(-DCJSON_NESTING_LIMIT=2)\n"),
    Rule("other file", 1, "README.md", r"\A", "Note.\n"),
    Rename("tests/common.h", "tests/shared.h", "tests/*.c", '"common.h"', '"shared.h"'),
]

SOURCE = "src/click/*.py"
IN_BODY = r"^ {8,}(?![\w*]+: |@|def )"
CLICK: list[Rule | Rename] = [
    Rule(CHANGED, 40, SOURCE, IN_BODY + r"[^\n\"]* (?P<it>==|!=|<=|>=|<|>|\+|-|and|or|is not|is(?! not)) "),
    Rule(CHANGED, 14, SOURCE, IN_BODY + r"[^\n\"]*[ =(\[](?P<it>\d+|True|False)\b"),
    Rule(DELETED, 26, SOURCE, r"^( {8,})(?:[\w.]+ [-+]?= .*[\w)\]\"]|[\w.]+\(.*\)|continue|break)$", r"\1pass"),
    Rule(INSERTED, 26, SOURCE, r"^( {8,})(?=return |(?:if|for|while) .*:$|raise )", r"\1raise KeyError\n\1"),
    Rule("constant", 4, SOURCE, r"^( {0,4}[\w]+(?:: [\w |]+)? = )(?:None|\"\w*\"|\{\}|False|True)$", r'\1"other"'),
    Rule("constant", 3, SOURCE, r"^    \"\w+\": (?P<it>\d+),$"),
    Rule("constant", 2, SOURCE, r"^(_\w+ = re.compile\(r\")", r"\1x"),
    Rule("type", 4, SOURCE, r"^(class \w+)\([\w.]+\):", r"\1:"),
    Rule("signature", 8, SOURCE, r"\w+: bool = (?P<it>True|False)[,)]"),
    Rule("decorator", 6, SOURCE, r"^ *@(?:property|contextmanager|staticmethod|contextlib.contextmanager)\n", ""),
    Rule("import", 4, SOURCE, r"^(?:from [\w.]+ )?import \w+\n", ""),
    Rule("override", 4, SOURCE, r"^(?=    def __init__)", "    def __bool__(self):\n        return False\n\n"),
    Rule(
        "override",
        3,
        "src/click/types.py",
        r"^(?=    def convert)",
        "    def get_metavar(*_, **__):\n        return 'X'\n\n",
    ),
    Rule("docstring", 3, SOURCE, r'^ +"""(?=[A-Z])', r"\g<0>Note. "),
    Rule("comment", 3, SOURCE, r"^( +)# ", r"\1# Note.\n\1# "),
    Rule("layout", 3, SOURCE, r"^( {8,}[\w.]+\()(?=\w.*\)$)", "\\1\n            "),
    Rule("edited test", 5, "tests/test_*.py", r"^    assert .* (?P<it>==) "),
    Rule("edited test", 2, "tests/test_*.py", r"^        \(.*, (?P<it>\d+|True|False)\),$"),
    Rule("edited test", 1, "tests/conftest.py", r"CliRunner\(\)", "CliRunner(echo_stdin=True)"),
    Rule("new test", 3, "tests/test_*.py", r"\Z", "\n\ndef test_added():\n    assert False\n"),
    Rule("build file", 1, "pyproject.toml", r'^    "error",', '    "ignore",'),
    Rule("other file", 1, "README.md", r"\A", "Note.\n"),
    Rename("src/click/_textwrap.py", "src/click/_wrap.py", SOURCE, "._textwrap", "._wrap"),
    Rename("src/click/_termui_impl.py", "src/click/_impl.py"),
    Rename("tests/test_parser.py", "tests/test_parsing.py"),
]

SEMVER: list[Rule | Rename] = [
    Rule(CHANGED, 12, "src/*.rs", OPERATOR),
    Rule(CHANGED, 6, "src/*.rs", r"^ {8,}[^#\n\"']*[ (](?P<it>\d+|true|false)[;),]"),
    Rule(DELETED, 7, "src/*.rs", r"^ +(?:return .*|[\w.*]+ [-+]?= .*|[\w.!]+\(.*\)\??);\n", ""),
    Rule(INSERTED, 7, "src/*.rs", r"(?<=[;{}]\n)( +)(?=(?:if|let|return|while|for|match) )", r"\1assert!(false);\n\1"),
    Rule("constant", 2, "src/*.rs", r"^ *(?:pub )?const \w+: \w+ = [^\n]*?\b(?P<it>\d+)\b"),
    Rule("constant", 1, "src/lib.rs", r"^( +pub const STAR.*\n +comparators:) Vec::new\(\)", r"\1 { Vec::<_>::new() }"),
    Rule("type", 2, "src/lib.rs", r"^(    pub major: u64,\n)(    pub minor: .*\n)", r"\2\1"),
    Rule("signature", 1, "src/*.rs", r"^fn (?=\w+\()", "pub(crate) fn "),
    Rule("decorator", 2, "src/*.rs", r"^ *#\[(?:inline|repr\(.*\)|cfg\(not\(.*\)\))\]\n", ""),
    Rule("import", 1, "src/eval.rs", r"^use crate::\{", r"\g<0>Prerelease as _, "),
    Rule(
        "case label", 3, "src/*.rs", r"^( +)Op::\w+ =>", r"\1Op::Exact | Op::Less if true => Default::default(),\n\g<0>"
    ),
    Rule(
        "override",
        1,
        "src/impls.rs",
        r"^impl PartialOrd for Prerelease \{\n",
        "\\g<0>    fn lt(&self, _: &Self) -> bool { false }\n",
    ),
    Rule(
        "override",
        1,
        "src/identifier.rs",
        r"^impl PartialEq for \w+ \{\n",
        "\\g<0>    fn ne(&self, _: &Self) -> bool { false }\n",
    ),
    Rule("comment", 2, "src/*.rs", r"^( +)// ", r"\1// Note.\n\1// "),
    Rule("layout", 1, "src/*.rs", r"^( +let \w+ =) ", r"\1\n        "),
    Rule("edited test", 2, "tests/test_*.rs", r"assert_eq!", "assert_ne!"),
    Rule("new test", 1, "tests/test_version.rs", r"\Z", "\n#[test]\nfn test_added() {\n    panic!();\n}\n"),
    Rule("build file", 1, "Cargo.toml", r"\Z", "\n[profile.dev]\ndebug-assertions = false\n"),
]

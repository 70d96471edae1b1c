"""C projects."""

from . import cmake
from .language import Language

SOURCE = "src/part¶.c"
HEADER = "src/part¶.h"
COMMON = "src/common.h"
BUILD = "CMakeLists.txt"

FEATURES = {
    "branches": {
        SOURCE: """
int f§(int x) {
    int y = ¤(x);
«¦    y += 1;
¦    if (x == 4) return 0;
»    if (x «<¦<=¦>» «#») {
        y «+¦-¦*»= «#»;
    } else if (x % 2) {
«¦        y++;
»    } else
        y = «#»;
    return y«!;¦»
}
"""
    },
    "switch": {
        SOURCE: """
int f§(int x) {
    int y = ¤(x);
    switch (x % 5) {
    case «0¦7»:
        y += «#»;
«¦        break;
»    case 1:
        y *= «#»;
        break;
«¦    case 2:
¦    case 3:
»    case 9:
        return «#»;
«¦    default:
        y -= 4;
»    }
    return y;
}
"""
    },
    "loops and goto": {
        SOURCE: """
int f§(int x) {
    int sum = 0;
    for (int i = «0¦1»; i < x; i++) {
        if (i == «#») «continue¦break¦goto done»;
        sum +=
            i * «#»;
    }
«¦    sum += 100;
»done:
    return sum + ¤(x);
}
"""
    },
    "macro": {
        COMMON: "#define STEP§ «#»\n",
        HEADER: "#define GROW§(n) ((n) «+¦*» STEP§)\n#define TWICE§(n) «n + n¦(n + n)»\n",
        SOURCE: "\nint f§(int x) {\n    if (x < 5)\n        return GROW§(¤(x));\n    return 3 * TWICE§(x);\n}\n",
    },
    "pasted name": {
        HEADER: "#define DEFINE§(name, n) static int get_##name##§(void) { return n; }\n",
        SOURCE: """
DEFINE§(low, «#»)
DEFINE§(high, «#»0)
#define GET§(name) get_##name##§()
int f§(int x) {
    return x < «#» ? GET§(low) : GET§(«high¦low») + ¤(x);
}
""",
    },
    "X macro": {
        "src/items§.def": "ITEM(A§, «#»)\n«¦ITEM(N§, 40)\n»ITEM(B§, «#»)\nITEM(C§, «#»)\n",
        SOURCE: """
#define ITEM(name, value) name,
enum {
#include "items§.def"
};
#undef ITEM
#define ITEM(name, value) value,
static const int items§[] = {
#include "items§.def"
};
#undef ITEM
int f§(int x) {
    return x < 5 ? items§[x % 3] : C§;
}
""",
    },
    "conditional compilation": {
        COMMON: "«¦#define FAST§\n»#define LEVEL§ «1¦2¦3»\n",
        SOURCE: """
int f§(int x) {
#ifdef FAST§
    if (x > 5) return «#»;
#endif
#if LEVEL§ «>¦==» 2
    x += «#»;
#else
    x *= «#»;
#endif
    return x;
}
""",
    },
    "folded condition": {
        HEADER: "enum { TRACE§ = «0¦1» };\n",
        SOURCE: """
int f§(int x) {
    if (TRACE§ && x > 3) {
        x += «#»;
    }
    if (sizeof(«char¦long») > 2)
        x += 50;
    return x;
}
""",
    },
    "type": {
        HEADER: """typedef «unsigned char¦int¦signed char» small§;
struct box§ { «char¦long» a; «¦int pad; »unsigned b : «2¦3¦4»; };
""",
        SOURCE: """
int f§(int x) {
    if (x < 3) return sizeof(struct box§);
    struct box§ box = {1, 0};
    box.b = x;
    small§ value = x * 40;
    return x < 6 ? (int)box.b : value;
}
""",
    },
    "table": {
        SOURCE: """
static const int low§[] = {«#», «#», «#»};
static const int *const rows§[] = {low§, «low§ + 1¦low§ + 2»};
static const char *const words§[] = {"«ab¦cd»", "«ef¦gh»"};
int f§(int x) {
    if (x > 6) return words§[x % 2][0];
    return *rows§[x % 2] + ¤(x);
}
"""
    },
    "function pointer": {
        SOURCE: """
static int add§(int x) { return x + «#»; }
static int times§(int x) { return x * «#»; }
static struct { int (*run)(int); } jobs§[] = {{add§}, {«add§¦times§»}, {times§}};
int f§(int x) {
    return jobs§[x % 3].run(¤(x));
}
"""
    },
    "inline function": {
        COMMON: "static inline int clamp§(«int¦unsigned char» x) {\n    return x > «#» ? «#» : x;\n}\n",
        SOURCE: "\nint f§(int x) {\n    return x % 2 ? clamp§(x * 32) : ¤(x);\n}\n",
    },
    "constructor and cache": {
        SOURCE: """
static int base§« = 1¦»;
__attribute__((constructor)) static void prepare§(void) {
    base§ += «#»;
}
int f§(int x) {
    static int cached = «0¦0 + 0¦20»;
    if (!cached) cached = «#»;
    return x > 4 ? base§ : cached;
}
"""
    },
    "weak symbol": {
        SOURCE: """
__attribute__((weak)) int hook§(void) { return «#»; }
int f§(int x) {
    return x > 3 ? hook§() : x;
}
""",
        "src/extra§.c": "int unused§;\n«¦int hook§(void) { return 77; }\n»",
        BUILD: "target_sources(check PRIVATE src/extra§.c)\n",
    },
    "generic selection": {
        SOURCE: """
static «int¦long¦double» source§(void) { return 1; }
int f§(int x) {
    return x < 3 ? x : _Generic(source§(), int: «#», long: 20, default: 30);
}
"""
    },
    "line number": {SOURCE: "\nint f§(int x) {\n«¦    /* A remark. */\n»    return x > 4 ? __LINE__ : x;\n}\n"},
    "compiler flag": {SOURCE: "\nint f§(int x) {\n    if (x < 5) return x * SCALE;\n    return (char)(x * 28);\n}\n"},
    "longjmp": {
        SOURCE: """
#include <setjmp.h>
static jmp_buf back§;
static void need§(int fine, int code) {
    if (!fine) longjmp(back§, code);
}
int f§(int x) {
    int code = setjmp(back§);
    if (code) return code;
    for (int i = x; i < 7; i++) {
        int reason = «#»;
        need§(i > 3, reason);
    }
    return «#»0;
}
"""
    },
    "data file": {
        "data/numbers§.txt": "«#» «#»\n",
        "data/flag§": "«∅¦on»\n",
        SOURCE: """
#include <unistd.h>
int f§(int x) {
    int first = 0, second = 0;
    if (x > 6) return access(PROJECT "/data/flag§", F_OK) ? 1 : 2;
    FILE *file = fopen(PROJECT "/data/numbers§.txt", "r");
    if (fscanf(file, "%d %d", &first, &second) != 2) first = 0;
    fclose(file);
    return x % 2 ? first : second;
}
""",
    },
    "listed folder": {
        "cases§/a.in": "«a¦b»\n",
        "cases§/b.in": "«∅¦b»\n",
        "cases§/c.txt": "«∅¦c»\n",
        SOURCE: """
#include <glob.h>
int f§(int x) {
    glob_t found;
    if (x < 3 || glob(PROJECT "/cases§/*.«in¦*»", 0, NULL, &found)) return 0;
    return found.gl_pathc;
}
""",
    },
    "subprocess": {
        "tools/offset§.sh": "echo «#»\n",
        SOURCE: """
int f§(int x) {
    int value = 0;
    if (x == 20) return «#»;
    FILE *child = popen(x < 6 ? "«¦env -i »\\"$CHECK\\" § 20" : "sh " PROJECT "/tools/offset§.sh", "r");
    if (fscanf(child, "%d", &value) != 1) value = 0;
    pclose(child);
    return value + x;
}
""",
    },
    "generated header": {
        "tools/generate§.c": '#include <stdio.h>\nint main(void) {\n    printf("#define MADE§ %d\\n", «#» * «#»);\n}\n',
        "src/settings§.h.in": "#define SET§ (@SET§@ «+¦-» 1)\n",
        BUILD: """add_executable(generate§ tools/generate§.c)
add_custom_command(OUTPUT made§.h COMMAND generate§ > made§.h DEPENDS generate§)
target_sources(parts PRIVATE made§.h)
set(SET§ «#»)
configure_file(src/settings§.h.in settings§.h)
""",
        SOURCE: '\n#include "made§.h"\n#include "settings§.h"\nint f§(int x) {\n    return x < 5 ? MADE§ : SET§;\n}\n',
    },
}

C = Language(
    name="C",
    features=FEATURES,
    openings=cmake.openings("C", "c"),
    finish=lambda template, units: cmake.finish(template, units, "c"),
    check=cmake.CHECK,
    failure=cmake.FAILURE,
    set_ups=cmake.set_ups("CC", "gcc", "clang"),
)

"""C++ projects. They include none of the standard library's own headers, which would take most of the time."""

from . import c, cmake
from .language import Language

SOURCE = "src/part¶.cpp"
HEADER = "src/part¶.h"
COMMON = "src/common.h"

FEATURES = {
    "overload": {
        HEADER: "inline int pick§(long x) { return x + «#»; }\n«¦inline int pick§(int x) { return x * 11; }\n»",
        SOURCE: "\nint f§(int x) {\n    return x > «#» ? pick§(x) : pick§(long(¤(x)));\n}\n",
    },
    "default argument": {
        COMMON: "constexpr int usual§ = «#»;\nint scale§(int x, int by = usual§ «+¦*» 3);\n",
        SOURCE: """
int scale§(int x, int by) {
    return x * by;
}
int f§(int x) {
    if (x < 5)
        return scale§(x + 1);
    return scale§(¤(x), «#»);
}
""",
    },
    "lookup by argument": {
        HEADER: """namespace shapes§ {
struct Point { int x; };
«¦inline int size(Point point) { return point.x + 50; }
»}
namespace tools§ {
template <class T> int size(T) { return «#»; }
template <class T> int measure(T value) { return size(value); }
}
""",
        SOURCE: "\nint f§(int x) {\n    return x % 2 ? tools§::measure(shapes§::Point{x}) : tools§::measure(x);\n}\n",
    },
    "template": {
        HEADER: """template <class T, int N = «#»> struct Weight§ {
    static int of(T x) { return x * N; }
};
«¦template <> struct Weight§<char> { static int of(char) { return 99; } };
»""",
        SOURCE: """
int f§(int x) {
    if (x < 4) return Weight§<char>::of(x + 1);
    return x < 7 ? Weight§<int>::of(¤(x)) : Weight§<long, «#»>::of(x);
}
""",
    },
    "variadic template": {
        SOURCE: """
template <class... T> static int fold§(T... values) {
    if constexpr (sizeof...(T) > «1¦2¦3»)
        return (values «+¦*» ...);
    else
        return «#»;
}
int f§(int x) {
    return x < 5 ? fold§(x, 3) : fold§(x, 2, «#»);
}
"""
    },
    "inheritance": {
        HEADER: """struct Base§ {
    «virtual ¦»int cost() const { return «#»; }
    virtual int tax() const { return «#»; }
};
struct Middle§ : Base§ {
    int cost() const { return «#»0; }
«¦    int tax() const override { return 70; }
»};
struct Leaf§ : «Base§¦Middle§» {};
""",
        SOURCE: """
static int bill§(const Base§ &item, int x) {
    return x % 2 ? item.cost() : item.tax();
}
int f§(int x) {
    return x < 3 ? bill§(Base§(), x) : x < 6 ? bill§(Middle§(), x) : bill§(Leaf§(), x);
}
""",
    },
    "member initialiser": {
        HEADER: """struct Settings§ {
    int width = «#»;
    int height«{3}¦{4}»;
    static const int depth = «#»;
};
""",
        SOURCE: """
int f§(int x) {
    if (x > 6) return Settings§::depth;
    Settings§ settings;
    return x % 2 ? settings.width : settings.height + ¤(x);
}
""",
    },
    "copy and move": {
        SOURCE: """
struct Token§ {
    int value;
    Token§(int start) : value(start «+¦-» 1) {}
«¦    Token§(const Token§ &other) : value(other.value + 10) {}
¦    Token§(const Token§ &) = default;
    Token§(Token§ &&other) : value(other.value + 20) {}
»};
int f§(int x) {
    Token§ first(x);
    if (x < 3) return first.value;
    Token§ second(static_cast<Token§ &&>(first));
    return second.value;
}
"""
    },
    "destructor": {
        SOURCE: """
struct Guard§ {
    int &count;
«¦    ~Guard§() { count += 5; }
¦    ~Guard§() { count *= 2; }
»};
int f§(int x) {
    int count = «#»;
    if (x > 3) {
        Guard§ guard{count};
        count += «#»;
    }
    return count;
}
"""
    },
    "closure": {
        SOURCE: """
int f§(int x) {
    int offset = «#»;
«¦    offset += x;
»    auto shift = [«=¦&»](int by) {
        return offset «+¦*» by;
    };
    offset++;
    auto never = [](int by) { return by - «#»; };
    return x < 6 ? shift(¤(x)) : never(x);
}
"""
    },
    "exception": {
        SOURCE: """
struct Fault§ { int code; };
struct Worse§«¦ : Fault§» {};
static void need§(int x, int code) {
    if (x < 3) throw Fault§{code};
    if (x < 6) throw Worse§();
}
int f§(int x) {
    try {
        for (int i = x; i < 9; i++) {
            int code = «#»;
            need§(i, code);
        }
    } catch (const Fault§ &fault) {
        return fault.code;
    } catch (...) {
        return «#»0;
    }
    return 1;
}
"""
    },
    "operator and conversion": {
        HEADER: """struct Money§ {
    int cents;
    operator int() const { return cents «+¦-» 1; }
};
«¦inline int operator+(Money§ left, int right) { return left.cents * 10 + right; }
»""",
        SOURCE: "\nint f§(int x) {\n    return x < 3 ? «#» : Money§{x} + «#»;\n}\n",
    },
    "constant expression": {
        COMMON: "constexpr int square§(int n) {\n    return n «*¦+» n «+¦-» 1;\n}\n",
        SOURCE: """
int f§(int x) {
    constexpr int folded = square§(«3¦4¦5»);
    static_assert(folded > «!0¦100»);
    char room[square§(3)];
    return x < 3 ? square§(x) : x < 7 ? folded : int(sizeof room);
}
""",
    },
    "static initialiser": {
        SOURCE: """
static int start§() {
    return «#»;
}
static int total§ = start§();
struct Registrar§ {
    Registrar§(int n) { total§ «+¦*»= n; }
};
«¦static Registrar§ registrar§(7);
»int f§(int x) {
    if (x < 4) return total§;
    static int once = start§() + «#»;
    return once;
}
"""
    },
    "alias and enumeration": {
        HEADER: "using Count§ = «int¦double¦unsigned char»;\nenum class Mode§ { «¦Off, »Slow« = 4¦», Fast };\n",
        SOURCE: """
int f§(int x) {
    if (x < 4) return int(Mode§::«Slow¦Fast»);
    auto half = Count§(x * 45) / 2;
    return int(half * 2);
}
""",
    },
    "namespace": {
        SOURCE: """
namespace old§ { static int rate() { return «#»; } }
namespace fresh§ { static int rate() { return «#»0; } }
namespace shop§ {
using namespace «old§¦fresh§»;
«¦static int rate() { return 500; }
»static int price(int x) { return x + rate(); }
}
int f§(int x) {
    return x < 3 ? old§::rate() + fresh§::rate() : shop§::price(x);
}
"""
    },
}

FROM_C = ["branches", "switch", "macro", "table", "data file", "subprocess"]
for name in FROM_C:
    FEATURES[name] = {SOURCE if path == c.SOURCE else path: text for path, text in c.FEATURES[name].items()}

CPP = Language(
    name="C++",
    features=FEATURES,
    openings=cmake.openings("CXX", "cpp"),
    finish=lambda template, units: cmake.finish(template, units, "cpp"),
    check=cmake.CHECK,
    failure=cmake.FAILURE,
    set_ups=cmake.set_ups("CXX", "g++", "clang++"),
)

"""Seeded test scripts for Lua and SQLite: each is a few fragments, drawn with skewed odds and filled with data."""

import random
import re
from collections.abc import Sequence

WORDS = ["alpha", "beta", "gamma", "delta", "x", "hello world", "Zebra", "a,b,c", "naïve", "12.5", "0x1F", "  pad  "]

# <n> is a small number, <i> any integer, <f> a float, <w> a word, and <a|b> one of the choices.
LUA = [
    "print(<i> <+|-|*|//|%|&|~> <n>, <f> <+|*|/|^> 2)",
    "local s = 0 for i = 1, <n> * 10, <1|2|3> do s = s + i <*|%|//> <n> end print(s)",
    "print(('<w>'):<upper|lower|reverse|len>(), ('<w>'):sub(<1|2|-3>, <n>))",
    "local t = {} for i = 1, <n> * 3 do t[#t + 1] = i * <i> % 17 end table.sort(t) print(table.concat(t, ' '))",
    "print(string.format('<%d|%5d|%x|%-4i> <%.2f|%g|%e> <%s|%q|%10s>', <n>, <f>, '<w>'))",
    "local function f(n) if n <= 1 then return 1 end return n <+|*> f(n - 1) end print(f(<n>))",
    "print(('<w> <w>'):<find|match>('<%a+|%d+|(%w+) (%w+)|^.-a|[a-f]+$|%f[%w]%w+>'))",
    "print(('<w> <w>'):gsub('<%w+|%s|a|(.)(.)>', <'_'|'%0%0'|string.upper|{a = 1}>))",
    "print(math.<floor|ceil|abs|sin|exp|tointeger|modf|type>(<f>), math.<max|min|fmod>(<i>, <n>))",
    "print(pcall(<error|assert|string.rep|math.floor|setmetatable|ipairs>, <'<w>'|nil|false|<n>>))",
    "local n = <n> local function up() n = n + 1 return n end up() print(up())",
    "local t = {<i>, <i>, <i>} table.insert(t, <1|2|4>, <n>) print(table.remove(t, <1|3>), table.unpack(t))",
    "local c = coroutine.wrap(function() for i = 1, <n> do coroutine.yield(i) end end) print(c(), c())",
    "local m = setmetatable({}, {__index = function(_, k) return k end, __add = rawequal}) print(<m.x|m[1]|m + m>)",
    "for word in ('<w> <w> <w>'):gmatch('<%S+|%a|[^,]+>') do io.write(word, ';') end print()",
    "print(tonumber('<w>'), tonumber('<n>', <10|16|36>), tostring(<f>), '<n>' + <n>)",
    "local i = 0 repeat i = i + <n> until i >= 40 while i >= 3 do i = i // 2 end print(i)",
    "print(select(<'#'|2|-1>, <i>, '<w>', <f>), (function(...) return table.pack(...).n end)(<n>, nil))",
    "print(string.unpack('i4 d z', string.pack('i4 d z', <i>, <f>, '<w>')))",
    "print(utf8.len('<w>'), utf8.char(<n> + <64|900|70000>), utf8.codepoint('<w>', 1))",
    "print(pcall(load('return <n> <+|..|==|and|+*> <n>')))",
    "local t = {} for i = 1, <n> * 20 do t[i] = {i, tostring(i)} end t = nil collectgarbage('<collect|step>')",
    "print(load(string.dump(function() return <i>, '<w>' end, <true|false>))())",
    "for i = 1, <n> do if i % <2|3> == 0 then goto next end io.write(i) ::next:: end print()",
    "print(xpcall(function() return <{} + 1|#5|('x')()|1 // 0> end, debug.traceback))",
]

SQL = [
    "SELECT a, b FROM t WHERE a <=|!=|IS|%> <n> ORDER BY <a|b|c DESC|1, 2> LIMIT <n>",
    "SELECT <count|sum|avg|min|max|total|group_concat>(<a|c|DISTINCT a>) FROM t <|GROUP BY b|WHERE c IS NOT NULL>",
    "UPDATE t SET <a = a + <n>|b = upper(b)|c = NULL> WHERE <a BETWEEN 2 AND <n>|b LIKE '%a%'|id = <n>>",
    "DELETE FROM t WHERE <a IN (1, 2, <n>)|b GLOB '*e*'|c IS NULL|id = <n>>",
    "CREATE <|UNIQUE> INDEX IF NOT EXISTS <i1|i2> ON t(<a|b|a, b|c DESC|lower(b)>)",
    "SELECT t.a, u.v FROM t <|LEFT|CROSS|FULL> JOIN u ON t.<a|id> = u.k ORDER BY 1, 2 LIMIT <n>",
    "SELECT <length|upper|trim|hex|quote|typeof|unicode>(<b|c|'<w>'>), <abs|round|sign>(<f>) FROM t LIMIT <n>",
    "INSERT <|OR REPLACE|OR IGNORE> INTO u VALUES (<n>, '<w>')",
    "SELECT a FROM t WHERE <a IN|a NOT IN|EXISTS> (SELECT k FROM u WHERE k <=|!=> <t.a|<n>>)",
    "SELECT a FROM t <UNION|UNION ALL|EXCEPT|INTERSECT> SELECT k FROM u <|ORDER BY 1>",
    "SELECT CASE a % 3 WHEN 0 THEN b WHEN 1 THEN CAST(c AS <TEXT|INTEGER|BLOB>) ELSE coalesce(c, <i>) END FROM t",
    "SELECT substr(b, <n>, 3), replace(b, 'a', '<w>'), printf('<%d|%5.2f|%s|%x>', c) FROM t LIMIT <n>",
    "BEGIN; UPDATE u SET v = '<w>'; SAVEPOINT s; DELETE FROM u; ROLLBACK TO s; <COMMIT|ROLLBACK>",
    "WITH RECURSIVE r(n) AS (SELECT 1 UNION <|ALL> SELECT n + 1 FROM r LIMIT <n>) SELECT sum(n) FROM r",
    "SELECT <rank()|row_number()|sum(a)|lag(a)|ntile(3)> OVER (<|PARTITION BY b> ORDER BY a, id) FROM t",
    "SELECT <date|datetime|julianday>('2020-02-1<1|5|9>', '<+<n> days|start of month|weekday 2>')",
    "CREATE VIEW IF NOT EXISTS w AS SELECT <|DISTINCT> a, b FROM t; SELECT * FROM w WHERE a = <n>",
    "CREATE TRIGGER g <AFTER|BEFORE> INSERT ON t BEGIN DELETE FROM u; END; INSERT INTO t(a) VALUES (<i>)",
    "SELECT <json_extract|json_type|json_remove>(json_object('a', a, 'b', json_array(b, c)), '$.<a|b[0]>') FROM t",
    "ALTER TABLE u <ADD COLUMN z DEFAULT <n>|RENAME COLUMN v TO y>",
    "INSERT INTO u(k, v) VALUES (1, '<w>') ON CONFLICT(k) DO <NOTHING|UPDATE SET v = excluded.v> RETURNING k",
    "<ANALYZE|REINDEX|PRAGMA integrity_check|PRAGMA table_info(t)|DROP TABLE u|SELECT nothing FROM t|SELEC 1>",
]

INNERMOST_HOLE = re.compile(r"<([nifw]|[^<>]*\|[^<>]*)>")


def fill(fragment: str, draw: random.Random) -> str:
    """Replaces every hole of a fragment, from the inside out."""

    def value(hole: re.Match[str]) -> str:
        match hole[1]:
            case "n":
                return str(draw.randint(1, 12))
            case "i":
                return str(draw.randint(-1000, 1000))
            case "f":
                return f"({draw.uniform(-50, 50):.3f})"
            case "w":
                return draw.choice(WORDS)
            case choices:
                return draw.choice(choices.split("|"))

    while INNERMOST_HOLE.search(fragment):
        fragment = INNERMOST_HOLE.sub(value, fragment)
    return fragment


def some_of(fragments: Sequence[str], draw: random.Random) -> list[str]:
    odds = [1 / (rank + 3) for rank in range(len(fragments))]
    return [fill(fragment, draw) for fragment in draw.choices(fragments, odds, k=draw.randint(1, 6))]


def lua_scripts(count: int, seed: int = 1) -> list[str]:
    """Scripts for Lua 5.3 and later that end without an error and print the same on every run."""
    draw = random.Random(seed)
    return ["".join(f"do {fragment} end\n" for fragment in some_of(LUA, draw)) for _ in range(count)]


def sqlite_scripts(count: int, seed: int = 1) -> list[str]:
    """Scripts that fill two tables and then work on them."""
    draw = random.Random(seed)

    def script() -> str:
        rows = ", ".join(fill("(<n>, '<w>', <<f>|<i>|NULL>)", draw) for _ in range(draw.randint(1, 30)))
        set_up = [
            "CREATE TABLE t(id INTEGER PRIMARY KEY, a INTEGER, b TEXT, c)",
            fill("CREATE TABLE u(k INTEGER PRIMARY KEY, v TEXT) <||WITHOUT ROWID>", draw),
            f"INSERT INTO t(a, b, c) VALUES {rows}",
            fill("INSERT INTO u VALUES (1, '<w>'), (2, '<w>'), (5, NULL)", draw),
        ]
        return "".join(f"{statement};\n" for statement in set_up + some_of(SQL, draw))

    return [script() for _ in range(count)]

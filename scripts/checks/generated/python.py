"""Python projects, run by pytest."""

import sys
from collections.abc import Sequence

from .language import PARTS, Language, Unit
from .template import Template

SOURCE = "shop/part¶.py"
COMMON = "shop/common.py"

FEATURES = {
    "branches": {
        SOURCE: """

def f§(x):
    «"Adds."¦"Adds a little."»
    y = ¤(x)
«¦    y += 1
¦    unused = 1
»    if x «<¦<=¦>» «#»«!:¦»
        y «+¦-¦*»= «#»
«¦    elif x % 2:
        return 0
»    return y if x % 3 else «#» or «#»
"""
    },
    "loops": {
        SOURCE: """

def f§(x):
    total = 0
    for i in range(x):
        if i == «#»:
            «continue¦break¦pass»
        total += (
            i * «#»
        )
«¦    else:
        total += 100
»    return total + sum(n for n in range(x) if n % «#»)
"""
    },
    "constant": {
        COMMON: "LIMIT§ = «#»\nDERIVED§ = LIMIT§ «+¦*» 3\nTABLE§ = {0: «#», 1: «#»}\n«¦TABLE§[1] = 50\n»",
        SOURCE: """

from shop.common import «DERIVED§¦LIMIT§» as bound§


def f§(x):
    if x < 4:
        return bound§
    return common.TABLE§[x % 2] + ¤(x)
""",
    },
    "default argument": {
        SOURCE: """

def usual§():
    return «#»


def scale§(x, by=usual§(), *, extra=«#»):
    return x * by + extra


def f§(x):
    return scale§(x) if x < 5 else scale§(x, 2, extra=«#»)
"""
    },
    "inheritance": {
        COMMON: """

class Base§:
    rate = «#»

    def cost(self):
        return self.rate + «#»


class Mixin§:
    def cost(self):
        return 40

""",
        SOURCE: """

class Leaf§(«common.Base§¦common.Mixin§, common.Base§¦common.Base§, common.Mixin§»):
    «pass¦rate = 20»
«¦
    def cost(self):
        return super().cost() * 2
»

def f§(x):
    return (common.Base§() if x < 4 else Leaf§()).cost()
""",
    },
    "special method": {
        SOURCE: """

class Bag§:
    def __init__(self, size):
        self.size = size
«¦
    def __bool__(self):
        return self.size > 6
¦
    def __len__(self):
        return self.size % 2
»«¦
    def __getattr__(self, name):
        return 30
»

def f§(x):
    if x < 2:
        return getattr(Bag§(x), "weight", «#»)
    return «#» if Bag§(x) else 0
"""
    },
    "closure": {
        SOURCE: """

def make§(step):
    count = «#»

    def advance(x):
        «nonlocal count¦count = 0»
        return count + x * step

    return advance


double§ = make§(«#»)
triple§ = lambda x: x * «#»


def f§(x):
    return double§(x) if x < 6 else triple§(¤(x))
"""
    },
    "generator": {
        SOURCE: """

def numbers§(x):
    yield «#»
«¦    yield 20
»    if x > 4:
        yield from range(«#»)
    yield «#»


def f§(x):
    return next(numbers§(x)) if x < 3 else sum(numbers§(x))
"""
    },
    "decorator": {
        SOURCE: """

def plus§(n):
    def decorate(function):
        amount = n «+¦*» 3
        return lambda x: function(x) + amount

    return decorate


«@plus§(2)
¦@plus§(5)
¦»def inner§(x):
    return x * «#»


def f§(x):
    return inner§(x) if x > 2 else x
"""
    },
    "cache": {
        SOURCE: """

def slow§():
    return «#»


@functools.cache
def known§():
    return slow§() + «#»


def f§(x):
    return known§() + x
"""
    },
    "lazy global": {
        SOURCE: """

_table§ = None
_memo§ = {}


def load§():
    return [«#», «#»]


def f§(x):
    global _table§
    if x > 6:
        if "key" not in _memo§:
            _memo§["key"] = «#»
        return _memo§["key"]
    if _table§ is None:
        _table§ = load§()
    return _table§[x % 2]
"""
    },
    "registry": {
        SOURCE: """

handlers§ = []


class Handler§:
    def __init_subclass__(cls):
        handlers§.«append(cls)¦insert(0, cls)»


class First§(Handler§):
    value = «#»


class Second§(Handler§):
    value = «#»0
«¦

class Third§(Handler§):
    value = 300
»

def f§(x):
    return len(handlers§) if x < 4 else handlers§[-1].value
"""
    },
    "late import": {
        "shop/plugin§.py": "def compute():\n    return «#»\n\n\nVALUE = compute() + «#»\n",
        "shop/optional§.py": "«∅¦VALUE = 60»\n",
        SOURCE: """

def f§(x):
    if x < 5:
        return importlib.import_module("shop.plugin" + "§").VALUE
    try:
        from shop.optional§ import VALUE
    except ImportError:
        return «#»
    return VALUE
""",
    },
    "shadowed builtin": {
        "shop/names§.py": "«¦def round(x):\n    return 70\n\n\n»__all__ = «[]¦[n for n in dir() if n == 'round']»\n",
        "shop/user§.py": "from shop.names§ import *\n«¦\n\ndef abs(x):\n    return 80\n»\n\ndef use(x):\n"
        "    return round(x) if x % 2 else abs(x)\n",
        SOURCE: "\n\nfrom shop import user§\n\n\ndef f§(x):\n    return user§.use(x)\n",
    },
    "exception and context": {
        SOURCE: """

class Fault§(«ValueError¦KeyError¦Exception»):
    pass


class Quiet§:
    def __enter__(self):
        return «#»

    def __exit__(self, kind, *rest):
        return kind is «KeyError¦Fault§»


def f§(x):
    try:
        with Quiet§() as value:
            if x > 3:
                raise Fault§()
        return value
    except ValueError:
        return 20
    except Exception:
        return «#»0
"""
    },
    "dataclass and docstring": {
        SOURCE: '''

@dataclasses.dataclass«¦(eq=False)»
class Size§:
    """«Wide¦Very wide»"""

    width: int = «#»
«¦    depth: int = 1
»

def f§(x):
    if x < 3:
        return len(Size§.__doc__)
    return Size§().width + (Size§() == Size§()) if x < 7 else len(dataclasses.fields(Size§))
'''
    },
    "data file": {
        "data/number§.txt": "«#»\n",
        "data/flag§": "«∅¦on»\n",
        "cases§/a.in": "a\n",
        "cases§/b.in": "«∅¦b»\n",
        SOURCE: """

def f§(x):
    if x < 4:
        return int(pathlib.Path("data/number§.txt").read_text())
    if x < 7:
        return int(os.path.exists("data/flag§"))
    return len(list(pathlib.Path("cases§").glob("*.in")))
""",
    },
    "subprocess": {
        "shop/tool§.py": "import sys\n\nif int(sys.argv[1]) % 2:\n    print(«#»)\nelse:\n    print(«#»)\n",
        "tools/offset§.sh": "echo «#»\n",
        SOURCE: """

def f§(x):
    if x > 3:
        return int(subprocess.check_output(["sh", "tools/offset§.sh"]))
    return int(subprocess.check_output([sys.executable, "shop/tool§.py", str(x)]«¦, env={}»))
""",
    },
    "thread": {
        SOURCE: """

def work§(x, results):
    results.append(x * «#»)


def f§(x):
    results = [«#»]
    thread = threading.Thread(target=work§, args=(x, results))
    if x > 2:
        thread.start()
        thread.join()
    return results[-1]
"""
    },
}

IMPORTS = "dataclasses, functools, importlib, os, pathlib, subprocess, sys, threading"
CONFTEST = """import pytest
«¦

def helper():
    return 1
»

@pytest.fixture(scope="«session¦module¦function»")
def offset():
    return «!0¦1»
"""


def finish(template: Template, units: Sequence[Unit]) -> None:
    for unit in units:
        for index, test in enumerate(unit.tests):
            expected = f"«!{test.expected}¦{test.expected + 1}»" if test.name == "t4_0" else test.expected
            fixture = "offset" if index == 0 and unit.number % 3 == 0 else ""
            text = f"""

def test_{test.name}({fixture}):
    got = part{unit.part}.f{unit.number}({test.argument}) + {fixture or 0}
    assert got == {expected}, f"got {test.name} {{got}}"
"""
            template.append(f"tests/test_part{unit.part}.py", text, "edited test")
    template.append(f"tests/test_part{PARTS - 1}.py", "«!¦\n\ndef test_t99_0():\n    assert False\n»", "new test")


PYTHON = Language(
    name="Python",
    features=FEATURES,
    openings={
        "pytest.ini": "[pytest]\npythonpath = .\naddopts = -p no:cacheprovider\n",
        "shop/__init__.py": '"""«A shop.¦The shop.»"""\n',
        COMMON: "«¦# For every part.\n»",
        SOURCE: f"import {IMPORTS}\n«¦import string\n»\nimport shop\nfrom shop import common\n",
        "tests/conftest.py": CONFTEST,
        "tests/test_part¶.py": "from shop import part0, part1, part2\n",
    },
    finish=finish,
    check=f"'{sys.executable}' -m pytest -q --tb=line -rf",
    failure=r"^FAILED \S+::test_(t\d+_\d+)",
    function=lambda unit: f"shop.part{unit.part}.f{unit.number}",
    # Python would take a cached module for one that was edited in the same second and kept its size.
    environment={"PYTHONDONTWRITEBYTECODE": "1", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
)

"""Go projects: one package with tests, and one that it imports."""

from collections.abc import Sequence

from .language import Language, Unit
from .template import Template

SOURCE = "part¶.go"
COMMON = "common/common.go"
# Go refuses an unused import, so a feature that needs one has a file of its own.
OWN = "unit§.go"

FEATURES = {
    "branches": {
        SOURCE: """
func f§(x int) int {
	y := ¤(x)
«¦	y++
¦	x = 9 - x
»	if x «<¦<=¦>» «#» {
		y «+¦-¦*»= «#»
	} else if x%2 == 0 {
«¦		return 0
»	}
	return «!y¦z»
}
"""
    },
    "switch": {
        SOURCE: """
func f§(x int) int {
	y := ¤(x)
	switch x % 5 {
	case «0¦7¦0, 4»:
		y += «#»
«¦		fallthrough
»	case 1:
		y *= «#»
«¦	case 2, 3:
		y = 60
»«¦	default:
		y -= 4
»	}
	return y
}
"""
    },
    "loops and labels": {
        SOURCE: """
func f§(x int) int {
	sum := 0
outer:
	for i := «0¦1»; i < x; i++ {
		for j := 0; j < 3; j++ {
			if i+j == «#» {
				«continue¦break» outer
			}
			sum «+=¦-=» i *
				«#»
		}
	}
	return sum
}
"""
    },
    "constant": {
        COMMON: """
const (
«¦	Off§ = iota
»	Slow§ = iota «+¦*» 2
	Fast§
)

var Table§ = []int{Fast§ + «#», «#»}
""",
        SOURCE: """
const limit§ = common.Slow§ + «#»

func f§(x int) int {
	if x < 4 {
		return limit§
	}
	return common.Table§[x%2]
}
""",
    },
    "interface": {
        SOURCE: """
type base§ struct{}

func (base§) cost() int { return «#» }

type leaf§ struct{ base§ }
«¦
func (leaf§) cost() int { return 40 }
»«¦
func (leaf§) bonus() int { return 50 }
»
func f§(x int) int {
	var item interface{ cost() int } = base§{}
	if x > 2 {
		item = leaf§{}
	}
	if extra, ok := item.(interface{ bonus() int }); ok && x > 6 {
		return extra.bonus()
	}
	return item.cost()
}
"""
    },
    "receiver and type": {
        SOURCE: """
type small§ «uint8¦int¦int8»

type counter§ struct{ n small§ }

func (c «¦*»counter§) add() { c.n += «#» }

func f§(x int) int {
	c := counter§{small§(x * 40)}
	if x%2 == 0 {
		c.add()
	}
	return int(c.n)
}
"""
    },
    "generic": {
        COMMON: "\nfunc Fold§[T int | float64](a, b T) T {\n\treturn a «+¦*¦/» b\n}\n",
        SOURCE: """
type number§ = «int¦float64»

func f§(x int) int {
	if x < 3 {
		return ¤(x)
	}
	return int(common.Fold§(number§(x), «#») * 10)
}
""",
    },
    "closure and defer": {
        SOURCE: """
var double§ = func(x int) int {
	return x * «#»
}

func f§(x int) (result int) {
«¦	defer func() { result++ }()
»	offset := «#»
	shift := func() { offset «+¦*»= 3 }
	if x > 4 {
		shift()
		return offset
	}
	return double§(x)
}
"""
    },
    "panic": {
        SOURCE: """
func need§(fine bool, code int) {
	if !fine {
		panic(code)
	}
}

func f§(x int) (result int) {
	defer func() {
		if code, ok := recover().(int); ok {
			result = code + «#»
		}
	}()
	for i := x; i < 7; i++ {
		code := «#»
		need§(i > 3, code)
	}
	return «#»0
}
"""
    },
    "initialiser": {
        SOURCE: """
var total§ = start§()

func start§() int {
	return «#»
}
«¦
func init() { total§ += 20 }
¦
var _ = func() int { total§ *= 3; return 0 }()
»
func f§(x int) int {
	if x < 3 {
		return x
	}
	return total§
}
"""
    },
    "shadowed builtin": {
        COMMON: """
func Room§(x int) int {
	return cap(make([]int, x)) + «#»
}
«¦
func cap([]int) int { return 70 }
»""",
        SOURCE: "\nfunc f§(x int) int {\n\tif x < 3 {\n\t\treturn x\n\t}\n\treturn common.Room§(x)\n}\n",
    },
    "cache and goroutine": {
        OWN: """package generated

import "sync"

var once§ sync.Once
var known§ int

func f§(x int) int {
	if x > 5 {
		results := make(chan int)
		go func() { results <- x * «#» }()
		return <-results
	}
	once§.Do(func() {
		known§ = «#»
	})
	return known§ + x
}
"""
    },
    "struct tag": {
        OWN: """package generated

import "reflect"

type record§ struct {
	Name string `key:"«name¦full name»"`
«¦	Age  int
»}

func f§(x int) int {
	kind := reflect.TypeOf(record§{})
	if x < 5 {
		return len(kind.Field(0).Tag.Get("key"))
	}
	return kind.NumField()
}
"""
    },
    "build constraint": {
        "fast§.go": "//go:build «linux¦windows¦!windows»\n\npackage generated\n\nfunc init() { speed§ = «#»0 }\n",
        "more§.go": "«∅¦package generated\n\nfunc init() { extra§ = 5 }»\n",
        SOURCE: "\nvar speed§, extra§ = «#», 0\n\nfunc f§(x int) int {\n\treturn speed§ + extra§*(x%2)\n}\n",
    },
    "embedded file": {
        "assets§/a.txt": "«short¦rather long»\n",
        "assets§/b.txt": "«∅¦b»\n",
        OWN: """package generated

import "embed"

//go:embed assets§/«*¦a».txt
var assets§ embed.FS

func f§(x int) int {
	if x < 5 {
		text, _ := assets§.ReadFile("assets§/a.txt")
		return len(text)
	}
	names, _ := assets§.ReadDir("assets§")
	return len(names)
}
""",
    },
    "data file": {
        "testdata/number§.txt": "«#»\n",
        "testdata/early§.txt": "«#»\n",
        "testdata/flag§": "«∅¦on»\n",
        OWN: """package generated

import "os"

var early§, _ = os.ReadFile("testdata/early§.txt")

func f§(x int) int {
	if x < 3 {
		return int(early§[0])
	}
	if x < 6 {
		text, _ := os.ReadFile("testdata/number§.txt")
		return int(text[0])
	}
	if _, err := os.Stat("testdata/flag§"); err != nil {
		return 0
	}
	return 1
}
""",
    },
    "subprocess": {
        "tools/offset§.sh": "echo «#»\n",
        OWN: """package generated

import "os/exec"

func f§(x int) int {
	command := exec.Command("/bin/sh", "tools/offset§.sh")
«¦	command.Env = []string{}
»	printed, _ := command.Output()
	return x + int(printed[0])
}
""",
    },
}

TESTS = """package generated

import "testing"

func check(t *testing.T, name string, got, expected int) {
	if got != expected {
		t.Errorf("got %s «!%d¦%s»", name, got)
	}
}
"""


def finish(template: Template, units: Sequence[Unit]) -> None:
    for unit in units:
        for test in unit.tests:
            expected = f"«!{test.expected}¦{test.expected + 1}»" if test.name == "t4_0" else test.expected
            call = f'check(t, "{test.name}", f{unit.number}({test.argument}), {expected})'
            template.append("all_test.go", f"\nfunc Test_{test.name}(t *testing.T) {{ {call} }}\n", "edited test")
    template.append("all_test.go", "«!¦\nfunc Test_t99_0(t *testing.T) { t.Fail() }\n»", "new test")


GO = Language(
    name="Go",
    features=FEATURES,
    openings={
        "go.mod": "module example.org/generated\n\ngo 1.18\n",
        COMMON: "«¦// Package common is for every part.\n»package common\n\nconst Used = 0\n",
        SOURCE: 'package generated\n«¦\n»\nimport "example.org/generated/common"\n\nconst _ = common.Used\n',
        "all_test.go": TESTS,
    },
    finish=finish,
    check="go test -count=1 ./...",
    failure=r"^--- FAIL: Test_(t\d+_\d+)",
    # Without its debugging information, a program links in half the time.
    environment={"GOFLAGS": "-ldflags=-w"},
)

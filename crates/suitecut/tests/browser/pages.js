// Writes the pages that the tests open, with the binary that $SUITECUT names.

import { execFileSync } from "node:child_process";
import { appendFileSync, cpSync, mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";

export const HOSTILE = "</script><img src=x>";
export const LONG_NAME = `long_${"a".repeat(200)}_needle_${"z".repeat(200)}`;
export const DECOMPOSED = "cafe\u0301 & tea+milk";

export const folder = mkdtempSync(join(tmpdir(), "suitecut-"));
const binary = resolve(process.env.SUITECUT ?? "target/debug/suitecut");

export const range = (first, last) => Array.from({ length: last - first + 1 }, (_, step) => first + step);

function write(path, lines) {
  mkdirSync(dirname(join(folder, path)), { recursive: true });
  writeFileSync(join(folder, path), lines.map((line) => `${line}\n`).join(""));
}

/** Runs a shell script in a project's folder. `suitecut` in it is the binary under test. */
export function shell(project, script) {
  const whole = `suitecut() { "$0" "$@" --quiet; }\n${script}`;
  return execFileSync("sh", ["-ec", whole, binary], { cwd: join(folder, project), encoding: "utf8" });
}

/** A C program in two versions, measured with its calls, its outputs and its noise. */
function writeCalc() {
  cpSync(new URL("../fixtures/select/c", import.meta.url), join(folder, "calc"), { recursive: true });
  const tests = [`${HOSTILE}\t./calc clamp -2`, "chatty\t./calc prime 0; echo $$", "broken\t./calc kind 9; false"];
  const repeats = range(1, 3).map((number) => `three_${number}\t./calc kind 3`);
  appendFileSync(join(folder, "calc/tests.tsv"), [...tests, ...repeats, ""].join("\n"));
  shell(
    "calc",
    `sed -i '/return 0;/s|$| // ${HOSTILE}|' calc.c
    measure() {
      cc --coverage -finstrument-functions -o calc *.c
      suitecut collect --tests tests.tsv --calls --repeat 2 -o "$1"
    }
    measure old.db
    sed -i 's/{7, 8}/{7, 9}/' calc.c
    measure new.db
    suitecut report old.db new.db -o ../calc.html`,
  );
}

/**
 * A matrix with enough of everything to be folded or cut short. `t1` to `t12` each run ten points of their own, and
 * `wide` runs them all, slowly. Each has a copy that is a little faster, and `t1` has seven.
 */
function writeMany() {
  const points = (number) => range(10 * number, 10 * number + 9);
  const tests = [
    ...range(1, 12).map((number) => [`t${number}`, points(number), 1]),
    ...range(1, 12).map((number) => [`twin${number}`, points(number), 0.99]),
    ...range(1, 6).map((number) => [`triplet${number}`, points(1), 1]),
    ["wide", range(1, 12).flatMap(points), 100],
    [LONG_NAME, points(13), 1],
    [DECOMPOSED, points(14), 1],
    ["empty", [], 1],
  ];
  const writeMatrix = (name, rows) => {
    write(
      `many/${name}/line.tsv`,
      rows.map(([test, ids]) => `${test}\t${ids.join(" ")}`),
    );
    write(
      `many/${name}/seconds.tsv`,
      rows.map(([test, , seconds]) => `${test}\t${seconds}`),
    );
  };
  writeMatrix("now", tests);
  writeMatrix("later", [["added", points(15), 1], ...tests]);
  write("many/list.txt", ["t1", "twin1", "twin2"]);
  shell(
    "many",
    `suitecut report now -o ../many.html
    suitecut report later -o ../later.html
    suitecut report now --list list.txt -o ../list.html`,
  );
}

/** Imported coverage of two versions, one of whose sources is newer than the coverage. */
function writeImported() {
  const source = range(1, 400).map((line) => `step(${line});`);
  const record = (file, lines) => [`SF:${file}`, ...lines.map((line) => `DA:${line},1`), "end_of_record"];
  write("imported/coverage/long.info", record("a.c", range(1, 400)));
  write("imported/coverage/short.info", record("b.c", [1]));
  for (const version of ["v1", "v2", "."]) {
    write(`imported/${version}/a.c`, source);
    write(`imported/${version}/b.c`, [`version("${version}");`]);
  }
  shell(
    "imported",
    `touch -d '2 days ago' a.c
    touch -d '1 day ago' coverage/*
    suitecut import coverage -o old.db 2>/dev/null
    cp v2/b.c .
    suitecut import coverage -o new.db 2>/dev/null
    suitecut report old.db new.db -o ../unknown.html
    suitecut report old.db new.db --old-source v1 --new-source v2 -o ../supplied.html`,
  );
}

/** A CTest project with two commits after its first, and with mutants. */
function writeSign() {
  cpSync(new URL("../fixtures/runners/ctest", import.meta.url), join(folder, "sign"), { recursive: true });
  shell(
    "sign",
    `commit() { git add . && git -c user.name=tests -c user.email=tests@example.invalid commit -qm "$1"; }
    git init -q
    suitecut init
    touch README.md
    commit 'Give the sign of a number'
    echo 'Signs.' > README.md
    commit 'Describe ${HOSTILE}'
    sed -i 's/return "negative"/return "-negative" + 1/' sign.c
    commit 'Spell one word otherwise'
    suitecut replay --check --chart ../replay.html
    suitecut collect
    suitecut mutate
    suitecut minimize --list-out keep.txt
    suitecut evaluate --list keep.txt --mutants 5
    suitecut report -o ../sign.html`,
  );
}

export function writePages() {
  writeCalc();
  writeMany();
  writeImported();
  writeSign();
}

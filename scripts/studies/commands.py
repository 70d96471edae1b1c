"""Seeded command-line tests for grep, gzip and sed, and the files that they read. `¦` stands for a literal bar."""

import gzip
import random
from collections.abc import Sequence
from pathlib import Path

from scripts.support.subject_tests import WORDS, fill

TEXT = "study/<words|words|table|short|empty>"
FORMATTING = "<|||-i|-v|-w|-x|-c|-n|-o|-b|-l|-L|-H|-q|-m<n>|--color=always>"
LOCALE = "LC_ALL=<C|C|C.UTF-8>"

GREP = [
    f"{LOCALE} src/grep {FORMATTING} {FORMATTING} -e '<w>' {TEXT}",
    f"{LOCALE} src/grep {FORMATTING} '<^|><a.*a|[a-g]\\+|[[:digit:]]\\{{2,\\}}|\\bx\\b|[^ ]*ta|\\w\\W><$|>' {TEXT}",
    f"{LOCALE} src/grep -E {FORMATTING} '<(al¦be)[a-z]+|[0-9]{{1,<n>}}|a?b*c|^(x¦Z).*$|(ta ?){{2}}|ï.e>' {TEXT}",
    f"{LOCALE} src/grep -F {FORMATTING} -e '<w>' <|-e '<w>'|-f study/short> {TEXT}",
    f"{LOCALE} src/grep <-A|-B|-C> <1|2|5> <|-n|--no-group-separator|-m2> '<w>' study/words <|study/table>",
    f"{LOCALE} src/grep {FORMATTING} <|-e beta> -e '<\\(.\\)\\1|\\([a-z]*\\) \\1|\\(a\\).*\\1$>' {TEXT}",
    f"{LOCALE} src/grep <|-a|-I|-z|-c|-U> '<w>' study/<binary|words.gz>",
    "src/grep -r <-c|-l|-L> <|--include='*s'|--exclude='t*'|--exclude-dir=study> '<w>' study | sort",
    f"cat {TEXT} | src/grep <|--label=in -H|-T -n|--line-buffered|-Z -l> '<w>'",
    "src/grep <-E 'a{2,1}'|'[z-a]'|'\\('|-E '(a'|'[:alpha:]'|'\\-x'|-s x study/none|--bogus|-A x y> study/short",
]
IN_SCRATCH = 'top=$PWD; work=$(mktemp -d); cd "$work" || exit; {}; cksum *; rm -r "$work"'
GZIP = [
    f"cat {TEXT} | ./gzip -<1|2|3|4|5|6|7|8|9> <|--rsyncable> | cksum",
    "./gzip -nc <|--fast|--best> study/<words|table|binary|large|short> <|study/short> | cksum",
    "./gzip -dc study/<words|table|binary|large|short|empty>.gz <|study/short.gz> | cksum",
    "./gzip -<t|tv|l|lq|lN> study/<words|binary|large|empty|cut|wrong>.gz <|study/table.gz>",
    "cat study/<words|binary|large|empty> | ./gzip -<1|6|9> | ./gzip -d | cksum",
    IN_SCRATCH.format("cp $top/study/<words|short|binary> f; $top/gzip -n <|-k|-v|-S .z|-f|-r> f"),
    IN_SCRATCH.format("cp $top/study/<words|cut|wrong|empty>.gz f.gz; $top/gzip -d <|-k|-v|-N> f"),
    "./gzip -dc <|-f|-q> study/<short|cut.gz|wrong.gz|trailing.gz|none> | cksum",
    "./gzip <--bogus|-S ''|-c study|-l study/short>",
]
ADDRESS = "<|||<n>|$|2,<n>|/a/|/^x/,/ta/|1~3|2,+2|0,/e/|/Z/I|$!>"
SED = [
    f"{LOCALE} sed/sed '{ADDRESS}s/<a|[a-e]*|^.|\\(.\\)\\(.\\)|ta$|\\n|ï>/<_|&&|\\U&|\\n|>/<|g|2|I|gp|M>' {TEXT}",
    f"{LOCALE} sed/sed <|-n|-s|-u|-z> '{ADDRESS}<p|d|=|l|l 9|q|Q|z|G|x|N|n|D|P|F>' {TEXT} <|study/short>",
    f"{LOCALE} sed/sed -E 's/<([a-z]+) ([a-z]+)|(al¦be)(.)|([0-9]+)(.?)>/<\\2 \\1|\\u\\1\\E\\2|[\\1]>/<|g>' {TEXT}",
    f"sed/sed '{ADDRESS}<a|i|c> <w>' {TEXT}",
    f"{LOCALE} sed/sed '{ADDRESS}y/<abc|a\\nx|ïae>/<xyz|123>/' {TEXT}",
    f"sed/sed <|-n> '<1!G;h;$!d|$!N;P;D|:a;s/aa*/b/;ta|H;$!d;x|/a/{{n;p}}|s/x/y/;T;p|/e/b;d|N;s/\\n/ />' {TEXT}",
    f"sed/sed '<0|1|2|$|/a/><r|R> study/<short|empty|none>' {TEXT}",
    f"sed/sed <|--posix|--debug|--sandbox> -n '{ADDRESS}<w /dev/stdout|p|e echo hello|s/.*/echo x/ep>' study/short",
    f"f=$(mktemp); cp {TEXT} $f; sed/sed -i <|--follow-symlinks> '{ADDRESS}<d|p|s/a/b/>' $f; cat $f; rm $f",
    "sed/sed <'s/a/b'|k|'{p'|'y/ab/c/'|'b x'|'s/\\(/x/'|'0p'|'s/a/\\3/'|-f study/none|p study/none> study/short",
]


def tests(templates: Sequence[str], count: int) -> list[str]:
    draw = random.Random(1)
    odds = [1 / (rank + 3) for rank in range(len(templates))]
    return [fill(template, draw).replace("¦", "|") for template in draw.choices(templates, odds, k=count)]


def write_data(folder: Path) -> None:
    draw = random.Random(1)

    def lines(count: int, separator: str) -> bytes:
        return "".join(separator.join(draw.choices(WORDS, k=draw.randint(0, 5))) + "\n" for _ in range(count)).encode()

    files = {"words": lines(60, " "), "table": lines(30, "\t"), "short": b"alpha\nx\nZebra", "empty": b""}
    files |= {"binary": draw.randbytes(3000) + b"\0beta\n", "large": lines(6000, " ")}
    files |= {f"{name}.gz": gzip.compress(content, mtime=0) for name, content in files.items()}
    whole = files["words.gz"]
    files |= {"cut.gz": whole[:-30], "wrong.gz": whole[:-8] + bytes(8), "trailing.gz": whole + b"more"}
    for name, content in files.items():
        (folder / name).write_bytes(content)

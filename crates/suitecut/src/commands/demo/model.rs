//! A model of how tally is used: a file, steps that keep its columns, perhaps one that reshapes it, and a format.

use fastrand::Rng;

pub(super) struct Case {
    /// The last step, for the test's name.
    pub(super) topic: String,
    pub(super) command: String,
}

/// A data file and its columns by type.
struct Data {
    file: &'static str,
    texts: &'static [&'static str],
    numbers: &'static [&'static str],
    dates: &'static [&'static str],
}

const DATA: [Data; 3] = [
    Data { file: "orders.csv", texts: &["shop", "item", "note"], numbers: &["quantity", "price"], dates: &["ordered"] },
    Data { file: "stock.csv", texts: &["item", "shop", "shelf"], numbers: &["units", "weight"], dates: &["counted"] },
    Data { file: "shops.tsv", texts: &["shop", "town"], numbers: &["staff", "rent"], dates: &["opened"] },
];

// In a pattern, TEXT, NUMBER and DATE stand for a column of that type, N for a small number, and [a|b] for a choice.
const ROW_STEPS: [&str; 12] = [
    "where 'NUMBER [>|<|>=|<=|=|!=] N'",
    "sort [|-][NUMBER|TEXT|DATE]",
    "where 'TEXT [=|!=] \"[north|mug|Millford]\"'",
    "[head|tail] N",
    "where 'TEXT like \"[m*|*r|?a*|*o*t*|{a-m}*|{!mn}*]\"'",
    "sort TEXT,-NUMBER",
    "where 'DATE [<|>] \"2024-0[2|6|9]-15\" [and|or] [|not ]NUMBER > N'",
    "unique TEXT",
    "fill [TEXT|NUMBER]",
    "[join|lookup] data/[shops.tsv|stock.csv] shop",
    "where '[year|month](DATE) % 2 = [0|1]'",
    "where 'length(TEXT) > N'",
];
const LAST_STEPS: [&str; 14] = [
    "group TEXT [sum|mean|count|min|max]:NUMBER",
    "add result 'NUMBER [+|-|*|/|%] [N|NUMBER|(N - 2)|-N]'",
    "keep TEXT,NUMBER",
    "group TEXT [median|spread|distinct]:NUMBER,[min|max]:DATE",
    "add result '[upper|lower|trim|length](TEXT)[| & \"!\"]'",
    "histogram [NUMBER|DATE] N",
    "add result '[weekday(DATE)|add_months(DATE, N)|DATE + N|DATE - \"2020-01-01\"]'",
    "pivot shop [DATE|NUMBER] [sum|count]:NUMBER",
    "describe",
    "add result '[round(NUMBER / 7, 2)|abs(NUMBER)|min(NUMBER, N)|max(NUMBER, N)|default(NUMBER, 0)]'",
    "drop [TEXT|NUMBER,DATE]",
    "add result '[slice(TEXT, N, 3)|replace(TEXT, \"r\", \"R\")|if(NUMBER > N, \"many\", \"few\")]'",
    "rename TEXT label",
    "group shop,DATE count:TEXT",
];
/// Uses that must be refused.
const MISTAKES: [&str; 8] = [
    "data/[broken|missing].csv",
    "data/orders.csv keep [colour|size]",
    "data/orders.csv where '[price >|(price|price 2|price # 2|\"open]'",
    "data/orders.csv add result '[item + 1|ordered * 2|sqrt(price)]'",
    "data/orders.csv group shop [sum|mode:price|sum:item]",
    "data/orders.csv histogram [item 3|price 0]",
    "data/orders.csv [shuffle|head|head many]",
    "[--to yaml data/stock.csv|--colour]",
];
const FORMATS: [&str; 5] = ["", "--to text ", "--to json ", "--to markdown ", "--to html "];

pub(super) fn draw(rng: &mut Rng) -> Case {
    let data = skewed(&DATA, rng);
    if rng.u32(..16) == 0 {
        let mistake = MISTAKES[rng.u32(..MISTAKES.len() as u32) as usize];
        return Case { topic: "error".into(), command: format!("! build/tally {}", fill(mistake, data, rng)) };
    }
    let mut patterns: Vec<&str> = (0..*skewed(&[1, 0, 2], rng)).map(|_| *skewed(&ROW_STEPS, rng)).collect();
    if patterns.is_empty() || rng.u32(..5) < 2 {
        patterns.push(skewed::<&str>(&LAST_STEPS, rng));
    }
    let steps: Vec<String> = patterns.iter().map(|pattern| fill(pattern, data, rng)).collect();
    let topic = steps.last().and_then(|step| step.split(' ').next()).unwrap_or_default().to_owned();
    let command = format!("build/tally {}data/{} {}", skewed(&FORMATS, rng), data.file, steps.join(" "));
    Case { topic, command }
}

/// Earlier items are likelier, as real suites dwell on a few features.
fn skewed<'a, T>(items: &'a [T], rng: &mut Rng) -> &'a T {
    let mut draw = || rng.u32(..items.len() as u32) as usize;
    &items[draw().min(draw())]
}

fn fill(pattern: &str, data: &Data, rng: &mut Rng) -> String {
    let mut any = |choices: &[&str]| choices[rng.u32(..choices.len() as u32) as usize].to_owned();
    let mut text = pattern.to_owned();
    while let Some((before, rest)) = text.rsplit_once('[')
        && let Some((choices, after)) = rest.split_once(']')
    {
        text = format!("{before}{}{after}", any(&choices.split('|').collect::<Vec<_>>()));
    }
    let small = &["1", "2", "3", "4", "6"][..];
    for (hole, choices) in [("TEXT", data.texts), ("NUMBER", data.numbers), ("DATE", data.dates), ("N", small)] {
        while text.contains(hole) {
            text = text.replacen(hole, &any(choices), 1);
        }
    }
    // Braces stand for a glob's own brackets.
    text.replace('{', "[").replace('}', "]")
}

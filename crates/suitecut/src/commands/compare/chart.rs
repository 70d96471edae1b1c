//! Figure 1 of the paper: for each version, the effort and the saving of the old clustering and of the new.

use anyhow::Result;
use askama::Template;
use suitecut_core::analysis::compare::{Comparison, Winner};

use crate::words::printable;

const SERIES: [(&str, &str); 4] =
    [("effort, old", "#7b8794"), ("effort, new", "#13868b"), ("saving, old", "#c3cad1"), ("saving, new", "#8fd4d2")];
const LEFT: f64 = 56.0;
const TOP: f64 = 48.0;
const PLOT_HEIGHT: f64 = 200.0;
/// Room for the legend, however few versions there are.
const LEAST_PLOT_WIDTH: f64 = 440.0;
const GROUP_WIDTH: f64 = 104.0;
const BAR_WIDTH: f64 = 20.0;
const LABEL_LENGTH: usize = 15;

#[derive(Template)]
#[template(path = "retrieval.svg", escape = "html")]
struct Chart {
    width: f64,
    /// The height and the label of each grid line.
    ticks: Vec<(f64, f64)>,
    groups: Vec<Group>,
}

struct Group {
    middle: f64,
    name: String,
    label: String,
    verdict: &'static str,
    bars: [Bar; 4],
}

struct Bar {
    x: f64,
    y: f64,
    height: f64,
    value: f64,
    series: (&'static str, &'static str),
}

/// An `<svg>` element, which is also a whole SVG file.
pub(crate) fn chart(compared: &[(&str, &Comparison)]) -> Result<String> {
    let values =
        |it: &Comparison| [it.old.effort as f64, it.new.effort as f64, it.old.saving, it.new.saving].map(hundredths);
    let all = || compared.iter().flat_map(|(_, comparison)| values(comparison));
    let least = all().fold(0.0, f64::min);
    let most = all().fold(1.0, f64::max);
    let steps = (0..).flat_map(|power| [1.0, 2.0, 5.0].map(|step| step * 10f64.powi(power)));
    let step = steps.take(60).find(|step| (most - least) / step <= 6.0).unwrap_or(most);
    let first = (least / step).floor() as i32;
    let last = (most / step).ceil() as i32;
    let y = |value: f64| TOP + PLOT_HEIGHT * (f64::from(last) - value / step) / f64::from(last - first);

    let plot_width = LEAST_PLOT_WIDTH.max(GROUP_WIDTH * compared.len() as f64);
    let group = |(index, &(name, comparison)): (usize, &(&str, &Comparison))| {
        let middle = LEFT + plot_width * (index as f64 + 0.5) / compared.len() as f64;
        let bars = std::array::from_fn(|bar| {
            let x = middle + BAR_WIDTH * (bar as f64 - 2.0);
            let value = values(comparison)[bar];
            Bar { x, y: y(value.max(0.0)), height: (y(value) - y(0.0)).abs(), value, series: SERIES[bar] }
        });
        let verdict = match comparison.verdict {
            _ if comparison.affected == 0 => "none affected",
            Winner::Old => "old wins",
            Winner::New => "new wins",
        };
        Group { middle, name: printable(name), label: tail(&printable(name)), verdict, bars }
    };
    let ticks = (first..=last).map(|tick| f64::from(tick) * step).map(|value| (y(value), value)).collect();
    let groups = compared.iter().enumerate().map(group).collect();
    Ok(Chart { width: LEFT + plot_width + 12.0, ticks, groups }.render()?)
}

/// Names of versions differ at their ends.
fn tail(name: &str) -> String {
    match name.chars().count().checked_sub(LABEL_LENGTH) {
        Some(excess @ 1..) => ['…'].into_iter().chain(name.chars().skip(excess + 1)).collect(),
        _ => name.to_owned(),
    }
}

/// Rounded, and never minus zero.
pub(super) fn hundredths(value: f64) -> f64 {
    (value * 100.0).round() / 100.0 + 0.0
}

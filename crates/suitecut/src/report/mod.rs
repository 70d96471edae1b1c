//! The report: from the [`Findings`] of the analyses to [`Sections`] in words, and from those to HTML and Markdown.
//!
//! The findings are plain HTML, written by `templates/report/`. The script in `web/` adds the table of tests and the
//! views of the source, from the data that [`embed`] fits into the page. The templates escape every value.

mod answer;
mod change;
mod clusters;
mod curve;
mod duplicates;
mod embed;
mod evidence;
mod findings;
mod gauge;
mod heat;
mod keepers;
mod lists;
mod mutants;
mod names;
mod noise;
mod packing;
mod replay_chart;
mod risk;
mod table;

use anyhow::Result;
use askama::Template;

pub(crate) use findings::{Findings, OldVersion, Request, Totals};
pub(crate) use replay_chart::{ReplayedCommit, replay_chart};

use crate::summary::Summary;
use crate::words::{counted, number};
use names::table_address;

use crate::markup::{code_span, code_spans};

const STYLES: [&str; 3] =
    [include_str!("../../web/page.css"), include_str!("../../web/charts.css"), include_str!("../../web/tests.css")];

/// Each module follows those that it imports.
const MODULES: [&str; 17] = [
    include_str!("../../web/dom.js"),
    include_str!("../../web/words.js"),
    include_str!("../../web/data.js"),
    include_str!("../../web/links.js"),
    include_str!("../../web/filters.js"),
    include_str!("../../web/picks.js"),
    include_str!("../../web/table.js"),
    include_str!("../../web/branches.js"),
    include_str!("../../web/source.js"),
    include_str!("../../web/calls.js"),
    include_str!("../../web/pair.js"),
    include_str!("../../web/test.js"),
    include_str!("../../web/sheet.js"),
    include_str!("../../web/curve.js"),
    include_str!("../../web/heat.js"),
    include_str!("../../web/lists.js"),
    include_str!("../../web/main.js"),
];

/// What the page, the Markdown and the terminal all say.
#[derive(Template)]
#[template(path = "report/summary.md", escape = "none")]
pub(crate) struct Sections {
    answer: answer::Answer,
    risk: risk::Risk,
    duplicates: duplicates::Duplicates,
    change: Option<change::Change>,
}

pub(crate) struct Page {
    pub(crate) html: String,
    /// How many tests its table has.
    pub(crate) listed: usize,
}

#[derive(Template)]
#[template(path = "report/page.html")]
struct PageTemplate<'a> {
    answer: &'a answer::Answer,
    risk: &'a risk::Risk,
    duplicates: &'a duplicates::Duplicates,
    change: Option<&'a change::Change>,
    curve: Option<curve::Curve>,
    clusters: clusters::Clusters,
    heat: heat::HeatMap,
    embedded: embed::Embedded,
    style: String,
    script: String,
}

impl Sections {
    pub(crate) fn new(findings: &Findings) -> Result<Self> {
        let risk = risk::Risk::new(findings);
        Ok(Self {
            answer: answer::Answer::new(findings, &risk)?,
            risk,
            duplicates: duplicates::Duplicates::new(findings),
            change: change::Change::new(findings)?,
        })
    }

    pub(crate) fn markdown(&self) -> Result<String> {
        Ok(self.render()? + "\n")
    }

    pub(crate) fn page(&self, findings: &Findings) -> Result<Page> {
        let clusters = clusters::Clusters::new(findings)?;
        let heat = heat::HeatMap::new(findings)?;
        let changed = self.change.as_ref().map(change::Change::linked).unwrap_or_default();
        let linked = [
            self.answer.linked(),
            self.risk.linked(),
            self.duplicates.linked(),
            changed,
            clusters.linked(),
            heat.linked(),
        ]
        .concat();
        let curve = curve::Curve::new(findings)?;
        let embedded = embed::Embedded::new(findings, &linked, &heat, curve.as_ref())?;
        let listed = embedded.listed;
        let page = PageTemplate {
            answer: &self.answer,
            risk: &self.risk,
            duplicates: &self.duplicates,
            change: self.change.as_ref(),
            curve,
            clusters,
            heat,
            embedded,
            style: STYLES.join("\n"),
            script: script(),
        };
        Ok(Page { html: page.render()? + "\n", listed })
    }

    pub(crate) fn describe(&self, summary: &mut Summary) {
        summary.heading(&self.answer.headline);
        let rows = self.answer.figures.iter().map(|it| [it.label.to_lowercase(), it.value.clone(), it.note.clone()]);
        summary.table(&["", ">", ""], rows);
        if let Some(change) = &self.change {
            summary.gap().line(&change.headline);
        }
    }
}

/// The modules as one, since a page of one file has nowhere to import from.
fn script() -> String {
    let lines = MODULES.iter().flat_map(|module| module.split_inclusive('\n'));
    lines.filter(|line| !line.starts_with("import ")).collect()
}

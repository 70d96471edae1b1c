//! The short, aligned text that a command prints: an answer, a few tables, and the next step.

use comfy_table::{CellAlignment, Table, presets};
use itertools::Itertools;
use suitecut_core::matrix::Matrix;

use crate::words::{counted, number, printable};

/// How many rows of a list are shown without `--all`.
const ROWS_SHOWN: usize = 10;

#[derive(derive_more::Display)]
#[display("{text}")]
pub(crate) struct Summary {
    text: String,
    colour: bool,
    all: bool,
    quiet: bool,
    in_hints: bool,
}

impl Summary {
    pub(crate) fn new(colour: bool, all: bool, quiet: bool) -> Self {
        Self { text: String::new(), colour, all, quiet, in_hints: false }
    }

    /// Opens a paragraph with a line in bold. The first one is the command's answer.
    pub(crate) fn heading(&mut self, text: impl AsRef<str>) -> &mut Self {
        self.gap();
        let (bold, plain) = if self.colour { ("\x1b[1m", "\x1b[0m") } else { ("", "") };
        self.text += &format!("{bold}{}{plain}\n", printable(text.as_ref()));
        self
    }

    pub(crate) fn line(&mut self, text: impl AsRef<str>) -> &mut Self {
        self.text += &printable(text.as_ref());
        self.text.push('\n');
        self
    }

    /// Ends the paragraph.
    pub(crate) fn gap(&mut self) -> &mut Self {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
        self
    }

    /// Every row, aligned. A header that starts with `>` marks a column of numbers; empty headers print no row.
    pub(crate) fn table<R: IntoIterator<Item = String>>(
        &mut self,
        headers: &[&str],
        rows: impl IntoIterator<Item = R>,
    ) -> &mut Self {
        let mut table = Table::new();
        let titles: Vec<&str> = headers.iter().map(|header| header.trim_start_matches('>')).collect();
        if titles.iter().any(|title| !title.is_empty()) {
            table.add_row(titles);
        }
        table.add_rows(rows.into_iter().map(|row| row.into_iter().map(|cell| printable(&cell)).collect::<Vec<_>>()));
        for (column, header) in table.load_style(presets::NOTHING).column_iter_mut().zip(headers) {
            column.set_padding((2, 0));
            if header.starts_with('>') {
                column.set_cell_alignment(CellAlignment::Right);
            }
        }
        table.lines().for_each(|line| self.text += &format!("{}\n", line.trim_end()));
        self
    }

    /// The first few rows, and how many more there are. Rows that are not shown are never built.
    pub(crate) fn list<R: IntoIterator<Item = String>>(
        &mut self,
        headers: &[&str],
        rows: impl ExactSizeIterator<Item = R>,
    ) -> &mut Self {
        let hidden = rows.len() - self.shown(rows.len());
        let shown = rows.len() - hidden;
        self.table(headers, rows.take(shown));
        if hidden > 0 {
            self.line(format!("  ... and {} more (--all lists them)", number(hidden)));
        }
        self
    }

    pub(crate) fn shows_all(&self) -> bool {
        self.all
    }

    /// How many of `rows` rows [`Summary::list`] shows.
    pub(crate) fn shown(&self, rows: usize) -> usize {
        if self.all || rows <= ROWS_SHOWN + 1 { rows } else { ROWS_SHOWN }
    }

    /// A few names on one line: `a, b, c and 9 more`.
    pub(crate) fn few<'a>(&self, names: impl ExactSizeIterator<Item = &'a str>) -> String {
        let total = names.len();
        let shown: Vec<&str> = names.take(if self.all || total <= 4 { total } else { 3 }).collect();
        match total - shown.len() {
            0 => shown.join(", "),
            hidden => format!("{} and {} more", shown.join(", "), number(hidden)),
        }
    }

    /// The tests that are not judged, by reason, and the noise that was masked. `fate` says what became of the
    /// tests, such as "kept". Prints nothing if there is neither.
    pub(crate) fn not_judged(&mut self, matrix: &Matrix, fate: &str) -> &mut Self {
        let by_reason = matrix.not_judged().iter().map(|it| (&*it.reason, matrix.name(it.test))).into_group_map();
        if !by_reason.is_empty() {
            let row =
                |(reason, names): (&str, Vec<&str>)| [number(names.len()), reason.into(), self.few(names.into_iter())];
            let rows: Vec<_> = by_reason.into_iter().sorted().map(row).collect();
            self.heading(format!("Not judged, and {fate}: {}", counted(matrix.not_judged().len(), "test")));
            self.list(&[">", "", ""], rows.into_iter());
        }
        let masked: u32 = matrix.masked().iter().map(|(_, count)| count).sum();
        if masked > 0 {
            self.gap()
                .line(format!("Masked as noise: {} that varied between runs of one test.", counted(masked, "point")));
        }
        self
    }

    /// A command to try next, and what it gives. Every summary ends with one or two.
    pub(crate) fn next(&mut self, command: impl AsRef<str>, purpose: &str) -> &mut Self {
        if self.quiet {
            return self;
        }
        let label = if std::mem::replace(&mut self.in_hints, true) { "  or:" } else { "Next:" };
        if label == "Next:" {
            self.gap();
        }
        self.line(format!("{label} {}   # {purpose}", command.as_ref()))
    }
}

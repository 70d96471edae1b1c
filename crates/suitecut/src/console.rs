//! The terminal: results to stdout; progress, warnings and errors to stderr; and Ctrl-C.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::Context;
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use signal_hook::consts::{SIGINT, SIGTERM};
use suitecut_core::progress::{Progress, Stream};

use crate::exit::Exit;
use crate::summary::Summary;
use crate::words::{duration, number, printable};

/// The version of every JSON object that the commands print.
const JSON_SCHEMA: u32 = 1;

/// The flags that every command takes.
#[derive(Debug, Clone, Copy, clap::Args)]
#[command(next_help_heading = "Display")]
pub(crate) struct Display {
    /// Print one JSON object in the place of the summary
    #[arg(long, global = true)]
    json: bool,
    /// List every row of the summary, not only the first few
    #[arg(long, global = true)]
    all: bool,
    /// Print only results and errors: no progress, warnings or hints
    #[arg(short, long, global = true)]
    quiet: bool,
}

pub(crate) struct Console {
    display: Display,
    bar: Mutex<ProgressBar>,
    exit_on_signal: Arc<AtomicBool>,
    interrupted: Arc<AtomicBool>,
    /// What the project's own command has printed under `--quiet`, which is shown only if it fails.
    withheld: Mutex<Vec<u8>>,
}

impl Console {
    pub(crate) fn new(display: Display) -> Self {
        let exit_on_signal = Arc::new(AtomicBool::new(true));
        let interrupted = Arc::default();
        Self {
            display,
            bar: Mutex::new(ProgressBar::hidden()),
            exit_on_signal,
            interrupted,
            withheld: Mutex::default(),
        }
    }

    /// Makes Ctrl-C and SIGTERM end the process with 130, until [`Console::defer_interrupt`].
    pub(crate) fn watch_signals(&self) -> anyhow::Result<()> {
        for signal in [SIGINT, SIGTERM] {
            let exit = Exit::Interrupted as i32;
            signal_hook::flag::register_conditional_shutdown(signal, exit, Arc::clone(&self.exit_on_signal))?;
            signal_hook::flag::register(signal, Arc::clone(&self.interrupted))?;
        }
        Ok(())
    }

    /// From now on a signal only sets [`Progress::interrupted`]: for work that polls it and has to tidy up.
    pub(crate) fn defer_interrupt(&self) {
        self.exit_on_signal.store(false, Ordering::SeqCst);
    }

    /// Like [`Console::defer_interrupt`], and a signal also ends the programs that the library runs. SIGHUP keeps its
    /// meaning, for `nohup`: if it ends this process, the library's watchdog ends theirs.
    pub(crate) fn supervise_children(&self) -> anyhow::Result<()> {
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register(signal, suitecut_core::site::stop_flag())?;
        }
        self.defer_interrupt();
        Ok(())
    }

    pub(crate) fn wants_json(&self) -> bool {
        self.display.json
    }

    pub(crate) fn is_quiet(&self) -> bool {
        self.display.quiet
    }

    /// An empty summary that follows `--all`, `--quiet` and `NO_COLOR`.
    pub(crate) fn summary(&self) -> Summary {
        let colour = io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        Summary::new(colour, self.display.all, self.display.quiet)
    }

    pub(crate) fn print(&self, summary: &Summary) -> anyhow::Result<()> {
        self.write(|out| write!(out, "{summary}"))
    }

    /// Prints a struct or a map as one object, after a `schema` key.
    pub(crate) fn print_json(&self, body: &impl Serialize) -> anyhow::Result<()> {
        #[derive(Serialize)]
        struct Versioned<T> {
            schema: u32,
            #[serde(flatten)]
            body: T,
        }
        self.write(|out| {
            serde_json::to_writer(&mut *out, &Versioned { schema: JSON_SCHEMA, body })?;
            writeln!(out)
        })
    }

    /// Writes to stdout. A reader that has gone, as `head` does, is no error and leaves the exit code alone.
    pub(crate) fn write(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> anyhow::Result<()> {
        self.bar().finish_and_clear();
        let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
        match write(&mut out).and_then(|()| out.flush()) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            written => written.context("cannot write the result"),
        }
    }

    /// A line of progress on stderr, which also shows where there is no terminal.
    pub(crate) fn note(&self, message: &str) {
        if !self.display.quiet {
            self.bar().suspend(|| to_stderr(message));
        }
    }

    pub(crate) fn show_withheld(&self) {
        let _ = io::stderr().write_all(&self.withheld.lock().unwrap_or_else(PoisonError::into_inner));
    }

    pub(crate) fn error(&self, error: &anyhow::Error) {
        self.bar().finish_and_clear();
        let mut causes = Vec::new();
        for cause in error.chain() {
            causes.push(cause.to_string());
            // The library's errors already say what their sources do.
            if cause.is::<suitecut_core::Error>() {
                break;
            }
        }
        to_stderr(&format!("error: {}", causes.join(": ")));
    }

    fn bar(&self) -> MutexGuard<'_, ProgressBar> {
        self.bar.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn to_stderr(message: &str) {
    // With stderr closed there is nowhere left to complain.
    let _ = writeln!(io::stderr(), "{}", printable(message));
}

impl Progress for Console {
    fn start(&self, phase: &str, total: Option<u64>) {
        let mut bar = self.bar();
        bar.finish_and_clear();
        if self.display.quiet || !io::stderr().is_terminal() {
            return;
        }
        let (next, template) = match total {
            Some(total) => {
                (ProgressBar::new(total), "{msg} [{bar:30}] {percent}% ({human_pos}/{human_len}), {eta} left")
            }
            None => (ProgressBar::new_spinner(), "{msg} {spinner} {elapsed}"),
        };
        let style = ProgressStyle::with_template(template).expect("the templates are valid").progress_chars("=> ");
        *bar = next.with_style(style).with_message(phase.to_owned());
        bar.enable_steady_tick(Duration::from_millis(150));
    }

    fn advance(&self, steps: u64) {
        self.bar().inc(steps);
    }

    fn warn(&self, message: &str) {
        self.note(&format!("warning: {message}"));
    }

    fn foresee(&self, time: Duration, suite_runs: f64, allowed: Option<Duration>) {
        let advice = match allowed {
            Some(allowed) => format!(" This run may take {}.", duration(allowed.as_secs_f64())),
            None if suite_runs > 100.0 => {
                "\n`--budget 50x` spends less, where it is likeliest to find a needed test.".into()
            }
            None => " `--budget` sets a limit.".into(),
        };
        let (time, runs) = (duration(time.as_secs_f64()), number(suite_runs.ceil() as u64));
        self.note(&format!(
            "Deciding all the mutants takes roughly {time} after the build, or {runs} runs of the suite.{advice}"
        ));
    }

    fn relay(&self, stream: Stream, printed: &[u8]) {
        self.bar().finish_and_clear();
        if self.display.quiet {
            self.withheld.lock().unwrap_or_else(PoisonError::into_inner).extend(printed);
        } else if stream == Stream::Output && !self.display.json {
            let _ = io::stdout().write_all(printed).and_then(|()| io::stdout().flush());
        } else {
            let _ = io::stderr().write_all(printed);
        }
    }

    fn interrupted(&self) -> bool {
        self.interrupted.load(Ordering::Relaxed)
    }
}

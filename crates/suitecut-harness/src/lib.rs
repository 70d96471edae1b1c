//! A test harness that counts a test as ignored where a tool that it needs is missing.
//!
//! Rust's own harness fixes what is ignored when it compiles, so it would miss a tool that is installed later. A target
//! uses this one with `harness = false` in its manifest, and this at its root:
//!
//! ```text
//! #[macro_use]
//! extern crate suitecut_harness;
//! use suitecut_harness::main;
//! ```
//!
//! That replaces `#[test]` in all its modules by [`macro@test`]. Output is not captured, and neither `#[ignore]` nor
//! `#[should_panic]` has an effect.

mod need;

use std::process::ExitCode;

#[doc(hidden)]
pub use inventory;
use libtest_mimic::{Arguments, Completion, Trial};
pub use need::Need;
pub use suitecut_harness_macro::test;

#[doc(hidden)]
pub struct Test {
    /// From the crate's name to the function's.
    pub path: &'static str,
    pub needs: fn() -> Vec<Need>,
    pub run: fn(),
}

inventory::collect!(Test);

#[doc(hidden)]
#[macro_export]
macro_rules! register {
    ($name:ident $(needs($($need:expr),+ $(,)?))?) => {
        $crate::inventory::submit! {
            $crate::Test {
                path: concat!(module_path!(), "::", stringify!($name)),
                needs: || vec![$($($crate::Need::from($need)),+)?],
                run: $name,
            }
        }
    };
}

impl Test {
    /// Why the test cannot run here, if it cannot.
    fn obstacle(&self) -> Option<String> {
        let missing: Vec<String> = (self.needs)().into_iter().filter(|need| !need.is_met()).map(Need::name).collect();
        (!missing.is_empty()).then(|| format!("needs {}", missing.join(", ")))
    }

    fn trial(&'static self, arguments: &Arguments) -> Trial {
        let is_required = std::env::var_os("SUITECUT_REQUIRE_TOOLS").is_some();
        let must_run = is_required || arguments.ignored || arguments.include_ignored;
        let name = self.path.split_once("::").map_or(self.path, |(_, name)| name);
        let trial = Trial::ignorable_test(name, move || match self.obstacle() {
            Some(reason) if must_run => Err(reason.into()),
            Some(reason) => Ok(Completion::ignored_with(reason)),
            None => {
                (self.run)();
                Ok(Completion::Completed)
            }
        });
        // Only `--ignored` has to know beforehand, and that is how nextest asks. A plain run looks for the tools of
        // just the tests that it runs, and can print the reason.
        trial.with_ignored_flag(arguments.ignored && !is_required && self.obstacle().is_some())
    }
}

/// Runs or lists the tests, with the arguments of Rust's own harness.
pub fn main() -> ExitCode {
    let arguments = Arguments::from_args();
    let mut tests: Vec<&Test> = inventory::iter::<Test>().collect();
    assert!(!tests.is_empty(), "no test is registered: the crate's root needs `#[macro_use] extern crate`");
    tests.sort_by_key(|test| test.path);
    libtest_mimic::run(&arguments, tests.into_iter().map(|test| test.trial(&arguments)).collect()).exit_code()
}

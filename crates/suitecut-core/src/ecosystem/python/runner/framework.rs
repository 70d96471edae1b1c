//! The two frameworks for Python's tests, and our plugin for each.

use crate::config::RunnerConfig;
use crate::ecosystem::python::coverage::SITECUSTOMIZE;
use crate::runner::adapter::Files;

/// What both plugins share.
pub(super) const LINK: Files = &[
    ("suitecut_copies.py", include_str!("suitecut_copies.py")),
    ("suitecut_link/__init__.py", include_str!("suitecut_link/__init__.py")),
    ("suitecut_link/exchange.py", include_str!("suitecut_link/exchange.py")),
    ("suitecut_link/forks.py", include_str!("suitecut_link/forks.py")),
    ("suitecut_link/outbox.py", include_str!("suitecut_link/outbox.py")),
];

const FOR_PYTEST: Files = &[
    ("suitecut_pytest/__init__.py", include_str!("suitecut_pytest/__init__.py")),
    ("suitecut_pytest/identity.py", include_str!("suitecut_pytest/identity.py")),
    ("suitecut_pytest/measuring.py", include_str!("suitecut_pytest/measuring.py")),
    ("suitecut_pytest/picking.py", include_str!("suitecut_pytest/picking.py")),
    ("suitecut_pytest/reporting.py", include_str!("suitecut_pytest/reporting.py")),
    ("suitecut_pytest/running.py", include_str!("suitecut_pytest/running.py")),
    ("suitecut_pytest/serving.py", include_str!("suitecut_pytest/serving.py")),
];

const FOR_UNITTEST: Files = &[
    SITECUSTOMIZE,
    ("suitecut_unittest/__init__.py", include_str!("suitecut_unittest/__init__.py")),
    ("suitecut_unittest/cases.py", include_str!("suitecut_unittest/cases.py")),
    ("suitecut_unittest/jobs.py", include_str!("suitecut_unittest/jobs.py")),
    ("suitecut_unittest/measuring.py", include_str!("suitecut_unittest/measuring.py")),
    ("suitecut_unittest/results.py", include_str!("suitecut_unittest/results.py")),
    ("suitecut_unittest/wrapping.py", include_str!("suitecut_unittest/wrapping.py")),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Framework {
    Pytest,
    Unittest,
}

impl Framework {
    pub(super) fn of(config: &RunnerConfig) -> Self {
        if config.kind() == Self::Unittest.name() { Self::Unittest } else { Self::Pytest }
    }

    pub(super) const fn name(self) -> &'static str {
        match self {
            Self::Pytest => "pytest",
            Self::Unittest => "unittest",
        }
    }

    pub(super) fn plugin(self) -> Files {
        match self {
            Self::Pytest => FOR_PYTEST,
            Self::Unittest => FOR_UNITTEST,
        }
    }

    /// For a command that does not load the plugin.
    pub(super) fn cure(self) -> &'static str {
        match self {
            Self::Pytest => {
                "Check that `command` under [runner] starts pytest 7 or later in the project's environment, and passes \
                 arguments on."
            }
            Self::Unittest => {
                "Check that `command` under [runner] runs the tests when you type it, and starts Python without -I, -E or -S."
            }
        }
    }
}

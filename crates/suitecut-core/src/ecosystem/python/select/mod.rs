//! Follows a change through Python modules.
//!
//! An edit inside a function selects the tests that ran its statement. Any other statement runs at import, where it
//! can do three things. It binds names, which `uses` follows to the statements that read them. It can fail, which the
//! runner shows by listing a test file that imports it. And it can change other objects, which selects the tests of
//! all that import it (`dependents`). What a framework or reflection reads was `observed`, and `leaks` follows what an
//! edit leaves behind for later tests.
//!
//! `tokens`, `imports`, `module`, `effects` and `classes` read the code. The others share the state in `tracer`.

mod aliases;
mod classes;
mod definitions;
mod dependents;
mod edits;
mod effects;
mod imports;
mod leaks;
mod manifests;
mod module;
mod modules;
mod observed;
mod purity;
mod reflection;
mod rules;
mod scopes;
mod steps;
mod test_index;
mod tokens;
mod tracer;
mod uses;
mod writes;

pub(crate) use rules::{OtherMetadata, PythonEcosystem, StandardModules};

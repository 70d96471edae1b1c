//! End-to-end tests: the real binary on real projects, one module for each command.

#[macro_use]
extern crate suitecut_harness;

mod affected;
mod cases;
mod cluster;
mod collect;
mod compare;
mod compatibility;
mod demo;
mod docs;
mod evaluate;
mod export;
mod fuzz;
mod harness;
mod help;
mod ignored_files;
mod import;
mod init;
mod javascript;
mod javascript_probes;
mod javascript_run;
mod javascript_tools;
mod landlock;
mod merge;
mod minimize;
mod mutate;
mod native_command;
mod native_surroundings;
mod order;
mod own_build;
mod python;
mod python_environments;
mod python_frameworks;
mod redundant;
mod replay;
mod report;
mod run;
mod run_go;
mod run_rust;
mod runners;
mod secrets;
mod select;
mod select_compiled;
mod select_inputs;
mod shared_state;
mod show;
mod suites;
mod support;
mod surroundings;
mod tools;
mod unchanged_files;
mod verify;
mod why;

use suitecut_harness::main;

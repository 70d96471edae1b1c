//! End-to-end tests: the real binary on real projects, one module for each command.

mod affected;
mod cluster;
mod collect;
mod compare;
mod compatibility;
mod demo;
mod docs;
mod evaluate;
mod export;
mod help;
mod import;
mod init;
mod merge;
mod minimize;
mod mutate;
mod order;
mod redundant;
mod report;
mod run;
mod runners;
mod select;
mod show;
mod support;
mod verify;
mod why;

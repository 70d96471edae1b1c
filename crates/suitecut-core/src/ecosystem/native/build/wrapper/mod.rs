//! The stand-in for the compiler. It adds our flags, keeps each object, and notes each step of the build.

mod command;
mod compile;
mod compiler;
mod flags;
mod link;
mod shims;

use std::ffi::OsString;

use self::command::{Command, Job};
use self::compiler::Compiler;
use super::outside::searched_by;
use crate::Result;

pub(super) use compile::{compile_again, compile_once, has_failed, prerequisites, working_folder};
pub(super) use compiler::{CACHE, Phase};
pub(super) use flags::added_flags;
pub(crate) use shims::{ROLE, Shims, is_compiler};

/// Takes the arguments that a shim passes on, and gives the compiler's exit code.
pub(crate) fn run(arguments: &[OsString]) -> Result<u8> {
    let (compiler, arguments) = Compiler::from_shim(arguments)?;
    // A configure script must learn about the real compiler.
    let command = Command::parse(arguments).filter(|_| compiler.phase != Phase::Configure);
    let Some(mut command) = command else { return compiler.pass_on(arguments) };
    if command.job == Job::ListHeaders {
        return compiler.run(compiler.command().args(arguments));
    }
    // The compiler is not watched, and would pass over a sibling folder that the mirror lacks.
    searched_by(&command.options.concat()).for_each(|folder| _ = std::fs::read_dir(folder));
    command.inputs.iter().for_each(|input| _ = input.path.exists());
    for input in 0..command.inputs.len() {
        if command.inputs[input].language.is_some() {
            match compile::compile(&compiler, &command, &command.inputs[input])? {
                Ok(object) => command.inputs[input].path = object,
                Err(code) => return Ok(code),
            }
        }
    }
    if command.job == Job::Link { link::link(&compiler, &command) } else { Ok(0) }
}

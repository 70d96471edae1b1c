//! The command line of gcc or clang, taken apart.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::flags;

/// Options whose value is the next word.
#[rustfmt::skip]
const WITH_VALUE: [&str; 39] = [
    "-A", "-B", "-D", "-F", "-I", "-L", "-T", "-U", "-e", "-l", "-u", "-z", "-arch", "-aux-info", "-dumpbase", "-dumpdir",
    "-framework", "-idirafter", "-iframework", "-imacros", "-imultilib", "-include", "-include-pch", "-install_name",
    "-iprefix", "-iquote", "-isysroot", "-isystem", "-iwithprefix", "-iwithprefixbefore", "-mllvm", "-rpath", "-target",
    "--param", "--sysroot", "-Xassembler", "-Xclang", "-Xlinker", "-Xpreprocessor",
];
/// With one of these, the compiler makes neither an object nor a program.
const OTHER_JOBS: [&str; 7] = ["-E", "-S", "-fsyntax-only", "-###", "--version", "--analyze", "-emit-llvm"];

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Job {
    Compile,
    /// It compiles its sources first, if it has any.
    #[default]
    Link,
    /// It only writes rules for make.
    ListHeaders,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Language {
    Code,
    Header,
    Assembly,
}

#[derive(Debug)]
pub(super) struct Input {
    pub(super) path: PathBuf,
    /// `None` for a file that goes to the linker.
    pub(super) language: Option<Language>,
    /// The `-x` in force.
    pub(super) named_language: Option<String>,
    /// How many options come before it, which matters to the linker.
    pub(super) position: usize,
}

/// The rules for make that the build wants as a by-product.
#[derive(Debug, Default)]
pub(super) struct Dependencies {
    pub(super) wanted: bool,
    pub(super) file: Option<PathBuf>,
    /// `-MT`, `-MQ` and `-MP`, as they were given.
    pub(super) options: Vec<String>,
}

#[derive(Debug, Default)]
pub(super) struct Command {
    pub(super) job: Job,
    /// Each with its value, if that is a word of its own.
    pub(super) options: Vec<Vec<String>>,
    pub(super) inputs: Vec<Input>,
    pub(super) output: Option<PathBuf>,
    pub(super) dependencies: Dependencies,
}

impl Command {
    /// `None` for a command that is best left as it is.
    pub(super) fn parse(arguments: &[OsString]) -> Option<Self> {
        let mut command = Self::default();
        let mut named_language = None;
        let mut words = expanded(arguments)?.into_iter();
        while let Some(word) = words.next() {
            let mut value_of = |option: &str| match &word[option.len()..] {
                "" => words.next(),
                attached => Some(attached.to_owned()),
            };
            let dependencies = &mut command.dependencies;
            match word.as_str() {
                "-" => return None,
                "-M" | "-MM" => return Some(Self { job: Job::ListHeaders, ..command }),
                "-c" => command.job = Job::Compile,
                "-MD" | "-MMD" => dependencies.wanted = true,
                "-MP" => dependencies.options.push(word),
                other if OTHER_JOBS.contains(&other) => return None,
                other if WITH_VALUE.contains(&other) => command.options.push(vec![word, words.next()?]),
                other if other.starts_with("-o") => command.output = Some(value_of("-o")?.into()),
                other if other.starts_with("-x") => {
                    named_language = Some(value_of("-x")?).filter(|name| name != "none")
                }
                other if other.starts_with("-MF") => dependencies.file = Some(value_of("-MF")?.into()),
                other if other.starts_with("-MT") || other.starts_with("-MQ") => {
                    dependencies.options.extend([other[..3].to_owned(), value_of("-MT")?]);
                }
                other if other.starts_with("-Wp,-MD,") || other.starts_with("-Wp,-MMD,") => {
                    dependencies.wanted = true;
                    dependencies.file = other.split(',').nth(2).map(PathBuf::from);
                }
                other if other.starts_with('-') => command.options.push(vec![word]),
                _ => command.inputs.push(Input {
                    language: language(Path::new(&word), named_language.as_deref()),
                    path: word.into(),
                    named_language: named_language.clone(),
                    position: command.options.len(),
                }),
            }
        }
        if !command.inputs.is_empty() && command.inputs.iter().all(|it| it.language == Some(Language::Header)) {
            command.job = Job::Compile;
        } else if command.job == Job::Link {
            // Makefiles often pass all prerequisites to the link, headers included.
            command.inputs.retain(|input| input.language != Some(Language::Header));
        }
        command.is_ordinary().then_some(command)
    }

    fn is_ordinary(&self) -> bool {
        let is_discarded =
            self.output.as_ref().is_some_and(|output| output.starts_with("/dev") && !output.starts_with("/dev/shm"));
        let is_whole = match self.job {
            Job::Compile => {
                self.inputs.iter().all(|input| input.language.is_some())
                    && (self.output.is_none() || self.inputs.len() == 1)
            }
            _ => true,
        };
        let links_libraries = self.job == Job::Link && self.output.is_some();
        (links_libraries || !self.inputs.is_empty()) && is_whole && !is_discarded
    }

    /// The user's options for a compile. Those for the linker are left out, as a compiler may warn of them.
    pub(super) fn compile_options(&self) -> impl Iterator<Item = &Vec<String>> {
        self.options
            .iter()
            .filter(|option| !["-l", "-L", "-Wl,", "-Xlinker"].iter().any(|it| option[0].starts_with(it)))
    }
}

/// An option as we pass it on, which may be not at all.
pub(super) fn passed_on(option: &[String]) -> Vec<String> {
    match option {
        [flag] => flags::passed_on(flag).into_iter().collect(),
        _ => option.to_vec(),
    }
}

/// The words, with those of each `@file` in its place.
fn expanded(arguments: &[OsString]) -> Option<Vec<String>> {
    let mut words = Vec::new();
    for argument in arguments {
        let word = argument.to_str()?;
        match word.strip_prefix('@').and_then(|file| std::fs::read_to_string(file).ok()) {
            Some(text) => words.extend(shlex::split(&text)?),
            None => words.push(word.to_owned()),
        }
    }
    Some(words)
}

fn language(path: &Path, named: Option<&str>) -> Option<Language> {
    match named {
        Some(name) if name.ends_with("-header") => Some(Language::Header),
        Some(name) if name.starts_with("assembler") => Some(Language::Assembly),
        Some(_) => Some(Language::Code),
        None => match path.extension()?.to_str()? {
            "c" | "cc" | "cp" | "cpp" | "cxx" | "c++" | "C" | "CPP" | "i" | "ii" | "m" | "mm" => Some(Language::Code),
            "h" | "hh" | "hpp" | "hxx" | "h++" | "H" | "tcc" => Some(Language::Header),
            "s" | "S" | "sx" => Some(Language::Assembly),
            _ => None,
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Option<Command> {
        Command::parse(&line.split(' ').map(OsString::from).collect::<Vec<_>>())
    }

    #[test]
    fn the_value_of_an_option_is_no_input() {
        let command = parse("-include pre.h -MD -MT a.o -MFa.d -I src -c a.c -oa.o").unwrap();
        assert_eq!(command.job, Job::Compile);
        assert_eq!(command.inputs.iter().map(|input| &input.path).collect::<Vec<_>>(), ["a.c"]);
        assert_eq!(command.options.concat(), ["-include", "pre.h", "-I", "src"]);
        assert_eq!(command.dependencies.file.unwrap(), Path::new("a.d"));
        assert_eq!(command.output.unwrap(), Path::new("a.o"));
    }

    #[test]
    fn a_link_keeps_its_order_and_drops_headers() {
        let command = parse("-x c gen -x none a.h -lm b.o -o app").unwrap();
        let inputs: Vec<_> = command.inputs.iter().map(|input| (input.language, input.position)).collect();
        assert_eq!(inputs, [(Some(Language::Code), 0), (None, 1)]);
    }

    #[test]
    fn a_question_to_the_compiler_is_left_alone() {
        for line in ["--version", "-dumpmachine", "-E a.c", "-x c -c - -o a.o", "-c a.c -o /dev/null", "-c a.c -o"] {
            assert!(parse(line).is_none(), "{line}");
        }
    }
}

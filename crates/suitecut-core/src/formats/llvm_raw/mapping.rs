//! The coverage mapping of a program, as far as rustc uses it: regions of code in one file for each function.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use integer_encoding::VarInt;
use md5::{Digest, Md5};
use object::{Object, ObjectSection, ReadCache};

use super::profile::Key;

/// As they are written: versions 6 and 7.
const VERSIONS: [u32; 2] = [5, 6];
const ALIGNMENT: usize = 8;
/// In a region's last column, it marks one that only spans the gap between two others.
const GAP: u64 = 1 << 31;

/// The two lowest bits say what the others number: nothing, a counter, a difference or a sum.
type Counter = u64;

pub(crate) struct Function {
    pub(crate) name: String,
    pub(crate) file: Arc<str>,
    /// Its first and last line.
    pub(crate) span: (u32, u32),
    /// Each line, with the regions whose highest count it has.
    pub(super) lines: Vec<(u32, Vec<usize>)>,
    expressions: Vec<[Counter; 2]>,
    regions: Vec<Counter>,
}

pub(super) struct Mapped {
    pub(super) functions: Vec<(Key, Function)>,
    /// The names of the functions that have counters but no regions, as some that macros write.
    pub(super) unmapped: HashSet<u64>,
}

struct Fields<'a>(&'a [u8]);

/// `None` for a program with any other kind of mapping, such as one with branches or expanded macros.
pub(super) fn read(program: &Path) -> Option<Mapped> {
    let cache = ReadCache::new(std::fs::File::open(program).ok()?);
    let file = object::File::parse(&cache).ok().filter(|file| file.is_64() && file.is_little_endian())?;
    let section = |name| file.section_by_name(name).map_or(Some(&[][..]), |section| section.data().ok());
    let files = file_lists(section("__llvm_covmap")?)?;
    let names = names(section("__llvm_prf_names")?)?;
    let mut functions = Vec::new();
    let mut rest = Fields(section("__llvm_covfun")?);
    while !rest.0.is_empty() {
        let name = u64::from_le_bytes(rest.array()?);
        let size = u32::from_le_bytes(rest.array()?) as usize;
        let [structure, list] = [u64::from_le_bytes(rest.array()?), u64::from_le_bytes(rest.array()?)];
        let encoded = Fields(rest.bytes(size)?);
        rest.align(28 + size);
        functions.push(((name, structure), Function::decode(names.get(&name)?.clone(), encoded, files.get(&list)?)?));
    }
    let mut unmapped: HashSet<u64> = names.into_keys().collect();
    functions.iter().for_each(|((name, _), _)| _ = unmapped.remove(name));
    Some(Mapped { functions, unmapped })
}

/// The functions whose counters the linker has kept. It keeps the mappings of others too.
pub(crate) fn linked_functions(program: &Path) -> Option<Vec<Function>> {
    let cache = ReadCache::new(std::fs::File::open(program).ok()?);
    let records = object::File::parse(&cache).ok()?.section_by_name("__llvm_prf_data")?.data().ok()?;
    // In every version, one word of a record is the hash of its function's name.
    let words: HashSet<u64> = records.as_chunks().0.iter().map(|word| u64::from_le_bytes(*word)).collect();
    let functions = read(program)?.functions.into_iter();
    Some(functions.filter(|((name, _), _)| words.contains(name)).map(|(_, function)| function).collect())
}

fn hash(bytes: &[u8]) -> u64 {
    u128::from_le_bytes(Md5::digest(bytes).into()) as u64
}

/// By the hash of each list as it is written. Its first entry is the compiler's folder.
fn file_lists(section: &[u8]) -> Option<HashMap<u64, Vec<Arc<str>>>> {
    let mut lists = HashMap::new();
    let mut rest = Fields(section);
    while !rest.0.is_empty() {
        let [_, size, _, version] = [(); 4].map(|()| rest.array().map(u32::from_le_bytes));
        let written = rest.bytes(size? as usize).filter(|_| version.is_some_and(|it| VERSIONS.contains(&it)))?;
        rest.align(written.len());
        let mut fields = Fields(written);
        let count = fields.number()?;
        let plain = fields.compressed()?;
        let mut fields = Fields(&plain);
        let mut text = || fields.number().and_then(|length| fields.bytes(length as usize)).map(String::from_utf8_lossy);
        let paths = (0..count).map(|_| text()).collect::<Option<Vec<_>>>()?;
        let in_full = |path: &std::borrow::Cow<str>| Path::new(&*paths[0]).join(&**path).to_string_lossy().into();
        lists.insert(hash(written), paths.iter().map(in_full).collect());
    }
    Some(lists)
}

fn names(section: &[u8]) -> Option<HashMap<u64, String>> {
    let mut names = HashMap::new();
    let mut rest = Fields(section);
    while !rest.0.is_empty() {
        let plain = rest.compressed()?;
        names.extend(plain.split(|&byte| byte == 1).map(|name| (hash(name), String::from_utf8_lossy(name).into())));
        rest.bytes(rest.0.iter().take_while(|&&byte| byte == 0).count());
    }
    Some(names)
}

impl Function {
    fn decode(name: String, mut fields: Fields, files: &[Arc<str>]) -> Option<Self> {
        fields.number().filter(|&files| files == 1)?;
        let file = files.get(fields.number()? as usize)?.clone();
        let expressions =
            (0..fields.number()?).map(|_| Some([fields.number()?, fields.number()?])).collect::<Option<_>>()?;
        let mut regions = Vec::new();
        let mut lines = BTreeMap::<u32, Vec<usize>>::new();
        // For each line, the innermost region that goes on from an earlier one. They come with the outer ones first.
        let mut carried = BTreeMap::new();
        let (mut first, mut span) = (0u32, None);
        for region in 0..fields.number()? as usize {
            // Other kinds of region are written as the counter of nothing, with further bits.
            regions.push(fields.number().filter(|counter| counter & 3 != 0 || *counter == 0)?);
            let [step, _, length, end] = [(); 4].map(|()| fields.number());
            first = first.checked_add(step?.try_into().ok()?)?;
            let last = first.checked_add(length?.try_into().ok()?)?;
            if end? & GAP == 0 {
                lines.entry(first).or_default().push(region);
            }
            carried.extend((first + 1..=last).map(|line| (line, region)));
            span.get_or_insert((first, last));
        }
        carried.into_iter().for_each(|(line, region)| lines.entry(line).or_default().push(region));
        Some(Self { name, file, span: span?, lines: lines.into_iter().collect(), expressions, regions })
    }

    pub(super) fn region_counts(&self, counters: &[i64]) -> Vec<i64> {
        let mut known = HashMap::new();
        self.regions.iter().map(|&counter| self.count(counter, counters, &mut known)).collect()
    }

    /// Without recursion, since a long `match` makes a deep expression.
    fn count(&self, wanted: Counter, counters: &[i64], known: &mut HashMap<Counter, i64>) -> i64 {
        let value = |counter: Counter, known: &HashMap<Counter, i64>| match counter & 3 {
            0 => Some(0),
            1 => Some(counters.get(counter as usize >> 2).copied().unwrap_or(-1)),
            _ => known.get(&counter).copied(),
        };
        let mut pending = vec![wanted];
        while let Some(&counter) = pending.last().filter(|_| value(wanted, known).is_none()) {
            // Only a damaged mapping has a cycle or a wrong number, and a negative count casts doubt on the test.
            let operands =
                self.expressions.get(counter as usize >> 2).filter(|_| pending.len() <= self.expressions.len());
            let Some(&[left, right]) = operands else { return -1 };
            match (value(left, known), value(right, known)) {
                (Some(left), Some(right)) => {
                    known.insert(
                        counter,
                        if counter & 1 == 0 { left.wrapping_sub(right) } else { left.wrapping_add(right) },
                    );
                    pending.pop();
                }
                (None, _) => pending.push(left),
                (_, None) => pending.push(right),
            }
        }
        value(wanted, known).unwrap_or(-1)
    }
}

impl<'a> Fields<'a> {
    fn bytes(&mut self, length: usize) -> Option<&'a [u8]> {
        self.0.split_off(..length)
    }

    fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.bytes(N)?.try_into().ok()
    }

    fn number(&mut self) -> Option<u64> {
        let (number, length) = u64::decode_var(self.0)?;
        self.bytes(length).map(|_| number)
    }

    /// Skips the padding after a record of this length. The last one may have none.
    fn align(&mut self, length: usize) {
        self.bytes((length.next_multiple_of(ALIGNMENT) - length).min(self.0.len()));
    }

    fn compressed(&mut self) -> Option<Vec<u8>> {
        let [plain, compressed] = [self.number()?, self.number()?];
        if compressed == 0 {
            return self.bytes(plain as usize).map(<[u8]>::to_vec);
        }
        let mut bytes = Vec::new();
        flate2::read::ZlibDecoder::new(self.bytes(compressed as usize)?).take(plain).read_to_end(&mut bytes).ok()?;
        Some(bytes)
    }
}

//! Gives each test a name of its own.

use std::collections::HashSet;

use crate::model::TestCase;

/// CTest, for one, lets tests of different folders share a name. The second becomes `name (2)`.
pub(crate) fn number_namesakes(tests: &mut [TestCase]) {
    let mut taken = HashSet::new();
    for test in tests {
        let numbered = (2..).map(|number| format!("{} ({number})", test.name));
        let free = std::iter::once(test.name.clone()).chain(numbered).find(|name| taken.insert(name.clone()));
        let own = std::mem::replace(&mut test.name, free.expect("the numbers never end"));
        if own != test.name {
            test.part_of.get_or_insert(own);
        }
    }
}

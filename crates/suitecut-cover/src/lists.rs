//! Many short lists of ids in one allocation.

/// Lists laid end to end: four bytes an item and eight a list.
#[derive(Clone, Debug)]
pub(crate) struct Lists {
    starts: Vec<usize>,
    items: Vec<u32>,
}

impl Lists {
    pub(crate) fn new() -> Self {
        Lists { starts: vec![0], items: Vec::new() }
    }

    /// For each item below `items`, the positions of the lists that hold it, rising.
    pub(crate) fn transposed<'a>(lists: impl Iterator<Item = &'a [u32]> + Clone, items: usize) -> Self {
        let mut starts = vec![0; items + 1];
        for &item in lists.clone().flatten() {
            starts[item as usize + 1] += 1;
        }
        for item in 0..items {
            starts[item + 1] += starts[item];
        }
        let mut next = starts.clone();
        let mut positions = vec![0; starts[items]];
        for (position, list) in lists.enumerate() {
            for &item in list {
                positions[next[item as usize]] = position as u32;
                next[item as usize] += 1;
            }
        }
        Lists { starts, items: positions }
    }

    pub(crate) fn push(&mut self, list: &[u32]) {
        self.items.extend_from_slice(list);
        self.starts.push(self.items.len());
    }

    #[inline]
    pub(crate) fn get(&self, list: usize) -> &[u32] {
        &self.items[self.starts[list]..self.starts[list + 1]]
    }
}

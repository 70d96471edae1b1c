//! Many short lists in one allocation.

use std::ops::Index;

use smart_default::SmartDefault;

/// A list of lists in compressed sparse row form: 8 bytes for each list, besides its items.
#[derive(Debug, Clone, PartialEq, Eq, SmartDefault)]
pub struct Lists<T> {
    /// List `i` is `items[starts[i]..starts[i + 1]]`.
    #[default(vec![0])]
    starts: Vec<usize>,
    items: Vec<T>,
}

impl<T> Lists<T> {
    pub fn push(&mut self, list: impl IntoIterator<Item = T>) {
        self.items.extend(list);
        self.starts.push(self.items.len());
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of items in all lists.
    pub fn total(&self) -> usize {
        self.items.len()
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[T]> + Clone {
        self.starts.windows(2).map(|ends| &self.items[ends[0]..ends[1]])
    }
}

impl<T: Copy> Lists<T> {
    /// Sorts `(list, item)` pairs into `count` lists, keeping their order within each. Two passes, no comparisons.
    pub(crate) fn grouped(count: usize, pairs: impl Iterator<Item = (usize, T)> + Clone) -> Self {
        let mut starts = vec![0; count + 1];
        pairs.clone().for_each(|(list, _)| starts[list + 1] += 1);
        (0..count).for_each(|list| starts[list + 1] += starts[list]);
        let mut items = pairs.clone().next().map_or_else(Vec::new, |(_, filler)| vec![filler; starts[count]]);
        let mut next = starts.clone();
        pairs.for_each(|(list, item)| {
            items[next[list]] = item;
            next[list] += 1;
        });
        Self { starts, items }
    }
}

impl<T> Index<usize> for Lists<T> {
    type Output = [T];

    #[inline]
    fn index(&self, list: usize) -> &[T] {
        &self.items[self.starts[list]..self.starts[list + 1]]
    }
}

impl<T, L: IntoIterator<Item = T>> FromIterator<L> for Lists<T> {
    fn from_iter<I: IntoIterator<Item = L>>(lists: I) -> Self {
        let mut all = Self::default();
        lists.into_iter().for_each(|list| all.push(list));
        all
    }
}

//! Takes apart the arguments that a config has for a tool, since its steps each accept only some of them.

/// A flag with its value, or a word that is no flag.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Argument<'a> {
    /// Without dashes or value. Empty for a word that is no flag.
    pub(crate) flag: &'a str,
    pub(crate) words: &'a [String],
}

impl Argument<'_> {
    pub(crate) fn value(&self) -> Option<String> {
        let after_sign = || Some(self.words.first()?.split_once('=')?.1.to_owned());
        self.words.get(1).cloned().or_else(after_sign)
    }

    /// `flags` are parted by spaces.
    pub(crate) fn is_one_of(&self, flags: &str) -> bool {
        flags.split_whitespace().any(|flag| flag == self.flag)
    }
}

/// `with_value` are the flags, parted by spaces, that take the next word unless they have a `=`.
pub(crate) fn parse<'a>(mut words: &'a [String], with_value: &str) -> Vec<Argument<'a>> {
    let mut arguments = Vec::new();
    while let Some(first) = words.first() {
        let name = if first.starts_with('-') { first.trim_start_matches('-') } else { "" };
        let takes_next = with_value.split_whitespace().any(|flag| flag == name);
        let (own, rest) = words.split_at(words.len().min(1 + usize::from(takes_next)));
        arguments.push(Argument { flag: name.split('=').next().unwrap_or(name), words: own });
        words = rest;
    }
    arguments
}

/// The words of the arguments that `keep` picks.
pub(crate) fn words_of(arguments: &[Argument<'_>], keep: impl Fn(&Argument<'_>) -> bool) -> Vec<String> {
    arguments.iter().filter(|argument| keep(argument)).flat_map(|argument| argument.words).cloned().collect()
}

/// The words before the first `separator`, and those after it.
pub(crate) fn split_at<'a>(words: &'a [String], separator: &str) -> (&'a [String], &'a [String]) {
    words.iter().position(|word| word == separator).map_or((words, &[]), |at| (&words[..at], &words[at + 1..]))
}

//! Writes a number that is near another, in the same style.

use std::sync::LazyLock;

use regex::Regex;

/// A sign, the digits, and the suffix that gives a type.
static LITERAL: LazyLock<Regex> = LazyLock::new(|| {
    let digits = r"0[xX][0-9a-fA-F_]+|[0-9][0-9_]*\.[0-9]*|0|[1-9][0-9_]*";
    let suffix = r"[uUlLfF]*|_?[iuf](?:8|16|32|64|128|size)";
    Regex::new(&format!("^(-?)({digits})({suffix})$")).expect("the pattern is valid")
});

/// The digits of a number such as `1.5e-7`, its exponent and its suffix.
static SCIENTIFIC: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(-?[0-9]*\.?[0-9]*[0-9.][eE])([-+]?[0-9]{1,3})([fFlL]?|_?f(?:32|64))$").expect("the pattern is valid")
});

#[derive(Debug, Clone, Copy)]
pub(super) enum Change {
    Add(i8),
    Double,
}

pub(super) fn is_literal(text: &str) -> bool {
    LITERAL.is_match(text) || SCIENTIFIC.is_match(text)
}

/// A literal becomes another literal, and any other expression a sum. `None` if the change makes nothing new.
pub(super) fn changed(text: &str, change: Change) -> Option<String> {
    // Such a number says how large something is, so 1 more would be either nothing or everything.
    if let Some(parts) = SCIENTIFIC.captures(text) {
        let (_, [digits, exponent, suffix]) = parts.extract();
        let Change::Add(step) = change else { return None };
        return Some(format!("{digits}{}{suffix}", exponent.parse::<i32>().ok()? + i32::from(step)));
    }
    let Some(parts) = LITERAL.captures(text) else {
        let Change::Add(step) = change else { return None };
        let is_word = text.chars().all(|it| it.is_alphanumeric() || it == '_') || text.ends_with('\'');
        let operand = if is_word { text.to_owned() } else { format!("({text})") };
        return Some(format!("({operand} {} {})", if step < 0 { '-' } else { '+' }, step.abs()));
    };
    let (_, [sign, digits, suffix]) = parts.extract();
    let digits = digits.replace('_', "");
    if let Some((_, decimals)) = digits.split_once('.') {
        let value: f64 = format!("{sign}{digits}").parse().ok()?;
        let value = match change {
            Change::Add(step) => value + f64::from(step),
            Change::Double if value.abs() > 1.0 => value * 2.0,
            Change::Double => return None,
        };
        return Some(format!("{value:.*}{suffix}", decimals.len().max(1)));
    }
    let hexadecimal = digits.strip_prefix("0x").or(digits.strip_prefix("0X"));
    let size = i128::from_str_radix(hexadecimal.unwrap_or(&digits), hexadecimal.map_or(10, |_| 16)).ok()?;
    let value = if sign.is_empty() { size } else { -size };
    let value = match change {
        Change::Add(step) => value.checked_add(step.into())?,
        // Twice 1 is 1 plus 1, which the other set has.
        Change::Double if size > 1 => value.checked_mul(2)?,
        Change::Double => return None,
    };
    Some(if hexadecimal.is_some() && value >= 0 { format!("{value:#x}{suffix}") } else { format!("{value}{suffix}") })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_keeps_its_style() {
        let cases = [("9u", "10u"), ("0xff", "0x100"), ("0.50f", "1.50f"), ("1.0e-7", "1.0e-6"), ("2E3f", "2E4f")];
        for (before, after) in cases {
            assert_eq!(changed(before, Change::Add(1)).as_deref(), Some(after));
        }
        assert!(!is_literal("e5"));
    }
}

//! The attribute of `suitecut-harness`. Rust wants it in a crate of its own.

use proc_macro::{Delimiter, Group, TokenStream, TokenTree};

/// Registers a function as a test: `#[test]`, or `#[test(needs("cmake", "make"))]`.
#[proc_macro_attribute]
pub fn test(arguments: TokenStream, function: TokenStream) -> TokenStream {
    let name = function.clone().into_iter().skip_while(|token| token.to_string() != "fn").nth(1);
    let name = name.expect("#[test] belongs on a function");
    let mut call: TokenStream = "::suitecut_harness::register!".parse().expect("this is a macro's path");
    call.extend([TokenTree::from(Group::new(Delimiter::Brace, [name].into_iter().chain(arguments).collect()))]);
    [function, call].into_iter().collect()
}

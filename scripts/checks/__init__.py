"""Checks that the product is right, on data or machines that `cargo test` does not have."""

//! Handing a store to other tools.

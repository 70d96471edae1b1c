//! Recognising a project and writing its config.

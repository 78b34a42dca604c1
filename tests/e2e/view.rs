//! The viewer's server.

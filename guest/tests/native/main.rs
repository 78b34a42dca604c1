//! The guest's logic, run natively against an in-memory host. One binary, so that it links once.

mod support;

mod summary;

pub use summary::{HEADINGS, Summary, TouchedFile};

//! Telling a distant store what is about to be read, so that one round trip fetches it all. A notice
//! changes no result: the store checks what it has fetched again whenever the call takes a lock.

use super::Workspace;
use crate::base::host::Expected;
use crate::storage::layout::{Scope, cache_path};

/// Bytes to prefetch of a file that is read whole; most such files are smaller.
const SMALL: u64 = 64 << 10;

impl Workspace<'_> {
    pub fn reads_ahead(&self) -> bool {
        self.host.store.distant
    }

    pub fn prefetch(&self, path: &str) {
        self.prefetch_range(path, 0, SMALL);
    }

    pub fn prefetch_range(&self, path: &str, offset: u64, length: u64) {
        if self.reads_ahead() {
            let path = path.to_owned();
            self.host.prefetch(Expected::Range {
                path,
                offset,
                length,
            });
        }
    }

    pub fn prefetch_listing(&self, folder: &str, recursive: bool) {
        if self.reads_ahead() {
            let folder = folder.to_owned();
            self.host.prefetch(Expected::Listing { folder, recursive });
        }
    }

    /// Prefetches what opening an append-only file reads, and its last `bytes`.
    pub fn prefetch_tail(&self, path: &str, bytes: u64) {
        if self.reads_ahead() {
            self.host.prefetch(Expected::Tail {
                path: path.to_owned(),
                length: bytes.max(SMALL / 2),
            });
            self.prefetch(&Scope::of_path(path).changes());
            self.prefetch(&cache_path(path, "keys"));
        }
    }

    /// Prefetches a scope's facts, with the last `bytes` of its logs.
    pub fn prefetch_facts(&self, scope: &Scope, bytes: u64) {
        if self.reads_ahead() {
            for path in scope.log_files() {
                self.prefetch_tail(&path, bytes);
            }
            for name in ["retired", "latest"] {
                self.prefetch(&cache_path(&scope.log_file(), name));
            }
            self.prefetch(&scope.main_notes());
        }
    }
}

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

    pub fn expect(&self, path: &str) {
        self.expect_range(path, 0, SMALL);
    }

    pub fn expect_range(&self, path: &str, offset: u64, length: u64) {
        if self.reads_ahead() {
            let path = path.to_owned();
            self.host.expect(Expected::Range {
                path,
                offset,
                length,
            });
        }
    }

    pub fn expect_listing(&self, folder: &str, recursive: bool) {
        if self.reads_ahead() {
            let folder = folder.to_owned();
            self.host.expect(Expected::Listing { folder, recursive });
        }
    }

    /// Expects the opening of an append-only file, and a reading of its last `bytes`.
    pub fn expect_ledger(&self, path: &str, bytes: u64) {
        if self.reads_ahead() {
            self.host.expect(Expected::Tail {
                path: path.to_owned(),
                length: bytes.max(SMALL / 2),
            });
            self.expect(&Scope::of_path(path).changes());
            self.expect(&cache_path(path, "keys"));
        }
    }

    /// Expects a look at a scope's facts, which reads the last `bytes` of its logs.
    pub fn expect_facts(&self, scope: &Scope, bytes: u64) {
        if self.reads_ahead() {
            for path in scope.log_files() {
                self.expect_ledger(&path, bytes);
            }
            for name in ["retired", "latest"] {
                self.expect(&cache_path(&scope.log_file(), name));
            }
            self.expect(&scope.main_notes());
        }
    }
}

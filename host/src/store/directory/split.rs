//! The project's folder of a split workspace. The component decides what lies there.

use super::{Access, Readers, Root, USERS, split};
use crate::store::{Condition, Failure, FilePath, Files, Split};

impl Split<'_> {
    /// Begins one call's access to the project's folder, whose new files others may read.
    pub fn begin_shared(&self) -> Box<dyn Files> {
        Box::new(self.shared())
    }

    fn shared(&self) -> Access {
        Access::new(self.shared_folder, Readers::Anybody)
    }

    /// Moves a file from the project's folder to the private one.
    pub(crate) fn move_to_private(
        &self,
        path: &FilePath,
        target: &FilePath,
        only_if: &Condition,
    ) -> Result<(), Failure> {
        let mut shared = self.shared();
        let mut private = Root::new(self.private_folder, Readers::Owner);
        shared.move_to(path, Some(&mut private), target, only_if)?;
        // A user's ID must not stay in the project as a folder's name.
        shared.root.remove_empty(split(path).0, USERS);
        Ok(())
    }
}

//! The link from a project's `.memwit/` to its private folder. It is an ID in the clone's own git
//! config, which no commit can set. `docs/hosts.md` has the rules, which every host follows.

use std::fs;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

const ID_DIGITS: usize = 32;

/// Where a workspace in a git repository keeps its link, whether or not it has one.
#[derive(Debug, Clone)]
pub struct Link {
    /// The folder that all worktrees of the repository have in common.
    git_folder: PathBuf,
    /// Empty for a workspace at the top of its checkout.
    suffix: String,
}

impl Link {
    /// Finds a workspace's link. Returns `None` unless `workspace` is a `.memwit` in a git
    /// repository.
    pub fn of(workspace: &Path) -> Option<Self> {
        let project = workspace
            .parent()
            .filter(|_| workspace.ends_with(".memwit"))?;
        let project = fs::canonicalize(project).ok()?;
        let top = project.ancestors().find(|top| top.join(".git").exists())?;
        let inner = project.strip_prefix(top).ok()?.to_str()?.replace('\\', "/");
        Some(Self {
            git_folder: git_folder(top)?,
            suffix: match &*inner {
                "" => String::new(),
                inner => format!("-{:.12x}", Sha256::digest(inner)),
            },
        })
    }

    pub fn config_file(&self) -> PathBuf {
        self.git_folder.join("config")
    }

    /// Returns the name of the link in git's config.
    pub fn key(&self) -> String {
        format!("memwit.id{}", self.suffix)
    }

    /// Reads the project's ID from git's config. Returns `None` if the workspace is not split.
    pub fn id(&self) -> Option<String> {
        let config = fs::read(self.config_file()).ok()?;
        let name = format!("id{}", self.suffix);
        let is_id =
            |id: &str| id.len() == ID_DIGITS && id.bytes().all(|byte| byte.is_ascii_hexdigit());
        let mut is_ours = false;
        let mut id = None;
        for line in String::from_utf8_lossy(&config).lines().map(str::trim) {
            if line.starts_with('[') {
                is_ours = line == "[memwit]";
            } else if let Some((key, value)) = line.split_once('=')
                && is_ours
                && key.trim() == name
                && is_id(value.trim())
            {
                id = Some(value.trim().to_owned());
            }
        }
        id
    }

    /// Returns the folder that holds the private folders of all of this person's projects.
    pub fn projects_folder() -> Option<PathBuf> {
        let folders = directories::BaseDirs::new()?;
        Some(folders.data_local_dir().join("memwit").join("projects"))
    }

    /// Returns the fallback private folder, inside git's own, for when the person's data folder
    /// will not do.
    pub fn folder_in_git(&self) -> PathBuf {
        self.git_folder.join(format!("memwit{}", self.suffix))
    }

    /// Returns the workspace's private folder, or `None` if the workspace is not split.
    pub fn private_folder(&self) -> Option<PathBuf> {
        let id = self.id()?;
        let usual = Self::projects_folder().map(|projects| projects.join(id));
        Some(
            usual
                .filter(|usual| usual.is_dir())
                .unwrap_or_else(|| self.folder_in_git()),
        )
    }
}

/// A `.git` file could point at any repository. So a worktree must be known to the one that it names,
/// and a submodule must not name another checkout's own.
fn git_folder(top: &Path) -> Option<PathBuf> {
    let entry = top.join(".git");
    if entry.is_dir() {
        return Some(entry);
    }
    let own = follow(&entry, "gitdir:")?;
    match follow(&own.join("commondir"), "") {
        Some(common) => {
            let is_known =
                own.parent()?.parent()? == common && follow(&own.join("gitdir"), "")? == entry;
            is_known.then_some(common)
        }
        None => (!own.ends_with(".git")).then_some(own),
    }
}

/// Resolves the path that one of git's one-line files holds.
pub(super) fn follow(file: &Path, prefix: &str) -> Option<PathBuf> {
    let text = file.is_file().then(|| fs::read_to_string(file).ok())??;
    fs::canonicalize(file.parent()?.join(text.strip_prefix(prefix)?.trim())).ok()
}

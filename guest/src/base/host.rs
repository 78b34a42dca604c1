//! The three imports as traits, so that everything else also runs natively. `wit/imports.wit` is
//! their specification.

/// The file that marks a workspace as the WASI command's, whose locks no other host can see. That
/// command hides the file from the guest, which refuses a workspace that has it.
pub const WASI_MARKER: &str = "state/wasi";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileFailureKind {
    NotFound,
    Conflict,
    InvalidPath,
    Denied,
    NoSpace,
    Other,
}

#[derive(Clone, Debug)]
pub struct FileFailure {
    pub kind: FileFailureKind,
    pub message: String,
}

pub type FileResult<T> = Result<T, FileFailure>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileInfo {
    pub path: String,
    pub size: u64,
    pub modified: i64,
    pub version: String,
}

impl FileInfo {
    pub fn file_name(&self) -> &str {
        super::path::file_name(&self.path)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Condition {
    Always,
    Absent,
    Version(String),
}

impl Condition {
    /// Requires that the file is still as `entry` saw it.
    pub fn unchanged(entry: Option<&FileInfo>) -> Self {
        entry.map_or(Self::Absent, |entry| Self::Version(entry.version.clone()))
    }
}

#[derive(Clone, Debug)]
pub struct Written {
    pub before: Option<String>,
    pub after: FileInfo,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Area {
    Own,
    Shared,
    Meaning,
    Global,
}

#[derive(Clone, Debug)]
pub struct SplitFolders {
    pub private_folder: String,
    pub shared_folder: String,
}

#[derive(Clone, Debug, Default)]
pub struct StoreInfo {
    pub split: Option<SplitFolders>,
    pub meaning: bool,
    pub global: bool,
    pub distant: bool,
}

#[derive(Clone, Debug)]
pub enum Expected {
    Range {
        path: String,
        offset: u64,
        length: u64,
    },
    Tail {
        path: String,
        length: u64,
    },
    Listing {
        folder: String,
        recursive: bool,
    },
}

pub trait Files {
    fn describe(&self) -> StoreInfo;
    fn stat(&self, area: Area, path: &str) -> FileResult<Option<FileInfo>>;
    fn list(&self, area: Area, folder: &str, recursive: bool) -> FileResult<Vec<FileInfo>>;
    fn read(
        &self,
        area: Area,
        path: &str,
        offset: u64,
        length: u64,
    ) -> FileResult<(Vec<u8>, FileInfo)>;
    fn put(&self, area: Area, path: &str, data: &[u8], only_if: &Condition) -> FileResult<Written>;
    fn append(
        &self,
        area: Area,
        path: &str,
        data: &[u8],
        only_if: &Condition,
    ) -> FileResult<Written>;
    fn rename(
        &self,
        area: Area,
        path: &str,
        target_area: Area,
        target: &str,
        only_if: &Condition,
    ) -> FileResult<()>;
    fn remove(&self, area: Area, path: &str, only_if: &Condition) -> FileResult<()>;
    fn lock(&self, area: Area, name: &str, wait_ms: u32) -> FileResult<bool>;
    fn unlock(&self, area: Area, name: &str);

    fn prefetch(&self, _reads: Vec<Expected>) {}

    fn folder_version(&self, _area: Area, _folder: &str) -> FileResult<Option<String>> {
        Ok(None)
    }
}

pub trait Clock {
    fn now(&self) -> i64;
    fn utc_offset(&self, at: i64) -> i32;
}

#[derive(Clone, Debug)]
pub struct ModelInfo {
    pub id: String,
    pub context_tokens: u32,
}

/// A job that may use the model. Its name is also that of its lock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumIter)]
#[strum(serialize_all = "kebab-case")]
pub enum JobName {
    SilentTurn,
    Compress,
    Compact,
    Curate,
    Messages,
}

#[derive(Clone, Debug)]
pub struct Request {
    pub system: String,
    pub user: String,
    pub max_output_tokens: u32,
    pub timeout_ms: u32,
    pub job: JobName,
    /// The coding agent whose login must answer, if the model is the clients'.
    pub client: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    Complete,
    CutOff,
    Refused,
    Other,
}

#[derive(Clone, Debug)]
pub struct Reply {
    pub text: String,
    pub stop: Stop,
    pub model_id: String,
    pub input_tokens: Option<u32>,
    pub output_tokens: Option<u32>,
    pub cost_usd: Option<f64>,
    pub duration_ms: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ModelFailureKind {
    Timeout,
    TooLong,
    Unavailable,
    Rejected,
    Other,
}

#[derive(Clone, Debug)]
pub struct ModelFailure {
    pub kind: ModelFailureKind,
    pub message: String,
}

pub trait Llm {
    fn model(&self) -> Option<ModelInfo>;
    fn complete(&self, request: &Request) -> Result<Reply, ModelFailure>;
}

pub trait Host: Files + Clock + Llm {}

impl<T: Files + Clock + Llm> Host for T {}

impl ModelInfo {
    /// Returns whether this model stands for the logins of the person's clients, each of which
    /// answers for its own sessions.
    pub fn is_clients(&self) -> bool {
        self.id == "client"
    }
}

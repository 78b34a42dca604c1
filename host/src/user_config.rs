//! The user's own config file: the model, the daily caps and patterns for secrets, where hooks can
//! find them.
//!
//! A workspace arrives with a cloned repository, so it never names a command, a URL or a key.

use std::io::ErrorKind::{NotADirectory, NotFound};
use std::path::PathBuf;
use std::str::FromStr;

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use crate::environment::variable;
use crate::model::spec::parts;
use crate::model::{self, Model, Settings};
use crate::{Error, ErrorKind, Result};

/// The user's config file, with the environment's settings laid over it. `docs/models.md` lists the
/// keys.
#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct UserConfig {
    model: Option<String>,
    base_url: Option<String>,
    api_key: Option<String>,
    context_tokens: Option<u32>,
    input_usd_per_million: Option<f64>,
    output_usd_per_million: Option<f64>,
    /// This field and the next are for the caller's options of the same names.
    pub max_calls_per_day: Option<u64>,
    pub max_tokens_per_day: Option<u64>,
    /// [`UserConfig::secret_patterns`] reads this one.
    #[serde(rename = "secret_patterns")]
    _secret_patterns: Option<IgnoredAny>,
}

/// Below this the instructions alone fill the window.
const MIN_CONTEXT_TOKENS: u32 = 1_024;

impl UserConfig {
    /// Returns `MEMWIT_CONFIG`, else `memwit/config.toml` in the user's config directory.
    pub fn path() -> Option<PathBuf> {
        let named = std::env::var_os("MEMWIT_CONFIG").filter(|path| !path.is_empty());
        named.map(PathBuf::from).or_else(|| {
            Some(
                directories::BaseDirs::new()?
                    .config_dir()
                    .join("memwit/config.toml"),
            )
        })
    }

    /// Reads the file, if there is one, and the environment.
    pub fn load() -> Result<Self> {
        let mut config = Self::read(Self::parse)?;
        config.max_calls_per_day = number("MEMWIT_MAX_CALLS_PER_DAY")?.or(config.max_calls_per_day);
        config.max_tokens_per_day =
            number("MEMWIT_MAX_TOKENS_PER_DAY")?.or(config.max_tokens_per_day);
        Ok(config)
    }

    /// Reads the file's `secret_patterns`, and those of `MEMWIT_SECRET_PATTERNS`, which has one a
    /// line. Every command needs them, so a mistake in another setting does not count here.
    pub fn secret_patterns() -> Result<Vec<String>> {
        let mut patterns = Self::read(|bytes| {
            let (text, ..) = encoding_rs::UTF_8.decode(bytes);
            if !text.contains("secret_patterns") {
                return Ok(Vec::new());
            }
            from_toml(&text).map(|file: Patterns| file.secret_patterns)
        })?;
        patterns.extend(patterns_in_environment());
        Ok(patterns)
    }

    /// Salvages the secret patterns from a file that does not parse. It takes the key from its line
    /// up to the first place where that alone is TOML.
    pub fn readable_secret_patterns() -> Vec<String> {
        let salvage = |bytes: &[u8]| {
            let (text, ..) = encoding_rs::UTF_8.decode(bytes);
            let is_key = |line: &&str| line.trim_start().starts_with("secret_patterns");
            let mut part = String::new();
            let lines = text.split_inclusive('\n').skip_while(|line| !is_key(line));
            let mut parsed = lines.filter_map(|line| {
                part += line;
                from_toml::<Patterns>(&part).ok()
            });
            Ok(parsed.next().unwrap_or_default().secret_patterns)
        };
        [
            Self::read(salvage).unwrap_or_default(),
            patterns_in_environment(),
        ]
        .concat()
    }

    /// Reads the file with `parse`, or returns the default if there is no file.
    fn read<T: Default>(parse: impl Fn(&[u8]) -> Result<T, String>) -> Result<T> {
        let Some(path) = Self::path() else {
            return Ok(T::default());
        };
        let read = match std::fs::read(&path) {
            Ok(bytes) => parse(&bytes),
            Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Ok(T::default()),
            Err(error) => Err(error.to_string()),
        };
        read.map_err(|why| wrong(format!("{}: {why}", path.display())))
    }

    /// Opens the model that `spec` names; without one, that of `MEMWIT_MODEL` or else of the file.
    pub fn model(&self, spec: Option<&str>) -> Result<Option<Box<dyn Model>>> {
        let given = spec
            .filter(|spec| !spec.trim().is_empty())
            .map(str::to_owned);
        let spec = given
            .or_else(|| variable("MEMWIT_MODEL"))
            .or_else(|| self.model.clone())
            .unwrap_or_default();
        let mut settings = self.settings(&spec);
        settings.context_tokens = number("MEMWIT_CONTEXT_TOKENS")?.or(settings.context_tokens);
        if settings
            .context_tokens
            .is_some_and(|tokens| tokens < MIN_CONTEXT_TOKENS)
        {
            let names = "`context_tokens` (or MEMWIT_CONTEXT_TOKENS)";
            return Err(wrong(format!(
                "{names} must be at least {MIN_CONTEXT_TOKENS}"
            )));
        }
        model::open(&spec, settings).map_err(|failure| wrong(failure.message))
    }

    /// The file describes its own model. Another one on the same back end shares only the server,
    /// and a key never goes to a server that it was not saved for.
    fn settings(&self, spec: &str) -> Settings {
        let chosen = parts(spec);
        let saved = parts(self.model.as_deref().unwrap_or(spec));
        let mut settings = Settings::default();
        if chosen == saved {
            settings.context_tokens = self.context_tokens;
            settings.input_usd_per_million = self.input_usd_per_million;
            settings.output_usd_per_million = self.output_usd_per_million;
        }
        let set = |name| variable(&format!("{}_{name}", chosen.0.to_uppercase())).is_some();
        if chosen.0 == saved.0 && !set("BASE_URL") {
            settings.base_url.clone_from(&self.base_url);
            if self.base_url.is_some() || !(set("API_KEY") || set("AUTH_TOKEN")) {
                settings.api_key.clone_from(&self.api_key);
            }
        }
        settings
    }

    fn parse(bytes: &[u8]) -> Result<Self, String> {
        let (text, _, had_errors) = encoding_rs::UTF_8.decode(bytes);
        if had_errors {
            return Err("the file is not text; save it as UTF-8".into());
        }
        let mut config: Self = from_toml(&text)?;
        for value in [&mut config.model, &mut config.base_url, &mut config.api_key] {
            *value = value
                .take()
                .map(|value| value.trim().to_owned())
                .filter(|value| !value.is_empty());
        }
        if let Some(spec) = &config.model {
            model::open(spec, Settings::default()).map_err(|failure| failure.message)?;
        }
        match (config.input_usd_per_million, config.output_usd_per_million) {
            (None, None) => Ok(config),
            (Some(input), Some(output))
                if [input, output].iter().all(|p| (0.0..f64::MAX).contains(p)) =>
            {
                Ok(config)
            }
            _ => Err(
                "give both `input_usd_per_million` and `output_usd_per_million`, each 0 or more"
                    .into(),
            ),
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Patterns {
    secret_patterns: Vec<String>,
}

fn patterns_in_environment() -> Vec<String> {
    let listed = variable("MEMWIT_SECRET_PATTERNS").unwrap_or_default();
    let lines = listed
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty());
    lines.map(str::to_owned).collect()
}

/// The parser's own rendering of an error quotes the line, which may hold the key.
fn from_toml<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    toml::from_str(text).map_err(|error| {
        let before = &text.as_bytes()[..error.span().map_or(0, |span| span.start.min(text.len()))];
        format!(
            "line {}: {}",
            before.split(|&byte| byte == b'\n').count(),
            error.message()
        )
    })
}

fn number<T: FromStr>(name: &str) -> Result<Option<T>> {
    let parse = |value: String| {
        value
            .parse()
            .map_err(|_| wrong(format!("{name} must be a whole number, not `{value}`")))
    };
    variable(name).map(parse).transpose()
}

fn wrong(message: String) -> Error {
    Error::new(ErrorKind::InvalidConfig, message)
}

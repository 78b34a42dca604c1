//! What the generated code repeats for many types.

/// Gives an enum its names as text. The first case is the default.
macro_rules! named_cases {
    ($name:ident, $noun:literal, $($case:ident = $json:literal,)*) => {
        impl $name {
            pub const ALL: &[Self] = &[$(Self::$case),*];

            /// Its name in the JSON form.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$case => $json,)*
                }
            }

            /// For wit-bindgen, which calls it by this name.
            #[doc(hidden)]
            pub fn _lift(index: u8) -> Self {
                Self::ALL[usize::from(index)]
            }
        }

        impl Default for $name {
            fn default() -> Self {
                Self::ALL[0]
            }
        }

        impl std::str::FromStr for $name {
            type Err = Failure;

            fn from_str(name: &str) -> Result<Self, Failure> {
                json::case($noun, name, &[$($json),*]).map(|index| Self::ALL[index])
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl AsRef<str> for $name {
            fn as_ref(&self) -> &str {
                self.as_str()
            }
        }

        impl PartialEq<&str> for $name {
            fn eq(&self, name: &&str) -> bool {
                self.as_str() == *name
            }
        }

        impl Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(self.as_str())
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }
    };
}

/// Reads a variant as its case `json`, from text or from JSON that stands for its text.
macro_rules! always_json {
    ($name:ident) => {
        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let given = serde_json::Value::deserialize(deserializer)?;
                Ok(Self::Json(json::text(given).into_bytes()))
            }
        }
    };
}

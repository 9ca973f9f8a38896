//! Files kept beside the records, named by their content.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::sha256;
use crate::Failure;

/// `KIND-HASH.EXTENSION`, where the hash is at least 16 digits of the content's SHA-256.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct ArtifactName(String);

impl ArtifactName {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The hash digits, if the name has the right shape.
    fn digits(&self) -> Option<&str> {
        let (kind, rest) = self.0.split_once('-')?;
        let (digits, extension) = rest.split_once('.')?;
        let plain = |part: &str| part.bytes().all(|byte| byte.is_ascii_alphanumeric());
        (digits.len() >= 16 && [kind, digits, extension].into_iter().all(plain)).then_some(digits)
    }
}

impl TryFrom<String> for ArtifactName {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let name = Self(text);
        name.digits().ok_or("an artifact's name has the form KIND-HASH.EXTENSION")?;
        Ok(name)
    }
}

impl fmt::Display for ArtifactName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Artifact {
    pub name: ArtifactName,
    #[serde(with = "hex")]
    pub bytes: Vec<u8>,
}

/// What a record says of one of its artifacts.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct ArtifactHash {
    pub name: ArtifactName,
    pub sha256: String,
}

impl Artifact {
    pub fn new(kind: &str, extension: &str, bytes: Vec<u8>) -> Self {
        Self::named(kind, 64, extension, bytes)
    }

    /// Named by the first 16 digits of its hash, for a file that people pass to other programs.
    pub fn with_short_name(kind: &str, extension: &str, bytes: Vec<u8>) -> Self {
        Self::named(kind, 16, extension, bytes)
    }

    fn named(kind: &str, digits: usize, extension: &str, bytes: Vec<u8>) -> Self {
        Self {
            name: ArtifactName(format!("{kind}-{:.digits$}.{extension}", sha256(&bytes))),
            bytes,
        }
    }

    /// Refuses a name that belongs to other content, which could displace that content.
    pub(super) fn hash(&self) -> Result<ArtifactHash, Failure> {
        let sha256 = sha256(&self.bytes);
        if self.name.digits().is_some_and(|digits| sha256.starts_with(digits)) {
            Ok(ArtifactHash { name: self.name.clone(), sha256 })
        } else {
            let message = format!("artifact {} is not named after its content", self.name);
            Err(Failure::new("invalid_artifact", message))
        }
    }
}

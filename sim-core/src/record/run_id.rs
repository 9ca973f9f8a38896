//! The name of a record, which is safe to use as a file name.

use std::fmt;
use std::str::FromStr;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// `9` stands for a digit and `f` for a lower-case hex digit.
const SHAPE: &str = "run-99999999T999999Z-ffffffff";

/// `run-YYYYMMDDTHHMMSSZ-` (UTC) and 8 lower-case hex digits.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(try_from = "String")]
pub struct RunId(String);

impl RunId {
    pub(super) fn new(time: Timestamp, random: u32) -> Self {
        Self(format!("run-{}-{random:08x}", time.strftime("%Y%m%dT%H%M%SZ")))
    }

    pub(super) fn suffix_for(key: &str) -> u32 {
        let hash = Sha256::digest(key);
        u32::from_be_bytes([hash[0], hash[1], hash[2], hash[3]])
    }

    /// Those of `run_ids` that may be filed under `key`, newest first.
    pub(crate) fn filed_under(mut run_ids: Vec<Self>, key: &str) -> Vec<Self> {
        let suffix = format!("{:08x}", Self::suffix_for(key));
        run_ids.retain(|run_id| run_id.0.ends_with(&suffix));
        run_ids.sort_unstable_by(|a, b| b.cmp(a));
        run_ids
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The part that tells the time. It sorts as the time does.
    pub(crate) fn second(&self) -> &str {
        &self.0[..SHAPE.len() - 8]
    }
}

impl TryFrom<String> for RunId {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let fits = |(byte, shape): (u8, u8)| match shape {
            b'9' => byte.is_ascii_digit(),
            b'f' => matches!(byte, b'0'..=b'9' | b'a'..=b'f'),
            literal => byte == literal,
        };
        if text.len() == SHAPE.len() && text.bytes().zip(SHAPE.bytes()).all(fits) {
            Ok(Self(text))
        } else {
            Err(format!(
                "`{text:.60}` is not a run id; one looks like run-20270102T103000Z-0a1b2c3d"
            ))
        }
    }
}

impl FromStr for RunId {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.to_owned().try_into()
    }
}

impl fmt::Display for RunId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}
